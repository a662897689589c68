//! The four wire formats. Vendors add fields and values freely, so what is unknown is passed over.

mod anthropic;
mod chat;
mod gemini;
mod history;
mod responses;

use serde_json::Value;

use self::history::{Entry, history};
pub use self::responses::usage as responses_usage;
use crate::reader::Reply;
use crate::{
    Citation, Endpoint, Error, Format, JsonOutput, Request, Sampling, Tool, ToolChoice, Tools, Usage,
};

/// The Responses API refuses a lower one.
pub const LEAST_TOKEN_CAP: u32 = 16;

/// Stands in for a signature of Gemini's that is lost.
pub const NO_SIGNATURE: &str = "skip_thought_signature_validator";

/// The URL and the body.
pub fn write(endpoint: &Endpoint, request: &Request) -> (String, Value) {
    let quirks = &endpoint.quirks;
    let stream = request.stream || quirks.stream;
    let json = request.json.as_ref();
    let described = json.filter(|json| !quirks.json_schema || json.is_foreign).map(|json| json.instruction());
    let system = request
        .system
        .clone()
        .into_iter()
        .chain(described)
        .reduce(|first, second| format!("{first}\n\n{second}"));
    let json = json.filter(|json| json.is_object());
    let schema = json.filter(|json| quirks.json_schema && !json.is_any_object());
    let messages = request.conversation();
    let history = history(&messages, endpoint, &request.model);
    let draft = Draft { request, system, history, is_json: json.is_some(), schema, stream };
    let version = endpoint.missing_version();
    let (path, body) = match endpoint.format {
        Format::OpenAiChat => ("/chat/completions".into(), chat::write(draft, quirks.token_cap_field)),
        Format::OpenAiResponses => ("/responses".into(), responses::write(draft)),
        Format::Anthropic => (format!("{version}/messages"), anthropic::write(draft)),
        Format::Gemini => {
            let method = if stream { "streamGenerateContent?alt=sse" } else { "generateContent" };
            let model = request.model.trim_start_matches("models/");
            (format!("{version}/models/{model}:{method}"), gemini::write(draft))
        }
    };
    let mut body = without_nulls(body);
    if let Some(fields) = body.as_object_mut() {
        for (key, value) in &endpoint.quirks.extra_body {
            fields.entry(key).or_insert_with(|| value.clone());
        }
    }
    (endpoint.url(&path), body)
}

/// A request, with what the endpoint's quirks make of it.
struct Draft<'r> {
    request: &'r Request,
    system: Option<String>,
    history: Vec<Entry<'r>>,
    /// The reply is to be a JSON object.
    is_json: bool,
    /// If the server is to enforce it.
    schema: Option<&'r JsonOutput>,
    stream: bool,
}

/// The settings that `request` has and `body` lacks.
pub fn ignored(format: Format, request: &Request, body: &Value) -> Vec<&'static str> {
    let Sampling { top_p, presence_penalty, frequency_penalty, seed, stop } = &request.sampling;
    let (tools, gemini) = (&request.tools, &body["generationConfig"]);
    let has_tools = !tools.functions.is_empty();
    let settings: [(_, _, &[&Value]); 8] = [
        ("temperature", request.temperature.is_some(), &[&gemini["temperature"]]),
        ("top_p", top_p.is_some(), &[&gemini["topP"]]),
        ("presence_penalty", presence_penalty.is_some(), &[&gemini["presencePenalty"]]),
        ("frequency_penalty", frequency_penalty.is_some(), &[&gemini["frequencyPenalty"]]),
        ("seed", seed.is_some(), &[&gemini["seed"]]),
        ("stop", !stop.is_empty(), &[&body["stop_sequences"], &gemini["stopSequences"]]),
        (
            "reasoning_effort",
            request.reasoning_effort.is_some(),
            &[&body["reasoning"], &body["output_config"]["effort"], &gemini["thinkingConfig"]],
        ),
        (
            "parallel_tool_calls",
            has_tools && tools.one_at_a_time && tools.choice != ToolChoice::None,
            &[&body["tool_choice"]["disable_parallel_tool_use"]],
        ),
    ];
    let is_lacking = |(name, is_set, elsewhere): &(&str, bool, &[&Value])| {
        *is_set && body[name].is_null() && elsewhere.iter().all(|value| value.is_null())
    };
    let mut ignored: Vec<_> = settings.into_iter().filter(is_lacking).map(|(name, ..)| name).collect();
    let has_detail = |image: &crate::Image| image.detail.as_deref().is_some_and(|detail| detail != "auto");
    if matches!(format, Format::Anthropic | Format::Gemini)
        && request.messages.iter().flat_map(crate::Message::images).any(has_detail)
    {
        ignored.push("an image's detail");
    }
    if format == Format::Gemini && tools.functions.iter().any(|tool| tool.strict) {
        ignored.push("a tool's strict");
    }
    if body["max_output_tokens"].as_u64() > request.max_output_tokens.map(Into::into) {
        ignored.push("so low a token cap");
    }
    ignored
}

/// What the state of the reply to `body` is bound to.
pub fn prefix(format: Format, body: &Value) -> Option<u64> {
    (format == Format::Anthropic && body["tools"].is_array()).then(|| anthropic::prefix(body))
}

