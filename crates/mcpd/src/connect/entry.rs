//! The entry for a choice of domains.

use std::fmt;

use agent_hosts::{Entry, Grant, Host, Program};
use clap::ValueEnum;
use mcp_core::config::Config;

use super::remote;
use crate::domains::DomainName;

/// The name of an entry that serves several domains.
pub const SHARED_NAME: &str = "mcpd";
/// Some hosts give up on a call after a minute. A paid call returns sooner, and is collected later.
pub const WAIT_SECONDS: u32 = 45;

/// Domains, each once and in their usual order. It displays as on a command line.
pub struct Selection(Vec<DomainName>);

impl Selection {
    pub fn new(named: &[DomainName]) -> Self {
        Self(DomainName::value_variants().iter().copied().filter(|domain| named.contains(domain)).collect())
    }

    pub fn domains(&self) -> &[DomainName] {
        &self.0
    }

    pub fn name(&self) -> &'static str {
        match self.0[..] {
            [only] => only.as_str(),
            _ => SHARED_NAME,
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|domain| self.0.contains(domain))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.0.iter().any(|domain| self.0.contains(domain))
    }

    /// An entry with one domain that grants its tools is granted as a whole, and any other tool by tool.
    pub fn grant(&self) -> Grant {
        let granted: Vec<_> =
            self.0.iter().flat_map(|domain| domain.module().granted_tools()).copied().collect();
        // Leaked, since a command asks for a handful of these and then ends.
        match granted.leak() {
            tools @ [_, ..] if self.0.len() == 1 => Grant::Server(tools),
            tools => Grant::Tools(tools),
        }
    }

    pub fn entry(&self, host: Host, url: Option<&str>, config: &Config) -> anyhow::Result<Entry> {
        let arguments = ["stdio"].into_iter().chain(self.0.iter().map(|domain| domain.as_str()));
        let mut program = Program::current(arguments, config.named_file())?.with_current_folders()?;
        program
            .env
            .extend(wait_variables(&self.0).map(|variable| (variable.into(), WAIT_SECONDS.to_string())));

        let mut entry = Entry::new(self.name(), program);
        entry.grant = self.grant();
        entry.remote = url.map(|url| remote::at(url, config)).transpose()?;
        let managed =
            Program::FOLDER_VARIABLES.into_iter().chain(wait_variables(DomainName::value_variants()));
        // In any other host, a server's URL in `env` was put there by the user.
        let managed = managed.chain(remote::URL_VARIABLE.filter(|_| !host.speaks_http()));
        entry.managed_variables = managed.map(Into::into).collect();
        Ok(entry)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|domain| domain.as_str()).collect::<Vec<_>>().join(" "))
    }
}

pub fn wait_variables(domains: &[DomainName]) -> impl Iterator<Item = &'static str> {
    domains.iter().filter_map(|domain| domain.module().wait_variable())
}
