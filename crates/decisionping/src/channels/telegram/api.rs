//! Calling the Bot API, and classifying its errors.

use std::num::NonZeroU32;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use reqwest::RequestBuilder;
use reqwest::multipart::Form;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::Dialect;
use crate::delivery::DeliveryError;
use crate::http::{self, LazyClient};
use crate::words::{Cause, phrase};

/// A burst of this many and as many a second stay within Telegram's 30.
const MESSAGES_PER_SECOND: NonZeroU32 = NonZeroU32::new(25).unwrap();
const BURST: NonZeroU32 = NonZeroU32::new(5).unwrap();
/// What a 400 says when the chat or its topic no longer exists.
const GONE: [&str; 3] = ["chat not found", "message thread not found", "topic_deleted"];
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Api {
    pub dialect: Dialect,
    origin: String,
    token: SecretString,
    client: LazyClient,
    rate: DefaultDirectRateLimiter,
}

impl Api {
    pub fn new(dialect: Dialect, origin: &str, token: SecretString) -> Self {
        let rate = RateLimiter::direct(Quota::per_second(MESSAGES_PER_SECOND).allow_burst(BURST));
        Self {
            dialect,
            origin: origin.trim_end_matches('/').to_owned(),
            token,
            client: LazyClient::default(),
            rate,
        }
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value, DeliveryError> {
        if method.contains("Message") {
            self.rate.until_ready().await;
        }
        let (origin, token) = (&self.origin, self.token.expose_secret());
        let client = self.client.get().map_err(DeliveryError::transient)?;
        let request = match self.dialect {
            Dialect::Telegram => client.post(format!("{origin}/bot{token}/{method}")).json(&params),
            // WWChat documents its reading methods as GET.
            Dialect::WwChat if method.starts_with("get") => {
                client.get(format!("{origin}/bot/v1/{token}/{method}")).query(&params)
            }
            Dialect::WwChat => client.post(format!("{origin}/bot/v1/{token}/{method}")).json(&params),
        };
        let long_poll = Duration::from_secs(params["timeout"].as_u64().unwrap_or(0));
        self.send(request.timeout(long_poll + REPLY_TIMEOUT)).await
    }

    /// Its caller sets the deadline, by the file's size.
    pub async fn upload(&self, method: &str, form: Form) -> Result<Value, DeliveryError> {
        self.rate.until_ready().await;
        let url = format!("{}/bot{}/{method}", self.origin, self.token.expose_secret());
        // Telegram would show a name's percent escapes as they are.
        self.send(
            self.client
                .get()
                .map_err(DeliveryError::transient)?
                .post(url)
                .multipart(form.percent_encode_noop()),
        )
        .await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, DeliveryError> {
        let response = request.send().await;
        let response =
            response.map_err(|error| DeliveryError::transient(self.redact(&http::describe(error))))?;
        let (status, retry_after) = (response.status().as_u16(), http::retry_after(&response));
        let body = http::read_body(response).await.map_err(DeliveryError::transient)?;
        let mut reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if reply["ok"] == true {
            return Ok(reply["result"].take());
        }
        Err(self.classify(status, retry_after, &reply))
    }

    fn classify(&self, status: u16, retry_after: Option<Duration>, reply: &Value) -> DeliveryError {
        let code = reply["error_code"].as_u64().unwrap_or(status.into());
        let cause =
            format!("{code} {}", self.redact(reply["description"].as_str().unwrap_or("(no description)")));
        let parameters = &reply["parameters"];
        if let Some(address) = super::updates::id(&parameters["migrate_to_chat_id"]) {
            return DeliveryError::Moved(address);
        }
        let retry_after = parameters["retry_after"].as_u64().map(Duration::from_secs).or(retry_after);
        let is_gone = GONE.iter().any(|sign| cause.to_lowercase().contains(sign));
        let cause = Cause::from(cause);
        match code {
            // Only the service's own word disables a chat, not a proxy's page.
            403 if reply["ok"] == false => DeliveryError::Gone(cause),
            400 if is_gone => DeliveryError::Gone(cause),
            // The token may be mended before the retries run out.
            401 => DeliveryError::transient(phrase!(
                "delivery-check-token",
                cause,
                variable = self.dialect.token_variable()
            )),
            400 | 404 | 405 | 413 => DeliveryError::Permanent(cause),
            429 => DeliveryError::Throttled { cause, retry_after },
            _ => DeliveryError::Transient { cause, retry_after },
        }
    }

    fn redact(&self, text: &str) -> String {
        let token = self.token.expose_secret();
        text.replace(token.rsplit(':').next().unwrap_or(token), "[token]")
    }
}
