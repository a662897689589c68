//! Takes each message from a server to whoever waits for it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use super::ClientError;
use crate::{Call, CancellationToken, Change, Reply, RpcError, lock};

/// For a message that gets no reply, and for the reading of what a program wrote last.
pub(super) const NOTICE_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_IN_FLIGHT: usize = 1024;
/// rmcp's own ids are numbers, so the two never meet.
const ID_PREFIX: &str = "mcpd-";

type Outcome = Result<Reply, ClientError>;

pub(super) struct Router {
    next_id: AtomicU64,
    waiting: Mutex<HashMap<String, Waiter>>,
    on_change: Box<dyn Fn(Change) + Send + Sync>,
    /// Gets the messages that are for rmcp's client.
    pub service: Mutex<Option<mpsc::Sender<Value>>>,
    pub ended: CancellationToken,
    cause: OnceLock<String>,
}

struct Waiter {
    reply: oneshot::Sender<Outcome>,
    call: Option<Call>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Router {
    pub fn new(on_change: Box<dyn Fn(Change) + Send + Sync>) -> Self {
        Self {
            next_id: AtomicU64::new(1),
            waiting: Mutex::default(),
            on_change,
            service: Mutex::default(),
            ended: CancellationToken::new(),
            cause: OnceLock::new(),
        }
    }

    /// An id for a request, which is also its progress token, and where its reply will come.
    pub fn expect(&self, call: Option<Call>) -> Result<(String, oneshot::Receiver<Outcome>), ClientError> {
        let mut waiting = lock(&self.waiting);
        if self.ended.is_cancelled() {
            return Err(ClientError::NotSent(self.cause()));
        }
        if waiting.len() >= MAX_IN_FLIGHT {
            return Err(ClientError::NotSent(format!("it has {MAX_IN_FLIGHT} requests unanswered")));
        }
        let id = format!("{ID_PREFIX}{}", self.next_id.fetch_add(1, Ordering::Relaxed));
        let (reply, receiver) = oneshot::channel();
        waiting.insert(id.clone(), Waiter { reply, call });
        Ok((id, receiver))
    }

    /// Whether the request was still unanswered.
    pub fn forget(&self, id: &str) -> bool {
        lock(&self.waiting).remove(id).is_some()
    }

    /// Returns the id of the request that `message` answers. What is no message is passed over, since many
    /// programs print a greeting.
    pub fn deliver(&self, message: &[u8]) -> Option<Value> {
        // A line break can only be padding here, and would split the message when it is sent on.
        let mut text = String::from_utf8_lossy(message);
        if text.contains(['\n', '\r']) {
            text = text.replace(['\n', '\r'], " ").into();
        }
        let envelope: Envelope = serde_json::from_str(&text).ok()?;
        match (&envelope.method, envelope.id.as_str().filter(|id| id.starts_with(ID_PREFIX))) {
            (Some(method), _) if envelope.id.is_null() => self.notify(method, envelope.params),
            (None, Some(id)) => self.settle(id, envelope.outcome()),
            _ => self.to_service(small_value(&text)?),
        }
        envelope.method.is_none().then_some(envelope.id)
    }

    fn notify(&self, method: &str, params: Option<&RawValue>) {
        let mut params = params.and_then(|params| small_value(params.get())).unwrap_or_default();
        if let Some((change, ..)) = Change::OF_LISTS.into_iter().find(|(_, name, _)| *name == method) {
            (self.on_change)(change);
        } else if let (Change::RESOURCE_UPDATED, Some(uri)) = (method, params["uri"].as_str()) {
            (self.on_change)(Change::Resource(uri.into()));
        } else if let ("notifications/progress", Some(token)) = (method, params["progressToken"].as_str())
            && let Some(Waiter { call: Some(call), .. }) = lock(&self.waiting).get(token)
            && let Value::Object(params) = params.take()
        {
            call.relay_progress(params);
        }
    }

    /// Fails the request that has this id, whether it is ours or rmcp's.
    pub fn fail(&self, id: &Value, error: ClientError) {
        match id {
            Value::Null => {}
            Value::String(id) => self.settle(id, Err(error)),
            _ => {
                let error = RpcError::internal(error.to_string());
                self.to_service(serde_json::json!({"jsonrpc": "2.0", "id": id, "error": error}));
            }
        }
    }

    pub fn fail_all(&self, error: &ClientError) {
        for (_, waiter) in lock(&self.waiting).drain() {
            let _ = waiter.reply.send(Err(error.clone()));
        }
    }

    /// Ends the connection. The first cause that is given stands.
    pub fn end(&self, cause: &str) {
        let _ = self.cause.set(cause.into());
        self.ended.cancel();
        lock(&self.service).take();
        self.fail_all(&ClientError::Lost(self.cause()));
    }

    pub fn cause(&self) -> String {
        self.cause.get().cloned().unwrap_or_default()
    }

    fn settle(&self, id: &str, outcome: Outcome) {
        if let Some(waiter) = lock(&self.waiting).remove(id) {
            let _ = waiter.reply.send(outcome);
        }
    }

    fn to_service(&self, message: Value) {
        if let Some(service) = &*lock(&self.service) {
            let _ = service.try_send(message);
        }
    }
}

impl Envelope<'_> {
    fn outcome(&self) -> Outcome {
        let malformed = || ClientError::Failed("its reply is not valid JSON-RPC".into());
        match self.error {
            Some(error) => {
                let error = small_value(error.get()).and_then(|error| serde_json::from_value(error).ok());
                Err(error.map_or_else(malformed, ClientError::Refused))
            }
            None => serde_json::from_str(self.result.ok_or_else(malformed)?.get()).map_err(|_| malformed()),
        }
    }
}

fn small_value(json: &str) -> Option<Value> {
    (!crate::json::has_too_many_values(json.as_bytes())).then(|| crate::json::parse(json.as_bytes()).ok())?
}
