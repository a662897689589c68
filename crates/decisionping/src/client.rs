//! A project on a server, over REST.

use std::time::Duration;

use async_trait::async_trait;
use mcp_core::config::parse_http_url;
use mcp_core::http::is_loopback_host;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use crate::http::{self, LazyClient};
use crate::model::attachment::{self, Source, off_thread};
use crate::model::error::Result;
use crate::model::project::MAX_WAIT;
use crate::model::{Attachment, Upload};
use crate::model::{Error, Gate, GateQuestion, Notification, Project, Question, Request, RequestId, Status};
use crate::settings::{API_KEY_VARIABLE, Settings, URL_VARIABLE};

/// Carries the asking program's name, percent-encoded. A header, since an older server refuses new fields.
pub(crate) const AGENT_HEADER: &str = "decisionping-agent";
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);

const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_INLINE_BYTES: usize = 32 << 10;

/// A [`Project`] on a DecisionPing server.
pub struct Client {
    base: Url,
    key: Option<SecretString>,
    http: LazyClient,
}

impl Client {
    /// A client of the server at `url`. Plain `http` beyond loopback needs `settings.allow_insecure_url`.
    pub fn new(url: &str, api_key: &str, settings: &Settings) -> Result<Self> {
        Self::with_key(url, Some(api_key.into()), settings)
    }

    /// The client that `DECISIONPING_URL` and `DECISIONPING_API_KEY` describe, if the URL is set.
    pub fn from_env(settings: &Settings) -> Result<Option<Self>> {
        match settings.secrets.get(URL_VARIABLE) {
            Some(url) => {
                Self::with_key(url.expose_secret(), settings.secrets.get(API_KEY_VARIABLE), settings)
                    .map(Some)
            }
            // A CI secret that is missing comes as an empty variable. Nobody would look in a local database.
            None if settings.secrets.is_blank(URL_VARIABLE) => Err(Error::invalid(format!(
                "{URL_VARIABLE} is set but empty. Give it the server's URL, or unset it to use the local database."
            ))),
            None => Ok(None),
        }
    }

    /// The server's address, fit to be shown to people.
    pub(crate) fn site(&self) -> String {
        self.base.origin().ascii_serialization() + self.base.path().trim_end_matches('/')
    }

    fn with_key(url: &str, key: Option<SecretString>, settings: &Settings) -> Result<Self> {
        let mut base =
            parse_http_url(url).map_err(|reason| Error::invalid(format!("{URL_VARIABLE} {reason}")))?;
        if base.scheme() == "http"
            && !base.host_str().is_some_and(is_loopback_host)
            && !settings.allow_insecure_url
        {
            return Err(Error::invalid(format!(
                "{URL_VARIABLE} is plain http, which would expose the key; use https, or set decisionping.allow_insecure_url"
            )));
        }
        // People paste the MCP endpoint or the inbox as often as the server's address.
        let path =
            base.path().trim_end_matches('/').trim_end_matches("/mcp").trim_end_matches("/inbox").to_owned();
        base.set_path(&path);
        Ok(Self { base, key, http: LazyClient::default() })
    }

    pub fn url(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let key = self
            .key
            .as_ref()
            .ok_or_else(|| Error::Unauthorized(format!("{API_KEY_VARIABLE} is not set.")))?;
        let request = self
            .http
            .get()
            .map_err(Error::Unavailable)?
            .request(method, format!("{}/api/v1/{path}", self.url()));
        Ok(request.bearer_auth(key.expose_secret()).timeout(REPLY_TIMEOUT))
    }

    fn post_as(&self, agent: Option<&str>, path: &str) -> Result<RequestBuilder> {
        let request = self.request(Method::POST, path)?;
        Ok(match agent {
            Some(name) => {
                request.header(AGENT_HEADER, utf8_percent_encode(name, NON_ALPHANUMERIC).to_string())
            }
            None => request,
        })
    }

    async fn upload_as(&self, name: &str, media_type: Option<String>, content: Vec<u8>) -> Result<Upload> {
        attachment::check_size(content.len() as u64)?;
        let (sha256, content) = attachment::with_sha256(content).await?;
        let query = [("name", Some(name)), ("sha256", Some(&sha256)), ("mediaType", media_type.as_deref())];
        self.send(self.request(Method::POST, "files")?.query(&query).timeout(UPLOAD_TIMEOUT).body(content))
            .await
    }

