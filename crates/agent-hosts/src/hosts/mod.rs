//! The hosts, each with a file of its own.

mod allow_list;
mod claude_code;
mod claude_desktop;
mod codex;
mod cursor;
mod gemini;
mod vscode;

use std::fmt;
use std::path::PathBuf;

use serde_json::Value;

use crate::files::{Files, Location};
use crate::hook::Hooks;
use crate::{Entry, Error, Grant, Remote};

/// A program that runs an agent and connects it to MCP servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    VsCode,
    ClaudeDesktop,
}

impl Host {
    pub const ALL: &[Self] =
        &[Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Cursor, Self::VsCode, Self::ClaudeDesktop];

    /// Its name on a command line.
    pub fn id(self) -> &'static str {
        self.adapter().id()
    }

    /// Its product's name, which is also how it displays.
    pub fn name(self) -> &'static str {
        self.adapter().name()
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|host| host.id() == id)
    }

    /// Whether it can reach a [`Remote`] itself, key and all.
    pub fn speaks_http(self) -> bool {
        self.adapter().http_fields().is_some()
    }

    /// The file that lists its servers, which may not exist.
    pub fn servers_file(self) -> Option<PathBuf> {
        (self.adapter().servers_file().find)()
    }

    /// Whether it can run a [`Hook`](crate::Hook).
    pub fn has_hooks(self) -> bool {
        self.adapter().hooks().is_some()
    }

    /// The file that lists its hooks, which may not exist.
    pub fn hooks_file(self) -> Option<PathBuf> {
        (self.adapter().hooks()?.file.find)()
    }

    /// How the user grants tools, in a host whose files cannot be relied on to do it.
    pub fn manual_grant(self, grant: Grant) -> Option<String> {
        self.adapter().manual_grant(grant)
    }

    pub(crate) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::ClaudeCode => &claude_code::ClaudeCode,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Cursor => &cursor::Cursor,
            Self::VsCode => &vscode::VsCode,
            Self::ClaudeDesktop => &claude_desktop::ClaudeDesktop,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// All that differs between hosts.
pub(crate) trait Adapter {
    fn id(&self) -> &'static str;

    fn name(&self) -> &'static str;

    fn servers_file(&self) -> Location;

    /// The key, in that file, under which servers are listed by name.
    fn section(&self) -> &'static str {
        "mcpServers"
    }

    /// How the host spells a remote server, if it has a way.
    fn http_fields(&self) -> Option<fn(&Remote) -> Value>;

    /// Writes the grant, and whatever else an entry needs once its server is listed.
    ///
    /// A grant by name also withdraws any grant of the whole server, which would cover more tools than were
    /// asked for. An entry that grants nothing leaves the user's own grants alone.
    fn configure(&self, _files: &mut Files, _entry: &Entry) -> Result<(), Error> {
        Ok(())
    }

    /// Removes what `configure` wrote outside the server's own fields.
    fn clean_up(&self, _files: &mut Files, _name: &str, _grant: Grant) -> Result<(), Error> {
        Ok(())
    }

    fn hooks(&self) -> Option<Hooks> {
        None
    }

    /// What to click to grant a tool, in a host that keeps grants out of its files.
    fn grant_clicks(&self) -> Option<&'static str> {
        None
    }

    fn manual_grant(&self, grant: Grant) -> Option<String> {
        let clicks = self.grant_clicks().filter(|_| !grant.tools().is_empty())?;
        Some(format!(
            "When {} asks before it runs one of {}: {clicks}.",
            self.name(),
            grant.tools().join(", ")
        ))
    }

    fn remaining_steps(&self, _files: &mut Files, entry: &Entry) -> Result<Vec<String>, Error> {
        Ok(Vec::from_iter(self.manual_grant(entry.grant)))
    }
}
