//! `mcpd bayze`: the commands of bayze-mcp.

mod account;
mod clients;
mod compat;
mod config;
mod eval;
mod init;
mod journal;
mod module;
mod presets;
mod run;
mod terminal;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use clap::{Args, Subcommand};
use futures::future::BoxFuture;
use mcp_core::config::{Config, ConfigError};
use mcp_core::console::{Console, Exit};
use mcp_core::{ApproverSource, CancellationToken};
use serde::Serialize;

pub use self::config::doctor;
pub use self::module::Bayze;
use self::terminal::Terminal;
use crate::{Approver, Controls, Engine, EngineOptions, Journal, Run, Runs, Settings, SetupError, Task};

#[derive(Args)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[arg(skip)]
    approvers: Option<Arc<dyn ApproverSource>>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a configuration for the providers that you have keys for
    Init(init::Init),
    /// Check or find the configuration
    #[command(subcommand)]
    Config(config::ConfigCommand),
    /// Run a workflow, and print the run as JSON
    Run(run::RunCommand),
    /// Serve MCP on standard input and output
    Mcp(Journaling),
    /// Serve the OpenAI-compatible API and the dashboard on loopback, to the holder of BAYZE_SERVE_TOKEN
    Serve {
        #[arg(long, default_value_t = 3470, value_parser = clap::value_parser!(u16).range(1024..))]
        port: u16,
    },
    /// Read or clear the record of past runs
    #[command(subcommand)]
    Journal(journal::JournalCommand),
    /// Check the configuration and print it
    Export,
    /// List the Bayze API's models
    Models,
    /// Show your balance with the Bayze API
    Balance,
    /// Run a file of tasks, and report accuracy, time and cost
    Eval(eval::Eval),
    /// Try every configured model at drafting, reviewing and keeping a limit
    Compat(compat::Compat),
}

#[derive(Args)]
struct Journaling {
    /// Do not record runs
    #[arg(long)]
    no_journal: bool,
}

impl Journaling {
    fn journal(&self) -> Journal {
        if self.no_journal { Journal::standard().read_only() } else { Journal::standard() }
    }
}

/// What is left for the host to do.
pub enum Next {
    Exit(Exit),
    ServeStdio(Journal),
    ServeHttp { port: u16 },
}

/// Gives the approver that the host has for these settings, if any, or says what is wrong with it.
pub type FindApprover<'a> = &'a (dyn Fn(&Settings) -> Result<Option<Arc<dyn Approver>>, String> + Sync);

struct Context<'a> {
    config: &'a Config,
    console: &'a Console,
    cancel: &'a CancellationToken,
    find_approver: FindApprover<'a>,
    approvers: Option<Arc<dyn ApproverSource>>,
    runs: OnceLock<Runs>,
    json: bool,
}

#[derive(Debug, thiserror::Error)]
enum CommandError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("error: {0}")]
    Failed(String),
    #[error("error: {0}")]
    Usage(String),
}

type Outcome = Result<Exit, CommandError>;

impl Cli {
    pub fn serves_http(&self) -> bool {
        matches!(self.command, Command::Serve { .. })
    }

    /// `approvers` tell people when a command brings a daily budget near its end.
    pub fn notifying(self, approvers: Option<Arc<dyn ApproverSource>>) -> Self {
        Self { approvers, ..self }
    }

    pub fn run<'a>(
        self,
        config: &'a Config,
        find_approver: FindApprover<'a>,
        console: &'a Console,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Next> {
        Box::pin(async move {
            let context = &Context {
                config,
                console,
                cancel,
                find_approver,
                approvers: self.approvers,
                runs: OnceLock::new(),
                json: self.json,
            };
            let outcome = match self.command {
                Command::Mcp(journaling) => return Next::ServeStdio(journaling.journal()),
                Command::Serve { port } => return Next::ServeHttp { port },
                Command::Init(init) => context.unless_cancelled(init.run(context)).await,
                Command::Config(command) => command.run(context),
                Command::Run(command) => command.run(context).await,
                Command::Journal(command) => command.run(context).await,
                Command::Export => config::export(context),
                Command::Models => context.unless_cancelled(account::models(context)).await,
                Command::Balance => context.unless_cancelled(account::balance(context)).await,
                Command::Eval(eval) => eval.run(context).await,
                Command::Compat(compat) => compat.run(context).await,
            };
            if let Some(runs) = context.runs.get() {
                runs.close().await;
            }
            if let Some(approvers) = &context.approvers {
                approvers.close().await;
            }
            Next::Exit(outcome.unwrap_or_else(|fault| {
                console.note(&fault);
                if matches!(fault, CommandError::Usage(_)) { Exit::USAGE } else { Exit::FAILURE }
            }))
        })
    }
}

impl Context<'_> {
    fn settings(&self) -> Result<Settings, CommandError> {
        Ok(Settings::load(self.config)?)
    }

    fn runs(&self) -> Result<Runs, CommandError> {
        let runs = Runs::load(self.config, self.approvers.clone())?;
        Ok(self.runs.get_or_init(|| runs).clone())
    }

    fn engine(&self, settings: Settings, journal: Journal) -> Result<Engine, CommandError> {
        let approver = (self.find_approver)(&settings).map_err(CommandError::Failed)?;
        Ok(Engine::new(
            settings,
            EngineOptions { journal: Some(journal), runs: Some(self.runs()?), approver, data_dir: None },
        ))
    }

    /// With the terminal as the approver of last resort.
    async fn run(&self, engine: &Engine, task: Task, controls: Controls) -> Result<Run, SetupError> {
        let controls = Controls { cancel: self.cancel.clone(), ..controls };
        engine.run_with(task, controls, Some(&Terminal), self.cancel.cancelled()).await
    }

    async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, CommandError>>,
    ) -> Result<T, CommandError> {
        self.cancel
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(|| Err(CommandError::Failed("interrupted".into())))
    }

    fn report(&self, value: &impl Serialize, text: impl std::fmt::Display) -> Outcome {
        if self.json {
            self.console.print_json(value);
        } else {
            self.console.print(text);
        }
        Ok(Exit::SUCCESS)
    }
}

impl CommandError {
    fn file(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::Failed(format!("{}: {error}", path.display()))
    }

    fn input(error: std::io::Error) -> Self {
        Self::Usage(format!("cannot read the input: {error}"))
    }
}

/// A Markdown table. A cell stays one cell and stays text, whatever it holds.
fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let escaped = |cell: &String| {
        cell.replace('\\', "\\\\").replace('|', "\\|").replace('<', "&lt;").replace(['\r', '\n'], " ")
    };
    let line = |cells: [String; N]| format!("| {} |\n", cells.each_ref().map(escaped).join(" | "));
    [headings.map(String::from), ["---"; N].map(String::from)].into_iter().chain(rows).map(line).collect()
}
