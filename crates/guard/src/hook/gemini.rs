//! Gemini CLI: `BeforeTool`, and `AfterTool`, which alone can tell the model something without denying.

use serde_json::{Value, json};

use super::event::{Dialect, Event, Response, Stage, ambiguous_name, text, unknown_event};
use crate::rules::{SEPARATOR, ToolName};

pub struct Gemini;

impl Dialect for Gemini {
    fn name(&self) -> &'static str {
        "Gemini CLI"
    }

    fn read(&self, input: &Value) -> Result<Event, String> {
        let stage = match input["hook_event_name"].as_str() {
            None | Some("BeforeTool") => Stage::BeforeTool,
            Some("AfterTool") => Stage::AfterTool,
            Some(other) => return Err(unknown_event(other)),
        };
        let (name, context) = (text(input, "tool_name")?, &input["mcp_context"]);
        let tool = match (
            context["server_name"].as_str().zip(context["tool_name"].as_str()),
            name.strip_prefix("mcp_"),
        ) {
            (Some((server, tool)), _) => ToolName::new(&format!("{server}{SEPARATOR}{tool}")),
            (None, Some(name)) => ambiguous_name(name, '_'),
            (None, None) => ToolName::new(name),
        };
        Event::new(stage, tool, &input["tool_input"], &input["cwd"], &input["session_id"])
    }

    fn write(&self, stage: Stage, response: &Response) -> Option<Value> {
        match (stage, response) {
            (Stage::AfterTool, Response::Allow { comments: Some(comments), .. }) => Some(
                json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": comments}}),
            ),
            // The tool has run by then, and a denial would only hide its result.
            (Stage::AfterTool, _) | (_, Response::Pass) => None,
            (_, Response::Allow { comments, .. }) => {
                Some(super::without_unset(json!({"decision": "allow", "systemMessage": comments})))
            }
            (_, Response::Deny(reason)) => Some(json!({"decision": "deny", "reason": reason})),
        }
    }
}
