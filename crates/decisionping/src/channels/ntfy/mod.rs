//! ntfy: push notifications with no bot and no account. Each person has a random topic.

mod answers;
mod notification;
mod token;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::config::parse_http_url;
use reqwest::{Method, RequestBuilder, Response};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use self::notification::Priority;
use super::linking::{Offer, Subscription};
use super::{Addresses, Channel, Listener};
use crate::delivery::{DeliveryError, Message, Sender, Sent};
use crate::directory::people::Member;
use crate::directory::tokens::random_text;
use crate::http::{self, LazyClient};
use crate::model::text::excerpt;
use crate::model::{Problem, Result};
use crate::settings::Settings;
use crate::words::phrase;

pub const NAME: &str = "ntfy";
const REPLY_TIMEOUT: Duration = Duration::from_secs(9);

struct Ntfy {
    /// Without a final slash.
    server: String,
    token: Option<SecretString>,
    has_answer_buttons: bool,
    client: LazyClient,
}

/// The channel, if a server is named. There is no default, since the server reads every question.
pub fn configured(settings: &Settings) -> Result<Option<Channel>> {
    let invalid = |key: &str, reason: &str| Problem::invalid(format!("decisionping.ntfy.{key}: {reason}"));
    let Some(url) = &settings.ntfy.url else { return Ok(None) };
    let url = parse_http_url(url).map_err(|reason| invalid("url", reason))?;
    if url.query().is_some() || url.fragment().is_some() {
        // People are shown it.
        return Err(invalid("url", "must be the server's address alone; a credential goes into ntfy.token"));
    }
    let token = settings.ntfy.token.as_deref().map(|token| settings.secret(token)).transpose();
    let ntfy = Arc::new(Ntfy {
        server: url.as_str().trim_end_matches('/').into(),
        token: token.map_err(|reason| invalid("token", &reason))?,
        has_answer_buttons: settings.ntfy.answer_buttons,
        client: LazyClient::default(),
    });
    let listener = ntfy.has_answer_buttons.then(|| ntfy.clone() as Arc<dyn Listener>);
    Ok(Some(Channel { listener, ..Channel::addressed(ntfy) }))
}

impl Ntfy {
    fn anonymous_request(&self, method: Method, path: &str) -> Result<RequestBuilder, DeliveryError> {
        Ok(self
            .client
            .get()
            .map_err(DeliveryError::transient)?
            .request(method, format!("{}/{path}", self.server)))
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, DeliveryError> {
        let request = self.anonymous_request(method, path)?;
        Ok(self.token.iter().fold(request, |request, token| request.bearer_auth(token.expose_secret())))
    }

    async fn publish(&self, notification: Value) -> Result<(), DeliveryError> {
        json_reply(self.request(Method::POST, "")?.json(&notification), "id").await
    }

    /// A notification with the id of an earlier one takes its place.
    async fn show(&self, message: &Message, id: &str, priority: Priority) -> Result<Sent, DeliveryError> {
        self.publish(self.notification(message, id, priority)).await.map(|()| Sent::with_id(id))
    }
}

fn new_topic() -> String {
    format!("mcpd-{}", random_text(26))
}

/// Fails unless the reply has `field`, as ntfy's does and a proxy's page does not.
async fn json_reply(request: RequestBuilder, field: &str) -> Result<(), DeliveryError> {
    let body = http::read_body(response(request.timeout(REPLY_TIMEOUT)).await?).await.map_err(unreachable)?;
    let is_ntfy = serde_json::from_slice::<Value>(&body).is_ok_and(|reply| !reply[field].is_null());
    is_ntfy.then_some(()).ok_or_else(|| DeliveryError::transient(phrase!("delivery-not-ntfy")))
}

async fn response(request: RequestBuilder) -> Result<Response, DeliveryError> {
    let response = request.send().await.map_err(|error| unreachable(http::describe(error)))?;
    let (status, retry_after) = (response.status(), http::retry_after(&response));
    if status.is_success() {
        return Ok(response);
    }
    let reply: Value =
        serde_json::from_slice(&http::read_body(response).await.unwrap_or_default()).unwrap_or_default();
    let words = reply["error"].as_str().map(|error| format!("{} {}", status.as_u16(), excerpt(error, 150)));
    let cause =
        phrase!("delivery-service-answered", service = NAME, status = words.unwrap_or(status.to_string()));
    Err(match status.as_u16() {
        // The token or its rights may be mended before the retries run out.
        401 | 403 => {
            DeliveryError::transient(phrase!("delivery-check-token", cause, variable = "ntfy.token"))
        }
        // A visitor to ntfy.sh gets one more request in five seconds.
        429 => DeliveryError::Throttled {
            cause: cause.into(),
            retry_after: retry_after.or(Some(Duration::from_secs(5))),
        },
        400 | 413 => DeliveryError::Permanent(cause.into()),
        _ => DeliveryError::Transient { cause: cause.into(), retry_after },
    })
}

fn unreachable(cause: String) -> DeliveryError {
    DeliveryError::transient(phrase!("delivery-ntfy-unreachable", cause))
}

#[async_trait]
impl Sender for Ntfy {
    fn channel(&self) -> &'static str {
        NAME
    }

