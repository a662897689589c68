//! Tool calls, images and reasoning state, as each vendor writes them and demands them back.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::{Answer, Wire};

const PLACEHOLDER: &str = "skip_thought_signature_validator";
const WIRES: [Wire; 4] = [Wire::Chat, Wire::Responses, Wire::Anthropic, Wire::Gemini];

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn ensure(holds: bool, violation: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(violation.into()) }
}

fn is_id(id: &Value) -> bool {
    id.as_str().is_some_and(|id| {
        (1..=40).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    })
}

impl Wire {
    /// What its state starts with. No other vendor may ever be sent it.
    pub fn state_mark(self) -> String {
        format!("state-of-{self:?}")
    }

    /// The state of a reply that follows these messages. Anthropic's is bound to them.
    pub(super) fn state(self, body: &Value, messages: &[Value]) -> String {
        let mut hasher = DefaultHasher::new();
        if self == Self::Anthropic {
            json!([body["system"], body["tools"], messages]).to_string().hash(&mut hasher);
        }
        format!("{}-{:x}", self.state_mark(), hasher.finish())
    }

    pub(super) fn check_tools(self, body: &Value) -> Result<(), String> {
        let text = body.to_string();
        ensure(
            WIRES.iter().all(|other| *other == self || !text.contains(&other.state_mark())),
            "another vendor's state",
        )?;
        ensure(
            body["tools"] != json!([]) && (body["tool_choice"].is_null() || body["tools"].is_array()),
            "a choice of no tools",
        )?;
        match self {
            Self::Chat => check_chat(body),
            Self::Responses => self.check_responses(body),
            Self::Anthropic => self.check_anthropic(body),
            Self::Gemini => self.check_gemini(body),
        }
    }

    fn check_responses(self, body: &Value) -> Result<(), String> {
        let input = items(&body["input"]);
        let ids = |kind: &str| {
            input.iter().filter(|item| item["type"] == kind).map(|item| &item["call_id"]).collect::<Vec<_>>()
        };
        ensure(
            ids("function_call") == ids("function_call_output")
                && ids("function_call").into_iter().all(is_id),
            "calls and outputs differ",
        )?;
        let is_flat = |tool: &Value| {
            tool["type"] != "function" || (tool["name"].is_string() && tool["strict"].is_boolean())
        };
        ensure(items(&body["tools"]).iter().all(is_flat), "a function lacks its name or strict")?;
        for (index, item) in input.iter().enumerate() {
            if item["type"] == "reasoning" {
                ensure(
                    item["id"].as_str().is_some_and(|id| id.starts_with("rs")),
                    "a reasoning id must begin with rs",
                )?;
                ensure(item["encrypted_content"] == self.state(body, &[]), "Item not found: store is false")?;
                ensure(
                    input.get(index + 1).is_some_and(|next| next["id"].is_string()),
                    "reasoning without its following item",
                )?;
            } else if item["id"].is_string() {
                ensure(index > 0 && input[index - 1]["id"].is_string(), "an item without its reasoning")?;
            }
            let is_sound = |part: &Value| part["type"] != "input_image" || part["image_url"].is_string();
            ensure(items(&item["content"]).iter().all(is_sound), "image_url must be a string")?;
        }
        Ok(())
    }

    fn check_anthropic(self, body: &Value) -> Result<(), String> {
        let messages = items(&body["messages"]);
        ensure(
            items(&body["tools"]).iter().all(|tool| tool["input_schema"]["type"] == "object"),
            "input_schema.type is required",
        )?;
        for (index, message) in messages.iter().enumerate() {
            let blocks = items(&message["content"]);
            for block in blocks {
                ensure(block["type"] != "text" || block["text"] != "", "an empty block of text")?;
                ensure(
                    block["type"] != "thinking" || block["signature"] == self.state(body, &messages[..index]),
                    "Invalid signature in thinking block",
                )?;
                ensure(
                    block["type"] != "image"
                        || block["source"]["media_type"].is_string()
                        || block["source"]["url"].is_string(),
                    "an image without a source",
                )?;
            }
            let calls: Vec<_> = blocks.iter().filter(|block| block["type"] == "tool_use").collect();
            if calls.is_empty() {
                continue;
            }
            let results = messages.get(index + 1).map_or(&[][..], |next| items(&next["content"]));
            let is_answered = |(place, call): (usize, &&Value)| {
                results.get(place).is_some_and(|result| result["tool_use_id"] == call["id"])
            };
            ensure(
                calls.iter().enumerate().all(is_answered),
                "tool_result blocks must come first in the next message",
            )?;
            ensure(
                body["tools"].is_array()
                    && calls.iter().all(|call| is_id(&call["id"]) && call["input"].is_object()),
                "a bad tool_use",
            )?;
            let is_under_way = index + 2 == messages.len() && !body["thinking"].is_null();
            ensure(
                !is_under_way || blocks[0]["type"] == "thinking",
                "the turn must start with a thinking block",
            )?;
        }
        Ok(())
    }

