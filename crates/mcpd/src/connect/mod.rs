//! `mcpd connect`.

mod entry;
mod hook;
mod installed;
mod remote;
mod report;
mod warnings;

use agent_hosts::{Entry, Hook, Host, Settings};
use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};

use self::entry::Selection;
use self::installed::Installed;
use self::report::{Action, Report};
use crate::domains::DomainName;

/// Not plain `bak`, which people give to copies of their own.
const BACKUP_EXTENSION: &str = "mcpd.bak";

#[derive(clap::Args)]
pub struct Connect {
    /// The agent or app whose user-level settings get the entry
    #[arg(value_parser = host_parser())]
    host: Host,
    /// The domains that the entry serves
    #[arg(value_name = "DOMAIN")]
    #[cfg_attr(feature = "decisionping", arg(default_value = decisionping::NAME))]
    #[cfg_attr(not(feature = "decisionping"), arg(required = true))]
    domains: Vec<DomainName>,
    /// Use the server at this address, with the key in DECISIONPING_API_KEY, instead of starting mcpd
    #[arg(long)]
    url: Option<String>,
    /// Also install Guard's hook, which holds the commands and tool calls that your rules name
    #[arg(long)]
    guard: bool,
    /// Print the settings, and change no file
    #[arg(long, conflicts_with = "remove")]
    print: bool,
    /// Remove the entry and its grants; with --guard or the default DOMAIN, the hook too
    #[arg(long)]
    remove: bool,
    /// Print the result as one JSON value
    #[arg(long)]
    json: bool,
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.iter().map(|host| host.id()))
        .try_map(|id| Host::from_id(&id).context("unknown host"))
}

impl Connect {
    pub async fn run(self, config: Config, console: &Console) -> anyhow::Result<Exit> {
        let is_json = self.json;
        let report = tokio::task::spawn_blocking(move || self.perform(config)).await??;
        Ok(report.show(console, is_json))
    }

    fn perform(self, config: Config) -> anyhow::Result<Report> {
        let selection = Selection::new(&self.domains);
        let mut report = Report::new(self.host, selection.name());
        if self.remove {
            // The hook asks through DecisionPing, so it goes with that entry.
            remove(&selection, self.guard || selection.name() == "decisionping", &mut report)?;
            return Ok(report);
        }
        let config = DomainName::config(selection.domains(), config);
        let entry = selection.entry(self.host, self.url.as_deref(), &config)?;
        let hook = self.guard.then(|| hook::new(self.host, &entry, &config, &mut report)).transpose()?;
        let mut settings = Settings::of(self.host);
        let existing = settings.server(&entry.name).ok().flatten();
        warnings::add(&mut report, &selection, &entry, existing.as_ref(), &config);
        if !self.print {
            match add(settings, &selection, &entry, hook.as_ref(), &mut report) {
                Ok(()) => return Ok(report),
                Err(error) => report.error = Some(error.to_string()),
            }
        }
        report.steps.extend(self.host.manual_grant(entry.grant));
        report.snippets = Settings::snippets_with_hook(self.host, &entry, hook.as_ref())?;
        Ok(report)
    }
}

/// Nothing is put in `report` unless every file is saved.
fn add(
    mut settings: Settings,
    selection: &Selection,
    entry: &Entry,
    hook: Option<&Hook>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let installed = Installed::find(&mut settings)?;
    let mut removed = Vec::new();
    let mut warnings = Vec::new();
    if settings.server(&entry.name)?.is_some() && installed.iter().all(|earlier| earlier.name != entry.name) {
        warnings.push(format!("another server was named {}; this entry takes its place", entry.name));
    }
    for earlier in installed {
        let (name, is_covered) = (earlier.name, selection.covers(&earlier.serves));
        if name == entry.name {
            if !is_covered && !earlier.is_remote {
                warnings.push(format!("{name} served {}, and now serves {selection}", earlier.serves));
            }
        } else if is_covered {
            settings.copy_variables(name, &entry.name)?;
            settings.remove(name, earlier.serves.grant())?;
            removed.push(name);
        } else if selection.overlaps(&earlier.serves) {
            warnings.push(earlier.overlap_warning(report.host));
        }
    }
    settings.add(entry)?;
    let mut steps = settings.remaining_steps(entry)?;
    if hook.is_some() {
        steps.extend(settings.set_hook(hook, hook::MARKER)?);
    }
    report.files = settings.save(BACKUP_EXTENSION)?;
    report.action = Action::Connected;
    report.removed = removed;
    report.has_hook = hook.is_some();
    report.warnings.extend(warnings);
    report.steps.extend(steps);
    Ok(())
}

fn remove(selection: &Selection, with_hook: bool, report: &mut Report) -> anyhow::Result<()> {
    let (name, mut settings) = (selection.name(), Settings::of(report.host));
    for earlier in Installed::find(&mut settings)? {
        if earlier.name == name || selection.covers(&earlier.serves) {
            settings.remove(earlier.name, earlier.serves.grant())?;
            report.removed.push(earlier.name);
        } else if selection.overlaps(&earlier.serves) {
            report.warnings.push(earlier.overlap_warning(report.host));
        }
    }
    match settings.server(name)? {
        Some(_) => {
            report.warnings.push(format!("`mcpd connect` did not write the entry {name}, so it stays"))
        }
        // The user may have deleted the entry in the host, which leaves its grants behind.
        None => settings.remove(name, selection.grant())?,
    }
    report.has_hook = with_hook && settings.has_hook(hook::MARKER)?;
    if report.has_hook {
        settings.set_hook(None, hook::MARKER)?;
    }
    report.files = settings.save(BACKUP_EXTENSION)?;
    report.action = Action::Removed;
    Ok(())
}
