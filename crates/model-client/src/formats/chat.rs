//! OpenAI Chat Completions, and the servers that imitate it.

use serde_json::{Value, json};

use super::{Draft, annotation, items, openai_usage, source, word};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Error, TokenCapField};

pub(super) fn write(Draft { request, system, schema, stream }: Draft<'_>, cap: TokenCapField) -> Value {
    let system = system.map(|text| json!({"role": "system", "content": text}));
    let turns = request.turns.iter().map(|turn| json!({"role": turn.role, "content": turn.text}));
    let response_format = request.json.as_ref().map(|_| match schema {
        Some(json) => json!({"type": "json_schema", "json_schema": {"name": json.name, "strict": true, "schema": json.schema}}),
        None => json!({"type": "json_object"}),
    });
    let cap = match cap {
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

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) -> Result<(), Error> {
    let choice = &json["choices"][0];
    // Some streams also carry the text so far as a `message`.
    let whole = Some(&choice["message"]).filter(|_| reply.completion.text.is_empty());
    let message = choice.get("delta").filter(|_| is_event).or(whole).unwrap_or(&Value::Null);
    // Counts from before this text are too low.
    reply.completion.usage.take_if(|_| word(&message["content"]).is_some());
    reply.text(&message["content"]);
    items(&message["content"])
        .filter(|part| part["type"] == "text")
        .for_each(|part| reply.text(&part["text"]));
    reply.refusal += word(&message["refusal"]).unwrap_or_default();
    read_citations(json, message, reply);
    reply.completion.usage = openai_usage(&json["usage"], reply.endpoint).or(reply.completion.usage);
    if choice["error"].is_object() {
        return Err(reply.error(choice));
    }
    reply.finish_with(word(&choice["finish_reason"]).and_then(Finish::named));
    // A gateway may put `stop` for a word of the vendor's that it does not know.
    let native = word(&choice["native_finish_reason"]).and_then(Finish::named);
    reply.finish_with(native);
    reply.finish_with((!is_event && message.is_object()).then_some(Finish::Done));
    Ok(())
}

fn read_citations(json: &Value, message: &Value, reply: &mut Reply<'_>) {
    let completion = &mut reply.completion;
    // These two lists come whole in every chunk.
    if json["search_results"].is_array() {
        completion.sources = items(&json["search_results"]).filter_map(source).collect();
    }
    if let Some(listed) =
        [&json["citations"], &message["citations"]].into_iter().find(|list| list.get(0).is_some())
    {
        completion.citations = items(listed).filter_map(source).collect();
    }
    completion.citations.extend(items(&message["annotations"]).filter_map(annotation));
    completion.searched |= !completion.citations.is_empty() || !completion.sources.is_empty();
}
