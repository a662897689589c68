//! What an agent's host sends to a server or a hook.

use serde_json::{Value, json};

/// The parameters of `initialize`.
pub fn greeting() -> Value {
    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "xtask", "version": "1"}})
}

/// Claude Code is about to run `command`.
pub fn hook_event(command: &str) -> Value {
    json!({"session_id": "s", "cwd": "/", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
}
