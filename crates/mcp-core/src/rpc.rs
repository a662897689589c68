//! The JSON-RPC messages that this crate writes itself.

use rmcp::model::RequestId;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::tool::ToolOutcome;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;

pub fn request(id: &str, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

pub fn progress(token: &Value, count: u64, message: &str) -> String {
    let params = json!({"progressToken": token, "progress": count, "message": message});
    json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}).to_string()
}

pub fn error(id: &Value, code: i32, message: &str) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string()
}

pub fn response(id: &RequestId, result: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Response<'a, T> {
        jsonrpc: &'static str,
        id: &'a RequestId,
        result: T,
    }
    serde_json::to_string(&Response { jsonrpc: "2.0", id, result })
        .unwrap_or_else(|cause| error(&json!(id), -32603, &cause.to_string()))
}

pub fn tool_result(id: &RequestId, outcome: &ToolOutcome, stateless_era: bool) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ToolResult<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        result_type: Option<&'static str>,
        content: Vec<Block<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        structured_content: Option<&'a RawValue>,
        is_error: bool,
    }
    #[derive(Serialize)]
    #[serde(tag = "type", rename_all = "lowercase")]
    enum Block<'a> {
        Text {
            text: &'a str,
        },
        #[serde(untagged)]
        Attached(&'a Value),
    }
    let failure;
    let text = match outcome {
        Ok(output) => output.json.get(),
        Err(error) => {
            failure = json!(error).to_string();
            &failure
        }
    };
    let attached =
        outcome.iter().flat_map(|output| &output.attachments).map(|block| Block::Attached(&block.0));
    let result = ToolResult {
        result_type: stateless_era.then_some("complete"),
        content: [Block::Text { text }].into_iter().chain(attached).collect(),
        structured_content: outcome.as_ref().ok().map(|output| &*output.json),
        is_error: outcome.is_err(),
    };
    response(id, result)
}

/// The request that a `notifications/cancelled` message names.
pub fn cancelled_request(message: &Value) -> Option<RequestId> {
    if message["method"] != "notifications/cancelled" {
        return None;
    }
    serde_json::from_value(message["params"]["requestId"].clone()).ok()
}

/// Fills in what real clients leave out and rmcp insists on. Returns whether anything changed.
pub fn complete_message(message: &mut Value) -> bool {
    // The stateless era has no such method, and must be told so.
    let is_stateless = message["params"]["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some();
    let initializing = message["method"] == "initialize" && !is_stateless;
    let calling = message["method"] == "tools/call";
    let Some(message) = message.as_object_mut() else { return false };
    if initializing {
        let Some(params) = message.entry("params").or_insert(json!({})).as_object_mut() else {
            return false;
        };
        params.entry("protocolVersion").or_insert(json!("2025-06-18"));
        params.entry("capabilities").or_insert(json!({}));
        if let Some(client) = params.entry("clientInfo").or_insert(json!({})).as_object_mut() {
            client.entry("name").or_insert(json!("unknown"));
            client.entry("version").or_insert(json!("0"));
        }
        return true;
    }
    match message.get_mut("params").and_then(|params| params.get_mut("arguments")) {
        Some(arguments) if calling && arguments.is_null() => {
            *arguments = json!({});
            true
        }
        _ => false,
    }
}
