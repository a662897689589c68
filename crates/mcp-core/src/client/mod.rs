//! A connection to another MCP server, in either protocol era.
//!
//! rmcp's client makes the handshake and answers the server's own requests. Ours go past it as plain JSON, as
//! its types would drop unknown fields and its tasks would reorder progress.

mod child;
mod handshake;
mod headers;
mod http;
mod router;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::InitializeRequestParams;
use rmcp::service::RunningService;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use self::router::Router;
use crate::stdio::framing::MAX_MESSAGE_BYTES;
use crate::{Call, Change, List, Params, Reply, RpcError};

const MAX_PAGES: usize = 100;
const METHOD_NOT_FOUND: i64 = -32601;

/// How a server is reached. Not `Debug`: any part of it may be a secret.
#[derive(Clone)]
pub enum Target {
    /// A program to start, with no variables but these.
    Program { command: String, args: Vec<String>, env: Vec<(OsString, OsString)>, folder: Option<PathBuf> },
    /// A Streamable HTTP endpoint.
    Url { url: Url, headers: Vec<(String, SecretString)> },
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        let plain = |headers: &[(String, SecretString)]| {
            headers
                .iter()
                .map(|(name, value)| (name.clone(), value.expose_secret().to_owned()))
                .collect::<Vec<_>>()
        };
        match (self, other) {
            (Self::Url { url, headers }, Self::Url { url: other_url, headers: other_headers }) => {
                url == other_url && plain(headers) == plain(other_headers)
            }
            (
                Self::Program { command, args, env, folder },
                Self::Program { command: c, args: a, env: e, folder: f },
            ) => (command, args, env, folder) == (c, a, e, f),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The server's own error.
    #[error("{0}")]
    Refused(RpcError),
    /// The server did not get the request, so it is safe to send again.
    #[error("{0}")]
    NotSent(String),
    /// The connection ended, and the server may have acted on the request.
    #[error("{0}")]
    Lost(String),
    /// The server may have acted on the request, and its reply is of no use.
    #[error("{0}")]
    Failed(String),
}

impl ClientError {
    fn too_large() -> Self {
        Self::Failed("it sent a message over the limit of 16 MiB".into())
    }
}

/// Dropping it ends the server's program, and every process that the program started.
pub struct Client {
    router: Arc<Router>,
    wire: Wire,
    _service: RunningService<RoleClient, InitializeRequestParams>,
    capabilities: Value,
    /// What each request says of its sender, in the stateless era.
    meta: Option<Params>,
}

#[derive(Clone)]
enum Wire {
    Child(Arc<child::Child>),
    Http(Arc<http::Endpoint>),
}

impl Wire {
    /// A fault fails the request that `message` is, through the router.
    async fn send(&self, message: Value) {
        match self {
            Self::Child(child) => child.send(&message).await,
            Self::Http(endpoint) => endpoint.post(&message).await,
        }
    }
}

impl Client {
    /// `name` labels what a program writes to its standard error, in the log. `on_change` is called before
    /// any later reply is read, and must not block.
    pub async fn connect(
        name: &str,
        target: &Target,
        on_change: impl Fn(Change) + Send + Sync + 'static,
    ) -> Result<Self, ClientError> {
        let router = Arc::new(Router::new(Box::new(on_change)));
        let wire = match target {
            Target::Program { command, args, env, folder } => {
                let mut program = tokio::process::Command::new(command);
                program.args(args).env_clear().envs(env.iter().cloned());
                if let Some(folder) = folder {
                    program.current_dir(folder);
                }
                Wire::Child(Arc::new(child::Child::start(name, program, router.clone())?))
            }
            Target::Url { url, headers } => {
                Wire::Http(Arc::new(http::Endpoint::new(url, headers, router.clone()).await?))
            }
        };
        let handshake::Agreed { service, capabilities, meta } = handshake::agree(&wire, &router).await?;
        Ok(Self { router, wire, _service: service, capabilities, meta })
    }

    /// Whether it has declared the capability at this JSON pointer, such as `/resources/subscribe`.
    pub fn offers(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability).is_some_and(|offer| !offer.is_null() && offer != false)
    }

