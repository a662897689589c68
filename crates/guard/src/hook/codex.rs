//! Codex: Claude Code's dialect, but for how a call is allowed.

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::event::{Dialect, Event, Response, Stage};

pub struct Codex;

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        "Codex"
    }

    fn read(&self, input: &Value) -> Result<Event, String> {
        ClaudeCode.read(input)
    }

    fn write(&self, stage: Stage, response: &Response) -> Option<Value> {
        match (stage, response) {
            // Codex takes a bare `allow` for a failure of the hook, and blocks the call.
            (Stage::BeforeTool, Response::Allow { comments, .. }) => Some(
                json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": comments.as_ref()?}}),
            ),
            _ => ClaudeCode.write(stage, response),
        }
    }
}
