//! Slack, through Socket Mode.

mod blocks;
mod socket;
pub(super) mod updates;

use std::time::Duration;

use async_trait::async_trait;
use mcp_core::CancellationToken;
use reqwest::{RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::command::Syntax;
use super::{Bot, Card, Channel, Conversation, LinkHelp, Listener};
use crate::delivery::{DeliveryError, Message, Sender, Sent};
use crate::files::File;
use crate::http::{self, LazyClient};
use crate::model::AttachedFile;
use crate::model::Problem;
use crate::model::text::excerpt;
use crate::settings::Settings;
use crate::words::{Cause, Phrase, phrase};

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

/// The app, if it has its tokens.
pub fn configured(Settings { slack: settings, secrets, .. }: &Settings) -> Result<Option<Channel>, Problem> {
    let bot_token = settings.token.clone().or_else(|| secrets.get(BOT_TOKEN_VARIABLE));
    let app_token = settings.app_token.clone().or_else(|| secrets.get(APP_TOKEN_VARIABLE));
    match (bot_token, app_token) {
        (None, None) => Ok(None),
        (Some(bot_token), Some(app_token)) => Ok(Some(Channel::bot(Slack {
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
        }))),
        _ => {
            Err(Problem::invalid(format!("Slack needs both {BOT_TOKEN_VARIABLE} and {APP_TOKEN_VARIABLE}.")))
        }
    }
}

fn answered(status: StatusCode) -> Phrase {
    phrase!("delivery-service-answered", service = "Slack", status = status.to_string())
}

impl Slack {
    async fn call(&self, method: &str, params: Value) -> Result<Value, DeliveryError> {
        let post = self.post(method)?.header("content-type", "application/json; charset=utf-8");
        Self::reply(post.body(params.to_string())).await
    }

    fn post(&self, method: &str) -> Result<RequestBuilder, DeliveryError> {
        let token = if method == "apps.connections.open" { &self.app_token } else { &self.bot_token };
        let post = self
            .client
            .get()
            .map_err(DeliveryError::transient)?
            .post(format!("{}/api/{method}", self.origin));
        Ok(post.bearer_auth(token.expose_secret()).timeout(Duration::from_secs(10)))
    }

    async fn update(&self, outgoing: &Message, card: &Card, message_id: &str) -> Result<(), DeliveryError> {
        let mut message = blocks::message(outgoing.address(), card);
        message["ts"] = message_id.into();
        self.call("chat.update", message).await.map(drop)
    }

    async fn reply(request: RequestBuilder) -> Result<Value, DeliveryError> {
        let response = request.send().await;
        let response = response.map_err(|error| DeliveryError::transient(http::describe(error)))?;
        let (status, retry_after) = (response.status(), http::retry_after(&response));
        let body = http::read_body(response).await.map_err(DeliveryError::transient)?;
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if reply["ok"] == true {
            return Ok(reply);
        }
        // Slack's failures come inside replies with status 200.
        let error = reply["error"].as_str();
        let cause = error.map_or_else(|| answered(status).into(), Cause::from);
        Err(match error.unwrap_or_default() {
            "channel_not_found" | "not_in_channel" | "is_archived" => {
                DeliveryError::Gone(phrase!("delivery-invite-app", cause).into())
            }
            "invalid_auth" | "not_authed" | "token_revoked" | "token_expired" | "account_inactive" => {
                DeliveryError::transient(phrase!(
                    "delivery-check-tokens",
                    cause,
                    first = BOT_TOKEN_VARIABLE,
                    second = APP_TOKEN_VARIABLE
                ))
            }
            "missing_scope" => DeliveryError::Permanent(phrase!("delivery-missing-scope", cause).into()),
            "ratelimited" | "rate_limited" => DeliveryError::Throttled { cause, retry_after },
            _ if status == 429 => DeliveryError::Throttled { cause, retry_after },
            "internal_error" | "fatal_error" | "service_unavailable" | "request_timeout" => {
                DeliveryError::Transient { cause, retry_after }
            }
            _ if reply["error"].is_string() && status.is_success() => DeliveryError::Permanent(cause),
            _ => DeliveryError::Transient { cause, retry_after },
        })
    }
}

#[async_trait]
impl Sender for Slack {
    fn channel(&self) -> &'static str {
        NAME
    }

    async fn send(&self, outgoing: &Message) -> Result<Sent, DeliveryError> {
        let card = Card::next(outgoing, blocks::LAYOUT);
        let mut message = blocks::message(outgoing.address(), &card);
        message["unfurl_links"] = false.into();
        message["unfurl_media"] = false.into();
        let posted = self.call("chat.postMessage", message).await?;
        Ok(card.sent(posted["ts"].as_str().unwrap_or_default().to_owned()))
    }

    async fn edit(&self, outgoing: &Message, message_id: &str) -> Result<(), DeliveryError> {
        self.update(outgoing, &Card::last(outgoing, blocks::LAYOUT), message_id).await
    }

    async fn replace(&self, outgoing: &Message, message_id: &str) -> Result<Sent, DeliveryError> {
        let card = Card::next(outgoing, blocks::LAYOUT);
        card.replace(message_id, self.update(outgoing, &card, message_id), self.send(outgoing)).await
    }

    fn takes_files(&self) -> bool {
        true
    }

    /// These two methods take forms, and not JSON.
    async fn send_file(&self, outgoing: &Message, file: &File) -> Result<Sent, DeliveryError> {
        let AttachedFile { name, size, .. } = file.description();
        let place = Self::reply(
            self.post("files.getUploadURLExternal")?
                .form(&[("filename", name), ("length", &size.to_string())]),
        )
        .await?;
        let upload = self
            .client
            .get()
            .map_err(DeliveryError::transient)?
            .post(place["upload_url"].as_str().unwrap_or_default());
        let upload =
            upload.header("content-type", "application/octet-stream").header("content-length", *size);
        let uploaded = upload.body(reqwest::Body::wrap_stream(file.content())).send().await;
        let status = uploaded.map_err(|error| DeliveryError::transient(http::describe(error)))?.status();
        if !status.is_success() {
            return Err(DeliveryError::transient(answered(status)));
        }
        // A comment is markup, so it has no word of the agent's.
        let comment = outgoing.words.say(phrase!("file-for-ref", code = outgoing.code));
        let title = blocks::escape(&outgoing.words.say(phrase!(
            "file-for-title",
            name = excerpt(name, 60),
            title = excerpt(&outgoing.title(), 100)
        )));
        let files = json!([{"id": place["file_id"], "title": title}]).to_string();
        let share =
            [("files", files.as_str()), ("channel_id", outgoing.address()), ("initial_comment", &comment)];
        Self::reply(self.post("files.completeUploadExternal")?.form(&share)).await.map(|_| Sent::default())
    }

    fn pause_after(&self, _: &Message) -> Duration {
        self.interval
    }
}

#[async_trait]
impl Bot for Slack {
    fn token_variables(&self) -> Vec<&'static str> {
        vec![BOT_TOKEN_VARIABLE, APP_TOKEN_VARIABLE]
    }

    async fn bot_name(&self) -> Result<String, DeliveryError> {
        Ok(self.call("auth.test", json!({})).await?["user"].as_str().unwrap_or_default().to_owned())
    }

    fn link_help(&self, _: &str, code: &str) -> LinkHelp {
        LinkHelp { command: format!("{} {code}", SYNTAX.typed("start")), in_group: None, links: None }
    }
}

#[async_trait]
impl Listener for Slack {
    async fn listen(
        &self,
        conversation: &Conversation,
        stop: &CancellationToken,
    ) -> Result<(), DeliveryError> {
        socket::run(self, conversation, stop).await
    }
}
