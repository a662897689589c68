//! Recognises a tool call that is plainly in order, so that it need not go through rmcp.
//!
//! rmcp starts a service for each request, which takes longer than most calls do. Whatever is not recognised here
//! is left to it, so every refusal is still rmcp's. Of a key that is given twice the last counts, as in a batch.

use axum::http::HeaderMap;
use rmcp::model::{ClientCapabilities, Implementation, ProtocolVersion, RequestId};
use serde::Deserialize;
use serde_json::Value;

use crate::dispatch::{CheckedCall, ToolCall, Work};
use crate::handler::source_work;
use crate::source::routing::Method;
use crate::{Caller, Server, rpc};

/// `client` is the name that the client gave at its handshake. The call's parameters are taken out of `message`.
pub(super) fn take(
    server: &Server,
    caller: &Caller,
    client: Option<&str>,
    headers: &HeaderMap,
    message: &mut Value,
) -> Option<CheckedCall> {
    let stateless_era = era(headers, message)?;
    let id = match &message["id"] {
        Value::String(id) => RequestId::String(id.as_str().into()),
        id => RequestId::Number(id.as_i64()?),
    };
    let params = &message["params"];
    let meta = &params["_meta"];
    let progress_token = meta.get("progressToken").cloned();
    let is_known = |(key, value): (&String, &Value)| match key.as_str() {
        "name" => value.is_string(),
        "arguments" | "_meta" => value.is_object(),
        _ => false,
    };
    let is_plain = message["jsonrpc"] == "2.0"
        && message.as_object()?.len() == 4
        && params.as_object()?.iter().all(is_known)
        && progress_token.as_ref().is_none_or(|token| token.is_string() || token.is_i64());
    let program = meta
        .get("io.modelcontextprotocol/clientInfo")
        .and_then(|info| Implementation::deserialize(info).ok());
    let client = program.as_ref().map(|program| program.name.as_str()).or(client).and_then(rpc::client_name);
    let work = match server.tool(caller, params["name"].as_str().filter(|_| is_plain)?) {
        Some(tool) if tool.client_needs().is_empty() => Work::Tool(ToolCall {
            tool: tool.clone(),
            arguments: message["params"]
                .get_mut("arguments")
                .map_or(Value::Object(Default::default()), Value::take),
            // Only stdio asks the user.
            shows_forms: false,
            request_state: None,
            input_responses: Value::Null,
        }),
        None if server.has_sources(caller) => source_work(Method::CallTool),
        _ => return None,
    };
    let mut call = CheckedCall { id, work, caller: caller.clone(), client, progress_token, stateless_era };
    if let Work::Source(request) = &mut call.work {
        request.take_params(message);
    }
    Some(call)
}

/// Whether it is a call of the stateless era. `None` unless it is a call whose headers agree with it.
fn era(headers: &HeaderMap, message: &Value) -> Option<bool> {
    let is = |name: &str, expected: &str| headers.get_all(name).iter().eq([expected]);
    let stateless = ProtocolVersion::V_2026_07_28;
    if message["method"] != "tools/call" {
        return None;
    }
    let Some(version) = rpc::stateless_version(message) else {
        let mut earlier = ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str);
        let is_agreed = earlier.any(|known| known < stateless.as_str() && is("mcp-protocol-version", known));
        return is_agreed.then_some(false);
    };
    let capabilities = &message["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"];
    // A header carries any other name in Base64, which rmcp decodes.
    let name =
        message["params"]["name"].as_str().filter(|name| name.is_ascii() && !name.starts_with("=?"))?;
    let is_complete = version == stateless.as_str()
        && capabilities.is_object()
        && ClientCapabilities::deserialize(capabilities).is_ok()
        && is("mcp-protocol-version", stateless.as_str())
        && is("mcp-method", "tools/call")
        && is("mcp-name", name);
    is_complete.then_some(true)
}
