//! `init`.

use std::io::{ErrorKind, Write};
use std::path::Path;

use clap::Args;
use mcp_core::config::{config_dir, create_private_dir, read_text};
use mcp_core::console::Exit;
use serde_json::json;

use super::Context;
use crate::Settings;

const STARTER: &str = include_str!("starter.yaml");

#[derive(Args)]
pub struct Init {
    /// Print the rules, and change no file
    #[arg(long)]
    print: bool,
}

impl Init {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit, String> {
        if self.print {
            match context.json {
                true => context.console.print_json(&json!({"yaml": STARTER})),
                false => context.console.print_verbatim(STARTER),
            }
            return Ok(Exit::SUCCESS);
        }
        let default_file = || Some(config_dir()?.join("mcpd.yaml"));
        let file = context
            .config
            .named_file()
            .map(Into::into)
            .or_else(default_file)
            .ok_or("there is no home folder; pass --config")?;
        // A file that is a link, as into a folder of dotfiles, stays one.
        let (rules, is_changed) =
            add_to(&crate::rules::paths::resolved(&file), context).map_err(|cause| {
                format!(
                    "{cause}\nNothing was changed. `mcpd guard init --print` shows the rules, to add by hand."
                )
            })?;
        match context.json {
            true => context.console.print_json(&json!({"file": file.to_string_lossy(), "rules": rules})),
            false => {
                context.console.print(match is_changed {
                    true => format!("Wrote {rules} rules to {}.", file.display()),
                    false => format!("{} has the {rules} starter rules already.", file.display()),
                });
                context.console.note("Read them, then install the hook: mcpd connect HOST --guard");
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// Returns how many rules the file then has, and whether they had to be added.
fn add_to(file: &Path, context: &Context<'_>) -> Result<(usize, bool), String> {
    let failed = |error: std::io::Error| format!("{}: {error}", file.display());
    let present = match read_text(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text.map_err(failed)?,
    };
    let load = |file: &Path| Settings::load(&context.config.with_file(Some(file.into())));
    if present.ends_with(STARTER) {
        return load(file).map(|settings| (settings.rules.len(), false)).map_err(|error| error.to_string());
    }
    if !present.is_empty()
        && load(file).map_err(|error| error.to_string())?.file().is_some()
        && has_settings(&present)
    {
        return Err(format!("{} already has settings for guard.", file.display()));
    }
    let folder = file.with_file_name("");
    create_private_dir(&folder).map_err(failed)?;
    let mut replacement = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
    write!(replacement, "{present}{}{STARTER}", if present.is_empty() { "" } else { "\n" })
        .map_err(failed)?;
    let settings = load(replacement.path())
        .map_err(|_| format!("{} is laid out so that no section can be added to its end.", file.display()))?;
    if let Ok(existing) = file.metadata() {
        replacement.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    replacement.as_file().sync_all().map_err(failed)?;
    replacement.persist(file).map_err(|error| failed(error.error))?;
    Ok((settings.rules.len(), true))
}

/// A file of comments alone would pass for Guard's own file.
fn has_settings(text: &str) -> bool {
    text.lines()
        .map(str::trim)
        .any(|line| !line.is_empty() && !line.starts_with('#') && !["---", "...", "{}"].contains(&line))
}
