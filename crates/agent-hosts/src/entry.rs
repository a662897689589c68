//! What a host is told about a server, in no host's dialect.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::Error;

/// A server to add to a host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    pub program: Program,
    /// Takes the place of `program` in a host that [speaks HTTP](crate::Host::speaks_http).
    pub remote: Option<Remote>,
    pub grant: Grant,
    /// Variables that an earlier entry may have set. They go unless `program` sets them again; any other
    /// variable is the user's, and stays.
    pub managed_variables: Vec<String>,
}

/// A server that the host starts, and talks to on stdio.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// A server that is reached over HTTP.
#[derive(Clone, Debug)]
pub struct Remote {
    /// Without `/mcp` or a trailing slash.
    pub base_url: String,
    /// Holds the bearer key.
    pub key_variable: &'static str,
    /// Gives `base_url` to the entry's program, in a host that cannot send the key itself.
    pub url_variable: &'static str,
}

/// The tools that an agent may call without asking its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    /// These, out of all that the server offers.
    Tools(&'static [&'static str]),
    /// The whole server, whose program offers these and no others. Over HTTP the key decides what is
    /// offered, so there they are granted by name.
    Server(&'static [&'static str]),
}

impl Entry {
    /// An entry that grants nothing.
    pub fn new(name: impl Into<String>, program: Program) -> Self {
        let grant = Grant::Tools(&[]);
        Self { name: name.into(), program, remote: None, grant, managed_variables: Vec::new() }
    }

    /// The same entry, in the form that a host can use.
    pub(crate) fn resolved(&self, speaks_http: bool) -> Self {
        let mut entry = self.clone();
        if let Some(remote) = entry.remote.take_if(|_| !speaks_http) {
            entry.program.env.insert(remote.url_variable.into(), remote.base_url);
        }
        if entry.remote.is_some() {
            entry.grant = Grant::Tools(entry.grant.tools());
        }
        entry
    }
}

impl Program {
    /// The variables that move mcpd's configuration and data.
    pub const FOLDER_VARIABLES: [&str; 3] = ["MCPD_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

    pub fn new(command: impl Into<String>, args: impl IntoIterator<Item: Into<String>>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { command: command.into(), args, env: BTreeMap::new() }
    }

    /// The running binary, with `--config` if there is one. Paths are absolute, since hosts start their
    /// servers in other folders and with a bare `PATH`.
    pub fn current(
        args: impl IntoIterator<Item: Into<String>>,
        config: Option<&Path>,
    ) -> Result<Self, Error> {
        let mut program = Self::new(absolute(&std::env::current_exe().map_err(Error::NoProgram)?)?, args);
        if let Some(config) = config {
            program.args.extend(["--config".into(), absolute(config)?]);
        }
        Ok(program)
    }

    /// Adds those [`FOLDER_VARIABLES`](Self::FOLDER_VARIABLES) that are set now. Most hosts do not pass them
    /// on, and the program would then open another database than the user's own commands do.
    pub fn with_current_folders(mut self) -> Result<Self, Error> {
        for variable in Self::FOLDER_VARIABLES {
            let Some(folder) = std::env::var_os(variable).filter(|folder| !folder.is_empty()) else {
                continue;
            };
            // By the XDG specification a relative path is ignored, so making it absolute would change it.
            if Path::new(&folder).is_absolute() || !variable.starts_with("XDG_") {
                self.env.insert(variable.into(), absolute(folder.as_ref())?);
            }
        }
        Ok(self)
    }

    /// `command`, `args` and any `env`, which every host spells alike.
    pub fn to_json(&self) -> Value {
        let mut fields = json!({"command": self.command, "args": self.args});
        if !self.env.is_empty() {
            fields["env"] = json!(self.env);
        }
        fields
    }
}

impl Remote {
    pub(crate) fn endpoint(&self) -> String {
        format!("{}/mcp", self.base_url)
    }

    /// The fields that the JSON hosts share. `key` is the host's way to refer to the key.
    pub(crate) fn to_json(&self, key: &str) -> Value {
        json!({"type": "http", "url": self.endpoint(), "headers": {"Authorization": format!("Bearer {key}")}})
    }
}

impl Grant {
    pub fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Tools(tools) | Self::Server(tools) => tools,
        }
    }

    pub(crate) fn is_whole_server(self) -> bool {
        matches!(self, Self::Server(_))
    }

    /// The tools that need a rule each.
    pub(crate) fn named_tools(self) -> &'static [&'static str] {
        if self.is_whole_server() { &[] } else { self.tools() }
    }
}

fn absolute(path: &Path) -> Result<String, Error> {
    let unusable = |reason: String| Error::UnusablePath { path: path.into(), reason };
    let absolute = std::path::absolute(path).map_err(|error| unusable(error.to_string()))?;
    absolute.into_os_string().into_string().map_err(|_| unusable("it is not UTF-8".into()))
}
