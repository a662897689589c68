//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};
use mcp_core::console::{Console, Exit};

use crate::connect::Connect;
use crate::doctor::Doctor;
use crate::domains::{DomainCommand, DomainName};
use crate::serve::Serve;

/// Human decisions, multi-model workflows and cited web answers for AI agents, over MCP
#[derive(Parser)]
#[command(name = "mcpd", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// An mcpd.yaml, or one domain's own file. Default: mcpd.yaml in your config folder
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP, the APIs and the web apps over HTTP
    Serve(Serve),
    /// Serve MCP on standard input and output
    Stdio {
        #[arg(required = true, value_name = "DOMAIN")]
        domains: Vec<DomainName>,
    },
    /// Add mcpd to an agent's settings, and let the agent ask unattended
    Connect(Connect),
    #[command(flatten)]
    Domain(DomainCommand),
    #[cfg(feature = "runs")]
    Spend(runs::cli::Spend),
    /// Check the configuration, database, keys and bots
    Doctor(Doctor),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of each section of the configuration
    #[command(hide = true)]
    Schema,
}

impl Args {
    pub fn from_command_line(console: &Console) -> Self {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        let program = words.first().and_then(|program| Path::new(program).file_stem()?.to_str());
        // Through a link named after a program that mcpd replaces, it is that program.
        match program {
            Some("bayze" | "bayze-mcp") => drop(words.splice(..1, ["mcpd".into(), "bayze".into()])),
            Some("openai-responses-mcp") => drop(words.splice(..1, ["mcpd".into(), "responses".into()])),
            _ => {}
        }
        Self::parse_from(with_responses_habits(words, console))
    }
}

/// openai-responses-mcp prints its help when given nothing, and ignores flags that it does not know. Its
/// flags may also be left in place after `stdio responses`.
#[cfg(feature = "responses")]
fn with_responses_habits(mut words: Vec<OsString>, console: &Console) -> Vec<OsString> {
    let is_its_flag = |word: &OsString| {
        ["--stdio", "--debug", "--show-config"].iter().any(|flag| word.to_string_lossy().starts_with(flag))
    };
    if words.get(1..3).is_some_and(|command| command == ["stdio", "responses"])
        && words.iter().any(is_its_flag)
    {
        words.retain(|word| word != "--stdio");
        words.splice(1..3, ["responses".into(), "--stdio".into()]);
    }
    if words.get(1).is_some_and(|command| command == "responses") {
        let mut flags = words.split_off(2);
        if flags.is_empty() {
            flags.push("--help".into());
        }
        for ignored in responses::cli::Cli::take_unknown_flags(&mut flags) {
            console.note(format!(
                "warning: ignored {}",
                ignored
                    .to_string_lossy()
                    .split('=')
                    .next()
                    .filter(|word| word.starts_with('-'))
                    .unwrap_or("an argument")
            ));
        }
        words.extend(flags);
    }
    words
}

#[cfg(not(feature = "responses"))]
fn with_responses_habits(words: Vec<OsString>, _: &Console) -> Vec<OsString> {
    words
}

impl Command {
    /// Responses alone configures logging from its own settings, so `main` must not.
    pub fn is_responses_alone(&self) -> bool {
        match self {
            #[cfg(feature = "responses")]
            Self::Domain(DomainCommand::Responses(_)) => true,
            #[cfg(feature = "responses")]
            Self::Stdio { domains } => matches!(domains[..], [only] if only.as_str() == responses::NAME),
            _ => false,
        }
    }

    /// The exit code for a failure outside the command itself.
    pub fn failure(&self) -> Exit {
        match self {
            #[cfg(feature = "guard")]
            Self::Domain(DomainCommand::Guard(cli)) if cli.is_hook() => Exit::USAGE,
            _ => Exit::FAILURE,
        }
    }

    pub fn serves_http(&self) -> bool {
        match self {
            Self::Serve(_) => true,
            #[cfg(feature = "bayze")]
            Self::Domain(DomainCommand::Bayze(cli)) => cli.serves_http(),
            _ => false,
        }
    }
}
