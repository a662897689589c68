//! Gemini CLI: `trust` grants a server, and a policy rule grants tools by name.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Adapter;
use crate::files::{Files, Format, Location, folder_in};
use crate::hook::Hooks;
use crate::{Entry, Error, Grant, Remote};

const SETTINGS: Location = Location {
    name: "~/.gemini/settings.json",
    find: || Some(folder()?.join("settings.json")),
    format: Format::JsonWithComments,
};

/// `tools.allowed` in the settings would also do, but it is deprecated, and warns at every start.
const POLICY: Location = Location {
    name: "~/.gemini/policies/mcpd.toml",
    find: || Some(folder()?.join("policies").join("mcpd.toml")),
    format: Format::Toml,
};

/// The lowest, so that any rule of the user's own wins.
const PRIORITY: u8 = 0;

pub struct Gemini;

impl Adapter for Gemini {
    fn id(&self) -> &'static str {
        "gemini"
    }

    fn name(&self) -> &'static str {
        "Gemini CLI"
    }

    fn servers_file(&self) -> Location {
        SETTINGS
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        Some(|remote| remote.to_json(&format!("${{{}}}", remote.key_variable)))
    }

    fn configure(&self, files: &mut Files, entry: &Entry) -> Result<(), Error> {
        let server = files.open(SETTINGS)?.object(&[self.section(), &entry.name])?;
        match entry.grant {
            Grant::Server(_) => drop(server.insert("trust".into(), true.into())),
            Grant::Tools([]) => {}
            Grant::Tools(_) => drop(server.shift_remove("trust")),
        }
        allow(files, &entry.name, entry.grant.named_tools())
    }

    fn clean_up(&self, files: &mut Files, name: &str, _: Grant) -> Result<(), Error> {
        allow(files, name, &[])
    }

    fn hooks(&self) -> Option<Hooks> {
        Some(Hooks {
            file: SETTINGS,
            items: |hook| {
                let group = |command: String| json!({"matcher": ".*", "hooks": [{"type": "command", "command": command, "timeout": u64::from(hook.timeout_seconds) * 1000}]});
                // It has no setting to fail closed, and blocks only if a failed hook has printed something.
                let on_failure =
                    if cfg!(unix) { " || { echo 'The guard hook failed.' >&2; exit 2; }" } else { "" };
                vec![
                    ("BeforeTool", group(hook.command_line() + on_failure)),
                    ("AfterTool", group(hook.command_line())),
                ]
            },
            version: None,
            steps: |settings| {
                let is_off = settings.get(&["hooksConfig", "enabled"]) == Some(&Value::Bool(false));
                Vec::from_iter(
                    is_off.then(|| "Set `hooksConfig.enabled` to true: until then nothing is held.".into()),
                )
            },
        })
    }

    fn remaining_steps(&self, files: &mut Files, entry: &Entry) -> Result<Vec<String>, Error> {
        let (settings, name) = (files.open(SETTINGS)?, &entry.name);
        let list =
            |keys: &[&str]| settings.get(keys).and_then(Value::as_array).filter(|list| !list.is_empty());
        let mut steps =
            vec!["Gemini CLI connects to servers only in a folder that you have trusted.".to_owned()];
        // Not done here: to be on that list is also a grant of the whole server.
        if list(&["mcp", "allowed"]).is_some_and(|allowed| !allowed.contains(&json!(name))) {
            steps.push(format!("Add {name} to `mcp.allowed`, which also grants every tool that it offers."));
        }
        if list(&["mcp", "excluded"]).is_some_and(|excluded| excluded.contains(&json!(name))) {
            steps.push(format!("Remove {name} from `mcp.excluded`."));
        }
        if list(&["policyPaths"]).is_some() && settings.get(&[self.section(), name, "trust"]).is_none() {
            steps.push(format!("Make sure that `policyPaths` covers {}.", POLICY.name));
        }
        Ok(steps)
    }
}

/// `GEMINI_CLI_HOME` stands for the home folder, not for `.gemini`.
fn folder() -> Option<PathBuf> {
    Some(folder_in("GEMINI_CLI_HOME").or_else(std::env::home_dir)?.join(".gemini"))
}

/// Makes `tools` the ones that our rule for a server allows. With none, there is no rule.
fn allow(files: &mut Files, server: &str, tools: &[&str]) -> Result<(), Error> {
    let rule = json!({"mcpName": server, "toolName": tools, "decision": "allow", "priority": PRIORITY});
    let is_ours =
        |other: &Value| ["mcpName", "decision", "priority"].iter().all(|key| other[key] == rule[key]);
    let wanted = if tools.is_empty() { &[] } else { std::slice::from_ref(&rule) };
    files.open(POLICY)?.set_items(&["rule"], wanted, is_ours)
}
