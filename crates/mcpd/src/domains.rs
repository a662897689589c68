//! The domains that this build has, and mounting them.

use futures::future::{BoxFuture, join_all};
use mcp_core::config::Config;
use mcp_core::{CancellationToken, Domain, Server};

use crate::VERSION;
use crate::serve::Access;

/// The sections of `mcpd.yaml`, whichever domains are built in.
pub const SECTIONS: &[&str] = &["http", "decisionping", "bayze", "responses"];
/// The domains that spend model money. `MCPD_TOKEN` reaches them, and a project key only by a scope.
pub const PAID: &[&str] = &["bayze", "responses"];

/// In mounting order: Bayze may need DecisionPing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum DomainName {
    #[cfg(feature = "decisionping")]
    Decisionping,
    #[cfg(feature = "bayze")]
    Bayze,
    #[cfg(feature = "responses")]
    Responses,
}

impl DomainName {
    pub fn as_str(self) -> &'static str {
        match self {
            #[cfg(feature = "decisionping")]
            Self::Decisionping => decisionping::NAME,
            #[cfg(feature = "bayze")]
            Self::Bayze => bayze::NAME,
            #[cfg(feature = "responses")]
            Self::Responses => responses::NAME,
        }
    }

    /// With one domain named, `--config` may be that domain's own file.
    pub fn config(named: &[Self], config: Config) -> Config {
        match named {
            [only] => config.for_domain(only.as_str()),
            _ => config,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Transport<'a> {
    Stdio,
    #[cfg_attr(
        not(feature = "bayze"),
        expect(dead_code, reason = "only Bayze's dashboard asks who may call")
    )]
    Http(&'a Access),
}

/// Opened domains and their background work.
#[derive(Default)]
pub struct Mounted {
    domains: Vec<Domain>,
    background: Vec<BoxFuture<'static, ()>>,
    /// Cancelled once serving has ended, so that calls in their grace still have the background work.
    stop: CancellationToken,
    #[cfg(feature = "decisionping")]
    pub decisions: Option<decisionping::Decisions>,
}

impl Mounted {
    #[cfg_attr(not(any(feature = "decisionping", feature = "bayze")), expect(unused_variables))]
    pub async fn open(
        named: &[DomainName],
        config: &Config,
        transport: Transport<'_>,
    ) -> anyhow::Result<Self> {
        let mut mounted = Self::default();
        for name in std::collections::BTreeSet::from_iter(named) {
            match *name {
                #[cfg(feature = "decisionping")]
                DomainName::Decisionping => mounted.open_decisionping(config, transport).await?,
                #[cfg(feature = "bayze")]
                DomainName::Bayze => {
                    mounted.open_bayze(config, bayze::Journal::standard(), transport).await?
                }
                #[cfg(feature = "responses")]
                DomainName::Responses => {
                    let loaded = responses::Settings::load(config)?;
                    loaded.warnings.iter().for_each(|warning| tracing::warn!("responses: {warning}"));
                    mounted.add_responses(loaded.settings);
                }
            }
        }
        Ok(mounted)
    }

    #[cfg(feature = "decisionping")]
    async fn open_decisionping(&mut self, config: &Config, transport: Transport<'_>) -> anyhow::Result<()> {
        use decisionping::{Connection, Decisions, Settings};

        let settings = Settings::load(config)?;
        if let Transport::Http(_) = transport {
            let decisions = Decisions::open(&settings).await?;
            self.domains.push(decisions.domain());
            self.decisions = Some(decisions);
        } else {
            let connection = Connection::from_env(&settings).await?;
            self.domains.push(decisionping::tools(connection.project));
            self.decisions = connection.local;
        }
        if let Some(decisions) = self.decisions.clone() {
            tracing::info!("using {}", decisions.database());
            self.background.push(Box::pin(decisions.run(self.stop.clone())));
        }
        Ok(())
    }

    #[cfg(feature = "bayze")]
    pub async fn open_bayze(
        &mut self,
        config: &Config,
        journal: bayze::Journal,
        transport: Transport<'_>,
    ) -> anyhow::Result<()> {
        use bayze::{Dashboard, Engine, EngineOptions, Settings};

        let settings = Settings::load(config)?;
        settings.warnings().iter().for_each(|warning| tracing::warn!("bayze: {warning}"));
        let mut options = EngineOptions::default();
        (options.journal, options.approver) = (Some(journal), self.approver(config, &settings).await?);
        let dashboard = match transport {
            Transport::Stdio => None,
            Transport::Http(Access::Everyone) => Some(Dashboard::open()),
            Transport::Http(Access::Credentials(token)) => Some(Dashboard::behind(token.clone())),
        };
        // DecisionPing, which is mounted first, has `/` if it is there.
        let dashboard =
            dashboard.map(|dashboard| if self.domains.is_empty() { dashboard.as_home() } else { dashboard });
        let (engine, stop) = (Engine::new(settings, options), self.stop.clone());
        self.domains.push(engine.domain(dashboard));
        self.background.push(Box::pin(async move {
            stop.cancelled().await;
            engine.shut_down().await;
        }));
        Ok(())
    }

    #[cfg(feature = "bayze")]
    async fn approver(
        &self,
        config: &Config,
        settings: &bayze::Settings,
    ) -> anyhow::Result<Option<std::sync::Arc<dyn bayze::Approver>>> {
        #[cfg(feature = "decisionping")]
        if let Some(decisions) = self.decisions.as_ref().filter(|_| settings.may_need_approval()) {
            let project =
                decisions.project(&settings.approval().workspace, &settings.approval().project).await;
            return Ok(Some(crate::approver::through(
                anyhow::Context::context(project, "bayze: approval.project")?,
                settings,
            )));
        }
        crate::approver::remote(config, settings)
    }

    #[cfg(feature = "responses")]
    pub fn add_responses(&mut self, settings: responses::Settings) {
        let service = responses::Service::new(responses::Answerer::new(settings));
        self.domains.push(service.domain());
        self.background.push(Box::pin(service.run(self.stop.clone())));
    }

    pub fn server(&mut self, named: &[DomainName]) -> anyhow::Result<Server> {
        // Alone, a domain that replaces another program answers to that program's name.
        let name = match named.iter().map(|name| name.as_str()).collect::<Vec<_>>()[..] {
            ["bayze"] => "bayze",
            ["responses"] => "openai-responses-mcp",
            _ => "mcpd",
        };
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
