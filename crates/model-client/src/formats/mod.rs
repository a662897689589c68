//! The four wire formats. Vendors add fields and values freely, so what is unknown is passed over.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use serde_json::Value;

use crate::reader::Reply;
use crate::{Endpoint, Error, Format, Request};

/// The URL and the body.
pub fn write(endpoint: &Endpoint, request: &Request) -> (String, Value) {
    let (base, stream) = (&endpoint.base_url, request.stream || endpoint.quirks.stream);
    let versioned = |version: &str| format!("{}{version}", base.strip_suffix(version).unwrap_or(base));
    let (url, mut body) = match endpoint.format {
        Format::OpenAiChat => {
            (format!("{base}/chat/completions"), chat::write(request, &endpoint.quirks, stream))
        }
        Format::OpenAiResponses => (format!("{base}/responses"), responses::write(request, stream)),
        Format::Anthropic => (format!("{}/messages", versioned("/v1")), anthropic::write(request, stream)),
        Format::Gemini => {
            let method = if stream { "streamGenerateContent?alt=sse" } else { "generateContent" };
            let model = request.model.trim_start_matches("models/");
            (format!("{}/models/{model}:{method}", versioned("/v1beta")), gemini::write(request))
        }
    };
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
        for (key, value) in &endpoint.quirks.extra_body {
            fields.entry(key).or_insert_with(|| value.clone());
        }
    }
    (url, body)
}

/// Reads one event of a stream, or a whole plain reply.
pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) -> Result<(), Error> {
    let has_error = json["error"].is_object() || word(&json["error"]).is_some();
    if (has_error && json["status"] != "failed") || json["type"] == "error" || json["object"] == "error" {
        return Err(Error::classify(None, json, reply.endpoint));
    }
    match (reply.endpoint.format, is_event) {
        (Format::OpenAiChat, _) => chat::read(json, is_event, reply),
        (Format::OpenAiResponses, true) => return responses::read_event(json, reply),
        (Format::OpenAiResponses, false) => return responses::read_response(json, reply),
        (Format::Anthropic, true) => anthropic::read_event(json, reply),
        (Format::Anthropic, false) => anthropic::read_message(json, reply),
        (Format::Gemini, _) => gemini::read(json, is_event, reply),
    }
    Ok(())
}

/// An empty string means absent.
fn word(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
