//! OpenAI Chat Completions, and the servers that imitate it.

use serde_json::{Value, json};

use super::history::{Answer, Entry, Exchange};
use super::{
    Draft, annotation, append, items, openai_choice, openai_function, openai_usage, source, unless_empty,
    without_nulls, word,
};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Error, Image, Part, TokenCapField, ToolCall};

pub(super) fn write(
    Draft { request, system, history, is_json, schema, stream }: Draft<'_>,
    cap: TokenCapField,
) -> Value {
    let system = system.map(|text| json!({"role": "system", "content": text}));
    let turns = history.iter().flat_map(|entry| match entry {
        Entry::User(parts) => vec![object(&mut [("role", "user".into()), ("content", content(parts))])],
        Entry::Assistant(answer) => assistant(answer),
    });
    let response_format = is_json.then(|| match schema {
        Some(json) => json!({"type": "json_schema", "json_schema": {"name": json.name, "strict": json.is_strict(), "schema": json.schema}}),
        None => json!({"type": "json_object"}),
    });
    let (tools, sampling) = (&request.tools, &request.sampling);
    let functions = tools.functions.iter().map(
        |tool| json!({"type": "function", "function": openai_function(tool, tool.strict.then_some(true))}),
    );
    let (tool_choice, parallel) =
        openai_choice(tools, |name| json!({"type": "function", "function": {"name": name}}));
    let cap = match cap {
        TokenCapField::MaxTokens => "max_tokens",
        TokenCapField::MaxCompletionTokens => "max_completion_tokens",
    };
    object(&mut [
        ("model", request.model.as_str().into()),
        ("messages", system.into_iter().chain(turns).collect()),
        (cap, request.max_output_tokens.into()),
        ("tools", unless_empty(functions)),
        ("tool_choice", tool_choice),
        ("parallel_tool_calls", parallel.into()),
        ("temperature", request.temperature.into()),
        ("top_p", sampling.top_p.into()),
        ("presence_penalty", sampling.presence_penalty.into()),
        ("frequency_penalty", sampling.frequency_penalty.into()),
        ("seed", sampling.seed.into()),
        ("stop", unless_empty(sampling.stop.clone())),
        ("reasoning_effort", json!(request.reasoning_effort)),
        ("response_format", response_format.into()),
        ("stream", stream.into()),
        ("stream_options", stream.then(|| json!({"include_usage": true})).into()),
    ])
}

/// Without the nulls. Unlike `json!`, it copies no value.
fn object(fields: &mut [(&str, Value)]) -> Value {
    fields
        .iter_mut()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (*name, value.take()))
        .collect()
}

fn content(parts: &[Part]) -> Value {
    let part = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(given) => image(given),
    };
    match parts.iter().all(|part| part.text().is_some()) {
        true => Part::joined(parts).into(),
        false => parts.iter().map(part).collect(),
    }
}

fn image(image: &Image) -> Value {
    json!({"type": "image_url", "image_url": without_nulls(json!({"url": image.url, "detail": image.detail}))})
}

/// The turn, and the results of its calls.
fn assistant(answer: &Answer<'_>) -> Vec<Value> {
    let mut message = json!({"role": "assistant", "content": answer.text});
    if answer.calls.is_empty() {
        return vec![message];
    }
    let call = |Exchange { id, call, .. }: &Exchange<'_>| json!({"id": id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}});
    message["content"] = json!(Some(answer.text).filter(|text| !text.is_empty()));
    message["tool_calls"] = answer.calls.iter().map(call).collect();
    if let Some([own, of_calls @ ..]) = answer.original.map(|original| &original.items[..]) {
        own.as_object().into_iter().flatten().for_each(|(field, value)| message[field] = value.clone());
        for (index, extra) in of_calls.iter().enumerate().filter(|(_, extra)| !extra.is_null()) {
            message["tool_calls"][index]["extra_content"] = extra.clone();
        }
    }
    let results = answer.calls.iter().map(|exchange| json!({"role": "tool", "tool_call_id": exchange.id, "content": Part::joined(exchange.result)}));
    // A result can hold text alone.
    let images: Vec<_> = answer.calls.iter().flat_map(Exchange::images).map(image).collect();
    let shown = (!images.is_empty()).then(|| json!({"role": "user", "content": images}));
    [message].into_iter().chain(results).chain(shown).collect()
}

pub fn read(json: &Value, is_event: bool, reply: &mut Reply<'_>) -> Result<(), Error> {
    let choice = &json["choices"][0];
    // Some streams also carry the text so far as a `message`.
    let is_first = reply.completion.text.is_empty() && reply.completion.tool_calls.is_empty();
    let whole = Some(&choice["message"]).filter(|_| is_first);
    let message = choice.get("delta").filter(|_| is_event).or(whole).unwrap_or(&Value::Null);
    // Counts from before this text are too low.
    reply.completion.usage.take_if(|_| word(&message["content"]).is_some());
    reply.text(&message["content"]);
    items(&message["content"])
        .filter(|part| part["type"] == "text")
        .for_each(|part| reply.text(&part["text"]));
    reply.refusal += word(&message["refusal"]).unwrap_or_default();
    read_citations(json, message, reply);
    if !reply.request.tools.functions.is_empty() {
        read_calls(message, reply);
    }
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

/// The first item holds the message's reasoning, and each other the `extra_content` of a call.
fn read_calls(message: &Value, reply: &mut Reply<'_>) {
    let (calls, state) = (&mut reply.completion.tool_calls, &mut reply.items);
    if state.is_empty() {
        state.push(Value::Null);
    }
    if message["reasoning_content"].is_string() {
        append(&mut state[0]["reasoning_content"], &message["reasoning_content"]);
    }
    for detail in items(&message["reasoning_details"]) {
        add_detail(&mut state[0]["reasoning_details"], detail);
    }
    for piece in items(&message["tool_calls"]) {
        let (id, name) = (word(&piece["id"]), word(&piece["function"]["name"]));
        let index = piece["index"].as_u64();
        // Some servers give every call the index 0, so a new id or a second name starts a call too.
        let continued =
            reply.call_indexes.iter().rposition(|known| *known == index).filter(|place| match id {
                Some(id) if !calls[*place].id.is_empty() => id == calls[*place].id,
                _ => name.is_none() || calls[*place].name.is_empty(),
            });
        let place = continued.unwrap_or_else(|| {
            calls.push(ToolCall::new("", "", ""));
            state.push(Value::Null);
            reply.call_indexes.push(index);
            calls.len() - 1
        });
        let call = &mut calls[place];
        id.into_iter().for_each(|id| call.id = id.into());
        name.into_iter().for_each(|name| call.name = name.into());
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(text) => call.arguments += text,
            whole => call.arguments = whole.to_string(),
        }
        if piece["extra_content"].is_object() {
            state[place + 1] = piece["extra_content"].clone();
        }
    }
}

/// OpenRouter streams one block of reasoning as many, with the signature on the last.
fn add_detail(details: &mut Value, piece: &Value) {
    if !details.is_array() {
        *details = json!([]);
    }
    let Some(details) = details.as_array_mut() else { return };
    let is_same = |last: &&mut Value| {
        last["type"] == "reasoning.text"
            && piece["type"] == "reasoning.text"
            && last["index"] == piece["index"]
    };
    match details.last_mut().filter(is_same) {
        Some(last) => ["text", "signature"]
            .into_iter()
            .filter(|field| piece[field].is_string())
            .for_each(|field| append(&mut last[field], &piece[field])),
        None => details.push(piece.clone()),
    }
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
