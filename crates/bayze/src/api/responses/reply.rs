//! A run, as a response or as its events.

use axum::Json;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::api::body::Body;
use crate::api::{ApiError, Dialect, Extras};
use crate::{Run, RunId, Task, Time};

pub struct Responses {
    id: String,
    /// The response before it has any output, with the settings that it repeats.
    empty: Value,
    has_begun_message: bool,
    events_sent: u64,
}

impl Dialect for Responses {
    const SCHEMA_PARAM: &str = "text.format";

    fn read(mut body: Body, run_id: RunId) -> Result<(Self, Task), ApiError> {
        let id = run_id.to_string().replace('-', "");
        let mut empty = json!({
            "id": format!("resp_{id}"), "object": "response", "created_at": Time::now().second(), "status": "in_progress",
            "output": [], "error": null, "incomplete_details": null, "usage": null, "store": false,
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [], "text": {"format": {"type": "text"}},
        });
        for name in [
            "model",
            "instructions",
            "metadata",
            "max_output_tokens",
            "temperature",
            "top_p",
            "parallel_tool_calls",
            "tool_choice",
            "tools",
            "text",
        ] {
            empty[name] = body.peek(name).filter(|value| !value.is_null()).unwrap_or(&empty[name]).clone();
        }
        body.value("stream_options");
        Ok((Self { id, empty, has_begun_message: false, events_sent: 0 }, super::request::task(body)?))
    }

    fn whole(&self, run: &Run) -> Response {
        Json(self.response(run)).into_response()
    }

    fn opening(&mut self) -> Vec<Event> {
        ["created", "in_progress"].map(|state| self.event(state, json!({"response": self.empty}))).into()
    }

    fn text(&mut self, piece: &str) -> Vec<Event> {
        let mut events = self.begin_message();
        events.push(self.about_text("output_text.delta", json!({"delta": piece, "logprobs": []})));
        events
    }

    fn ending(&mut self, run: &Run) -> Vec<Event> {
        let (response, mut events) = (self.response(run), Vec::new());
        for (index, item) in response["output"].as_array().into_iter().flatten().enumerate() {
            if item["type"] == "message" {
                let part = &item["content"][0];
                events.extend(self.begin_message());
                events
                    .push(self.about_text("output_text.done", json!({"text": part["text"], "logprobs": []})));
                events.push(self.about_text("content_part.done", json!({"part": part})));
            } else {
                let (mut begun, arguments) = (item.clone(), &item["arguments"]);
                (begun["arguments"], begun["status"]) = ("".into(), "in_progress".into());
                events.extend([
                    self.event("output_item.added", json!({"output_index": index, "item": begun})),
                    self.event("function_call_arguments.delta", json!({"output_index": index, "item_id": item["id"], "delta": arguments})),
                    self.event("function_call_arguments.done", json!({"output_index": index, "item_id": item["id"], "name": item["name"], "arguments": arguments})),
                ]);
            }
            events.push(self.event("output_item.done", json!({"output_index": index, "item": item})));
        }
        events.push(self.event(status(run), json!({"response": response})));
        events
    }

    /// OpenAI's packages raise for an event that has `error`, and other clients wait for `response.failed`.
    fn failure(&mut self, failure: ApiError) -> Vec<Event> {
        let (error, mut response) = (&failure.body["error"], self.empty.clone());
        response["status"] = "failed".into();
        response["error"] = json!({"code": error["code"], "message": error["message"]});
        vec![self.event("failed", json!({"response": response, "error": error}))]
    }
}

impl Responses {
    /// It has no item for reasoning: a client would send that on to a vendor that does not know its id.
    fn response(&self, run: &Run) -> Value {
        let text = run.final_output.as_deref().unwrap_or_default();
        let message = (!text.is_empty() || run.tool_calls.is_empty())
            .then(|| self.message(status(run), json!([output_text(text)])));
        let calls = run.tool_calls.iter().enumerate().map(|(index, call)| {
            json!({
                "type": "function_call", "id": format!("fc_{}{index}", self.id), "status": "completed",
                "call_id": call.id, "name": call.name, "arguments": call.arguments,
            })
        });
        let (usage, mut response) = (run.usage(), self.empty.clone());
        response["status"] = status(run).into();
        response["incomplete_details"] = json!(run.truncated.then(|| json!({"reason": "max_output_tokens"})));
        response["output"] = message.into_iter().chain(calls).collect();
        response["usage"] = json!({
            "input_tokens": usage.input_tokens, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": usage.output_tokens, "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input_tokens.saturating_add(usage.output_tokens),
        });
        response["bayze"] = json!(Extras::of(run));
        response
    }

    fn message(&self, status: &str, content: Value) -> Value {
        json!({"type": "message", "id": format!("msg_{}", self.id), "role": "assistant", "status": status, "content": content})
    }

    fn begin_message(&mut self) -> Vec<Event> {
        if std::mem::replace(&mut self.has_begun_message, true) {
            return Vec::new();
        }
        let item = self.message("in_progress", json!([]));
        vec![
            self.event("output_item.added", json!({"output_index": 0, "item": item})),
            self.about_text("content_part.added", json!({"part": output_text("")})),
        ]
    }

    fn about_text(&mut self, kind: &str, mut fields: Value) -> Event {
        fields["item_id"] = format!("msg_{}", self.id).into();
        fields["output_index"] = 0.into();
        fields["content_index"] = 0.into();
        self.event(kind, fields)
    }

    fn event(&mut self, kind: &str, mut fields: Value) -> Event {
        let kind = format!("response.{kind}");
        fields["type"] = kind.as_str().into();
        fields["sequence_number"] = self.events_sent.into();
        self.events_sent += 1;
        Event::default().event(kind).data(fields.to_string())
    }
}

fn output_text(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
}

fn status(run: &Run) -> &'static str {
    if run.truncated { "incomplete" } else { "completed" }
}
