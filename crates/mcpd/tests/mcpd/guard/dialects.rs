//! The hosts' side of a hook, as their documents describe it.

use serde_json::{Value, json};
use testkit::Output;

pub const HOSTS: [Host; 5] = [Host::ClaudeCode, Host::Codex, Host::Gemini, Host::Cursor, Host::Copilot];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

/// What a host makes of a hook's output.
#[derive(Debug, PartialEq)]
pub enum Told {
    /// Its own rules decide, which is also what a broken hook leads to.
    Nothing,
    /// With all that was printed.
    Allowed(Value),
    Denied(String),
}

impl Told {
    #[track_caller]
    pub fn denied(self, phrase: &str) {
        assert!(
            matches!(&self, Self::Denied(reason) if reason.contains(phrase)),
            "not denied with {phrase:?}: {self:?}"
        );
    }

    #[track_caller]
    pub fn allowed(self) -> Value {
        let Self::Allowed(output) = self else { panic!("not allowed: {self:?}") };
        output
    }
}

impl Host {
    pub fn id(self) -> &'static str {
        ["claude-code", "codex", "gemini", "cursor", "copilot"][self as usize]
    }

    pub fn shell(self, command: &str) -> Value {
        self.event(
            ["Bash", "Bash", "run_shell_command", "Shell", "bash"][self as usize],
            json!({"command": command}),
        )
    }

    /// A call of a tool of an MCP server.
    pub fn mcp(self, server: &str, tool: &str) -> Value {
        let name = match self {
            Self::ClaudeCode => format!("mcp__{server}__{tool}"),
            Self::Codex => format!("mcp__{}__{tool}", server.replace('-', "_")),
            Self::Gemini => format!("mcp_{server}_{tool}"),
            Self::Cursor => format!("MCP:{tool}"),
            Self::Copilot => format!("{server}-{tool}"),
        };
        self.event(&name, json!({}))
    }

    pub fn event(self, tool: &str, input: Value) -> Value {
        match self {
            Self::ClaudeCode | Self::Codex => json!({
                "session_id": "s1", "transcript_path": "/t", "cwd": "/project", "permission_mode": "default",
                "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "tool_use_id": "u1",
            }),
            Self::Gemini => json!({
                "session_id": "s1", "transcript_path": "/t", "cwd": "/project", "hook_event_name": "BeforeTool",
                "timestamp": "2026-01-01T00:00:00.000Z", "tool_name": tool, "tool_input": input,
            }),
            Self::Cursor => json!({
                "conversation_id": "s1", "generation_id": "g1", "hook_event_name": "preToolUse", "cursor_version": "3.0",
                "workspace_roots": ["/project"], "cwd": "/project", "tool_name": tool, "tool_input": input,
            }),
            Self::Copilot => {
                json!({"sessionId": "s1", "timestamp": 1, "cwd": "/project", "toolName": tool, "toolArgs": input.to_string()})
            }
        }
    }

    #[track_caller]
    pub fn reads(self, output: &Output) -> Told {
        if output.code == Some(2) && !output.stderr.is_empty() {
            return Told::Denied(output.stderr.clone());
        }
        let (Some(0), Ok(said)) = (output.code, serde_json::from_str::<Value>(&output.stdout)) else {
            assert!(output.code == Some(0) && output.stdout.is_empty(), "the hook is broken: {output:#?}");
            return Told::Nothing;
        };
        let own = &said["hookSpecificOutput"];
        let (decision, reason) = match self {
            Self::ClaudeCode | Self::Codex if own["hookEventName"] == "PermissionRequest" => {
                (&own["decision"]["behavior"], &own["decision"]["message"])
            }
            Self::ClaudeCode | Self::Codex => {
                assert_eq!(own["hookEventName"], "PreToolUse");
                assert!(
                    self != Self::Codex || own["permissionDecision"] != "allow",
                    "Codex blocks on a bare allow"
                );
                (&own["permissionDecision"], &own["permissionDecisionReason"])
            }
            Self::Gemini => (&said["decision"], &said["reason"]),
            Self::Cursor => (&said["permission"], &said["agent_message"]),
            Self::Copilot => (&said["permissionDecision"], &said["permissionDecisionReason"]),
        };
        match decision.as_str() {
            Some("deny") => Told::Denied(testkit::text(reason).into()),
            Some("allow") => Told::Allowed(said),
            None if own.get("additionalContext").is_some() => Told::Allowed(said),
            _ => Told::Nothing,
        }
    }
}
