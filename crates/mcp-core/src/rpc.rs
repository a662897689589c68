//! The JSON-RPC messages that this crate writes itself.

use rmcp::model::RequestId;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::tool::ToolOutcome;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

/// Stands in for the name of a client that gave none.
const UNNAMED_CLIENT: &str = "unknown";
const MAX_CLIENT_NAME: usize = 100;
/// The last protocol version that has batches.
pub const LAST_VERSION_WITH_BATCHES: &str = "2025-03-26";
const MAX_BATCH: usize = 100;

/// A message, or the reply that says why it cannot be read. The reply has the message's id if that can be
/// made out, since a client waits for ever for a reply under any other.
pub fn parse(body: &[u8]) -> Result<Value, String> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
    }
    let refuse = |code, message: String| {
        let envelope = serde_json::from_str::<Envelope>(&String::from_utf8_lossy(body));
        let id = envelope.ok().filter(|_| !body.starts_with(b"[")).map(|envelope| envelope.id);
        error(&json!(id), code, &message)
    };
    if crate::json::has_too_many_values(body) {
        return Err(refuse(
            INVALID_REQUEST,
            format!("Invalid request: it holds over {} values", crate::json::MAX_VALUES),
        ));
    }
    crate::json::parse(body).map_err(|cause| refuse(PARSE_ERROR, format!("Parse error: {cause}")))
}

/// Whether a batch can be served under the agreed `version`; if not, the reply.
pub fn check_batch(messages: &[Value], version: Option<&str>) -> Result<(), String> {
    let reason = if version.is_none_or(|version| version > LAST_VERSION_WITH_BATCHES) {
        format!(
            "Invalid request: batches are for protocol {LAST_VERSION_WITH_BATCHES}; send one message at a time"
        )
    } else if !(1..=MAX_BATCH).contains(&messages.len()) {
        format!("Invalid request: a batch has 1 to {MAX_BATCH} messages")
    } else {
        return Ok(());
    };
    Err(error(&Value::Null, INVALID_REQUEST, &reason))
}

/// The reply to a batch; none if it held only notifications.
pub fn batch(replies: &[String]) -> Option<String> {
    (!replies.is_empty()).then(|| format!("[{}]", replies.join(",")))
}

/// The reply to JSON that is no request.
pub fn invalid_request(message: &Value) -> String {
    let id = RequestId::deserialize(&message["id"]).ok();
    error(&json!(id), INVALID_REQUEST, "Invalid request: send a JSON-RPC 2.0 object with a `method`")
}

/// The name that a client gave itself, cut to a length that is fit to keep.
pub fn client_name(given: &str) -> Option<String> {
    let name: String = given.trim().chars().take(MAX_CLIENT_NAME).collect();
    (!name.is_empty() && name != UNNAMED_CLIENT).then_some(name)
}

pub fn request(id: &str, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

pub fn notification(method: &str, params: impl Serialize) -> String {
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}

pub fn failure(id: &RequestId, error: impl Serialize) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string()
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
        .unwrap_or_else(|cause| error(&json!(id), INTERNAL_ERROR, &cause.to_string()))
}

pub fn tool_result(
    id: &RequestId,
    outcome: &ToolOutcome,
    structured_errors: bool,
    stateless_era: bool,
) -> String {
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
    let json = match outcome {
        Ok(output) => &output.json,
        Err(error) => {
            failure = serde_json::value::to_raw_value(error).unwrap_or_default();
            &failure
        }
    };
    let attached =
        outcome.iter().flat_map(|output| &output.attachments).map(|block| Block::Attached(&block.0));
    let result = ToolResult {
        result_type: stateless_era.then_some("complete"),
        content: [Block::Text { text: json.get() }].into_iter().chain(attached).collect(),
        structured_content: (outcome.is_ok() || structured_errors).then_some(&**json),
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

/// The protocol version that a request of the stateless era names.
pub fn stateless_version(message: &Value) -> Option<&Value> {
    message["params"]["_meta"].get("io.modelcontextprotocol/protocolVersion")
}

/// Fills in what real clients leave out and rmcp insists on. Returns whether anything changed.
pub fn complete_message(message: &mut Value) -> bool {
    // The stateless era has no such method, and must be told so.
    let is_stateless = stateless_version(message).is_some();
    let initializing = message["method"] == "initialize" && !is_stateless;
    let Some(message) = message.as_object_mut().filter(|message| message.contains_key("method")) else {
        return false;
    };
    let mut changed = initializing || !message.contains_key("jsonrpc");
    message.entry("jsonrpc").or_insert_with(|| json!("2.0"));
    if message.get("params").is_some_and(|params| params.is_null() || *params == json!([])) {
        changed = message.shift_remove("params").is_some();
    }
    if initializing {
        message.entry("params").or_insert(json!({}));
    }
    let Some(Value::Object(params)) = message.get_mut("params") else { return changed };
    let given = params.len();
    params.retain(|_, value| !value.is_null());
    changed |= params.len() < given;
    if initializing {
        params.entry("protocolVersion").or_insert(json!("2025-06-18"));
        params.entry("capabilities").or_insert(json!({}));
        if let Some(client) = params.entry("clientInfo").or_insert(json!({})).as_object_mut() {
            client.entry("name").or_insert(json!(UNNAMED_CLIENT));
            client.entry("version").or_insert(json!("0"));
        }
    }
    // Some bridges pass on a model's arguments as the JSON text that the model wrote.
    if let Some(Value::String(text)) = params.get("arguments")
        && !crate::json::has_too_many_values(text.as_bytes())
        && let Ok(arguments @ Value::Object(_)) = crate::json::parse(text.as_bytes())
    {
        params.insert("arguments".into(), arguments);
        changed = true;
    }
    changed
}