    fn check_gemini(self, body: &Value) -> Result<(), String> {
        let declared = items(&body["tools"][0]["functionDeclarations"]);
        ensure(
            declared.iter().all(|tool| !tool["parameters"].to_string().contains("additionalProperties")),
            "Unknown name additionalProperties",
        )?;
        let contents = items(&body["contents"]);
        let names = |content: Option<&Value>, kind: &str| -> Vec<Value> {
            content
                .map_or(&[][..], |content| items(&content["parts"]))
                .iter()
                .filter_map(|part| Some(part.get(kind)?["name"].clone()))
                .collect()
        };
        for (index, content) in contents.iter().enumerate() {
            ensure(
                names(Some(content), "functionCall") == names(contents.get(index + 1), "functionResponse"),
                "calls and responses differ",
            )?;
            let first = items(&content["parts"]).iter().find(|part| part["functionCall"].is_object());
            let is_signed = |part: &Value| {
                part["thoughtSignature"] == PLACEHOLDER || part["thoughtSignature"] == self.state(body, &[])
            };
            ensure(first.is_none_or(is_signed), "Function call is missing a thought_signature")?;
        }
        Ok(())
    }

    /// The answer's calls as blocks, parts or items, after the state that goes with them.
    fn calls(self, answer: &Answer) -> Vec<Value> {
        let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
            let id = format!("call_{index}");
            match self {
                Self::Chat => {
                    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})
                }
                Self::Responses => {
                    json!({"type": "function_call", "id": format!("fc_{index}"), "call_id": id, "name": name, "arguments": arguments.to_string()})
                }
                Self::Anthropic => json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
                Self::Gemini if index == 0 => {
                    json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": answer.state})
                }
                Self::Gemini => json!({"functionCall": {"name": name, "args": arguments}}),
            }
        };
        let state = match self {
            Self::Responses => Some(
                json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": answer.state}),
            ),
            Self::Anthropic => Some(json!({"type": "thinking", "thinking": "", "signature": answer.state})),
            Self::Chat | Self::Gemini => None,
        };
        state.into_iter().chain(answer.calls.iter().enumerate().map(call)).collect()
    }

    /// Puts the calls into a plain reply, in place of its text.
    pub(super) fn add_calls(self, answer: &Answer, whole: &mut Value) {
        let calls = Value::from(self.calls(answer));
        match self {
            Self::Chat => {
                whole["choices"][0]["message"] = json!({"role": "assistant", "content": null, "reasoning_content": answer.state, "tool_calls": calls})
            }
            Self::Responses => whole["output"] = calls,
            Self::Anthropic => whole["content"] = calls,
            Self::Gemini => whole["candidates"][0]["content"] = json!({"parts": calls}),
        }
    }

    /// The same as events. Arguments come in two pieces where they come in pieces at all.
    pub(super) fn call_events(self, answer: &Answer) -> Vec<Value> {
        let halves = |text: String| [text[..1].to_owned(), text[1..].to_owned()];
        let events = |(index, call): (usize, Value)| match self {
            Self::Chat => {
                let delta = |piece: Value| json!({"choices": [{"delta": {"tool_calls": [piece]}}]});
                let pieces = halves(crate::text(&call["function"]["arguments"]).into())
                    .map(|piece| delta(json!({"index": index, "function": {"arguments": piece}})));
                [delta(json!({"index": index, "id": call["id"], "function": {"name": call["function"]["name"], "arguments": ""}}))].into_iter().chain(pieces).collect()
            }
            Self::Responses => vec![
                json!({"type": "response.output_item.added", "item": {"type": call["type"], "id": call["id"], "encrypted_content": "partial"}}),
                json!({"type": "response.output_item.done", "item": call}),
            ],
            Self::Anthropic => {
                let delta =
                    |delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
                let (start, deltas) = match call["type"].as_str() {
                    Some("thinking") => (
                        json!({"type": "thinking", "thinking": ""}),
                        vec![json!({"type": "signature_delta", "signature": call["signature"]})],
                    ),
                    _ => (
                        json!({"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}),
                        halves(call["input"].to_string())
                            .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}))
                            .into(),
                    ),
                };
                [json!({"type": "content_block_start", "index": index, "content_block": start})]
                    .into_iter()
                    .chain(deltas.into_iter().map(delta))
                    .collect()
            }
            Self::Gemini => vec![json!({"candidates": [{"content": {"parts": [call]}}]})],
        };
        let reasoning = (self == Self::Chat)
            .then(|| json!({"choices": [{"delta": {"reasoning_content": answer.state}}]}));
        reasoning.into_iter().chain(self.calls(answer).into_iter().enumerate().flat_map(events)).collect()
    }
}

fn check_chat(body: &Value) -> Result<(), String> {
    ensure(
        items(&body["tools"]).iter().all(|tool| tool["function"]["name"].is_string()),
        "a function without a name",
    )?;
    let mut open: Vec<&Value> = Vec::new();
    for message in items(&body["messages"]) {
        if message["role"] == "tool" {
            ensure(
                open.contains(&&message["tool_call_id"]) && message["content"].is_string(),
                "a result of no call, or not text",
            )?;
            open.retain(|id| **id != message["tool_call_id"]);
            continue;
        }
        ensure(open.is_empty(), "a call without a result")?;
        open = items(&message["tool_calls"]).iter().map(|call| &call["id"]).collect();
        ensure(open.iter().all(|id| is_id(id)), "an id is too long")?;
        let is_sound = |part: &Value| part["type"] == "text" || part["image_url"]["url"].is_string();
        ensure(items(&message["content"]).iter().all(is_sound), "an unknown part")?;
    }
    ensure(open.is_empty(), "a call without a result")
}
