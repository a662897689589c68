//! `/mcp`, for both protocol eras. Only subscriptions to resources leave state that another replica would need.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::future::{BoxFuture, join_all};
use rmcp::model::RequestId;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::cancellation::{CallKey, Cancellations, Registration};
use super::limits::Limits;
use super::long_wait::LongWait;
use super::plain_call;
use super::session::{self, Session};
use super::subscriptions::Subscriptions;
use crate::call::Lifetime;
use crate::dispatch::{CheckedCall, Message, RunningCall};
use crate::handler::{HandOff, Handler};
use crate::source::Listener;
use crate::{Caller, Server, rpc};

/// A call that takes longer gets an event stream, so that proxies and clients see bytes.
const PLAIN_REPLY_WITHIN: Duration = Duration::from_secs(1);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// JSON-RPC leaves the codes from -32000 down to servers.
const RATE_LIMITED: i32 = -32000;

pub(super) struct Endpoint {
    server: Server,
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    lifetime: Arc<Lifetime>,
    cancellations: Arc<Cancellations>,
    subscriptions: Subscriptions,
    limits: Arc<Limits>,
}

impl Endpoint {
    pub fn new(server: &Server, limits: Arc<Limits>, shutdown: CancellationToken) -> Self {
        // Admission has checked `Host` and `Origin`, for every route alike.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let handler = Handler(server.clone());
        Self {
            server: server.clone(),
            rmcp: StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config),
            lifetime: Lifetime::new(shutdown, Some(limits.clone())),
            cancellations: Arc::default(),
            subscriptions: Subscriptions::default(),
            limits,
        }
    }

    /// Work to run, or the finished response to anything else.
    async fn open(self: Arc<Self>, caller: Caller, request: Request) -> Result<Exchange, Box<Response>> {
        let (parts, body) = request.into_parts();
        // Admission has read it.
        let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
        let refuse = |reply| Box::new((StatusCode::BAD_REQUEST, json(reply)).into_response());
        let (message, intact_body) = match serde_json::from_slice(&body) {
            Ok(message) => (message, Some(body)),
            Err(_) => (rpc::parse(&body).map_err(refuse)?, None),
        };
        let Value::Array(batch) = message else {
            return self.check(caller, parts, message, intact_body).await;
        };
        rpc::check_batch(&batch, Some(&agreed_version(&parts.headers))).map_err(refuse)?;
        if batch.iter().all(|message| message.is_object() && !expects_reply(message)) {
            self.run_batch(caller, parts, batch).await;
            return Err(StatusCode::ACCEPTED.into_response().into());
        }
        Ok(Exchange::Batch(Box::pin(self.run_batch(caller, parts, batch))))
    }

    /// `intact_body` is the message as it came, if that needed no repair.
    async fn check(
        &self,
        caller: Caller,
        mut parts: Parts,
        mut message: Value,
        intact_body: Option<Bytes>,
    ) -> Result<Exchange, Box<Response>> {
        let tag = parts.headers.remove(session::HEADER);
        let key = |id: &RequestId| CallKey::new(&caller, tag.as_ref().map_or(&[], HeaderValue::as_bytes), id);
        if let Some(id) = rpc::cancelled_request(&message) {
            self.cancellations.cancel(key(&id), tag.is_some());
            return Err(StatusCode::ACCEPTED.into_response().into());
        }
        let changed = rpc::complete_message(&mut message);
        let client = tag.as_ref().and_then(|tag| Session::read(tag).client);
        let start = |call: CheckedCall| {
            // In the stateless era a client cancels by disconnecting, and ids repeat between clients.
            let registration = (!call.stateless_era).then(|| self.cancellations.register(key(&call.id)));
            let call = RunningCall::start(&self.server, call, self.lifetime.clone(), None);
            Exchange::Call { call, registration }
        };
        if let Some(call) =
            plain_call::take(&self.server, &caller, client.as_deref(), &parts.headers, &mut message)
        {
            return Ok(start(call));
        }
        let body = intact_body.filter(|_| !changed).unwrap_or_else(|| message.to_string().into());
        // rmcp refuses other values, though the body is JSON and its own replies are too.
        parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let hand_off = HandOff::new(caller.clone(), client);
        parts.extensions.insert(hand_off.clone());
        let mut response = match hand_off.intercepts(&self.server, &message) {
            true => Response::default(),
            false => {
                Box::pin(self.rmcp.handle(Request::from_parts(parts, Body::from(body)))).await.map(Body::new)
            }
        };
        let Some(call) = hand_off.take(&mut message, || self.subscriptions.of(&caller, tag.as_ref())) else {
            if message["method"] == "initialize" && response.status().is_success() {
                let tag = Session::opened_by(&message).new_tag();
                response.headers_mut().extend(tag.map(|tag| (session::HEADER, tag)));
            }
            return Err(response.into());
        };
        Ok(start(call))
    }

    async fn run_batch(self: Arc<Self>, caller: Caller, parts: Parts, batch: Vec<Value>) -> Option<String> {
        let reply_to = async |(index, message): (usize, Value)| {
            let refusal =
                (!message.is_object() || expects_reply(&message)).then(|| rpc::invalid_request(&message));
            // Admission has counted the batch as one call. Each further request counts too.
            let permit = (index > 0 && refusal.is_some()).then(|| self.limits.acquire(&caller));
            if let Some(Err(limit)) = &permit {
                return Some(rpc::error(&message["id"], RATE_LIMITED, &limit.message));
            }
            match self.check(caller.clone(), parts.clone(), message, None).await {
                Ok(exchange) => exchange.reply().await,
                Err(response) => {
                    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
                    let reply = serde_json::from_slice::<Value>(&body).map(|reply| reply.to_string());
                    refusal.map(|refusal| reply.unwrap_or(refusal))
                }
            }
        };
        let replies: Vec<_> = batch.into_iter().enumerate().map(|entry| Box::pin(reply_to(entry))).collect();
        rpc::batch(&join_all(replies).await.into_iter().flatten().collect::<Vec<_>>())
    }
}

