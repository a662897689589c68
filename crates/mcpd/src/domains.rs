//! The domains that this build has. This is the one file of the binary that a new domain changes.

use std::sync::{Arc, LazyLock};

use clap::builder::PossibleValue;
use clap::{Subcommand, ValueEnum};
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use mcp_core::lifecycle::Module;
use mcp_core::{ApproverSource, CancellationToken};

/// In the order in which they are opened: one that gives approvals comes before those that need them.
const MODULES: &[&dyn Module] = &[
    #[cfg(feature = "decisionping")]
    &decisionping::cli::DecisionPing,
    #[cfg(feature = "bayze")]
    &bayze::cli::Bayze,
    #[cfg(feature = "responses")]
    &responses::cli::Responses,
    #[cfg(feature = "guard")]
    &guard::cli::Guard,
];
/// The sections of `mcpd.yaml`. They are all here whichever domains are built in, so one file suits any build.
pub const SECTIONS: &[&str] = &["http", "decisionping", "bayze", "responses", "guard", "runs"];
/// The domains that `MCPD_TOKEN` reaches. A project key reaches them only by a scope: they spend money, or act.
pub const SCOPES: &[&str] = &["bayze", "responses", "guard"];

/// The commands that domains have of their own.
// Only the arguments of the one that is run are built, which shortens each start.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum DomainCommand {
    #[cfg(feature = "decisionping")]
    /// Ask a person, and manage who can be asked
    Decisionping(decisionping::cli::Cli),
    #[cfg(feature = "bayze")]
    /// Have several models draft, review, judge, merge or debate
    Bayze(bayze::cli::Cli),
    #[cfg(feature = "responses")]
    /// Answer from the web, with citations
    Responses(responses::cli::Cli),
    #[cfg(feature = "guard")]
    /// Hold an agent's commands and tool calls until a person approves
    Guard(guard::cli::Cli),
}

impl DomainCommand {
    pub async fn run(
        self,
        config: Config,
        console: &Console,
        stop: CancellationToken,
    ) -> anyhow::Result<Exit> {
        match self {
            #[cfg(feature = "decisionping")]
            Self::Decisionping(cli) => {
                Ok(cli.run(&config.for_domain(decisionping::NAME), SCOPES, console, &stop).await)
            }
            #[cfg(feature = "bayze")]
            Self::Bayze(cli) => crate::bayze_command::run(cli, config, console, stop).await,
            #[cfg(feature = "responses")]
            Self::Responses(cli) => {
                let config = crate::responses_command::without_missing_file(config, console);
                crate::responses_command::run(cli, config, console, stop).await
            }
            #[cfg(feature = "guard")]
            Self::Guard(cli) => Ok(crate::guard_command::run(cli, config, console, stop).await),
        }
    }
}

/// Who is asked for approvals when no mounted domain gives them.
pub fn default_approvers() -> Option<Arc<dyn ApproverSource>> {
    #[cfg(feature = "decisionping")]
    return Some(Arc::new(decisionping::ConfiguredApprovers::default()));
    #[cfg(all(not(feature = "decisionping"), any(feature = "bayze", feature = "guard")))]
    return Some(Arc::new(decisionping::RemoteApprovers));
    #[cfg(not(any(feature = "decisionping", feature = "bayze", feature = "guard")))]
    None
}

/// One of this build's domains. They sort in the order of opening.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DomainName(usize);

impl DomainName {
    pub fn module(self) -> &'static dyn Module {
        MODULES[self.0]
    }

    pub fn as_str(self) -> &'static str {
        self.module().name()
    }

    /// With one domain named, `--config` may be that domain's own file.
    pub fn config(named: &[Self], config: Config) -> Config {
        match named {
            [only] => config.for_domain(only.as_str()),
            _ => config,
        }
    }
}

impl ValueEnum for DomainName {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<DomainName>> =
            LazyLock::new(|| (0..MODULES.len()).map(DomainName).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.as_str()))
    }
}
