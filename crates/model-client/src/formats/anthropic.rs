//! Anthropic Messages.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::history::{Answer, Entry, Exchange};
use super::{Draft, annotation, append, count, items, number, unless_empty, without_nulls, word};
use crate::finish::Finish;
use crate::reader::Reply;
use crate::{Part, Tool, ToolCall, ToolChoice, Tools, Usage};

const DEFAULT_TOKEN_CAP: u32 = 4096;

pub(super) fn write(Draft { request, system, history, schema, stream, .. }: Draft<'_>) -> Value {
    let mut output_config = Value::Null;
    if let Some(effort) = &request.reasoning_effort {
        output_config["effort"] = json!(effort);
    }
    if let Some(json) = schema.filter(|json| json.is_strict()) {
        output_config["format"] = json!({"type": "json_schema", "schema": json.schema});
    }
    let (system, (tools, tool_choice)) = (json!(system), tools(&request.tools, &history));
    let (messages, has_lost_thinking) = messages(&history, Prefix::new(&system, &tools));
    let may_think = !has_lost_thinking && !request.tools.choice.is_forced();
    json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens.unwrap_or(DEFAULT_TOKEN_CAP),
        "system": system,
        "messages": messages,
        "tools": tools,
        "tool_choice": tool_choice,
        // OpenAI's scale, which callers use, goes up to 2.
        "temperature": request.temperature.filter(|temperature| *temperature <= 1.0),
        "top_p": request.sampling.top_p,
        // It refuses one that is all white space.
        "stop_sequences": unless_empty(request.sampling.stop.iter().filter(|stop| !stop.trim().is_empty()).cloned().collect::<Vec<_>>()),
        "thinking": request.reasoning_effort.as_ref().filter(|_| may_think).map(|_| json!({"type": "adaptive"})),
        "output_config": output_config,
        "stream": stream.then_some(true),
    })
}

/// `tools` and `tool_choice`.
fn tools(tools: &Tools, history: &[Entry<'_>]) -> (Value, Value) {
    let declare = |tool: &Tool| {
        without_nulls(
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters, "strict": tool.strict.then_some(true)}),
        )
    };
    if tools.functions.is_empty() {
        // A history with calls in it is refused unless there is a tool.
        let called = history
            .iter()
            .find_map(|entry| if let Entry::Assistant(answer) = entry { answer.calls.first() } else { None });
        let stand_in = |exchange: &Exchange<'_>| Tool::new(&exchange.call.name, json!({"type": "object"}));
        return called.map_or_else(Default::default, |called| {
            (json!([declare(&stand_in(called))]), json!({"type": "none"}))
        });
    }
    let mut choice = match &tools.choice {
        ToolChoice::Auto => json!({"type": "auto"}),
        ToolChoice::None => json!({"type": "none"}),
        ToolChoice::Required => json!({"type": "any"}),
        ToolChoice::Named(name) => json!({"type": "tool", "name": name}),
    };
    if tools.one_at_a_time && tools.choice != ToolChoice::None {
        choice["disable_parallel_tool_use"] = true.into();
    }
    (tools.functions.iter().map(declare).collect(), choice)
}

/// Also whether the turn that is under way began with calls whose thinking cannot be sent back.
fn messages(history: &[Entry<'_>], mut prefix: Prefix) -> (Vec<Value>, bool) {
    let (mut messages, mut digested, mut has_lost_thinking) = (Vec::<Value>::new(), 0, false);
    for entry in history {
        let answer = match entry {
            Entry::Assistant(answer) => answer,
            Entry::User(parts) => {
                match messages.last_mut().filter(|last| last["content"][0]["type"] == "tool_result") {
                    Some(results) => results["content"]
                        .as_array_mut()
                        .into_iter()
                        .for_each(|content| content.extend(blocks(parts))),
                    None => messages.push(json!({"role": "user", "content": content(parts)})),
                }
                continue;
            }
        };
        let original = answer.original.filter(|original| {
            messages[digested..].iter().for_each(|message| prefix.add(message));
            digested = messages.len();
            original.prefix == Some(prefix.digest())
        });
        has_lost_thinking = original.is_none() && !answer.calls.is_empty();
        let content = original.map_or_else(|| rewritten(answer), |original| original.items.clone().into());
        messages.push(json!({"role": "assistant", "content": content}));
        let result = |exchange: &Exchange<'_>| {
            let output = Some(self::content(exchange.result)).filter(|output| output != "");
            without_nulls(json!({"type": "tool_result", "tool_use_id": exchange.id, "content": output}))
        };
        if !answer.calls.is_empty() {
            messages
                .push(json!({"role": "user", "content": answer.calls.iter().map(result).collect::<Value>()}));
        }
    }
    (messages, has_lost_thinking)
}

