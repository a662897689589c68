//! Claude Code: servers in one file, grants in another.

use std::env::home_dir;

use serde_json::{Value, json};

use super::Adapter;
use super::allow_list::AllowList;
use crate::files::{Files, Format, Location, folder_in};
use crate::hook::Hooks;
use crate::{Entry, Error, Grant, Remote};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

const STATE: Location = Location {
    name: "~/.claude.json",
    find: || Some(folder_in(FOLDER_VARIABLE).or_else(home_dir)?.join(".claude.json")),
    format: Format::Json,
};

const SETTINGS: Location = Location {
    name: "~/.claude/settings.json",
    find: || {
        Some(folder_in(FOLDER_VARIABLE).or_else(|| Some(home_dir()?.join(".claude")))?.join("settings.json"))
    },
    format: Format::Json,
};

const PERMISSIONS: AllowList = AllowList {
    file: SETTINGS,
    keys: &["permissions", "allow"],
    tool_rule: |server, tool| format!("mcp__{server}__{tool}"),
    server_rules: |server| vec![format!("mcp__{server}"), format!("mcp__{server}__*")],
};

pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn id(&self) -> &'static str {
        "claude-code"
    }

    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn servers_file(&self) -> Location {
        STATE
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        Some(|remote| remote.to_json(&format!("${{{}}}", remote.key_variable)))
    }

    fn configure(&self, files: &mut Files, entry: &Entry) -> Result<(), Error> {
        // Without this the model sees only the tools' names, until it searches for them.
        files.open(STATE)?.object(&[self.section(), &entry.name])?.entry("alwaysLoad").or_insert(true.into());
        PERMISSIONS.grant(files, &entry.name, entry.grant)
    }

    fn remaining_steps(&self, files: &mut Files, entry: &Entry) -> Result<Vec<String>, Error> {
        let settings = files.open(SETTINGS)?;
        let server = format!("mcp__{}", entry.name);
        let covers_a_granted_tool = |rule: &&str| {
            let tools = entry.grant.tools().iter().map(|tool| format!("{server}__{tool}"));
            let matches =
                |tool: &str| rule.strip_suffix('*').map_or(tool == *rule, |start| tool.starts_with(start));
            tools.into_iter().any(|tool| *rule == server || matches(&tool))
        };
        let mut steps = Vec::new();
        for list in ["deny", "ask"] {
            let rules = settings.get(&["permissions", list]).and_then(Value::as_array).into_iter().flatten();
            steps.extend(rules.filter_map(Value::as_str).filter(covers_a_granted_tool).map(|rule| {
                format!(
                    "Take {rule} out of permissions.{list} in {}: it overrides the grant.",
                    settings.path().display()
                )
            }));
        }
        Ok(steps)
    }

    fn hooks(&self) -> Option<Hooks> {
        Some(Hooks {
            file: SETTINGS,
            items: |hook| {
                ["PreToolUse", "PermissionRequest"]
                    .map(|event| (event, json!({"matcher": "*", "hooks": [hook.blocking_handler()]})))
                    .into()
            },
            version: None,
            steps: |settings| {
                let is_off = settings.get(&["disableAllHooks"]) == Some(&Value::Bool(true));
                Vec::from_iter(is_off.then(|| {
                    format!(
                        "Take disableAllHooks out of {}: until then nothing is held.",
                        settings.path().display()
                    )
                }))
            },
        })
    }

    fn clean_up(&self, files: &mut Files, name: &str, grant: Grant) -> Result<(), Error> {
        PERMISSIONS.revoke(files, name, grant)
    }
}