    /// Sends a request, and relays its progress to `call`. Dropping the future cancels it.
    pub async fn request(
        &self,
        method: &str,
        mut params: Params,
        call: Option<&Call>,
    ) -> Result<Reply, ClientError> {
        let call = call.filter(|call| call.progress().is_heard());
        let (id, reply) = self.router.expect(call.cloned())?;
        let _cancel = Cancel { client: self, id: &id };
        let token = call.map(|_| ("progressToken".to_owned(), json!(id)));
        for (key, value) in self.meta.clone().into_iter().flatten().chain(token) {
            if let Value::Object(meta) = params.entry("_meta").or_insert(json!({})) {
                meta.insert(key, value);
            }
        }
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        message["params"] = params.into();
        let sending = async {
            self.wire.send(message).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            reply = reply => reply.unwrap_or_else(|_| Err(ClientError::Lost("the connection ended".into()))),
            never = sending => never,
        }
    }

    /// Every page of a list. It is empty if the server has no such list.
    pub async fn list(&self, list: List) -> Result<Vec<Value>, ClientError> {
        let capability = list.method().split('/').next().unwrap_or_default();
        let (mut entries, mut params, mut bytes) = (Vec::<Value>::new(), Params::new(), 0);
        if !self.offers(&format!("/{capability}")) {
            return Ok(entries);
        }
        for _ in 0..MAX_PAGES {
            let page = match self.request(list.method(), params.clone(), None).await {
                Err(ClientError::Refused(error)) if error.code == METHOD_NOT_FOUND => return Ok(entries),
                page => page?,
            };
            let (text, cursor) =
                (page.raw(list.field()).unwrap_or_default().to_owned(), page.get::<String>("nextCursor"));
            bytes += text.len();
            if bytes > MAX_MESSAGE_BYTES {
                break;
            }
            let Ok(Ok(Value::Array(page))) =
                tokio::task::spawn_blocking(move || crate::json::parse(text.as_bytes())).await
            else {
                return Err(ClientError::Failed(format!("its reply to {} holds no list", list.method())));
            };
            entries.extend(page.into_iter().filter(|entry| entry[list.key()].is_string()));
            let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else {
                if let (Wire::Http(endpoint), List::Tools) = (&self.wire, list) {
                    endpoint.learn(&entries);
                }
                return Ok(entries);
            };
            params.insert("cursor".into(), cursor.into());
        }
        Err(ClientError::Failed(format!("its {} has over {MAX_PAGES} pages or 16 MiB", list.method())))
    }

    /// Asks to be told of changes to the lists and to these resources, and returns when that has ended. A
    /// server with nothing to tell makes it wait for ever.
    pub async fn listen(&self, uris: &[String]) {
        let uris = if self.offers("/resources/subscribe") { uris } else { &[] };
        let has_news =
            ["tools", "prompts", "resources"].iter().any(|list| self.offers(&format!("/{list}/listChanged")));
        if self.meta.is_some() && (has_news || !uris.is_empty()) {
            let mut filter = json!({"resourceSubscriptions": uris});
            Change::OF_LISTS.iter().for_each(|(.., key)| filter[key] = true.into());
            let _ = self
                .request("subscriptions/listen", Params::from_iter([("notifications".into(), filter)]), None)
                .await;
            return;
        }
        let subscribing = async {
            for uri in uris {
                let _ = self
                    .request("resources/subscribe", Params::from_iter([("uri".into(), json!(uri))]), None)
                    .await;
            }
            std::future::pending().await
        };
        match &self.wire {
            Wire::Http(endpoint) if has_news || !uris.is_empty() => tokio::select! {
                () = endpoint.listen() => {}
                () = subscribing => {}
            },
            _ => subscribing.await,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.router.ended.is_cancelled()
    }

    /// Completes when the connection has ended, with the cause.
    pub async fn closed(&self) -> String {
        self.router.ended.cancelled().await;
        self.router.cause()
    }

    /// Ends the session or the program, and gives the program a moment to finish by itself.
    pub async fn close(&self) {
        self.router.end("it was closed");
        match &self.wire {
            Wire::Child(child) => child.ended().await,
            Wire::Http(endpoint) => endpoint.end_session().await,
        }
    }
}

/// Tells the server when a request that it has not answered is given up.
struct Cancel<'a> {
    client: &'a Client,
    id: &'a str,
}

impl Drop for Cancel<'_> {
    fn drop(&mut self) {
        let Client { router, wire, meta, .. } = self.client;
        // In the stateless era, closing the request's own connection says it.
        let needs_notice = router.forget(self.id) && !(meta.is_some() && matches!(wire, Wire::Http(_)));
        if needs_notice && let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let notice = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": self.id}});
            let wire = wire.clone();
            runtime
                .spawn(tokio::time::timeout(router::NOTICE_TIMEOUT, async move { wire.send(notice).await }));
        }
    }
}
