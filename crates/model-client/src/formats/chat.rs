//! OpenAI Chat Completions, and the servers that imitate it.

use serde_json::{Value, json};

use super::{count, items, word};
use crate::reader::{Finish, Reply};
use crate::{Quirks, Request, TokenCapField, Usage};

pub fn write(request: &Request, quirks: &Quirks, stream: bool) -> Value {
    let described = request.json.as_ref().filter(|_| !quirks.json_schema);
    let shape =
        described.map(|json| format!("Reply with one JSON object that fits this schema: {}", json.schema));
    let system = request
        .system
        .clone()
        .into_iter()
        .chain(shape)
        .reduce(|first, second| format!("{first}\n\n{second}"));
    let system = system.map(|text| json!({"role": "system", "content": text}));
    let turns = request.turns.iter().map(|turn| json!({"role": turn.role, "content": turn.text}));
    let response_format = request.json.as_ref().map(|json| match quirks.json_schema {
        true => json!({"type": "json_schema", "json_schema": {"name": json.name, "strict": true, "schema": json.schema}}),
        false => json!({"type": "json_object"}),
    });
    let cap = match quirks.token_cap_field {
        TokenCapField::MaxTokens => "max_tokens",
        TokenCapField::MaxCompletionTokens => "max_completion_tokens",
    };
    json!({
        "model": request.model,
        "messages": system.into_iter().chain(turns).collect::<Value>(),
        cap: request.max_output_tokens,
        "temperature": request.temperature,
        "reasoning_effort": request.reasoning_effort,
        "response_format": response_format,
        "stream": stream,
        "stream_options": stream.then(|| json!({"include_usage": true})),
    })
}

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) {
    let (choice, usage) = (&json["choices"][0], &json["usage"]);
    let message = &choice[if is_event { "delta" } else { "message" }];
    reply.text(&message["content"]);
    items(&message["content"])
        .filter(|part| part["type"] == "text")
        .for_each(|part| reply.text(&part["text"]));
    reply.refusal += word(&message["refusal"]).unwrap_or_default();
    if let (Some(input_tokens), Some(output_tokens)) =
        (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64())
    {
        let cached_input_tokens = count(&usage["prompt_tokens_details"]["cached_tokens"])
            .max(count(&usage["prompt_cache_hit_tokens"]));
        let reasoning_tokens = count(&usage["completion_tokens_details"]["reasoning_tokens"]);
        reply.completion.usage =
            Some(Usage { input_tokens, cached_input_tokens, output_tokens, reasoning_tokens });
    }
    reply.finish = Some(match word(&choice["finish_reason"]) {
        Some("length") => Finish::CutShort,
        Some(reason @ "content_filter") => Finish::Refused(reason.into()),
        Some(reason @ ("error" | "aborted" | "insufficient_system_resource")) => {
            Finish::Failed(reason.into())
        }
        Some(_) => Finish::Done,
        None if !is_event && message.is_object() => Finish::Done,
        None => return,
    });
}
