//! Cursor: `preToolUse`, `beforeShellExecution` and `beforeMCPExecution`.

use serde_json::{Value, json};

use super::event::{Dialect, Event, Response, Stage, prefixed_name, text, unknown_event};
use crate::rules::{SEPARATOR, ToolName};

pub struct Cursor;

impl Dialect for Cursor {
    fn name(&self) -> &'static str {
        "Cursor"
    }

    fn read(&self, input: &Value) -> Result<Event, String> {
        let of_server = |tool: &str| match input["mcp_server_name"].as_str() {
            Some(server) => ToolName::new(&format!("{server}{SEPARATOR}{tool}")),
            None => ToolName { lacks_server: true, ..ToolName::new(tool) },
        };
        let (tool, arguments) = match input["hook_event_name"].as_str() {
            Some("beforeShellExecution") => (ToolName::new("Shell"), &json!({"command": input["command"]})),
            Some("beforeMCPExecution") => (of_server(text(input, "tool_name")?), &input["tool_input"]),
            None | Some("preToolUse" | "PreToolUse") => {
                let name = text(input, "tool_name")?;
                (
                    name.strip_prefix("MCP:").map_or_else(|| prefixed_name(name), of_server),
                    &input["tool_input"],
                )
            }
            Some(other) => return Err(unknown_event(other)),
        };
        let folder = if text(input, "cwd").is_ok() { &input["cwd"] } else { &input["workspace_roots"][0] };
        Event::new(Stage::BeforeTool, tool, arguments, folder, &input["conversation_id"])
    }

    fn write(&self, _: Stage, response: &Response) -> Option<Value> {
        Some(match response {
            // With `failClosed`, Cursor takes no output at all for a failure.
            Response::Pass => json!({}),
            Response::Allow { comments, .. } => {
                super::without_unset(json!({"permission": "allow", "agent_message": comments}))
            }
            Response::Deny(reason) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
        })
    }
}
