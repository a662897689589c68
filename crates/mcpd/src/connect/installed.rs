//! Recognising the entries that a host already has for mcpd.

use agent_hosts::{Error, Host, Server, Settings};
use clap::ValueEnum;

use super::entry::{SHARED_NAME, Selection};
use super::remote::KEY_VARIABLE;
use crate::domains::DomainName;

/// An entry that has one of our names and one of our shapes. A name alone could be another program's.
pub struct Installed {
    pub name: &'static str,
    pub serves: Selection,
    /// A remote entry does not list its domains, so `serves` is all that its name may stand for.
    pub is_remote: bool,
}

impl Installed {
    pub fn find(settings: &mut Settings) -> Result<Vec<Self>, Error> {
        let mut found = Vec::new();
        for name in DomainName::value_variants().iter().map(|domain| domain.as_str()).chain([SHARED_NAME]) {
            found.extend(settings.server(name)?.and_then(|server| Self::recognise(name, &server)));
        }
        Ok(found)
    }

    fn recognise(name: &'static str, server: &Server) -> Option<Self> {
        let domain = |word: &str| DomainName::from_str(word, false).ok();
        let is_remote = KEY_VARIABLE.is_some_and(|variable| server.reads_key_from(variable));
        let domains: Vec<DomainName> = if is_remote {
            domain(name).map_or_else(|| DomainName::value_variants().to_vec(), |only| vec![only])
        } else {
            let arguments = server.args();
            let words = arguments.strip_prefix(&["stdio"])?.iter().take_while(|word| !word.starts_with('-'));
            words.map(|word| domain(word)).collect::<Option<_>>()?
        };
        (!domains.is_empty()).then(|| Self { name, serves: Selection::new(&domains), is_remote })
    }

    pub fn overlap_warning(&self, host: Host) -> String {
        let Self { name, serves, .. } = self;
        format!(
            "the entry {name} stays, since it serves other domains too; `mcpd connect {} {serves} --remove` removes it",
            host.id()
        )
    }
}
