//! Puts a request to the caller's sources, and fits their answer to the client's protocol era.

use std::collections::HashSet;

use futures::future::join_all;
use serde_json::{Value, json};

use super::{Change, Interests, List, Listener, Params, Reply, RpcError};
use crate::call::Report;
use crate::{Call, Server, rpc};

const RESOURCE_NOT_FOUND: i64 = -32002;
/// Under this prefix `_meta` describes one connection, and means nothing on another.
const PROTOCOL_META: &str = "io.modelcontextprotocol/";
const CONNECTION_META: [&str; 4] = ["protocolVersion", "clientInfo", "clientCapabilities", "logLevel"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    List(List),
    CallTool,
    ReadResource,
    GetPrompt,
    Complete,
    Subscribe,
    Unsubscribe,
    Listen,
}

pub(crate) struct Request {
    pub method: Method,
    pub params: Params,
    pub interests: Interests,
}

impl Request {
    /// Takes the parameters out of the message as it came, since rmcp's types drop the fields that they lack.
    pub fn take_params(&mut self, message: &mut Value) {
        let Some(Value::Object(params)) = message.get_mut("params") else { return };
        self.params = std::mem::take(params);
        let Some(Value::Object(meta)) = self.params.get_mut("_meta") else { return };
        meta.retain(|key, _| {
            key != "progressToken"
                && key.strip_prefix(PROTOCOL_META).is_none_or(|key| !CONNECTION_META.contains(&key))
        });
        if meta.is_empty() {
            self.params.shift_remove("_meta");
        }
    }

    pub async fn answer(
        &self,
        server: &Server,
        id: Value,
        call: &Call,
        stateless_era: bool,
    ) -> Result<Reply, RpcError> {
        let outcome = match self.method {
            Method::List(list) => Ok(entries(server, list, call).await),
            Method::Subscribe => self.watch(server, call, self.text("uri")).await.map(|()| Reply::default()),
            Method::Unsubscribe => {
                self.interests.remove(self.text("uri"));
                Ok(Reply::default())
            }
            Method::Listen => self.listen(server, id, call).await,
            _ => self.first_answer(server, call).await,
        };
        if stateless_era { self.for_stateless_era(outcome) } else { self.for_handshake_era(outcome?) }
    }

    fn text(&self, param: &str) -> &str {
        self.params.get(param).and_then(Value::as_str).unwrap_or_default()
    }

    async fn first_answer(&self, server: &Server, call: &Call) -> Result<Reply, RpcError> {
        for (domain, source) in server.sources(call.caller()) {
            let started = std::time::Instant::now();
            let answer = match self.method {
                Method::CallTool => source.call_tool(&self.params, call),
                Method::ReadResource => source.read_resource(&self.params, call),
                Method::GetPrompt => source.get_prompt(&self.params, call),
                _ => source.complete(&self.params, call),
            };
            let Some(answer) = answer.await else { continue };
            if self.method == Method::CallTool {
                // Counted under the domain's name, since a source's own names are without number.
                let succeeded = answer.as_ref().is_ok_and(|reply| reply.get("isError") != Some(true));
                server.0.metrics.record_call(domain, succeeded, started.elapsed());
            }
            return answer;
        }
        match self.method {
            Method::CallTool => Err(RpcError::invalid_params(format!("Unknown tool: {}", self.text("name")))),
            Method::GetPrompt => {
                Err(RpcError::invalid_params(format!("Unknown prompt: {}", self.text("name"))))
            }
            Method::ReadResource => Err(RpcError {
                code: RESOURCE_NOT_FOUND,
                message: "Resource not found".into(),
                data: Some(json!({"uri": self.text("uri")})),
            }),
            _ => Ok(json!({"completion": {"values": []}}).into()),
        }
    }

    async fn watch(&self, server: &Server, call: &Call, uri: &str) -> Result<(), RpcError> {
        self.interests.add(uri)?;
        join_all(server.sources(call.caller()).map(|(_, source)| source.watch_resource(uri))).await;
        Ok(())
    }

    /// `subscriptions/listen`: acknowledges the filter, then sends what passes it until the server closes.
    async fn listen(&self, server: &Server, id: Value, call: &Call) -> Result<Reply, RpcError> {
        let filter = self.params.get("notifications").filter(|filter| filter.is_object());
        let filter = filter.ok_or_else(|| RpcError::invalid_params("`notifications` must be an object"))?;
        let meta = json!({format!("{PROTOCOL_META}subscriptionId"): id});
        let ended = Reply::default().with("_meta", &meta);
        let Some(mut listener) = Listener::new(server, call.caller(), self.interests.clone()) else {
            return Ok(ended);
        };
        let mut accepted = json!({});
        for (list, _, key) in Change::OF_LISTS {
            match filter[key] == true {
                true => accepted[key] = true.into(),
                false => listener.lists.retain(|other| *other != list),
            }
        }
        if let Some(uris) = filter["resourceSubscriptions"].as_array() {
            for uri in uris.iter().filter_map(Value::as_str) {
                self.watch(server, call, uri).await?;
            }
            accepted["resourceSubscriptions"] = json!(uris);
        }
        let acknowledgment = json!({"notifications": accepted, "_meta": meta});
        listener.meta = Some(meta);
        let mut next = Some(rpc::notification("notifications/subscriptions/acknowledged", acknowledgment));
        while let Some((notification, reports)) = next.zip(call.reports.as_ref()) {
            let _ = reports.send(Report::Notification(notification)).await;
            next = tokio::select! {
                next = listener.next() => next,
                () = call.closing() => None,
            };
        }
        Ok(ended)
    }

    fn is_cacheable(&self) -> bool {
        matches!(self.method, Method::List(_) | Method::ReadResource)
    }

    fn for_stateless_era(&self, outcome: Result<Reply, RpcError>) -> Result<Reply, RpcError> {
        let reply = outcome.map_err(|error| match error.code {
            RESOURCE_NOT_FOUND => RpcError { code: rpc::INVALID_PARAMS.into(), ..error },
            _ => error,
        })?;
        let reply = reply.or("resultType", "complete");
        Ok(if self.is_cacheable() { reply.or("ttlMs", 0).or("cacheScope", "private") } else { reply })
    }

    fn for_handshake_era(&self, reply: Reply) -> Result<Reply, RpcError> {
        if reply.get::<String>("resultType").is_some_and(|kind| kind != "complete") {
            return Err(RpcError::internal(
                "The result needs protocol 2026-07-28, which this client has not agreed to.",
            ));
        }
        let reply = reply.without("resultType");
        Ok(if self.is_cacheable() { reply.without("ttlMs").without("cacheScope") } else { reply })
    }
}

/// One page with every entry. Of two with one name, the one that a request would reach is kept.
async fn entries(server: &Server, list: List, call: &Call) -> Reply {
    let mut entries = match list {
        List::Tools => server.definitions_for(call.caller(), call.client_name()),
        _ => Vec::new(),
    };
    let listed =
        join_all(server.sources(call.caller()).map(|(_, source)| source.list(list, call.caller()))).await;
    entries.extend(listed.into_iter().flatten());
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry[list.key()].to_string()));
    Reply::default().with(list.field(), entries)
}
