//! Opening domains, and running their background work beside the server.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::StreamExt;
use futures::future::{BoxFuture, join_all};
use mcp_core::config::Config;
use mcp_core::http::Authenticator;
use mcp_core::lifecycle::{Host, HttpHost, Module, OpenError, Opened, Reload};
use mcp_core::{ApproverSource, CancellationToken, Domain, Server};

use crate::domains::{self, DomainName};
use crate::{VERSION, signals};

#[derive(Default)]
pub struct Mounted {
    domains: Vec<Domain>,
    server_names: Vec<Option<&'static str>>,
    background: Vec<BoxFuture<'static, ()>>,
    reloads: Vec<(&'static str, Reload)>,
    /// Cancelled once serving has ended, so that calls in their grace still have the background work.
    stop: CancellationToken,
    approvers: Option<Arc<dyn ApproverSource>>,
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
        let mut mounted = Self { approvers: host.approvers.clone(), ..Self::default() };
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
        self.reloads.extend(opened.reload.map(|reload| (module.name(), reload)));
        self.authenticators.extend(opened.authenticator);
        self.links.extend(opened.links);
        self
    }

    pub fn can_reload(&self) -> bool {
        !self.reloads.is_empty()
    }

    /// From now on, SIGHUP reloads the settings of the domains that can.
    pub fn listen_for_hangups(&mut self) -> std::io::Result<()> {
        let (reloads, stop) = (std::mem::take(&mut self.reloads), self.stop.clone());
        let mut hangups = signals::hangups()?;
        let reloading = async move {
            while hangups.next().await.is_some() {
                if reloads.is_empty() {
                    tracing::info!("nothing to reload: this server's settings change only with a restart");
                }
                for (name, reload) in &reloads {
                    match reload().await {
                        Ok(()) => tracing::info!("{name}: reloaded the settings"),
                        Err(error) => tracing::error!("{name}: kept the old settings: {error}"),
                    }
                }
            }
        };
        self.background.push(Box::pin(async move { _ = stop.run_until_cancelled(reloading).await }));
        Ok(())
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
        if let Some(approvers) = self.approvers {
            approvers.close().await;
        }
        outcome
    }
}
