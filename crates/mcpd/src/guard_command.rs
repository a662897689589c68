//! `mcpd guard`.

use std::io::ErrorKind;
use std::process::Command;

use guard::cli::{Cli, Next};
use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};

use crate::domains;

pub async fn run(cli: Cli, config: Config, console: &Console, stop: CancellationToken) -> Exit {
    match cli.run(&config.for_domain(guard::NAME), domains::default_approvers(), console, &stop).await {
        Next::Exit(exit) => exit,
        Next::Run(_) if stop.is_cancelled() => Exit::FAILURE,
        Next::Run(mut command) => become_command(&mut command).unwrap_or_else(|error| {
            console.note(format!("error: cannot run {}: {error}", command.get_program().display()));
            // As a shell would.
            Exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
        }),
    }
}

/// The command takes this process's place, so signals and its exit status need no forwarding.
#[cfg(unix)]
fn become_command(command: &mut Command) -> std::io::Result<Exit> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn become_command(command: &mut Command) -> std::io::Result<Exit> {
    Ok(command.status()?.code().and_then(|code| code.try_into().ok()).map_or(Exit::FAILURE, Exit))
}
