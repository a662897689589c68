//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::doctor::Doctor;
use crate::domains::DomainName;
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
    #[cfg(feature = "decisionping")]
    Decisionping(decisionping::cli::Cli),
    /// Check the configuration, database, keys and bots
    Doctor(Doctor),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Args {
    pub fn from_command_line() -> Self {
        Self::parse()
    }
}

impl Command {
    pub fn serves_http(&self) -> bool {
        matches!(self, Self::Serve(_))
    }
}
