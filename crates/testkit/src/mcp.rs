//! A program with a credential: MCP and REST over HTTP.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::{http_client, text};

#[derive(Clone)]
pub struct Api {
    pub url: String,
    credential: String,
    http: reqwest::Client,
}

/// The `_meta` that protocol 2026-07-28 wants on every request.
pub(crate) fn stateless_meta(capabilities: Value) -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities})
}

/// A tool's output or its error, after checking that the reply has the promised shape.
#[track_caller]
pub fn outcome(reply: &Value) -> Result<Value, Value> {
    let result = reply.get("result").unwrap_or_else(|| panic!("a protocol error: {reply}"));
    let in_text: Value = serde_json::from_str(text(&result["content"][0]["text"])).unwrap();
    if result["isError"] == true {
        assert!(
            result.get("structuredContent").is_none_or(|structured| *structured == in_text)
                && in_text["code"].is_string()
                && in_text["message"].is_string()
        );
        return Err(in_text);
    }
    assert_eq!(result["structuredContent"], in_text);
    Ok(in_text)
}

impl Api {
    pub fn new(url: &str, credential: &str) -> Self {
        Self { url: url.into(), credential: credential.into(), http: http_client() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        if self.credential.is_empty() { request } else { request.bearer_auth(&self.credential) }
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        Self::send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        Self::send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn upload(&self, name: &str, bytes: impl Into<reqwest::Body>) -> (u16, Value) {
        Self::send(self.request(Method::POST, "/api/v1/files").query(&[("name", name)]).body(bytes)).await
    }

    /// The status, and the body as JSON, or as a string if it is none.
    pub async fn send(request: RequestBuilder) -> (u16, Value) {
        let response = request.send().await.unwrap();
        let (status, body) = (response.status().as_u16(), response.text().await.unwrap());
        (status, serde_json::from_str(&body).unwrap_or(body.into()))
    }

    /// Any message to `/mcp`, with no protocol headers: the handshake era.
    pub fn message(&self, message: &Value) -> RequestBuilder {
        self.request(Method::POST, "/mcp")
            .header("accept", "application/json, text/event-stream")
            .json(message)
    }

    /// A request in protocol 2026-07-28.
    pub fn rpc(&self, method: &str, mut params: Value) -> RequestBuilder {
        for (key, value) in stateless_meta(json!({})).as_object().unwrap() {
            params["_meta"][key] = value.clone();
        }
        let request = self.message(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let request = request.header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
        params["name"].as_str().into_iter().fold(request, |request, name| request.header("mcp-name", name))
    }

    /// The messages of a reply, whether it is JSON or an event stream.
    pub async fn messages(request: RequestBuilder) -> Vec<Value> {
        match Self::send(request).await.1 {
            Value::String(events) => events
                .lines()
                .filter_map(|line| line.strip_prefix("data: ").filter(|data| *data != "[DONE]"))
                .map(|data| serde_json::from_str(data).unwrap())
                .collect(),
            message => vec![message],
        }
    }

    pub async fn try_call(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        outcome(
            Self::messages(self.rpc("tools/call", json!({"name": tool, "arguments": arguments})))
                .await
                .last()
                .unwrap(),
        )
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).await.unwrap()
    }

    pub async fn tool_names(&self) -> Vec<String> {
        let (_, listed) = Self::send(self.rpc("tools/list", json!({}))).await;
        listed["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| text(&tool["name"]).to_owned())
            .collect()
    }

    /// Asks, and returns the request's id. `kind` defaults to a confirmation.
    pub async fn ask(&self, title: &str, mut more: Value) -> String {
        more["title"] = title.into();
        more.as_object_mut().unwrap().entry("kind").or_insert("confirmation".into());
        text(&self.call("ask_user", more).await["requestId"]).to_owned()
    }

    pub async fn request_now(&self, id: &str) -> Value {
        self.call("get_request", json!({"requestId": id})).await
    }

    /// Fails the test unless the request is settled well before the wait's own timeout.
    pub async fn settled(&self, id: &str) -> Value {
        let wait = self.call("wait_for_response", json!({"requestId": id, "timeoutSeconds": 120}));
        tokio::time::timeout(crate::PATIENCE, wait).await.expect("the wait was not woken")
    }

    /// Starts a wait and returns once it is parked, which its stream opening shows. The future is its result.
    pub async fn park(&self, id: &str) -> impl Future<Output = Value> + use<> {
        let wait = self.try_park(id).await;
        async move { wait.await.unwrap() }
    }

    /// Like [`Self::park`], for a wait that may fail.
    pub async fn try_park(&self, id: &str) -> impl Future<Output = Result<Value, Value>> + use<> {
        let call =
            json!({"name": "wait_for_response", "arguments": {"requestId": id, "timeoutSeconds": 120}});
        let response = self.rpc("tools/call", call).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        async move {
            let events = tokio::time::timeout(crate::PATIENCE, response.text())
                .await
                .expect("the wait was not woken")
                .unwrap();
            outcome(&serde_json::from_str(events.rsplit_once("data: ").unwrap().1).unwrap())
        }
    }

    /// Waits until `/readyz` has this status and says `phrase`. One probe may be too slow on a busy machine.
    pub async fn readiness(&self, status: u16, phrase: &str) {
        let fits = |(given, body): &(u16, Value)| *given == status && body.to_string().contains(phrase);
        let what = format!("/readyz to be {status} {phrase}");
        crate::eventually(&what, async || Some(self.get("/readyz").await).filter(fits)).await;
    }

    /// A metric's value; this must hold the metrics token.
    pub async fn metric(&self, name: &str) -> Option<f64> {
        text(&self.get("/metrics").await.1)
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    }
}