/// The turn without its thinking.
fn rewritten(answer: &Answer<'_>) -> Value {
    let call = |Exchange { id, call, .. }: &Exchange<'_>| json!({"type": "tool_use", "id": id, "name": call.name, "input": call.input()});
    match answer.calls.is_empty() {
        true => answer.text.into(),
        false => blocks(&[Part::Text(answer.text.into())]).chain(answer.calls.iter().map(call)).collect(),
    }
}

fn content(parts: &[Part]) -> Value {
    if parts.iter().all(|part| part.text().is_some()) {
        Part::joined(parts).into()
    } else {
        blocks(parts).collect()
    }
}

/// A blank block of text is refused.
fn blocks(parts: &[Part]) -> impl Iterator<Item = Value> {
    parts.iter().filter_map(|part| match part {
        Part::Text(text) => (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text})),
        Part::Image(image) => Some(match image.data() {
            Some((media_type, data)) => {
                json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}})
            }
            None => json!({"type": "image", "source": {"type": "url", "url": image.url}}),
        }),
    })
}

/// A block of thinking is valid only after the very system prompt, tools and messages that it followed.
struct Prefix(DefaultHasher);

impl Prefix {
    fn new(system: &Value, tools: &Value) -> Self {
        let mut prefix = Self(DefaultHasher::new());
        [system, tools].into_iter().for_each(|part| prefix.add(part));
        prefix
    }

    fn add(&mut self, part: &Value) {
        part.hash(&mut self.0);
    }

    fn digest(&self) -> u64 {
        self.0.finish()
    }
}

pub fn prefix(body: &Value) -> u64 {
    let mut prefix = Prefix::new(&body["system"], &body["tools"]);
    items(&body["messages"]).for_each(|message| prefix.add(message));
    prefix.digest()
}

pub fn read_message(message: &Value, reply: &mut Reply<'_>) {
    for block in items(&message["content"]).filter(|block| block["type"] == "text") {
        reply.text(&block["text"]);
        reply.completion.citations.extend(items(&block["citations"]).filter_map(annotation));
    }
    reply.items = items(&message["content"]).cloned().collect();
    read_calls(reply);
    reply.completion.usage = usage(&message["usage"], None);
    reply.finish = finish(message).or(message["content"].is_array().then_some(Finish::Done));
}

pub fn read_event(event: &Value, reply: &mut Reply<'_>) {
    if !reply.request.tools.functions.is_empty() {
        assemble(event, &mut reply.items);
    }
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
            read_calls(reply);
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

/// Puts the message's blocks together again. They are streamed one after another.
fn assemble(event: &Value, blocks: &mut Vec<Value>) {
    if event["type"] == "content_block_start" && event["content_block"].is_object() {
        blocks.push(event["content_block"].clone());
    }
    let Some(block) = blocks.last_mut().filter(|_| event["type"] == "content_block_delta") else { return };
    for field in ["text", "thinking", "signature", "partial_json"]
        .into_iter()
        .filter(|field| event["delta"][field].is_string())
    {
        append(&mut block[field], &event["delta"][field]);
    }
}

fn read_calls(reply: &mut Reply<'_>) {
    reply.items.retain(|block| {
        block["type"] != "text" || block["text"].as_str().is_some_and(|text| !text.trim().is_empty())
    });
    let read = |block: &mut Value| {
        let streamed = block.as_object_mut().and_then(|fields| fields.shift_remove("partial_json"));
        let arguments =
            streamed.as_ref().and_then(word).map_or_else(|| block["input"].to_string(), Into::into);
        let call = ToolCall::new(
            word(&block["id"]).unwrap_or_default(),
            word(&block["name"]).unwrap_or_default(),
            arguments,
        );
        block["input"] = call.input();
        call
    };
    reply.completion.tool_calls =
        reply.items.iter_mut().filter(|block| block["type"] == "tool_use").map(read).collect();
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
