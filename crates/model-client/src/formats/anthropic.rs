//! Anthropic Messages.

use serde_json::{Value, json};

use super::{Draft, annotation, count, items, number, word};
use crate::Usage;
use crate::finish::Finish;
use crate::reader::Reply;

const DEFAULT_TOKEN_CAP: u32 = 4096;

pub(super) fn write(Draft { request, system, schema, stream }: Draft<'_>) -> Value {
    let mut output_config = Value::Null;
    if let Some(effort) = &request.reasoning_effort {
        output_config["effort"] = json!(effort);
    }
    if let Some(json) = schema {
        output_config["format"] = json!({"type": "json_schema", "schema": json.schema});
    }
    json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens.unwrap_or(DEFAULT_TOKEN_CAP),
        "system": system,
        "messages": request.turns.iter().map(|turn| json!({"role": turn.role, "content": turn.text})).collect::<Value>(),
        "temperature": request.temperature,
        "thinking": request.reasoning_effort.as_ref().map(|_| json!({"type": "adaptive"})),
        "output_config": output_config,
        "stream": stream.then_some(true),
    })
}

pub fn read_message(message: &Value, reply: &mut Reply<'_>) {
    for block in items(&message["content"]).filter(|block| block["type"] == "text") {
        reply.text(&block["text"]);
        reply.completion.citations.extend(items(&block["citations"]).filter_map(annotation));
    }
    reply.completion.usage = usage(&message["usage"], None);
    reply.finish = finish(message).or(message["content"].is_array().then_some(Finish::Done));
}

pub fn read_event(event: &Value, reply: &mut Reply<'_>) {
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => reply.early_usage = Some(inputs(&event["message"]["usage"], Usage::default())),
        "content_block_delta" if event["delta"]["type"] == "citations_delta" => {
            reply.completion.citations.extend(annotation(&event["delta"]["citation"]));
        }
        "content_block_start" if event["content_block"]["type"] == "text" => {
            reply.text(&event["content_block"]["text"])
        }
        "content_block_delta" if event["delta"]["type"] == "text_delta" => {
            reply.text(&event["delta"]["text"])
        }
        "message_delta" => {
            reply.completion.usage = usage(&event["usage"], reply.early_usage);
            reply.finish_with(finish(&event["delta"]));
        }
        "message_stop" => {
            reply.ended = true;
            reply.finish_with(Some(Finish::Done));
        }
        _ => {}
    }
}

/// None without a count of the output: the one at the start of a stream is too low.
fn usage(counts: &Value, earlier: Option<Usage>) -> Option<Usage> {
    Some(Usage {
        output_tokens: number(&counts["output_tokens"])?,
        ..inputs(counts, earlier.unwrap_or_default())
    })
}

/// Counts are cumulative, so those given replace the `earlier` ones. The cache is billed on top of the input.
fn inputs(counts: &Value, earlier: Usage) -> Usage {
    let cached_input_tokens = count(&counts["cache_read_input_tokens"]).max(earlier.cached_input_tokens);
    let cache_write_tokens = count(&counts["cache_creation_input_tokens"]).max(earlier.cache_write_tokens);
    let earlier_plain = earlier
        .input_tokens
        .saturating_sub(earlier.cached_input_tokens)
        .saturating_sub(earlier.cache_write_tokens);
    let plain = count(&counts["input_tokens"]).max(earlier_plain);
    Usage {
        input_tokens: plain.saturating_add(cached_input_tokens).saturating_add(cache_write_tokens),
        cached_input_tokens,
        cache_write_tokens,
        searches: count(&counts["server_tool_use"]["web_search_requests"]),
        ..Usage::default()
    }
}

fn finish(message: &Value) -> Option<Finish> {
    match (Finish::named(word(&message["stop_reason"])?)?, word(&message["stop_details"]["explanation"])) {
        (Finish::Refused(_), Some(explanation)) => Some(Finish::Refused(explanation.into())),
        (finish, _) => Some(finish),
    }
}
