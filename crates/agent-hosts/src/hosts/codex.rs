//! Codex: a server and its grants are one table.

use std::env::home_dir;

use serde_json::{Value, json};

use super::Adapter;
use crate::files::{Files, Format, Location, folder_in};
use crate::hook::Hooks;
use crate::{Entry, Error, Grant, Remote};

const CONFIG: Location = Location {
    name: "~/.codex/config.toml",
    find: || Some(folder()?.join("config.toml")),
    format: Format::Toml,
};

const HOOKS: Location = Location {
    name: "~/.codex/hooks.json",
    find: || Some(folder()?.join("hooks.json")),
    format: Format::Json,
};

const DEFAULT_MODE: &str = "default_tools_approval_mode";
// Codex refuses its whole configuration if a server has a field of the other transport.
const STDIO_FIELDS: &[&str] = &["env", "env_vars", "cwd"];
const HTTP_FIELDS: &[&str] = &["http_headers", "env_http_headers", "bearer_token", "oauth", "oauth_resource"];

pub struct Codex;

impl Adapter for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn name(&self) -> &'static str {
        "Codex"
    }

    fn servers_file(&self) -> Location {
        CONFIG
    }

    fn section(&self) -> &'static str {
        "mcp_servers"
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        Some(|remote| json!({"url": remote.endpoint(), "bearer_token_env_var": remote.key_variable}))
    }

    fn configure(&self, files: &mut Files, entry: &Entry) -> Result<(), Error> {
        let config = files.open(CONFIG)?;
        let server = config.object(&[self.section(), &entry.name])?;
        let refused = if entry.remote.is_some() { STDIO_FIELDS } else { HTTP_FIELDS };
        server.retain(|field, _| !refused.contains(&field.as_str()));
        // Left to itself Codex runs any tool that is marked read-only, and such a tool may still cost money.
        match entry.grant {
            Grant::Server(_) => drop(server.insert(DEFAULT_MODE.into(), "approve".into())),
            Grant::Tools([]) => drop(server.entry(DEFAULT_MODE).or_insert("prompt".into())),
            Grant::Tools(_) => drop(server.insert(DEFAULT_MODE.into(), "prompt".into())),
        }
        for tool in entry.grant.named_tools() {
            let rule = config.object(&[self.section(), &entry.name, "tools", tool])?;
            rule.entry("approval_mode").or_insert("approve".into());
        }
        Ok(())
    }

    fn hooks(&self) -> Option<Hooks> {
        Some(Hooks {
            file: HOOKS,
            items: |hook| {
                ["PreToolUse", "PermissionRequest"]
                    .map(|event| (event, json!({"matcher": ".*", "hooks": [hook.blocking_handler()]})))
                    .into()
            },
            version: None,
            steps: |_| {
                vec!["Start Codex, and trust the hook under /hooks: until then Codex skips it without a word, and nothing is held.".into()]
            },
        })
    }

    fn remaining_steps(&self, files: &mut Files, entry: &Entry) -> Result<Vec<String>, Error> {
        let enabled = files.open(CONFIG)?.get(&[self.section(), &entry.name, "enabled"]);
        let step = || format!("Remove `enabled = false` from [{}.{}].", self.section(), entry.name);
        Ok((enabled == Some(&Value::Bool(false))).then(step).into_iter().collect())
    }
}

fn folder() -> Option<std::path::PathBuf> {
    folder_in("CODEX_HOME").or_else(|| Some(home_dir()?.join(".codex")))
}