    async fn send(&self, message: &Message) -> Result<Sent, DeliveryError> {
        let priority = if message.record.row.is_pending() { Priority::High } else { Priority::Usual };
        self.show(message, &message.code, priority).await
    }

    async fn edit(&self, message: &Message, message_id: &str) -> Result<(), DeliveryError> {
        self.show(message, message_id, Priority::Silent).await.map(drop)
    }

    async fn replace(&self, message: &Message, message_id: &str) -> Result<Sent, DeliveryError> {
        self.show(message, message_id, Priority::Silent).await
    }
}

#[async_trait]
impl Addresses for Ntfy {
    fn address_for(&self, _: &Member, given: Option<&str>, current: Option<&str>) -> Result<String> {
        if given.is_some() {
            return Err(Problem::invalid("An ntfy topic is made at random, so it takes no address."));
        }
        Ok(current.map_or_else(new_topic, Into::into))
    }

    async fn check(&self) -> Result<String, DeliveryError> {
        // Topics that nobody reads show whether the server's rules let through what real ones need.
        let topic = new_topic();
        let (answers, probe) = (token::answer_topic(&topic), |request: RequestBuilder| {
            request.header("cache", "no").body("check")
        });
        let needs = |rule: &'static str| {
            move |failure: DeliveryError| match failure.cause().english {
                cause if cause.contains("403 forbidden") => {
                    DeliveryError::transient(format!("the server refuses access; it needs {rule}"))
                }
                _ => failure,
            }
        };
        let own_rule = "decisionping.ntfy.token, of a user with `ntfy access USER 'mcpd-*' read-write`";
        json_reply(probe(self.request(Method::POST, &topic)?), "id").await.map_err(needs(own_rule))?;
        if self.has_answer_buttons {
            let reading = self.request(Method::GET, &format!("{answers}/auth"))?;
            json_reply(reading, "success").await.map_err(needs(own_rule))?;
            let press = probe(self.anonymous_request(Method::POST, &answers)?);
            let rule = "`ntfy access everyone 'mcpd-answers-*' write-only`, or no button works";
            json_reply(press, "id").await.map_err(needs(rule))?;
        }
        Ok(format!("ntfy at {}", self.server))
    }

    fn offer(&self) -> Option<Offer> {
        Some(Offer {
            heading: NAME.into(),
            explanation: phrase!("ntfy-explanation"),
            button: phrase!("ntfy-add"),
            asks_for_address: false,
        })
    }

    fn subscription(&self, topic: &str) -> Option<Subscription> {
        let (scheme, place) = self.server.split_once("://")?;
        Some(Subscription {
            server: self.server.clone(),
            topic: topic.into(),
            web_link: format!("{}/{topic}", self.server),
            app_link: format!(
                "ntfy://{place}/{topic}{}",
                if scheme == "http" { "?secure=false" } else { "" }
            ),
            warning: if self.has_answer_buttons {
                phrase!("ntfy-topic-can-answer")
            } else {
                phrase!("ntfy-topic-can-read")
            },
        })
    }
}
