//! The three model APIs, as far as an agent needs them: offered tools, a tool's result, and a streamed reply.

use serde_json::{Value, json};

/// The id of the script that asks Codex which tools it has.
const LISTING_ID: &str = "list_tools";

#[derive(Clone, Copy)]
pub enum Wire {
    Messages,
    /// As Codex speaks it to its default model, which calls tools from JavaScript that it sends to `exec`.
    Responses,
    Gemini,
}

pub enum Reply {
    Call(String, Value),
    Text(&'static str),
}

impl Wire {
    /// The API whose streaming endpoint this is.
    pub fn at(path: &str) -> Option<Self> {
        let endpoints = [
            ("/messages", Self::Messages),
            ("/responses", Self::Responses),
            (":streamGenerateContent", Self::Gemini),
        ];
        endpoints.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, wire)| wire)
    }

    /// The event stream that asks for the tools' names, if this request neither offers nor lists them.
    pub fn ask_for_tools(self, request: &Value) -> Option<String> {
        (matches!(self, Self::Responses) && listing(request).is_none()).then(|| {
            let script = "text(ALL_TOOLS.map((tool) => tool.name).join(' '));";
            frames(&responses_events(script_call(script, LISTING_ID), LISTING_ID))
        })
    }

    pub fn tools(self, request: &Value) -> Vec<String> {
        let offers = items(&request["tools"]).iter();
        let name = |tool: &Value| tool["name"].as_str().map(str::to_owned);
        match self {
            Self::Messages => offers.filter_map(name).collect(),
            Self::Responses => {
                listing(request).unwrap_or_default().split_whitespace().map(Into::into).collect()
            }
            Self::Gemini => {
                offers.flat_map(|offer| items(&offer["functionDeclarations"])).filter_map(name).collect()
            }
        }
    }

    /// The text of the newest tool result in the conversation.
    pub fn last_result(self, request: &Value) -> Option<String> {
        let parts = |turns, key| items(&request[turns]).iter().flat_map(move |turn| items(&turn[key]));
        let result = match self {
            Self::Messages => {
                &parts("messages", "content").rfind(|part| part["type"] == "tool_result")?["content"]
            }
            Self::Responses => &script_outputs(request).next_back()?["output"],
            Self::Gemini => {
                let response = &parts("contents", "parts")
                    .filter_map(|part| part.get("functionResponse"))
                    .next_back()?["response"];
                response.get("output").unwrap_or(response)
            }
        };
        Some(text_of(result))
    }

    /// `reply` as an event stream. `id` must be new in the conversation.
    pub fn stream(self, reply: &Reply, id: &str) -> String {
        frames(&match self {
            Self::Messages => messages_events(reply, id),
            Self::Responses => responses_events(responses_item(reply, id), id),
            Self::Gemini => gemini_events(reply),
        })
    }
}

fn frames(events: &[Value]) -> String {
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}

fn messages_events(reply: &Reply, id: &str) -> Vec<Value> {
    let (block, delta, stop_reason) = match reply {
        Reply::Call(tool, arguments) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    vec![
        json!({"type": "message_start", "message": {
            "type": "message", "id": format!("msg_{id}"), "role": "assistant", "model": "scripted", "content": [], "usage": usage,
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses_item(reply: &Reply, id: &str) -> Value {
    match reply {
        Reply::Call(tool, arguments) => {
            // Without the first line `exec` returns after 30 s, with the call still running.
            let script = format!(
                "// @exec: {{\"yield_time_ms\": 120000}}\n\
                 const result = await tools.{tool}({arguments}); text(result.content?.[0].text ?? result);"
            );
            script_call(&script, &format!("call_{id}"))
        }
        Reply::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
    }
}

fn script_call(script: &str, id: &str) -> Value {
    json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": script})
}

fn script_outputs(request: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    items(&request["input"]).iter().filter(|item| item["type"] == "custom_tool_call_output")
}

fn listing(request: &Value) -> Option<String> {
    script_outputs(request).find(|item| item["call_id"] == LISTING_ID).map(|item| text_of(&item["output"]))
}

fn responses_events(item: Value, id: &str) -> Vec<Value> {
    let response = json!({"id": format!("resp_{id}")});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn gemini_events(reply: &Reply) -> Vec<Value> {
    let part = match reply {
        Reply::Call(tool, arguments) => json!({"functionCall": {"name": tool, "args": arguments}}),
        Reply::Text(text) => json!({"text": text}),
    };
    vec![json!({"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]})]
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        _ => value.get("text").map_or_else(|| value.to_string(), text_of),
    }
}
