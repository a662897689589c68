//! GitHub Copilot CLI: `preToolUse` and `permissionRequest`, in its own spelling or in Claude Code's.

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::event::{Dialect, Event, Response, Stage, ambiguous_name, text, unknown_event};

pub struct Copilot;

impl Dialect for Copilot {
    fn name(&self) -> &'static str {
        "Copilot CLI"
    }

    fn read(&self, input: &Value) -> Result<Event, String> {
        if input.get("tool_name").is_some() {
            let event = ClaudeCode.read(input)?;
            return Ok(Event { tool: ambiguous_name(&event.tool.shown, '-'), ..event });
        }
        let stage = match input["hookName"].as_str() {
            None | Some("preToolUse") => Stage::BeforeTool,
            Some("permissionRequest") => Stage::Permission,
            Some(other) => return Err(unknown_event(other)),
        };
        let arguments = input.get("toolArgs").unwrap_or(&input["toolInput"]);
        Event::new(
            stage,
            ambiguous_name(text(input, "toolName")?, '-'),
            arguments,
            &input["cwd"],
            &input["sessionId"],
        )
    }

    fn write(&self, stage: Stage, response: &Response) -> Option<Value> {
        Some(match (stage, response) {
            (_, Response::Pass) => return None,
            (Stage::Permission, Response::Allow { .. }) => json!({"behavior": "allow"}),
            (Stage::Permission, Response::Deny(reason)) => json!({"behavior": "deny", "message": reason}),
            (_, Response::Allow { comments, .. }) => {
                super::without_unset(json!({"permissionDecision": "allow", "additionalContext": comments}))
            }
            (_, Response::Deny(reason)) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
        })
    }
}