fn expects_reply(message: &Value) -> bool {
    message.get("id").is_some() && message.get("result").or(message.get("error")).is_none()
}

/// A client that names no version is taken, as the protocol says, to speak the last one that did not have to.
fn agreed_version(headers: &HeaderMap) -> String {
    let named = headers.get("mcp-protocol-version").and_then(|version| version.to_str().ok()).map(Into::into);
    let in_tag = || Session::read(headers.get(session::HEADER)?).version;
    named.or_else(in_tag).unwrap_or(rpc::LAST_VERSION_WITH_BATCHES.into())
}

pub(super) async fn handle(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    let mut accepted = request.headers().get_all(header::ACCEPT).iter().filter_map(|list| list.to_str().ok());
    let takes_streams = !request.headers().contains_key(header::ACCEPT)
        || accepted.any(|list| list.contains("text/event-stream") || list.contains("*/*"));
    // Boxed, so that the memory for checking is freed before the call waits.
    let mut exchange = match Box::pin(endpoint.open(caller, request)).await {
        Ok(exchange) => exchange,
        Err(response) => return *response,
    };
    if !takes_streams {
        return Box::pin(exchange.reply()).await.map_or(StatusCode::ACCEPTED.into_response(), json);
    }
    match timeout(PLAIN_REPLY_WITHIN, exchange.next()).await {
        Ok(Some(Message::Reply(reply))) => json(reply),
        Ok(Some(Message::Notification(report))) => event_stream(event(&report), Some(exchange)),
        Ok(None) => event_stream(comment(), None),
        Err(_) => (Extension(LongWait), event_stream(comment(), Some(exchange))).into_response(),
    }
}

/// `GET /mcp`: where a client of the handshake era hears of changes.
pub(super) async fn announce(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Response {
    let interests = endpoint.subscriptions.of(&caller, headers.get(session::HEADER));
    match Listener::new(&endpoint.server, &caller, interests) {
        Some(listener) => {
            event_stream(comment(), Some(Exchange::Changes(listener, endpoint.lifetime.clone())))
        }
        None => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response(),
    }
}

fn event_stream(first: Bytes, rest: Option<Exchange>) -> Response {
    let rest = futures::stream::unfold(rest, |exchange| async move {
        let mut exchange = exchange?;
        Some(match timeout(KEEP_ALIVE, exchange.next()).await {
            Ok(Some(Message::Reply(reply))) => (event(&reply), None),
            Ok(Some(Message::Notification(report))) => (event(&report), Some(exchange)),
            Ok(None) => return None,
            Err(_) => (comment(), Some(exchange)),
        })
    });
    let events = futures::stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
    let headers =
        [("content-type", "text/event-stream"), ("cache-control", "no-store"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(events)).into_response()
}

enum Exchange {
    Call { call: RunningCall, registration: Option<Registration> },
    Batch(BoxFuture<'static, Option<String>>),
    Changes(Listener, Arc<Lifetime>),
}

impl Exchange {
    /// `None` once the client has cancelled.
    async fn next(&mut self) -> Option<Message> {
        match self {
            Self::Call { call, registration: Some(registration) } => {
                registration.token.run_until_cancelled(call.next()).await
            }
            Self::Call { call, registration: None } => Some(call.next().await),
            Self::Batch(replies) => replies.await.map(Message::Reply),
            Self::Changes(listener, lifetime) => {
                lifetime.shutdown.run_until_cancelled(listener.next()).await?.map(Message::Notification)
            }
        }
    }

    /// The reply alone, for where progress cannot be sent.
    async fn reply(mut self) -> Option<String> {
        loop {
            if let Message::Reply(reply) = self.next().await? {
                return Some(reply);
            }
        }
    }
}

fn json(message: String) -> Response {
    ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], Body::from(message))
        .into_response()
}

fn event(message: &str) -> Bytes {
    format!("event: message\ndata: {message}\n\n").into()
}

fn comment() -> Bytes {
    Bytes::from_static(b": waiting\n\n")
}
