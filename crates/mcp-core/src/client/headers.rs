//! The headers in which a request of the stateless era repeats parts of its body, for gateways to route by.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// A header's name, and the JSON pointer of the argument that it repeats.
pub(super) type Mirror = (String, String);

/// The arguments that a tool's input schema marks with `x-mcp-header`.
pub(super) fn mirrors(schema: &Value, pointer: &str) -> Vec<Mirror> {
    let mut found = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
        found.extend(mirrors(property, &pointer));
        found
            .extend(property["x-mcp-header"].as_str().map(|header| (format!("mcp-param-{header}"), pointer)));
    }
    found
}

pub(super) fn of(message: &Value, mirrors: &[Mirror]) -> Vec<(String, String)> {
    let params = &message["params"];
    let name = params.get("name").or(params.get("uri"));
    let standard = [("mcp-method".into(), message.get("method")), ("mcp-name".into(), name)];
    let arguments =
        mirrors.iter().map(|(header, pointer)| (header.clone(), params["arguments"].pointer(pointer)));
    standard
        .into_iter()
        .chain(arguments)
        .filter_map(|(header, value)| Some((header, encode(value?)?)))
        .collect()
}

fn encode(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text,
        Value::Number(_) | Value::Bool(_) => return Some(value.to_string()),
        _ => return None,
    };
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !text.starts_with("=?base64?");
    Some(if is_plain { text.clone() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn marked_arguments_are_repeated_and_encoded_where_a_header_cannot_hold_them() {
        let region = json!({"properties": {"region": {"x-mcp-header": "Region"}}});
        let schema =
            json!({"properties": {"at": region, "n": {"x-mcp-header": "N"}, "unset": {"x-mcp-header": "U"}}});
        let call = json!({"method": "tools/call", "params": {"name": "t", "arguments": {"at": {"region": "é\r\n"}, "n": 7}}});
        let expected = [
            ("mcp-method", "tools/call"),
            ("mcp-name", "t"),
            ("mcp-param-Region", "=?base64?w6kNCg==?="),
            ("mcp-param-N", "7"),
        ];
        assert_eq!(json!(of(&call, &mirrors(&schema, ""))), json!(expected));
    }
}
