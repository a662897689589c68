//! The catalogue of mounted domains.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::alias::Alias;
use crate::metrics::Metrics;
use crate::tool::AnyTool;
use crate::{Caller, Changes, Domain, Source};

/// Mounted domains, ready to be served on any number of transports. Cheap to clone.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Catalogue>);

pub(crate) struct Catalogue {
    pub name: String,
    pub version: String,
    pub domains: Vec<Domain>,
    pub metrics: Metrics,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MountError {
    #[error("the domain `{0}` is mounted twice")]
    DuplicateDomain(&'static str),
    #[error("two tools are named `{0}`")]
    DuplicateTool(&'static str),
    #[error("a route of the domain `{domain}` overlaps an earlier one: {cause}")]
    OverlappingRoutes { domain: &'static str, cause: String },
}

impl Server {
    /// Overlapping routes are found by catching the router's panic, which a panic hook still prints. Under
    /// `panic = "abort"` they end the program.
    pub fn new(
        name: impl Into<String>,
        version: impl Into<String>,
        domains: impl IntoIterator<Item = Domain>,
    ) -> Result<Self, MountError> {
        let domains: Vec<Domain> = domains.into_iter().collect();
        if let Some(name) = first_repeat(domains.iter().map(|domain| domain.name)) {
            return Err(MountError::DuplicateDomain(name));
        }
        let tools = domains.iter().flat_map(|domain| &domain.tools).map(|tool| tool.name());
        let aliases = domains.iter().flat_map(|domain| &domain.aliases).map(|alias| alias.name);
        if let Some(name) = first_repeat(tools.chain(aliases)) {
            return Err(MountError::DuplicateTool(name));
        }
        crate::http::overlap::check(&domains)?;
        let (name, version) = (name.into(), version.into());
        Ok(Self(Arc::new(Catalogue { name, version, domains, metrics: Metrics::default() })))
    }

    /// The entries of `tools/list` for this caller.
    pub fn tool_definitions<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Value> {
        self.tools(caller).map(|tool| tool.definition())
    }

    /// The definitions as one client program is shown them.
    pub(crate) fn definitions_for(&self, caller: &Caller, client: Option<&str>) -> Vec<Value> {
        let mut definitions: Vec<Value> = self.tool_definitions(caller).cloned().collect();
        for alias in self.aliases(caller).filter(|alias| alias.is_shown_to(client)) {
            definitions.iter_mut().for_each(|definition| alias.apply(definition));
        }
        definitions
    }

    pub(crate) fn tool<'a>(&'a self, caller: &'a Caller, name: &str) -> Option<&'a Arc<dyn AnyTool>> {
        let name = self.aliases(caller).find(|alias| alias.name == name).map_or(name, |alias| alias.tool);
        self.tools(caller).find(|tool| tool.name() == name)
    }

    pub(crate) fn instructions(&self, caller: &Caller, client: Option<&str>) -> String {
        let texts: Vec<_> =
            self.domains(caller).filter_map(|domain| domain.instructions.as_deref()).collect();
        let aliases = self.aliases(caller).filter(|alias| alias.is_shown_to(client));
        aliases.fold(texts.join("\n\n"), |text, alias| text.replace(alias.tool, alias.name))
    }

    /// Each with its domain's name.
    pub(crate) fn sources<'a>(
        &'a self,
        caller: &'a Caller,
    ) -> impl Iterator<Item = (&'static str, &'a Arc<dyn Source>)> {
        self.domains(caller).flat_map(|domain| domain.sources.iter().map(|source| (domain.name, source)))
    }

    pub(crate) fn has_sources(&self, caller: &Caller) -> bool {
        self.sources(caller).next().is_some()
    }

    pub(crate) fn changes<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Changes> {
        self.sources(caller).filter_map(|(_, source)| source.changes())
    }

    pub(crate) fn can_change(&self, caller: &Caller) -> bool {
        self.changes(caller).next().is_some()
    }

    fn tools<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Arc<dyn AnyTool>> {
        self.domains(caller).flat_map(|domain| &domain.tools)
    }

    fn aliases<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Alias> {
        self.domains(caller).flat_map(|domain| &domain.aliases)
    }

    fn domains<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Domain> {
        self.0.domains.iter().filter(|domain| caller.may_use(domain.name))
    }
}

fn first_repeat(mut names: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}
