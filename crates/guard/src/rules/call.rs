//! A tool call, as the rules see it.

use std::path::Path;

use serde_json::{Map, Value};

/// Between a server's name and that of its tool or prompt.
pub const SEPARATOR: &str = "__";
/// The hosts' own tools that run their `command` in a shell.
pub const SHELL_TOOLS: [&str; 8] =
    ["Bash", "bash", "Shell", "shell", "run_shell_command", "PowerShell", "powershell", "Monitor"];
/// Codex's tool for edits, whose `command` is a patch.
pub const PATCH_TOOL: &str = "apply_patch";
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Clone, Debug)]
pub struct ToolName {
    pub shown: String,
    /// Each `SERVER__TOOL` that a host's name for it may stand for.
    pub spellings: Vec<String>,
    /// It is a server's tool, and the host does not say whose.
    pub lacks_server: bool,
}

impl ToolName {
    pub fn new(name: &str) -> Self {
        Self { shown: name.into(), spellings: vec![name.into()], lacks_server: false }
    }

    pub fn is_shell(&self) -> bool {
        !self.lacks_server && SHELL_TOOLS.contains(&self.shown.as_str())
    }
}

pub struct ToolCall<'a> {
    pub tool: &'a ToolName,
    pub arguments: &'a Map<String, Value>,
    /// What relative paths start from, if that is known.
    pub folder: Option<&'a Path>,
}

impl ToolCall<'_> {
    /// The shell command that it runs, or that it may run if it is no shell tool.
    pub fn command(&self) -> Option<String> {
        match self
            .arguments
            .get("command")
            .or(self.arguments.get("cmd"))
            .filter(|_| self.tool.shown != PATCH_TOOL)?
        {
            Value::String(text) => Some(text.clone()),
            Value::Array(words) => {
                shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok()
            }
            _ => None,
        }
    }

    /// The values of an argument, with lists opened. `a.b` is the field `b` of the argument `a`.
    pub fn values(&self, key: &str) -> Vec<Value> {
        if key == "file_path" && self.tool.shown == PATCH_TOOL {
            return self.patched_files().map(Value::from).collect();
        }
        let opened = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        if let Some(value) = self.arguments.get(key) {
            return opened(value);
        }
        let Some((first, rest)) = key.split_once('.') else { return Vec::new() };
        let inside =
            |values: Vec<Value>, field| values.iter().flat_map(|value| opened(&value[field])).collect();
        rest.split('.').fold(self.values(first), inside)
    }

    pub fn patch(&self) -> Option<&str> {
        self.arguments.values().filter(|_| self.tool.shown == PATCH_TOOL).find_map(Value::as_str)
    }

    pub fn patched_files(&self) -> impl Iterator<Item = &str> {
        let lines = self.patch().unwrap_or_default().lines();
        lines.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)))
    }
}
