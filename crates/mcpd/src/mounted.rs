//! Opening domains, and running their background work beside the server.

use std::collections::BTreeSet;

use futures::future::{BoxFuture, join_all};
use mcp_core::config::Config;
use mcp_core::http::Authenticator;
use mcp_core::lifecycle::{Host, HttpHost, Module, OpenError, Opened};
use mcp_core::{CancellationToken, Domain, Server};

use crate::VERSION;
use crate::domains::{self, DomainName};

#[derive(Default)]
pub struct Mounted {
    domains: Vec<Domain>,
    server_names: Vec<Option<&'static str>>,
    background: Vec<BoxFuture<'static, ()>>,
    /// Cancelled once serving has ended, so that calls in their grace still have the background work.
    stop: CancellationToken,
    pub authenticators: Vec<Box<dyn Authenticator>>,
    pub links: Vec<(&'static str, String)>,
}

/// What the first domain is given. `http` is `None` on stdio.
pub fn host(config: &Config, http: Option<HttpHost>) -> Host<'_> {
    let mut host = Host::new(config, http);
    host.approvers = domains::default_approvers();
    host
}

impl Mounted {
    pub async fn open(named: &[DomainName], mut host: Host<'_>) -> Result<Self, OpenError> {
        let mut mounted = Self::default();
        for name in BTreeSet::from_iter(named) {
            let mut opened = name.module().open(&host).await?;
            host.is_first = false;
            host.approvers = opened.approvers.take().or(host.approvers);
            mounted = mounted.with(name.module(), opened);
        }
        Ok(mounted)
    }

    pub fn with(mut self, module: &dyn Module, opened: Opened) -> Self {
        self.domains.push(opened.domain);
        self.server_names.push(module.server_name());
        self.background.extend(opened.background.map(|run| run(self.stop.clone())));
        self.authenticators.extend(opened.authenticator);
        self.links.extend(opened.links);
        self
    }

    pub fn server(&mut self) -> anyhow::Result<Server> {
        let name = if let [Some(only)] = self.server_names[..] { only } else { "mcpd" };
        Ok(Server::new(name, VERSION, self.domains.drain(..))?)
    }

    /// Runs the background work for as long as `serving` lasts, then lets it wind up.
    pub async fn run_beside<T>(self, serving: impl Future<Output = T>) -> T {
        let background = join_all(self.background.into_iter().map(tokio::spawn));
        let outcome = serving.await;
        self.stop.cancel();
        background.await;
        outcome
    }
}
