//! `mcpd responses`: the flags of openai-responses-mcp, and `ask`.

mod doctor;
mod module;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use futures::future::BoxFuture;
use mcp_core::config::{Config, ConfigError, expand_home};
use mcp_core::console::{Console, Exit};
use mcp_core::{Caller, CancellationToken, Progress, ToolError};
use serde_json::{Value, json};

pub use self::doctor::doctor;
pub use self::module::Responses;
use crate::{Answerer, Depth, Loaded, Query, Settings};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args, Default)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Serve MCP on standard input and output
    #[arg(long)]
    stdio: bool,
    /// Log questions and answers, with a copy in FILE
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    debug: Option<Option<String>>,
    /// Print the effective settings and their sources, on stderr
    #[arg(long)]
    show_config: bool,
    /// Print the version
    #[arg(long, short = 'v')]
    version: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Ask one question
    Ask(Ask),
}

#[derive(Args)]
struct Ask {
    question: String,
    /// Use the thorough profile
    #[arg(long, conflicts_with = "quick")]
    detailed: bool,
    /// Use the brief profile
    #[arg(long)]
    quick: bool,
    /// Research for many minutes
    #[arg(long, conflicts_with_all = ["quick", "detailed"])]
    research: bool,
    /// Search only this site
    #[arg(long, value_name = "HOST")]
    domain: Vec<String>,
    /// Prefer sources from this many last days
    #[arg(long, value_name = "DAYS")]
    recency_days: Option<u32>,
    /// Print the result as one JSON value
    #[arg(long)]
    json: bool,
}

/// What is left for the host to do.
pub enum Next {
    Exit(Exit),
    ServeStdio(Box<Settings>),
}

impl Cli {
    /// What `mcpd stdio responses` means.
    pub fn serving() -> Self {
        Self { stdio: true, ..Self::default() }
    }

    /// Takes out the flags that are not ours, which openai-responses-mcp ignores, and returns them.
    pub fn take_unknown_flags(arguments: &mut Vec<OsString>) -> Vec<OsString> {
        const KNOWN: [&str; 8] =
            ["--stdio", "--config", "--debug", "--show-config", "--help", "-h", "--version", "-v"];
        if arguments.iter().any(|argument| argument == "ask") {
            return Vec::new();
        }
        let mut takes_value = false;
        let is_unknown = |argument: &mut OsString| {
            let text = argument.to_string_lossy();
            let is_value = std::mem::replace(&mut takes_value, text == "--config" || text == "--debug")
                && !text.starts_with('-');
            !is_value && !KNOWN.contains(&text.split('=').next().unwrap_or_default())
        };
        arguments.extract_if(.., is_unknown).collect()
    }

    /// Loads the settings, with `--debug` and `DEBUG` laid over them.
    pub fn load(&self, config: &Config) -> Result<Loaded, ConfigError> {
        let mut loaded = Settings::load(config)?;
        let variable = std::env::var("DEBUG").ok().filter(|value| !value.is_empty());
        loaded.variables.extend(variable.as_ref().map(|_| "DEBUG".to_owned()));
        let server = &mut loaded.settings.server;
        match self.debug.clone().map(Option::unwrap_or_default).or(variable) {
            None => {}
            Some(off) if ["0", "false", "off", "no"].contains(&off.to_lowercase().as_str()) => {
                server.debug = false
            }
            Some(on) if ["", "1", "true", "on", "yes", "*"].contains(&on.to_lowercase().as_str()) => {
                server.debug = true
            }
            Some(file) => (server.debug, server.debug_file) = (true, Some(file)),
        }
        Ok(loaded)
    }

    pub fn run<'a>(
        self,
        loaded: Loaded,
        console: &'a Console,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Next> {
        Box::pin(async move {
            if self.version {
                console.print(VERSION);
                return Next::Exit(Exit::SUCCESS);
            }
            if self.show_config || (self.stdio && loaded.settings.server.show_config_on_start) {
                console.note(format!("{:#}", self.describe(&loaded)));
            }
            loaded.warnings.iter().for_each(|warning| console.note(format!("warning: {warning}")));
            match self.command {
                Some(Command::Ask(ask)) => Next::Exit(ask.run(loaded, console, cancel).await),
                None if self.stdio => Next::ServeStdio(loaded.settings.into()),
                None if self.show_config => Next::Exit(Exit::SUCCESS),
                None => {
                    console.note("error: nothing to do; give --stdio, --show-config or `ask`");
                    Next::Exit(Exit::FAILURE)
                }
            }
        })
    }

    fn describe(&self, loaded: &Loaded) -> Value {
        let mut effective = json!(loaded.settings);
        for depth in Depth::ALL {
            effective["model_profiles"][depth.name()] = json!(loaded.settings.model_profiles.resolved(depth));
        }
        let mut sources = json!({"ts_defaults": true, "env": loaded.variables, "cli": Vec::from_iter(self.debug.as_ref().map(|_| "--debug"))});
        if let Some(file) = &loaded.file {
            sources["yaml"] = file.display().to_string().into();
        }
        json!({"version": VERSION, "sources": sources, "effective": effective})
    }
}

impl Loaded {
    /// `Some` if debug logs are on, with the file that gets a copy of them.
    pub fn debugging(&self) -> Option<Option<PathBuf>> {
        let server = &self.settings.server;
        server.debug.then(|| server.debug_file.as_deref().map(expand_home))
    }
}

impl Ask {
    async fn run(self, loaded: Loaded, console: &Console, cancel: &CancellationToken) -> Exit {
        let depth = match self {
            Self { research: true, .. } => Depth::Research,
            Self { detailed: true, .. } => Depth::Detailed,
            Self { quick: true, .. } => Depth::Quick,
            _ => Depth::Standard,
        };
        let domains = Some(self.domain).filter(|domains| !domains.is_empty());
        let query =
            Query { domains, recency_days: self.recency_days.map(Into::into), ..Query::new(self.question) };
        let notes = console.clone();
        let progress = Progress::new(move |step| notes.note(format!("… {step}")));
        let mut answerer = Answerer::new(loaded.settings);
        answerer.runs = loaded.runs;
        let answering = async {
            let question = answerer.question(&Caller::local(), depth, query, None)?;
            answerer.answer_or_part(question, cancel, &progress).await
        };
        let outcome = answering.await;
        if let Some(runs) = &answerer.runs {
            runs.close().await;
        }
        match outcome {
            Ok(answer) => {
                answer.warnings.iter().for_each(|warning| console.note(format!("warning: {warning}")));
                if self.json {
                    console.print_json(&answer)
                } else {
                    console.print(&answer.answer)
                }
                return Exit::SUCCESS;
            }
            Err(error) => {
                let ToolError { code, message, details, .. } = error.into();
                console.note(if cancel.is_cancelled() {
                    "Cancelled.".into()
                } else {
                    format!("error ({code}): {message}")
                });
                if let Some(partial) = details.get("partial_answer").and_then(Value::as_str) {
                    console.note(format!("\nWhat had been written:\n{partial}"));
                }
            }
        }
        Exit::FAILURE
    }
}
