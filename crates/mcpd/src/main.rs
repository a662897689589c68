//! The `mcpd` binary: parses the command line and wires the domains together.

mod args;
#[cfg(feature = "bayze")]
mod bayze_command;
mod connect;
mod doctor;
mod domains;
#[cfg(feature = "guard")]
mod guard_command;
mod log_buffer;
mod logging;
mod mounted;
#[cfg(feature = "responses")]
mod responses_command;
mod serve;
mod signals;
mod stdio;
mod workers;

use std::process::ExitCode;

use clap::{CommandFactory, ValueEnum};
use mcp_core::config::{Config, ConfigError};
use mcp_core::console::{Console, Exit};
use mcp_core::http::HttpSettings;
use mcp_core::lifecycle::OpenError;
use serde_json::Value;

use crate::args::{Args, Command};
use crate::domains::{DomainName, SECTIONS};

// The system's allocator took a fifth of the time under load.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    let console = Console::standard();
    let args = Args::from_command_line(&console);
    let failure = args.command.failure();
    let outcome = run(args, &console).and_then(|exit| match console.lost_output() {
        Some(cause) => anyhow::bail!("cannot write the result: {cause}"),
        None => Ok(exit),
    });
    let exit = outcome.unwrap_or_else(|error| {
        // A configuration error has a heading of its own.
        let has_heading =
            error.is::<ConfigError>() || matches!(error.downcast_ref(), Some(OpenError::Config(_)));
        logging::announce(
            &console,
            "ERROR",
            if has_heading { error.to_string() } else { format!("error: {error:#}") },
        );
        failure
    });
    ExitCode::from(exit.0)
}

fn run(args: Args, console: &Console) -> anyhow::Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(dispatch(args, console));
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    exit
}

async fn dispatch(args: Args, console: &Console) -> anyhow::Result<Exit> {
    let stop = signals::interruption()?;
    let config = Config::new(args.config, SECTIONS);
    let is_server = args.command.serves_http() || matches!(args.command, Command::Stdio { .. });
    let _logging =
        (!args.command.is_responses_alone()).then(|| logging::start(is_server, None)).transpose()?;
    match args.command {
        #[cfg(feature = "responses")]
        command @ Command::Stdio { .. } if command.is_responses_alone() => {
            responses_command::run(responses::cli::Cli::serving(), config, console, stop).await
        }
        Command::Domain(command) => command.run(config, console, stop).await,
        Command::Serve(serve) => serve.run(config, console, stop).await,
        Command::Stdio { domains } => stdio::run(&domains, config, stop).await,
        Command::Connect(connect) => connect.run(config, console).await,
        Command::Doctor(doctor) => Ok(doctor.run(config, console).await),
        #[cfg(feature = "runs")]
        Command::Spend(spend) => {
            // `--config` may be Bayze's own file, which has no section `runs`.
            let runs = runs::Runs::load(&config.for_domain("bayze"), None)?;
            Ok(spend.run(&runs, console).await?)
        }
        Command::Schema => {
            console.print_json(&section_schemas());
            Ok(Exit::SUCCESS)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "mcpd", &mut script);
            console.print_verbatim(&String::from_utf8_lossy(&script));
            Ok(Exit::SUCCESS)
        }
    }
}

/// The JSON Schema of each section, from which the reference of the settings is written.
fn section_schemas() -> Value {
    let domains =
        DomainName::value_variants().iter().map(|domain| (domain.as_str(), domain.module().schema()));
    #[cfg(feature = "runs")]
    let domains = domains.chain([(runs::NAME, mcp_core::config::schema::<runs::Settings>())]);
    [("http", mcp_core::config::schema::<HttpSettings>())].into_iter().chain(domains).collect()
}
