//! Slack, through Socket Mode.

mod blocks;
mod socket;
mod updates;

use std::time::Duration;

use async_trait::async_trait;
use mcp_core::CancellationToken;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::command::Syntax;
use super::{Card, Channel, Conversation, LinkHelp};
use crate::http::{self, LazyClient};
use crate::store::chats::Chat;
use crate::store::outbox::Failure;
use crate::{Error, Settings};

const NAME: &str = "slack";
const BOT_TOKEN_VARIABLE: &str = "DECISIONPING_SLACK_BOT_TOKEN";
const APP_TOKEN_VARIABLE: &str = "DECISIONPING_SLACK_APP_TOKEN";
/// Slack keeps `/start` for itself, so every command is a word after the app's slash command.
const SYNTAX: Syntax = Syntax { prefix: "/decisionping ", addressee: None };

pub struct Slack {
    origin: String,
    bot_token: SecretString,
    app_token: SecretString,
    interval: Duration,
    client: LazyClient,
    /// Speaks HTTP/1.1 alone, which a WebSocket starts as.
    socket_client: LazyClient,
}

impl Slack {
    pub fn from_env(Settings { slack: settings, secrets, .. }: &Settings) -> Result<Option<Self>, Error> {
        match (secrets.get(BOT_TOKEN_VARIABLE), secrets.get(APP_TOKEN_VARIABLE)) {
            (None, None) => Ok(None),
            (Some(bot_token), Some(app_token)) => Ok(Some(Self {
                origin: settings
                    .api_url
                    .as_deref()
                    .unwrap_or("https://slack.com")
                    .trim_end_matches('/')
                    .to_owned(),
                bot_token,
                app_token,
                interval: Duration::from_millis(settings.chat_interval_ms),
                client: LazyClient::default(),
                socket_client: LazyClient::default(),
            })),
            _ => Err(Error::invalid(format!(
                "Slack needs both {BOT_TOKEN_VARIABLE} and {APP_TOKEN_VARIABLE}."
            ))),
        }
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value, Failure> {
        let token = if method == "apps.connections.open" { &self.app_token } else { &self.bot_token };
        let post =
            self.client.get().map_err(Failure::transient)?.post(format!("{}/api/{method}", self.origin));
        let post =
            post.bearer_auth(token.expose_secret()).header("content-type", "application/json; charset=utf-8");
        let response = post.body(params.to_string()).timeout(Duration::from_secs(10)).send().await;
        let response = response.map_err(|error| Failure::transient(http::describe(error)))?;
        let (status, retry_after) = (response.status(), http::retry_after(&response));
        let body = http::read_body(response).await.map_err(Failure::transient)?;
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if reply["ok"] == true {
            return Ok(reply);
        }
        // Slack's failures come inside replies with status 200.
        let cause = reply["error"].as_str().map_or_else(|| format!("Slack answered {status}"), Into::into);
        Err(match cause.as_str() {
            "channel_not_found" | "not_in_channel" | "is_archived" => {
                Failure::Gone(format!("{cause}: invite the app to the channel, then link it again"))
            }
            "invalid_auth" | "not_authed" | "token_revoked" | "token_expired" | "account_inactive" => {
                Failure::transient(format!("{cause}: check {BOT_TOKEN_VARIABLE} and {APP_TOKEN_VARIABLE}"))
            }
            "ratelimited"
            | "rate_limited"
            | "internal_error"
            | "fatal_error"
            | "service_unavailable"
            | "request_timeout" => Failure::Transient { cause, retry_after },
            _ if reply["error"].is_string() && status.is_success() => Failure::Permanent(cause),
            _ => Failure::Transient { cause, retry_after },
        })
    }
}

#[async_trait]
impl Channel for Slack {
    fn name(&self) -> &'static str {
        NAME
    }

    fn token_variables(&self) -> Vec<&'static str> {
        vec![BOT_TOKEN_VARIABLE, APP_TOKEN_VARIABLE]
    }

    fn part_size(&self) -> usize {
        blocks::MAX_SECTION
    }

    fn pace(&self, _: &Chat) -> Duration {
        self.interval
    }

    async fn bot_name(&self) -> Result<String, Failure> {
        Ok(self.call("auth.test", json!({})).await?["user"].as_str().unwrap_or_default().to_owned())
    }

    fn link_help(&self, _: &str, code: &str) -> LinkHelp {
        LinkHelp { command: format!("{} {code}", SYNTAX.typed("start")), in_group: None, links: None }
    }

    async fn post(&self, chat: &Chat, card: &Card) -> Result<String, Failure> {
        let mut message = blocks::message(&chat.address, card);
        message["unfurl_links"] = false.into();
        message["unfurl_media"] = false.into();
        let posted = self.call("chat.postMessage", message).await?;
        Ok(posted["ts"].as_str().unwrap_or_default().to_owned())
    }

    async fn edit(&self, chat: &Chat, message_id: &str, card: &Card) -> Result<(), Failure> {
        let mut message = blocks::message(&chat.address, card);
        message["ts"] = message_id.into();
        self.call("chat.update", message).await.map(drop)
    }

    async fn listen(&self, conversation: &Conversation, stop: &CancellationToken) -> Result<(), Failure> {
        socket::run(self, conversation, stop).await
    }
}
