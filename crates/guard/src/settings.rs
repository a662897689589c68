//! The `guard` section of the configuration.

use std::path::{Path, PathBuf};

use mcp_core::ApprovalRoute;
use mcp_core::config::{Config, ConfigError, Secrets, Section, expand_home};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::NAME;
use crate::rules::{Action, RuleSettings, Rules};
use crate::servers::{self, Server};

/// `mcpd connect` gives the hook a minute more than this, so that a host's time-out never comes first.
pub const MAX_HOOK_WAIT_SECONDS: u32 = 3540;

// Not `Debug`: `servers` may hold secrets.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// What is done when no rule matches. `auto` leaves a hook's call to the host; in the proxy it allows a tool that is marked read-only, and asks for any other.
    default: DefaultAction,
    /// Every match counts, and the strictest wins: deny, ask, allow.
    pub(crate) rules: Vec<RuleSettings>,
    /// What the proxy serves: a client's `mcpServers`, or the path of such a JSON file.
    servers: Value,
    /// Whose people are asked, in the local database. Default: the project of `DECISIONPING_API_KEY`, or else `default`.
    project: String,
    /// That project's workspace.
    workspace: String,
    /// How long the proxy holds a call before it says `pending_approval`.
    #[schemars(range(max = 3600))]
    pub(crate) wait_seconds: u32,
    /// How long the hook holds a call before it denies.
    #[schemars(range(max = MAX_HOOK_WAIT_SECONDS))]
    pub(crate) hook_wait_seconds: u32,
    /// How long a person has to answer.
    #[schemars(range(min = 1, max = 2_592_000))]
    pub(crate) expires_in_seconds: u32,
    /// How long the proxy waits for a server's reply.
    #[schemars(range(min = 1))]
    pub(crate) call_timeout_seconds: u32,
    /// Send a host's own permission prompts, questions and plans to the person too.
    pub(crate) relay_prompts: bool,
    #[serde(skip)]
    section: Option<Section>,
    #[serde(skip)]
    pub(crate) secrets: Secrets,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum DefaultAction {
    Auto,
    Allow,
    Ask,
    Deny,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default: DefaultAction::Auto,
            rules: Vec::new(),
            servers: Value::Null,
            project: "default".into(),
            workspace: "default".into(),
            wait_seconds: 45,
            hook_wait_seconds: 540,
            expires_in_seconds: 3600,
            call_timeout_seconds: 3600,
            relay_prompts: false,
            section: None,
            secrets: Secrets::default(),
        }
    }
}

impl Settings {
    /// Reads the section. [`rules`](Self::rules) checks the rules in it.
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let section = config.section(NAME, None)?;
        Ok(Self { secrets: config.secrets(&section), ..Self::read(section)? })
    }

    /// The settings that a section with this content would give.
    pub fn from_value(section: Value) -> Result<Self, ConfigError> {
        Self::read(Section::from_value(NAME, section))
    }

    fn read(section: Section) -> Result<Self, ConfigError> {
        let settings = section.extract()?;
        let settings = Self { section: Some(section), ..settings };
        if settings.servers_file().is_none() {
            settings.servers()?;
        }
        Ok(settings)
    }

    pub fn rules(&self) -> Result<Rules, ConfigError> {
        let default = match self.default {
            DefaultAction::Auto => Action::Pass,
            DefaultAction::Allow => Action::Allow,
            DefaultAction::Ask => Action::Ask,
            DefaultAction::Deny => Action::Deny,
        };
        Rules::new(default, &self.rules).map_err(|issues| self.error(issues))
    }

    /// Whom to get an approver for.
    pub fn approval_route(&self) -> ApprovalRoute {
        let mut route = ApprovalRoute::new(NAME, &self.workspace, &self.project, self.expires_in_seconds);
        route.is_essential = true;
        route
    }

    /// Whether it would ever hold or deny a call that a hook is shown.
    pub fn holds_anything(&self) -> bool {
        !self.rules.is_empty()
            || self.relay_prompts
            || matches!(self.default, DefaultAction::Ask | DefaultAction::Deny)
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.section.as_ref()?.file()
    }

    /// A relative path is beside the settings.
    pub(crate) fn path(&self, text: &str) -> PathBuf {
        self.file().map_or(PathBuf::new(), |file| file.with_file_name("")).join(expand_home(text))
    }

    pub(crate) fn servers_file(&self) -> Option<PathBuf> {
        self.servers.as_str().map(|file| self.path(file))
    }

    pub(crate) fn servers(&self) -> Result<Vec<Server>, ConfigError> {
        match self.servers_file() {
            Some(file) => servers::read_file(&file),
            None => servers::parse("servers", &self.servers).map_err(|issues| self.error(issues)),
        }
    }

    fn error(&self, issues: Vec<mcp_core::config::Issue>) -> ConfigError {
        match &self.section {
            Some(section) => section.error(issues),
            None => ConfigError::invalid(None, issues),
        }
    }
}
