//! Claude Code: `PreToolUse` and `PermissionRequest`.

use serde_json::{Value, json};

use super::event::{Dialect, Event, Response, Stage, prefixed_name, text, unknown_event};

pub struct ClaudeCode;

impl Dialect for ClaudeCode {
    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn read(&self, input: &Value) -> Result<Event, String> {
        let stage = match input["hook_event_name"].as_str() {
            None | Some("PreToolUse") => Stage::BeforeTool,
            Some("PermissionRequest") => Stage::Permission,
            Some(other) => return Err(unknown_event(other)),
        };
        Event::new(
            stage,
            prefixed_name(text(input, "tool_name")?),
            &input["tool_input"],
            &input["cwd"],
            &input["session_id"],
        )
    }

    fn write(&self, stage: Stage, response: &Response) -> Option<Value> {
        let output = match (stage, response) {
            (_, Response::Pass) => return None,
            (Stage::Permission, Response::Allow { .. }) => {
                json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}})
            }
            (Stage::Permission, Response::Deny(reason)) => {
                json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": reason}})
            }
            (_, Response::Allow { comments, input }) => {
                json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "additionalContext": comments, "updatedInput": input})
            }
            (_, Response::Deny(reason)) => {
                json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason})
            }
        };
        Some(json!({"hookSpecificOutput": super::without_unset(output)}))
    }
}