/// An object without its null fields.
fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

/// Null for an empty list, which vendors refuse.
fn unless_empty(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    if items.is_empty() { Value::Null } else { items.into() }
}

/// A function, as both OpenAI formats declare it.
fn openai_function(tool: &Tool, strict: Option<bool>) -> Value {
    without_nulls(
        serde_json::json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": strict}),
    )
}

/// `tool_choice` and `parallel_tool_calls` in either OpenAI format. `named` spells the choice of one function.
fn openai_choice(tools: &Tools, named: impl Fn(&str) -> Value) -> (Value, Option<bool>) {
    let choice = match &tools.choice {
        _ if tools.functions.is_empty() => return (Value::Null, None),
        ToolChoice::Auto => Value::Null,
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Named(name) => named(name),
    };
    (choice, tools.one_at_a_time.then_some(false))
}

pub fn is_error(json: &Value) -> bool {
    let has_error = json["error"].is_object() || word(&json["error"]).is_some();
    (has_error && json["status"] != "failed") || json["type"] == "error" || json["object"] == "error"
}

/// Reads one event of a stream, or a whole plain reply.
pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) -> Result<(), Error> {
    // A server may send its whole reply after comments that keep the connection open.
    let is_event = is_event && json["type"] != "message" && json["object"] != "response";
    match (reply.endpoint.format, is_event) {
        (Format::OpenAiChat, _) => return chat::read(json, is_event, reply),
        (Format::OpenAiResponses, true) => return responses::read_event(json, reply),
        (Format::OpenAiResponses, false) => return responses::read_response(json, reply),
        (Format::Anthropic, true) => anthropic::read_event(json, reply),
        (Format::Anthropic, false) => anthropic::read_message(json, reply),
        (Format::Gemini, _) => gemini::read(json, is_event, reply),
    }
    Ok(())
}

/// Adds a streamed piece to a string, which may not have begun.
fn append(text: &mut Value, piece: &Value) {
    match text {
        Value::String(text) => *text += piece.as_str().unwrap_or_default(),
        _ => *text = piece.clone(),
    }
}

/// An empty string means absent.
fn word(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Some servers write counts as fractions or strings.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| Some(value.as_f64().or_else(|| value.as_str()?.parse().ok())?.ceil() as u64))
}

fn count(value: &Value) -> u64 {
    number(value).unwrap_or(0)
}

/// The counts of either OpenAI format, which call them `input` and `output`, or `prompt` and `completion`.
fn openai_usage(counts: &Value, endpoint: &Endpoint) -> Option<Usage> {
    let either = |chat: &str, responses: &str| {
        counts.get(chat).filter(|value| !value.is_null()).unwrap_or(&counts[responses])
    };
    let input_tokens = number(either("prompt_tokens", "input_tokens"))?;
    let written = number(either("completion_tokens", "output_tokens"))?;
    let input = either("prompt_tokens_details", "input_tokens_details");
    let output = either("completion_tokens_details", "output_tokens_details");
    let most = |places: &[&Value]| places.iter().map(|place| count(place)).max().unwrap_or_default();
    let reasoning_tokens = most(&[&output["reasoning_tokens"], &counts["reasoning_tokens"]]);
    // xAI counts reasoning beside the completion, and shows it only in the total.
    let with_reasoning =
        if reasoning_tokens > written { written.saturating_add(reasoning_tokens) } else { written };
    // With the user's own vendor key, OpenRouter's `cost` is only its fee.
    let own_key_cost =
        counts["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| counts["is_byok"] != false);
    Some(Usage {
        input_tokens,
        output_tokens: with_reasoning.max(count(&counts["total_tokens"]).saturating_sub(input_tokens)),
        reasoning_tokens,
        cached_input_tokens: most(&[
            &input["cached_tokens"],
            &counts["prompt_cache_hit_tokens"],
            &counts["cached_tokens"],
        ]),
        cache_write_tokens: most(&[
            &input["cache_write_tokens"],
            &input["cache_creation_input_tokens"],
            &counts["cache_creation_input_tokens"],
        ]),
        searches: most(&[&counts["server_tool_use"]["web_search_requests"], &counts["num_search_queries"]]),
        billed: counts["cost"]
            .as_f64()
            .map(|fee| fee + own_key_cost.unwrap_or_default())
            .filter(|_| endpoint.quirks.reports_cost)
            .and_then(|cost| cost.try_into().ok()),
    })
}

/// A citation of a web page, flat or nested.
fn annotation(note: &Value) -> Option<Citation> {
    let note = note.get("url_citation").unwrap_or(note);
    source(note).filter(|_| note["url"].is_string())
}

fn source(source: &Value) -> Option<Citation> {
    let field = |keys: &[&str]| keys.iter().find_map(|key| word(&source[key])).map(str::to_owned);
    let (url, title) = match word(source).map(str::to_owned).or_else(|| field(&["url", "link", "uri"])) {
        Some(url) => (url, field(&["title", "name"])),
        None => (field(&["name"])?, field(&["type"])),
    };
    Some(Citation {
        url,
        title,
        published_at: field(&["published_at", "published_date", "date"]),
        span: None,
    })
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
