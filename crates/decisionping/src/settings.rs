//! The `decisionping` section of the configuration.

use mcp_core::config::{Config, ConfigError, Issue, KeyRef, Secrets, parse_http_url};
use mcp_core::http::HttpSettings;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use std::path::PathBuf;
use url::Url;

/// Names the server that a command or a stdio server is a client of.
pub const URL_VARIABLE: &str = "DECISIONPING_URL";
/// Holds the project's key.
pub const API_KEY_VARIABLE: &str = "DECISIONPING_API_KEY";

/// Not `Debug`: `database_url` may hold a password.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// `postgres://...`, `sqlite://PATH` or `env:NAME`. A relative path is beside this file. Default: SQLite in the data folder.
    pub database_url: Option<String>,
    /// Let `DECISIONPING_URL` be plain `http` beyond loopback.
    pub allow_insecure_url: bool,
    pub telegram: BotSettings,
    pub wwchat: BotSettings,
    pub slack: BotSettings,
    pub webhooks: WebhookSettings,
    pub files: FileSettings,
    /// Where people reach the web app, for links in chats. [`load`](Self::load) takes it from `http.public_url`.
    #[serde(skip)]
    pub public_url: Option<Url>,
    #[serde(skip)]
    pub(crate) secrets: Secrets,
    /// The file that `database_url` is written in.
    #[serde(skip)]
    pub(crate) database_named_in: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BotSettings {
    /// Replaces the origin of the service's API.
    pub api_url: Option<String>,
    /// The least time between two messages to one chat; three times this in a Telegram or WWChat group.
    #[schemars(range(max = 60_000))]
    pub chat_interval_ms: u64,
    /// The bot's token, in place of its variable. Only a program can set it, so that no file holds it.
    #[serde(skip)]
    pub token: Option<SecretString>,
    /// Slack's app-level token, likewise.
    #[serde(skip)]
    pub app_token: Option<SecretString>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct WebhookSettings {
    /// Let webhooks reach private and loopback addresses.
    pub allow_private: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FileSettings {
    /// How many MiB of files one project may have stored.
    pub project_quota_mb: u32,
}

impl Default for FileSettings {
    fn default() -> Self {
        Self { project_quota_mb: 2048 }
    }
}

impl Default for BotSettings {
    fn default() -> Self {
        Self { api_url: None, chat_interval_ms: 1000, token: None, app_token: None }
    }
}

impl Settings {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let section = config.section(crate::model::NAME, None)?;
        let mut settings = Self { secrets: config.secrets(&section), ..section.extract()? };
        // A fault in that section is for `serve` to report, and must not stop a question.
        let http = config.section("http", None).and_then(|section| section.extract::<HttpSettings>());
        settings.public_url = http.ok().and_then(|http| http.public_url);
        let is_overridden = section
            .override_origins()
            .any(|origin| origin.eq_ignore_ascii_case("MCPD_DECISIONPING__DATABASE_URL"));
        if !is_overridden && settings.database_url.as_ref().is_some_and(|url| !url.starts_with("env:")) {
            settings.database_named_in = section.file().map(Into::into);
        }
        let mut issues = settings.bot_issues();
        if let Some(reference) = settings.database_url.clone().filter(|url| url.starts_with("env:"))
            && let Err(reason) = KeyRef::try_from(reference)
        {
            issues.push(Issue::new("database_url", reason));
        }
        if issues.is_empty() { Ok(settings) } else { Err(section.error(issues)) }
    }

    pub(crate) fn bot_issues(&self) -> Vec<Issue> {
        let mut issues = Vec::new();
        for (name, bot) in [("telegram", &self.telegram), ("wwchat", &self.wwchat), ("slack", &self.slack)] {
            if let Some(Err(reason)) = bot.api_url.as_deref().map(parse_http_url) {
                issues.push(Issue::new(format!("{name}.api_url"), reason));
            }
            if [&bot.token, &bot.app_token]
                .into_iter()
                .flatten()
                .any(|token| token.expose_secret().trim().is_empty())
            {
                issues.push(Issue::new(format!("{name}.token"), "must not be empty"));
            }
        }
        issues
    }
}
