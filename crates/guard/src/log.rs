//! The record of decisions: a line of JSON for each, in the data folder.

use std::io::Write;
use std::path::Path;

use mcp_core::ToolError;
use mcp_core::config::{create_private_dir, private_file};
use serde::Serialize;

use crate::rules::Action;

const FILE: &str = "decisions.jsonl";
/// At this size the file replaces the one earlier file that is kept.
const MAX_BYTES: u64 = 16 << 20;

/// Where Guard keeps its files.
#[cfg(feature = "cli")]
pub fn folder() -> std::io::Result<std::path::PathBuf> {
    Ok(mcp_core::config::data_dir()?.join(crate::NAME))
}

/// It has no arguments and no whole commands, which may hold secrets.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    /// `hook`, `proxy` or `run`.
    pub entry: &'static str,
    pub caller: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub tool: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<&'a str>,
}

impl<'a> Entry<'a> {
    /// The line for a call that goes on, or that `refusal` stops.
    pub fn line(mut self, refusal: Option<&'a ToolError>) -> Vec<u8> {
        let outcome = match (refusal, self.action) {
            (Some(refusal), _) => refusal.code.as_str(),
            (None, Some(Action::Ask)) => "approved",
            (None, Some(Action::Pass)) => "passed",
            (None, _) => "allowed",
        };
        self.request_id =
            refusal.and_then(|refusal| refusal.details.get("requestId")?.as_str()).or(self.request_id);
        self.with_outcome(outcome)
    }

    /// The line for a call that has begun to wait for a person.
    pub fn held(self) -> Vec<u8> {
        self.with_outcome("held")
    }

    fn with_outcome(self, outcome: &str) -> Vec<u8> {
        #[derive(Serialize)]
        struct Line<'a> {
            time: jiff::Timestamp,
            #[serde(flatten)]
            entry: Entry<'a>,
            outcome: &'a str,
        }
        let Self { entry, caller, tool, rule, request_id, .. } = self;
        // The file has every decision, and allowed calls would drown the server's own log.
        if outcome != "allowed" {
            tracing::info!(entry, caller, tool, rule, request_id, outcome, "guard decided");
        }
        let mut line = serde_json::to_vec(&Line { time: jiff::Timestamp::now(), entry: self, outcome })
            .unwrap_or_default();
        line.push(b'\n');
        line
    }
}

/// Blocks. A log that cannot be written stops no call.
pub fn append(folder: &Path, lines: &[u8]) {
    let path = folder.join(FILE);
    let write = || {
        create_private_dir(folder)?;
        if path.metadata().is_ok_and(|file| file.len() >= MAX_BYTES) {
            std::fs::rename(&path, path.with_extension("jsonl.1"))?;
        }
        private_file().append(true).create(true).open(&path)?.write_all(lines)
    };
    if let Err(error) = write() {
        tracing::warn!(%error, "cannot write to {}", path.display());
    }
}

/// [`append`], in the user's data folder.
#[cfg(feature = "cli")]
pub fn record(line: &[u8]) {
    if let Ok(folder) = folder() {
        append(&folder, line);
    }
}
