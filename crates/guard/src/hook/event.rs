//! What a host tells its hook and is told by it, in no host's dialect.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::rules::{SEPARATOR, ToolCall, ToolName};

/// Prose that a model writes beside a command, and words anew when it repeats the call.
const REMARKS: [&str; 3] = ["description", "justification", "explanation"];

/// All that differs between hosts.
pub trait Dialect: Sync {
    /// The host's name, for people.
    fn name(&self) -> &'static str;

    fn read(&self, input: &Value) -> Result<Event, String>;

    /// `None` prints nothing.
    fn write(&self, stage: Stage, response: &Response) -> Option<Value>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    BeforeTool,
    /// The host is about to show its own prompt.
    Permission,
    AfterTool,
}

pub struct Event {
    pub stage: Stage,
    pub tool: ToolName,
    pub arguments: Map<String, Value>,
    pub folder: PathBuf,
    pub session: String,
}

pub enum Response {
    /// The host's own rules decide.
    Pass,
    Allow {
        /// For the model to read.
        comments: Option<String>,
        /// Replaces the call's arguments.
        input: Option<Map<String, Value>>,
    },
    Deny(String),
}

impl Event {
    pub fn new(
        stage: Stage,
        tool: ToolName,
        arguments: &Value,
        folder: &Value,
        session: &Value,
    ) -> Result<Self, String> {
        let mut arguments = match arguments {
            Value::Null => Map::new(),
            Value::Object(arguments) => arguments.clone(),
            // Some hosts send the JSON as a string, and a patch as itself.
            Value::String(text) => match mcp_core::json::parse(text.as_bytes()) {
                Ok(Value::Object(arguments)) => arguments,
                _ if tool.shown == crate::rules::PATCH_TOOL => {
                    Map::from_iter([("command".into(), arguments.clone())])
                }
                _ => return Err("the tool's input is not a JSON object".into()),
            },
            _ => return Err("the tool's input is not a JSON object".into()),
        };
        if tool.is_shell() {
            arguments.retain(|name, _| !REMARKS.contains(&name.as_str()));
        }
        let folder = folder.as_str().filter(|folder| !folder.is_empty()).unwrap_or(".");
        let folder =
            std::path::absolute(folder).map_err(|error| format!("its folder cannot be found: {error}"))?;
        let event =
            Self { stage, tool, arguments, folder, session: session.as_str().unwrap_or_default().into() };
        match event.tool.is_shell() && event.call().command().is_none() {
            true => Err("the shell tool's input has no command".into()),
            false => Ok(event),
        }
    }

    pub fn call(&self) -> ToolCall<'_> {
        ToolCall { tool: &self.tool, arguments: &self.arguments, folder: Some(&self.folder) }
    }
}

pub fn text<'a>(input: &'a Value, field: &str) -> Result<&'a str, String> {
    input[field].as_str().filter(|text| !text.is_empty()).ok_or_else(|| format!("it has no `{field}`"))
}

pub fn unknown_event(name: &str) -> String {
    format!("`{}` is not an event before a tool", crate::approval::shortened(name, 40))
}

/// A name as Claude Code and Codex give it: `mcp__SERVER__TOOL`, or that of a tool of their own.
pub fn prefixed_name(name: &str) -> ToolName {
    ToolName::new(name.strip_prefix("mcp__").unwrap_or(name))
}

/// A name in which one `separator`, of perhaps several, is between the server's name and the tool's.
pub fn ambiguous_name(name: &str, separator: char) -> ToolName {
    let mut tool = ToolName::new(name);
    let places = name.match_indices(separator).take(16);
    tool.spellings
        .extend(places.map(|(place, _)| format!("{}{SEPARATOR}{}", &name[..place], &name[place + 1..])));
    tool
}
