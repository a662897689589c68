//! Cursor: grants are in the app, unless the user has moved them to a file.

use std::env::home_dir;

use serde_json::{Value, json};

use super::Adapter;
use super::allow_list::AllowList;
use crate::files::{Files, Format, Location};
use crate::hook::Hooks;
use crate::{Entry, Error, Grant, Remote};

const SERVERS: Location = Location {
    name: "~/.cursor/mcp.json",
    find: || Some(home_dir()?.join(".cursor").join("mcp.json")),
    format: Format::Jsonc,
};

const HOOKS: Location = Location {
    name: "~/.cursor/hooks.json",
    find: || Some(home_dir()?.join(".cursor").join("hooks.json")),
    format: Format::Jsonc,
};

const PERMISSIONS: AllowList = AllowList {
    file: Location {
        name: "~/.cursor/permissions.json",
        find: || Some(home_dir()?.join(".cursor").join("permissions.json")),
        format: Format::Jsonc,
    },
    keys: &["mcpAllowlist"],
    tool_rule: |server, tool| format!("{server}:{tool}"),
    server_rules: |server| vec![format!("{server}:*")],
};

pub struct Cursor;

impl Adapter for Cursor {
    fn id(&self) -> &'static str {
        "cursor"
    }

    fn name(&self) -> &'static str {
        "Cursor"
    }

    fn servers_file(&self) -> Location {
        SERVERS
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        Some(|remote| remote.to_json(&format!("${{env:{}}}", remote.key_variable)))
    }

    fn configure(&self, files: &mut Files, entry: &Entry) -> Result<(), Error> {
        if grants_in_file(files, entry.grant)? {
            PERMISSIONS.grant(files, &entry.name, entry.grant)?;
        }
        Ok(())
    }

    fn clean_up(&self, files: &mut Files, name: &str, grant: Grant) -> Result<(), Error> {
        PERMISSIONS.revoke(files, name, grant)
    }

    fn hooks(&self) -> Option<Hooks> {
        Some(Hooks {
            file: HOOKS,
            items: |hook| {
                vec![(
                    "preToolUse",
                    json!({"command": hook.command_line(), "timeout": hook.timeout_seconds, "failClosed": true}),
                )]
            },
            version: Some(1),
            steps: |_| Vec::new(),
        })
    }

    fn grant_clicks(&self) -> Option<&'static str> {
        Some("add that tool to the allowlist")
    }

    fn remaining_steps(&self, files: &mut Files, entry: &Entry) -> Result<Vec<String>, Error> {
        let is_granted = grants_in_file(files, entry.grant)?;
        Ok(Vec::from_iter(self.manual_grant(entry.grant).filter(|_| !is_granted)))
    }
}

/// The file's list replaces the one in the app, so starting it would cancel the user's other grants.
fn grants_in_file(files: &mut Files, grant: Grant) -> Result<bool, Error> {
    Ok(!grant.tools().is_empty() && files.open(PERMISSIONS.file)?.get(PERMISSIONS.keys).is_some())
}
