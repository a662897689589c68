//! Guard's hook, for `--guard`.

use agent_hosts::{Entry, Hook, Host};
use mcp_core::config::Config;

use super::report::Report;

/// Marks our hook among a host's others.
pub const MARKER: &str = " guard hook ";

/// The hook runs where `entry` does: with the same files, and against the same server if it has one.
#[cfg(feature = "guard")]
pub fn new(host: Host, entry: &Entry, config: &Config, report: &mut Report) -> anyhow::Result<Hook> {
    anyhow::ensure!(
        host.has_hooks(),
        "{host} has no hooks. `mcpd connect {} guard` puts its MCP servers behind the proxy instead",
        host.id()
    );
    // A hook that cannot read its rules denies every call, its own repair included.
    let settings = guard::Settings::load(&config.clone().for_domain(guard::NAME))?;
    settings.rules()?;
    if !settings.holds_anything() {
        report
            .warnings
            .push("there are no rules yet, so nothing is held; `mcpd guard init` writes some".into());
    }
    let mut program = agent_hosts::Program::current([guard::NAME, "hook", host.id()], config.named_file())?
        .with_current_folders()?;
    program
        .env
        .extend(entry.remote.as_ref().map(|remote| (remote.url_variable.into(), remote.base_url.clone())));
    Ok(Hook::new(program, guard::cli::HOOK_TIMEOUT_SECONDS))
}

#[cfg(not(feature = "guard"))]
pub fn new(_: Host, _: &Entry, _: &Config, _: &mut Report) -> anyhow::Result<Hook> {
    anyhow::bail!("this build of mcpd has no guard")
}
