//! Anthropic Messages.

use serde_json::{Value, json};

use super::{count, items, word};
use crate::reader::{Finish, Reply};
use crate::{Request, Usage};

const DEFAULT_TOKEN_CAP: u32 = 4096;

pub fn write(request: &Request, stream: bool) -> Value {
    let mut output_config = Value::Null;
    if let Some(effort) = &request.reasoning_effort {
        output_config["effort"] = json!(effort);
    }
    if let Some(json) = &request.json {
        output_config["format"] = json!({"type": "json_schema", "schema": json.schema});
    }
    json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens.unwrap_or(DEFAULT_TOKEN_CAP),
        "system": request.system,
        "messages": request.turns.iter().map(|turn| json!({"role": turn.role, "content": turn.text})).collect::<Value>(),
        "temperature": request.temperature,
        "thinking": request.reasoning_effort.as_ref().map(|_| json!({"type": "adaptive"})),
        "output_config": output_config,
        "stream": stream.then_some(true),
    })
}

pub fn read_message(message: &Value, reply: &mut Reply<'_>) {
    items(&message["content"])
        .filter(|block| block["type"] == "text")
        .for_each(|block| reply.text(&block["text"]));
    reply.completion.usage = usage(&message["usage"], None);
    reply.finish = finish(message).or(message["content"].is_array().then_some(Finish::Done));
}

pub fn read_event(event: &Value, reply: &mut Reply<'_>) {
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => reply.early_usage = usage(&event["message"]["usage"], Some(Usage::default())),
        "content_block_start" if event["content_block"]["type"] == "text" => {
            reply.text(&event["content_block"]["text"])
        }
        "content_block_delta" if event["delta"]["type"] == "text_delta" => {
            reply.text(&event["delta"]["text"])
        }
        "message_delta" => {
            reply.completion.usage = usage(&event["usage"], reply.early_usage);
            reply.finish = finish(&event["delta"]).or(reply.finish.take());
        }
        "message_stop" => {
            reply.ended = true;
            reply.finish.get_or_insert(Finish::Done);
        }
        _ => {}
    }
}

/// Counts are cumulative, so those given replace the `earlier` ones. Cached input is billed on top.
fn usage(counts: &Value, earlier: Option<Usage>) -> Option<Usage> {
    let output_tokens = counts["output_tokens"].as_u64().or(earlier.map(|earlier| earlier.output_tokens))?;
    let earlier = earlier.unwrap_or_default();
    let cached_input_tokens = count(&counts["cache_read_input_tokens"]).max(earlier.cached_input_tokens);
    let uncached =
        count(&counts["input_tokens"]).saturating_add(count(&counts["cache_creation_input_tokens"]));
    let input_tokens = uncached.saturating_add(cached_input_tokens).max(earlier.input_tokens);
    Some(Usage { input_tokens, cached_input_tokens, output_tokens, reasoning_tokens: 0 })
}

fn finish(message: &Value) -> Option<Finish> {
    Some(match word(&message["stop_reason"])? {
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Finish::CutShort,
        "refusal" => {
            Finish::Refused(word(&message["stop_details"]["explanation"]).unwrap_or("refusal").into())
        }
        reason @ "schema_enforcement_failed" => Finish::Failed(reason.into()),
        _ => Finish::Done,
    })
}
