//! What the person is shown.

use mcp_core::ApprovalQuestion;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{diff, mask, one_line, shortened};
use crate::rules::{ToolCall, Verdict};

const MAX_TITLE: usize = 100;
/// A block that is longer comes as a file.
const MAX_BLOCK: usize = 4000;
const MAX_FACT: usize = 1000;

/// Builds a question from facts, one to a line, and blocks of code.
pub struct Draft {
    title: String,
    facts: Vec<String>,
    blocks: Vec<String>,
    attachments: Vec<(String, std::sync::Arc<[u8]>)>,
    /// What the approval is bound to beyond what is shown, secrets included.
    binding: Vec<Value>,
}

impl Draft {
    /// `caller` tells apart those who may not use each other's approvals.
    pub fn new(title: &str, caller: Value) -> Self {
        let title = shortened(&one_line(&mask::text(title)), MAX_TITLE);
        Self { title, facts: Vec::new(), blocks: Vec::new(), attachments: Vec::new(), binding: vec![caller] }
    }

    /// The whole call. It may read the file that the call overwrites.
    pub fn of_call(call: &ToolCall<'_>, caller: Value) -> Self {
        let tool = &call.tool.shown;
        let (title, block, rest) = match (call.command().filter(|_| call.tool.is_shell()), diff::of(call)) {
            (Some(command), _) => {
                let mut rest = call.arguments.clone();
                rest.shift_remove(if rest.contains_key("command") { "command" } else { "cmd" });
                (format!("Run: {command}"), Some(("command.sh", command)), rest)
            }
            (None, Some((diff, rest))) => {
                let file = diff::file_of(call.arguments).or(call.patched_files().next());
                (format!("{tool}: {}", file.unwrap_or("an edit")), Some(("change.diff", diff)), rest)
            }
            (None, None) => (format!("Call {tool}"), None, call.arguments.clone()),
        };
        let mut draft = Self::new(&title, caller).bound_to(json!([tool, call.arguments]));
        if let Some((name, text)) = block {
            draft = draft.block(name, &text);
        }
        draft.arguments(&rest)
    }

    pub fn fact(mut self, label: &str, text: impl std::fmt::Display) -> Self {
        self.facts.push(line(label, &text.to_string()));
        self.bound_to(text.to_string().into())
    }

    /// The folder, and the machine that it is on.
    pub fn folder(self, folder: &std::path::Path) -> Self {
        self.fact(
            "Folder",
            format!("{} on {}", folder.display(), gethostname::gethostname().to_string_lossy()),
        )
    }

    /// The reason comes first, since a long message is folded to its start.
    pub fn verdict(mut self, verdict: &Verdict) -> Self {
        let part = verdict
            .part
            .as_ref()
            .filter(|_| verdict.rule.is_some())
            .map(|part| ("Held for", mask::text(part)));
        let lead = verdict.reason.iter().map(|reason| ("Why", reason.clone())).chain(part);
        self.blocks.splice(0..0, lead.map(|(label, text)| line(label, &text)));
        if verdict.rule.is_none() && verdict.reason.is_some() {
            return self;
        }
        self.fact("Rule", verdict.rule.as_deref().unwrap_or("none matches, and the default is to ask"))
    }

    /// Text shown as code, in the language of `name`'s extension.
    pub fn block(mut self, name: &str, text: &str) -> Self {
        // A database cannot store a NUL.
        let shown = mask::text(text).replace('\0', "<U+0000>");
        if shown.chars().count() > MAX_BLOCK {
            self.blocks.push(format!("Read {name}, which is attached."));
            return self.attach(name, shown.into_bytes());
        }
        let longest_run = shown.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let (fence, language) =
            ("`".repeat(longest_run.max(2) + 1), name.rsplit('.').next().unwrap_or_default());
        self.blocks.push(format!("{fence}{language}\n{}\n{fence}", shown.trim_end_matches('\n')));
        self
    }

    pub fn arguments(self, arguments: &Map<String, Value>) -> Self {
        let mut shown = mask::value("", &arguments.clone().into());
        shown.sort_all_objects();
        if arguments.is_empty() { self } else { self.block("arguments.json", &format!("{shown:#}")) }
    }

    pub fn attach(mut self, name: &str, content: Vec<u8>) -> Self {
        self.binding.push(json!([name, digest(&content)]));
        self.attachments.push((name.into(), content.into()));
        self
    }

    pub fn bound_to(mut self, value: Value) -> Self {
        self.binding.push(value);
        self
    }

    pub fn finish(self) -> ApprovalQuestion {
        let message = self.blocks.into_iter().chain([self.facts.join("\n")]).collect::<Vec<_>>().join("\n");
        let fingerprint = format!("guard:{}", digest_of(json!([self.binding, self.title, message])));
        let mut question = ApprovalQuestion::new(fingerprint, self.title, message);
        question.attachments = self.attachments;
        question
    }
}

fn line(label: &str, text: &str) -> String {
    format!("{label}: {}", shortened(&one_line(text), MAX_FACT))
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The same for values that differ only in the order of their keys.
pub fn digest_of(mut value: Value) -> String {
    value.sort_all_objects();
    digest(value.to_string().as_bytes())
}