    /// Sends ahead the files that would not fit into one body with the question.
    async fn upload_large(&self, attachments: &mut [Attachment]) -> Result<()> {
        attachment::check_count(attachments.len())?;
        for (index, file) in attachments.iter_mut().enumerate() {
            let length = file.text.as_ref().or(file.base64.as_ref()).map_or(0, String::len);
            if length > MAX_INLINE_BYTES {
                let (large, about) =
                    (std::mem::take(file), attachment::about(format!("attachments.{index}")));
                if let Source::Inline { name, media_type, bytes } =
                    off_thread(|| large.into_source()).await?.map_err(&about)?
                {
                    *file = Attachment::uploaded(
                        self.upload_as(&name, media_type, bytes).await.map_err(&about)?.file_id,
                    );
                }
            }
        }
        Ok(())
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let unreachable = |cause| Error::Unavailable(format!("Cannot reach {}: {cause}", self.url()));
        let response = request.send().await.map_err(|error| match error.is_builder() {
            true => Error::Unauthorized(format!("{API_KEY_VARIABLE} holds characters that no key has.")),
            false => unreachable(http::describe(error)),
        })?;
        let status = response.status();
        let body = http::read_body(response).await.map_err(unreachable)?;
        if status.is_success()
            && let Ok(parsed) = serde_json::from_slice(&body)
        {
            return Ok(parsed);
        }
        let failure: Value = serde_json::from_slice(&body).unwrap_or_default();
        let foreign = || format!("{} answered {status}, not as a DecisionPing server would.", self.url());
        let message = failure["message"].as_str().map_or_else(foreign, Into::into);
        Err(match status.as_u16() {
            401 => Error::Unauthorized(format!("The server refused {API_KEY_VARIABLE}: {message}")),
            403 => Error::Forbidden(message),
            404 if failure["code"] == "not_found" => Error::NotFound(message),
            409 => {
                Error::Conflict { message, request_id: RequestId::deserialize(&failure["requestId"]).ok() }
            }
            413 if failure["code"] == "quota_exceeded" => Error::QuotaExceeded(message),
            429 => Error::RateLimited(message),
            408 | 500.. => Error::Unavailable(message),
            _ => Error::Invalid(message),
        })
    }
}

#[async_trait]
impl Project for Client {
    async fn ask(&self, mut question: Question) -> Result<Request> {
        self.upload_large(&mut question.attachments).await?;
        self.send(self.post_as(question.agent.as_deref(), "requests")?.json(&question)).await
    }

    async fn notify(&self, mut notification: Notification) -> Result<Request> {
        self.upload_large(&mut notification.attachments).await?;
        self.send(self.post_as(notification.agent.as_deref(), "notifications")?.json(&notification)).await
    }

    async fn get(&self, id: RequestId) -> Result<Request> {
        self.send(self.request(Method::GET, &format!("requests/{id}"))?).await
    }

    async fn find(&self, external_id: &str) -> Result<Request> {
        #[derive(Deserialize)]
        struct Listing {
            requests: Vec<Request>,
        }
        let listing: Listing =
            self.send(self.request(Method::GET, "requests")?.query(&[("externalId", external_id)])).await?;
        let is_it = |request: &Request| request.external_id.as_deref() == Some(external_id);
        listing.requests.into_iter().find(is_it).ok_or_else(|| Error::no_such("request"))
    }

    async fn wait(&self, id: RequestId, timeout: Duration) -> Result<Request> {
        // A plain REST wait sends no bytes, so each stays under the 60 s at which proxies give up.
        const LONGEST_SILENCE: Duration = Duration::from_secs(45);
        let started = Instant::now();
        loop {
            let (asked, wait) =
                (Instant::now(), timeout.saturating_sub(started.elapsed()).min(LONGEST_SILENCE));
            let poll = self.request(Method::GET, &format!("requests/{id}?wait={}", wait.as_secs_f64()))?;
            let request: Request = self.send(poll.timeout(wait.min(MAX_WAIT) + REPLY_TIMEOUT)).await?;
            let cut_short = asked.elapsed() < wait;
            if request.status != Status::Pending || cut_short || started.elapsed() >= timeout {
                return Ok(request);
            }
        }
    }

    async fn cancel(&self, id: RequestId, reason: Option<String>) -> Result<Request> {
        self.send(
            self.request(Method::POST, &format!("requests/{id}/cancel"))?.json(&json!({"reason": reason})),
        )
        .await
    }

    async fn upload(&self, name: &str, content: Vec<u8>) -> Result<Upload> {
        self.upload_as(name, None, content).await
    }

    async fn gate(&self, mut question: GateQuestion) -> Result<Gate> {
        self.upload_large(&mut question.attachments).await?;
        self.send(self.post_as(question.agent.as_deref(), "gates")?.json(&question)).await
    }
}
