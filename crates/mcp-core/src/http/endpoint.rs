//! `POST /mcp`, for both protocol eras, with no state that another replica would need.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::cancellation::{CallKey, Cancellations, Registration};
use crate::call::Lifetime;
use crate::dispatch::{Message, RunningCall};
use crate::handler::{HandOff, Handler};
use crate::{Caller, Server, rpc};

const SESSION_TAG: &str = "mcp-session-id";
/// A call that takes longer gets an event stream, so that proxies and clients see bytes.
const PLAIN_REPLY_WITHIN: Duration = Duration::from_secs(1);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) struct Endpoint {
    server: Server,
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    lifetime: Arc<Lifetime>,
    cancellations: Arc<Cancellations>,
}

impl Endpoint {
    pub fn new(server: &Server, shutdown: CancellationToken) -> Self {
        // Admission has checked `Host` and `Origin`, for every route alike.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let handler = Handler(server.clone());
        Self {
            server: server.clone(),
            rmcp: StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config),
            lifetime: Lifetime::new(shutdown),
            cancellations: Arc::default(),
        }
    }

    /// A tool call to run, or the finished response to anything else.
    async fn check(
        &self,
        caller: Caller,
        mut parts: Parts,
        mut body: Bytes,
    ) -> Result<Exchange, Box<Response>> {
        let mut message: Value = serde_json::from_slice(&body).map_err(|error| {
            let reply = rpc::error(&Value::Null, rpc::PARSE_ERROR, &format!("Parse error: {error}"));
            (StatusCode::BAD_REQUEST, json(reply)).into_response()
        })?;
        let session = parts.headers.remove(SESSION_TAG);
        let key = |id| CallKey::new(&caller, session.as_ref().map_or(&[], HeaderValue::as_bytes), id);
        if let Some(id) = rpc::cancelled_request(&message) {
            self.cancellations.cancel(key(&id), session.is_some());
            return Err(StatusCode::ACCEPTED.into_response().into());
        }
        if rpc::complete_message(&mut message) {
            body = message.to_string().into();
        }
        if parts.headers.get(header::ACCEPT).is_none_or(|accepted| accepted == "*/*") {
            parts
                .headers
                .insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        }
        let hand_off = HandOff::new(caller.clone());
        parts.extensions.insert(hand_off.clone());
        let mut response =
            self.rmcp.handle(Request::from_parts(parts, Body::from(body))).await.map(Body::new);
        let Some(call) = hand_off.take() else {
            if message["method"] == "initialize"
                && response.status().is_success()
                && let Ok(tag) = Uuid::new_v4().to_string().parse()
            {
                response.headers_mut().insert(SESSION_TAG, tag);
            }
            return Err(response.into());
        };
        // In the stateless era a client cancels by disconnecting, and ids repeat between clients.
        let registration = (!call.stateless_era).then(|| self.cancellations.register(key(&call.id)));
        Ok(Exchange {
            call: RunningCall::start(&self.server, call, self.lifetime.clone(), None),
            registration,
        })
    }
}

pub(super) async fn handle(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(caller): Extension<Caller>,
    parts: Parts,
    body: Bytes,
) -> Response {
    // Boxed, so that the memory for checking is freed before the call waits.
    let mut exchange = match Box::pin(endpoint.check(caller, parts, body)).await {
        Ok(exchange) => exchange,
        Err(response) => return *response,
    };
    let (first, rest) = match timeout(PLAIN_REPLY_WITHIN, exchange.next()).await {
        Ok(Some(Message::Reply(reply))) => return json(reply),
        Ok(Some(Message::Progress(report))) => (event(&report), Some(exchange)),
        Ok(None) => (comment(), None),
        Err(_) => (comment(), Some(exchange)),
    };
    let rest = futures::stream::unfold(rest, |exchange| async move {
        let mut exchange = exchange?;
        Some(match timeout(KEEP_ALIVE, exchange.next()).await {
            Ok(Some(Message::Reply(reply))) => (event(&reply), None),
            Ok(Some(Message::Progress(report))) => (event(&report), Some(exchange)),
            Ok(None) => return None,
            Err(_) => (comment(), Some(exchange)),
        })
    });
    let events = futures::stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
    let headers =
        [("content-type", "text/event-stream"), ("cache-control", "no-store"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(events)).into_response()
}

struct Exchange {
    call: RunningCall,
    registration: Option<Registration>,
}

impl Exchange {
    /// `None` once the client has cancelled.
    async fn next(&mut self) -> Option<Message> {
        match &self.registration {
            Some(registration) => registration.token.run_until_cancelled(self.call.next()).await,
            None => Some(self.call.next().await),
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
