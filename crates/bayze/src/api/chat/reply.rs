//! A run, as a chat completion or as its chunks.

use axum::Json;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use model_client::ToolCall;
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::body::Body;
use crate::api::{ApiError, Dialect, Extras};
use crate::{Run, RunId, Task, Time};

pub struct Chat {
    id: String,
    created: i64,
    model: String,
    include_usage: bool,
}

#[derive(Serialize)]
struct Completion<'r> {
    id: &'r str,
    object: &'static str,
    created: i64,
    model: &'r str,
    choices: [Choice<'r>; 1],
    usage: Usage,
    bayze: Extras<'r>,
}

#[derive(Serialize)]
struct Choice<'r> {
    index: u8,
    message: Message<'r>,
    finish_reason: &'static str,
}

#[derive(Serialize)]
struct Message<'r> {
    role: &'static str,
    content: Option<&'r str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Value>,
}

#[derive(Serialize)]
struct Usage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
}

impl Dialect for Chat {
    const SCHEMA_PARAM: &str = "response_format";

    fn read(mut body: Body, run_id: RunId) -> Result<(Self, Task), ApiError> {
        let include_usage = body.value("stream_options")["include_usage"] == true;
        let task = super::request::task(body)?;
        let (id, model) = (format!("chatcmpl-{run_id}"), task.workflow.clone());
        Ok((Self { id, created: Time::now().second(), model, include_usage }, task))
    }

    fn whole(&self, run: &Run) -> Response {
        let text = run.final_output.as_deref().unwrap_or_default();
        let message = Message {
            role: "assistant",
            content: Some(text).filter(|text| !text.is_empty() || run.tool_calls.is_empty()),
            tool_calls: run.tool_calls.iter().map(call).collect(),
        };
        Json(Completion {
            id: &self.id,
            object: "chat.completion",
            created: self.created,
            model: &self.model,
            choices: [Choice { index: 0, message, finish_reason: finish_reason(run) }],
            usage: usage(run),
            bayze: Extras::of(run),
        })
        .into_response()
    }

    fn opening(&mut self) -> Vec<Event> {
        vec![self.delta(json!({"role": "assistant", "content": ""}))]
    }

    fn text(&mut self, piece: &str) -> Vec<Event> {
        vec![self.delta(json!({"content": piece}))]
    }

    fn ending(&mut self, run: &Run) -> Vec<Event> {
        let numbered = |(index, made): (usize, &ToolCall)| {
            let mut call = call(made);
            call["index"] = index.into();
            self.delta(json!({"tool_calls": [call]}))
        };
        let mut events: Vec<_> = run.tool_calls.iter().enumerate().map(numbered).collect();
        let last = json!([{"index": 0, "delta": {}, "finish_reason": finish_reason(run)}]);
        events.push(self.chunk(json!({"choices": last, "bayze": Extras::of(run)})));
        if self.include_usage {
            events.push(self.chunk(json!({"choices": [], "usage": usage(run)})));
        }
        events.push(Event::default().data("[DONE]"));
        events
    }

    fn failure(&mut self, error: ApiError) -> Vec<Event> {
        vec![Event::default().event("error").data(error.body.to_string())]
    }
}

impl Chat {
    fn delta(&self, delta: Value) -> Event {
        self.chunk(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
    }

    fn chunk(&self, mut chunk: Value) -> Event {
        chunk["id"] = self.id.as_str().into();
        chunk["object"] = "chat.completion.chunk".into();
        chunk["created"] = self.created.into();
        chunk["model"] = self.model.as_str().into();
        Event::default().data(chunk.to_string())
    }
}

fn call(call: &ToolCall) -> Value {
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}})
}

fn finish_reason(run: &Run) -> &'static str {
    match (run.tool_calls.is_empty(), run.truncated) {
        (false, _) => "tool_calls",
        (true, true) => "length",
        (true, false) => "stop",
    }
}

fn usage(run: &Run) -> Usage {
    let crate::Usage { input_tokens, output_tokens, .. } = run.usage();
    Usage {
        prompt_tokens: input_tokens,
        completion_tokens: output_tokens,
        total_tokens: input_tokens.saturating_add(output_tokens),
    }
}
