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

// Not `Debug`: `database_url` may hold a password.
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
    pub email: EmailSettings,
    pub ntfy: NtfySettings,
    pub webhooks: WebhookSettings,
    pub files: FileSettings,
    /// Where people reach the web app, for links in chats. [`load`](Self::load) takes it from `http.public_url`.
    #[serde(skip)]
    pub public_url: Option<Url>,
    /// Where the server listens. E-mails and push notifications link there if there is no public URL.
    #[serde(skip)]
    pub(crate) local_url: Option<Url>,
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

// Not `Debug`: `smtp_url` may hold a password.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct EmailSettings {
    /// Turns e-mail on: `smtp://HOST:PORT`, `smtps://...`, or `env:NAME`, which one with a password must be.
    pub smtp_url: Option<String>,
    /// The sender, such as `DecisionPing <ping@example.com>`.
    pub from: Option<String>,
    /// The longest that a flood of notifications gathers for one digest. Questions never wait.
    #[schemars(range(min = 1, max = 86_400))]
    pub digest_seconds: u32,
}

impl Default for EmailSettings {
    fn default() -> Self {
        Self { smtp_url: None, from: None, digest_seconds: 300 }
    }
}

// Not `Debug`: `token` may be a secret.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct NtfySettings {
    /// Turns ntfy on: the server, such as `https://ntfy.sh`. It sees every question.
    pub url: Option<String>,
    /// An access token, if the server wants one. Write it as `env:NAME`.
    pub token: Option<String>,
    /// Give a confirmation Approve and Reject. Whoever can read a person's topic can then answer as them.
    pub answer_buttons: bool,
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
        if let Ok(http) = http {
            settings.local_url = http.base_url(http.listen).parse().ok();
            settings.public_url = http.public_url;
        }
        let is_overridden =
            |variable| section.override_origins().any(|origin| origin.eq_ignore_ascii_case(variable));
        if !is_overridden("MCPD_DECISIONPING__DATABASE_URL")
            && settings.database_url.as_ref().is_some_and(|url| !url.starts_with("env:"))
        {
            settings.database_named_in = section.file().map(Into::into);
        }
        let mut issues = settings.bot_issues();
        if let Some(reference) = settings.database_url.clone().filter(|url| url.starts_with("env:"))
            && let Err(reason) = KeyRef::try_from(reference)
        {
            issues.push(Issue::new("database_url", reason));
        }
        let has_password =
            |url: &String| url.rsplit_once('@').is_some_and(|(login, _)| login.matches(':').count() > 1);
        if settings.email.smtp_url.as_ref().is_some_and(has_password)
            && !is_overridden("MCPD_DECISIONPING__EMAIL__SMTP_URL")
        {
            issues.push(Issue::new(
                "email.smtp_url",
                "has a password, so put it into a variable and write env:NAME here",
            ));
        }
        if issues.is_empty() { Ok(settings) } else { Err(section.error(issues)) }
    }

    /// A setting that is the secret itself, or `env:NAME`.
    #[cfg(feature = "server")]
    pub(crate) fn secret(&self, setting: &str) -> Result<SecretString, String> {
        if !setting.starts_with("env:") {
            return Ok(setting.into());
        }
        self.secrets.key(KeyRef::try_from(setting.to_owned())?.variable()).map_err(|error| error.to_string())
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
