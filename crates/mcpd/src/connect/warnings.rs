//! What an entry cannot do for the user: hold secrets, carry this shell's settings, or configure a server.

use std::path::Path;

use agent_hosts::{Entry, Host, Program, Remote, Server};
use mcp_core::config::{Config, read_text};

use super::entry::{Selection, WAIT_SECONDS, wait_variables};
use super::report::Report;
use crate::domains::{DomainName, SCOPES};

/// Folders in which package runners keep what they have not installed.
const CACHES: [&str; 5] = ["_npx", "archive-v0", ".cache", "Cache", "Caches"];

/// `existing` is the server that the entry is merged into, whose own variables stay.
pub fn add(
    report: &mut Report,
    selection: &Selection,
    entry: &Entry,
    existing: Option<&Server>,
    config: &Config,
) {
    if Path::new(&entry.program.command).iter().any(|folder| CACHES.iter().any(|cache| folder == *cache)) {
        report.warnings.push(
            "this mcpd lies in the cache of npx, uvx or `pipx run`. Once that is cleaned, the entry cannot start \
             and a hook holds nothing. Install mcpd, and run this command again"
                .into(),
        );
    }
    match &entry.remote {
        Some(remote) if report.host.speaks_http() => add_for_remote(report, selection, remote),
        _ => add_for_program(report, selection, entry, existing, config),
    }
}

fn add_for_remote(report: &mut Report, selection: &Selection, remote: &Remote) {
    report.steps.push(match report.host {
        Host::VsCode => "VS Code asks for the project's key when it first starts the server.".into(),
        host => format!("Set {} to the project's key wherever you start {host}.", remote.key_variable),
    });
    let waits: Vec<_> = wait_variables(selection.domains()).collect();
    if !waits.is_empty() {
        let paid =
            selection.domains().iter().map(|domain| domain.as_str()).filter(|name| SCOPES.contains(name));
        let scopes: Vec<_> = paid.map(|name| format!("--scope {name}")).collect();
        report.steps.push(format!("The key must have been created with {}.", scopes.join(" ")));
        report.steps.push(format!("On the server, set {} to {WAIT_SECONDS}.", waits.join(" and ")));
    }
}

fn add_for_program(
    report: &mut Report,
    selection: &Selection,
    entry: &Entry,
    existing: Option<&Server>,
    config: &Config,
) {
    report.env_file = config.env_file().and_then(|file| std::path::absolute(file).ok());
    let env_file =
        report.env_file.as_deref().map_or("the .env beside --config".into(), |file| file.to_string_lossy());
    report.steps.push(match &entry.remote {
        Some(remote) => format!("Put {}=KEY, and any model keys, in {env_file}", remote.key_variable),
        None => format!("Bot tokens and model keys go in {env_file}"),
    });

    for error in selection.domains().iter().filter_map(|domain| domain.module().check_settings(config).err())
    {
        report.warnings.push(format!("the entry cannot start until this is mended: {error}"));
    }
    report.warnings.extend(existing.into_iter().flat_map(|server| dropped_paths(server, &entry.program)));
    let is_carried = |variable: &str| {
        let is_kept = !entry.managed_variables.iter().any(|managed| managed == variable)
            && existing.is_some_and(|server| server.variable(variable).is_some());
        let is_url = entry.remote.as_ref().is_some_and(|remote| remote.url_variable == variable);
        is_kept || is_url || entry.program.env.contains_key(variable)
    };
    let named: Vec<_> =
        selection.domains().iter().flat_map(|domain| named_variables(*domain, config)).collect();
    let mut left_out: Vec<String> = std::env::vars_os()
        .filter_map(|(variable, value)| variable.into_string().ok().filter(|_| !value.is_empty()))
        .filter(|variable| {
            selection.domains().iter().any(|domain| may_read(*domain, variable)) || named.contains(variable)
        })
        .filter(|variable| !is_carried(variable))
        .collect();
    left_out.sort();
    if !left_out.is_empty() {
        report.warnings.push(format!(
            "the entry does not carry these variables, and {} may not pass them on: {}. Keep settings in the \
             configuration file, and tokens and keys in the .env beside it",
            report.host,
            left_out.join(", ")
        ));
    }
}

/// The files and folders that an earlier entry used and the new one does not: nobody may be watching the new ones.
fn dropped_paths(earlier: &Server, program: &Program) -> Vec<String> {
    let arguments = earlier.args();
    let config = arguments.iter().skip_while(|word| **word != "--config").nth(1);
    let config = config.filter(|file| program.args.iter().all(|word| word != **file));
    let folders = Program::FOLDER_VARIABLES.into_iter().filter_map(|variable| {
        let folder = earlier.variable(variable)?;
        program.env.get(variable).is_none_or(|now| now != folder).then(|| format!("{variable}={folder}"))
    });
    let left = config.map(|file| format!("--config {file}")).into_iter().chain(folders);
    left.map(|path| format!("the entry no longer has {path}; to keep it, run this command again with it"))
        .collect()
}

/// Each `NAME` that the domain's file has as `env:NAME`.
fn named_variables(domain: DomainName, config: &Config) -> Vec<String> {
    let text = config.section(domain.as_str(), None).ok().and_then(|section| read_text(section.file()?).ok());
    let name = |rest: &str| rest.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    text.unwrap_or_default().split("env:").skip(1).map(name).collect()
}

fn may_read(domain: DomainName, variable: &str) -> bool {
    variable.starts_with(&format!("MCPD_{}__", domain.as_str().to_uppercase()))
        || domain.module().may_read_secret(variable)
}
