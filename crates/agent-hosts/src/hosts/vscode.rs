//! VS Code: it asks for the key once, as an "input", and keeps it in its secret store.

use serde_json::{Value, json};

use super::Adapter;
use crate::files::{Files, Format, Location, app_settings_folder};
use crate::{Entry, Error, Grant, Remote};

const SERVERS: Location = Location {
    name: "the mcp.json that \"MCP: Open User Configuration\" opens",
    find: || Some(app_settings_folder()?.join("Code").join("User").join("mcp.json")),
    format: Format::Jsonc,
};

pub struct VsCode;

impl Adapter for VsCode {
    fn id(&self) -> &'static str {
        "vscode"
    }

    fn name(&self) -> &'static str {
        "VS Code"
    }

    fn servers_file(&self) -> Location {
        SERVERS
    }

    fn section(&self) -> &'static str {
        "servers"
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        Some(|remote| remote.to_json(&reference(remote.key_variable)))
    }

    fn configure(&self, files: &mut Files, entry: &Entry) -> Result<(), Error> {
        self.update_inputs(files, entry.remote.as_ref().map(|remote| remote.key_variable))
    }

    fn clean_up(&self, files: &mut Files, _: &str, _: Grant) -> Result<(), Error> {
        self.update_inputs(files, None)
    }

    fn grant_clicks(&self) -> Option<&'static str> {
        Some("open the menu beside Allow, and choose to always allow that tool")
    }
}

impl VsCode {
    /// Adds the input `needed` unless there is one of that id, and removes those of ours that no server uses.
    fn update_inputs(&self, files: &mut Files, needed: Option<&str>) -> Result<(), Error> {
        let document = files.open(SERVERS)?;
        let servers = document.get(&[self.section()]).map(Value::to_string).unwrap_or_default();
        let inputs = document.get(&["inputs"]).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let missing = needed.filter(|id| inputs.iter().all(|input| input["id"] != *id)).map(key_input);
        let is_unused = |input: &Value| {
            input["id"]
                .as_str()
                .is_some_and(|id| *input == key_input(id) && !servers.contains(&reference(id)))
        };
        document.set_items(&["inputs"], missing.as_slice(), is_unused)
    }
}

fn key_input(id: &str) -> Value {
    json!({"type": "promptString", "id": id, "description": format!("The key for mcpd ({id})"), "password": true})
}

fn reference(id: &str) -> String {
    format!("${{input:{id}}}")
}
