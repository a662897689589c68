//! A server at a Streamable HTTP endpoint.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use super::ClientError;
use super::headers::{self, Mirror};
use super::router::{NOTICE_TIMEOUT, Router};
use crate::stdio::framing::MAX_MESSAGE_BYTES;
use crate::{lock, rpc};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Under the 5 s after which Node and Python servers close an idle connection: a call that meets one as it
/// closes cannot be sent again.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const RESUME_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Endpoint {
    http: reqwest::Client,
    url: Url,
    /// The user's, and those that the handshake settles.
    headers: Mutex<HeaderMap>,
    mirrors: Mutex<HashMap<String, Vec<Mirror>>>,
    router: Arc<Router>,
}

/// How a response ended.
enum End {
    Answered,
    /// With the id of its last event, from which the server can go on.
    Early(Option<String>),
}

impl Endpoint {
    pub async fn new(
        url: &Url,
        given: &[(String, SecretString)],
        router: Arc<Router>,
    ) -> Result<Self, ClientError> {
        let mut headers = HeaderMap::new();
        for (name, value) in given {
            let header =
                HeaderName::try_from(name).ok().zip(HeaderValue::from_str(value.expose_secret()).ok());
            let (name, mut value) = header.ok_or_else(|| {
                ClientError::NotSent(format!("the header {name} has a character that no header may"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        // A redirect would carry the user's headers to another host.
        let mut builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        builder = builder
            .user_agent(concat!("mcpd/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT);
        if url.host_str().is_some_and(crate::http::is_loopback_host) {
            builder = builder.no_proxy();
        }
        // Building reads the system's certificates.
        let http = tokio::task::spawn_blocking(|| builder.build().map_err(describe)).await;
        let http = http.map_err(|error| error.to_string()).flatten().map_err(ClientError::NotSent)?;
        Ok(Self { http, url: url.clone(), headers: Mutex::new(headers), mirrors: Mutex::default(), router })
    }

    pub fn agree_on(&self, version: &str) {
        lock(&self.headers)
            .extend(version.parse().map(|version| (HeaderName::from_static(VERSION), version)));
    }

    pub fn learn(&self, tools: &[Value]) {
        let of_tool = |tool: &Value| {
            Some((tool["name"].as_str()?.to_owned(), headers::mirrors(&tool["inputSchema"], "")))
        };
        *lock(&self.mirrors) = tools.iter().filter_map(of_tool).collect();
    }

    /// Returns once the reply has been delivered, or the request has been failed.
    pub async fn post(&self, message: &Value) {
        let id = if message["method"].is_string() { &message["id"] } else { &Value::Null };
        if let Err(error) = self.exchange(message, id).await {
            let is_gone = matches!(error, ClientError::NotSent(_));
            let cause = error.to_string();
            self.router.fail(id, error);
            if is_gone {
                self.router.end(&cause);
            }
        }
    }

    async fn exchange(&self, message: &Value, id: &Value) -> Result<(), ClientError> {
        let mut request = self.request(Method::POST).json(message);
        if let Some(version) = rpc::stateless_version(message).and_then(Value::as_str) {
            let mirrors = lock(&self.mirrors);
            let tool = message["params"]["name"].as_str().filter(|_| message["method"] == "tools/call");
            let mirrors = tool.and_then(|tool| mirrors.get(tool)).map_or(&[][..], Vec::as_slice);
            let repeated = headers::of(message, mirrors).into_iter();
            request = repeated
                .fold(request.header(VERSION, version), |request, (name, value)| request.header(name, value));
        }
        let mut response = request.send().await.map_err(|error| match error.is_connect() {
            true => ClientError::NotSent(describe(error)),
            false => ClientError::Lost(describe(error)),
        })?;
        let status = response.status();
        if message["method"] == "initialize" {
            let session = response.headers().get(SESSION).cloned();
            lock(&self.headers).extend(session.map(|session| (HeaderName::from_static(SESSION), session)));
        } else if status == StatusCode::NOT_FOUND && self.has_session() {
            return Err(session_ended());
        }
        loop {
            match self.read(response, id).await? {
                End::Answered => return Ok(()),
                End::Early(_) if id.is_null() => return Ok(()),
                // Many servers say 400, not 404, of a session that they have forgotten.
                End::Early(_)
                    if status == StatusCode::BAD_REQUEST
                        && self.has_session()
                        && self.refuses_a_ping().await =>
                {
                    return Err(session_ended());
                }
                End::Early(_) if !status.is_success() => {
                    return Err(ClientError::Failed(format!("it answered HTTP {status}")));
                }
                End::Early(None) => {
                    return Err(ClientError::Lost("its response ended without a result".into()));
                }
                End::Early(Some(last_event)) => {
                    tokio::time::sleep(RESUME_PAUSE).await;
                    let resumed = self.request(Method::GET).header("last-event-id", last_event).send().await;
                    response = resumed.map_err(|error| ClientError::Lost(describe(error)))?;
                }
            }
        }
    }

    /// Reads the stream on which a server of the handshake era sends changes, until that ends.
    pub async fn listen(&self) {
        match self.request(Method::GET).send().await {
            Ok(response) if response.status() == StatusCode::METHOD_NOT_ALLOWED => {
                std::future::pending().await
            }
            Ok(response) if response.status().is_success() => drop(self.read(response, &Value::Null).await),
            _ => {}
        }
    }

    pub async fn end_session(&self) {
        if self.has_session() {
            let _ = self.request(Method::DELETE).timeout(NOTICE_TIMEOUT).send().await;
        }
    }

    /// Tells a session that is gone from a request that failed, and so may have run.
    async fn refuses_a_ping(&self) -> bool {
        let ping = serde_json::json!({"jsonrpc": "2.0", "id": "session-check", "method": "ping"});
        let response = self.request(Method::POST).json(&ping).timeout(NOTICE_TIMEOUT).send().await;
        response.is_ok_and(|response| response.status().is_client_error())
    }

    fn has_session(&self) -> bool {
        lock(&self.headers).contains_key(SESSION)
    }

    fn request(&self, method: Method) -> RequestBuilder {
        self.http.request(method, self.url.clone()).headers(lock(&self.headers).clone())
    }

    /// Delivers a response's messages, up to the one that answers `id`.
    async fn read(&self, response: Response, id: &Value) -> Result<End, ClientError> {
        let is_stream = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let answers = |message: &[u8]| {
            self.router.deliver(message).is_some_and(|answered| !id.is_null() && answered == *id)
        };
        let undelivered = Arc::new(AtomicUsize::new(0));
        let counted = undelivered.clone();
        let is_too_large = || undelivered.load(Ordering::Relaxed) > MAX_MESSAGE_BYTES;
        let failure =
            |cause: String| if is_too_large() { ClientError::too_large() } else { ClientError::Lost(cause) };
        let mut chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| io::Error::other(describe(error)))?;
            let size = counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
            if size > MAX_MESSAGE_BYTES {
                Err(io::Error::from(io::ErrorKind::FileTooLarge))
            } else {
                Ok(chunk)
            }
        });
        if !is_stream {
            let mut body = Vec::new();
            while let Some(chunk) = chunks.next().await {
                body.extend_from_slice(&chunk.map_err(|error| failure(error.to_string()))?);
            }
            return Ok(if answers(&body) { End::Answered } else { End::Early(None) });
        }
        let (mut events, mut last_event) = (sse_stream::SseStream::from_bytes_stream(chunks), None);
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| failure(error.to_string()))?;
            undelivered.store(0, Ordering::Relaxed);
            if event.data.is_some_and(|message| answers(message.as_bytes())) {
                // A connection is used again only if its response was read to the end.
                tokio::spawn(tokio::time::timeout(
                    NOTICE_TIMEOUT,
                    async move { events.next().await.is_none() },
                ));
                return Ok(End::Answered);
            }
            last_event = event.id.or(last_event);
        }
        Ok(End::Early(last_event))
    }
}

fn session_ended() -> ClientError {
    ClientError::NotSent("it has ended the session".into())
}

/// The innermost cause, without the URL, which may hold a key.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
