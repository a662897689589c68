//! Routes the messages of one stdio client.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use rmcp::model::{ClientJsonRpcMessage, GetMeta, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::service::{RequestContext, RunningService, serve_directly};
use rmcp::transport::Transport;
use rmcp::{RoleServer, Service};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::task::AbortOnDropHandle;

use super::framing::FrameError;
use crate::call::Lifetime;
use crate::confirm::OpenQuestions;
use crate::dispatch::{CheckedCall, LocalUser, Message, RunningCall};
use crate::handler::{HandOff, Handler};
use crate::source::{Interests, Listener};
use crate::{Caller, Server, ToolError, rpc};

const MAX_CALLS_IN_FLIGHT: usize = 20_000;

/// A message, or the reply that says why it cannot be read.
pub fn parse(body: Result<Bytes, FrameError>) -> Result<Value, String> {
    let body = body.map_err(|error| {
        let code = if error == FrameError::TooLarge { rpc::INVALID_REQUEST } else { rpc::PARSE_ERROR };
        rpc::error(&Value::Null, code, &error.to_string())
    })?;
    rpc::parse(&body)
}

/// Dropping it cancels every call.
pub struct Connection {
    rmcp: RunningService<RoleServer, Handler>,
    caller: Caller,
    lifetime: Arc<Lifetime>,
    output: mpsc::Sender<String>,
    questions: Arc<OpenQuestions>,
    tasks: JoinSet<Option<RequestId>>,
    running: HashMap<RequestId, AbortHandle>,
    interests: Interests,
    /// Sends changes to a client of the handshake era.
    announcer: Option<AbortOnDropHandle<()>>,
}

impl Connection {
    pub fn new(server: &Server, lifetime: Arc<Lifetime>, output: mpsc::Sender<String>) -> Self {
        Self {
            rmcp: serve_directly(Handler(server.clone()), NoTransport, None),
            caller: Caller::local(),
            lifetime,
            output,
            questions: Arc::default(),
            tasks: JoinSet::new(),
            running: HashMap::new(),
            interests: Interests::default(),
            announcer: None,
        }
    }

    pub async fn receive(&mut self, message: Result<Value, String>) {
        while let Some(finished) = self.tasks.try_join_next_with_id() {
            if let Ok((task, Some(id))) = finished
                && self.running.get(&id).is_some_and(|running| running.id() == task)
            {
                self.running.remove(&id);
            }
        }
        let reply = match message {
            Ok(Value::Array(batch)) => self.route_batch(batch).await.err(),
            Ok(message) => self.route(message, self.output.clone()).await,
            Err(reply) => Some(reply),
        };
        if let Some(reply) = reply {
            let _ = self.output.send(reply).await;
        }
    }

    pub async fn finish(mut self) {
        while self.tasks.join_next().await.is_some() {}
    }

    /// The replies go out together, once every call of the batch has ended.
    async fn route_batch(&mut self, batch: Vec<Value>) -> Result<(), String> {
        let agreed = self.rmcp.peer().peer_info();
        rpc::check_batch(&batch, agreed.as_ref().map(|client| client.protocol_version.as_str()))?;
        let (reply_to, mut later_replies) = mpsc::channel(batch.len());
        let mut replies = Vec::new();
        for message in batch {
            replies.extend(self.route(message, reply_to.clone()).await);
        }
        let output = self.output.clone();
        self.tasks.spawn(async move {
            while let Some(reply) = later_replies.recv().await {
                replies.push(reply);
            }
            let _ = output.send(rpc::batch(&replies)?).await;
            None
        });
        Ok(())
    }

    /// Gives the reply, unless there is none or it will come later, through `reply_to`.
    async fn route(&mut self, mut message: Value, reply_to: mpsc::Sender<String>) -> Option<String> {
        if let Some(id) = rpc::cancelled_request(&message) {
            self.running.remove(&id)?.abort();
            return None;
        }
        if message.get("result").or(message.get("error")).is_some() && message.get("method").is_none() {
            self.questions.respond(message["id"].as_str()?, message["result"].clone());
            return None;
        }
        if message["method"].is_string() && message.get("id").is_none() {
            if message["method"] == "notifications/initialized" {
                self.start_announcing();
            }
            return None;
        }
        rpc::complete_message(&mut message);
        let Ok(JsonRpcMessage::Request(mut request)) = ClientJsonRpcMessage::deserialize(&message) else {
            return Some(rpc::invalid_request(&message));
        };
        let client = self.rmcp.peer().peer_info().map(|client| client.client_info.name.clone());
        let hand_off = HandOff::new(self.caller.clone(), client);
        let mut reply = None;
        if !hand_off.intercepts(&self.rmcp.service().0, &message) {
            let mut context = RequestContext::new(request.id.clone(), self.rmcp.peer().clone());
            context.meta = std::mem::take(request.request.get_meta_mut());
            context.extensions.insert(hand_off.clone());
            reply = Some(self.rmcp.service().handle_request(request.request, context).await);
        }
        if let Some(call) = hand_off.take(&mut message, || self.interests.clone()) {
            return self.start(call, reply_to);
        }
        Some(match reply? {
            Ok(result) => rpc::response(&request.id, result),
            Err(error) => rpc::failure(&request.id, error),
        })
    }

    fn start_announcing(&mut self) {
        let listener = Listener::new(&self.rmcp.service().0, &self.caller, self.interests.clone());
        let output = self.output.clone();
        self.announcer = listener.map(|mut listener| {
            AbortOnDropHandle::new(tokio::spawn(async move {
                while let Some(notification) = listener.next().await {
                    let _ = output.send(notification).await;
                }
            }))
        });
    }

    fn start(&mut self, call: CheckedCall, reply_to: mpsc::Sender<String>) -> Option<String> {
        let id = call.id.clone();
        if self.tasks.len() >= MAX_CALLS_IN_FLIGHT {
            return Some(
                call.refusal(ToolError::new("overloaded", "Too many calls are running. Try again shortly.")),
            );
        }
        let user = LocalUser { questions: self.questions.clone(), output: self.output.clone() };
        let mut call = RunningCall::start(&self.rmcp.service().0, call, self.lifetime.clone(), Some(user));
        let (output, finished_id) = (self.output.clone(), id.clone());
        let task = self.tasks.spawn(async move {
            loop {
                match call.next().await {
                    Message::Notification(report) => drop(output.send(report).await),
                    Message::Reply(reply) => {
                        let _ = reply_to.send(reply).await;
                        return Some(finished_id);
                    }
                }
            }
        });
        self.running.insert(id, task);
        None
    }
}

/// rmcp keeps the handshake's outcome in a peer, and makes peers only for a running service. Requests are
/// put to that service directly, in order, so its own transport stays idle.
struct NoTransport;

impl Transport<RoleServer> for NoTransport {
    type Error = std::convert::Infallible;

    fn send(
        &mut self,
        _: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        std::future::pending().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
