//! A chat completion request, as a task.

use axum::http::StatusCode;
use mcp_core::Caller;
use model_client::{Role, Turn};
use serde::Deserialize;
use serde_json::Value;

use super::ApiError;
use crate::Task;

pub struct Chat {
    pub task: Task,
    pub stream: bool,
    pub include_usage: bool,
}

/// Fields that are not listed, such as `temperature`, are hints that a workflow has no use for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    model: Option<String>,
    messages: Vec<Message>,
    stream: Option<bool>,
    stream_options: Value,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    n: Option<u32>,
    tools: Value,
    tool_choice: Value,
    functions: Value,
    response_format: Value,
    stop: Value,
    logprobs: Option<bool>,
    audio: Value,
    web_search_options: Value,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
    #[serde(default)]
    tool_calls: Value,
}

fn invalid(param: &str, problem: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "invalid_arguments", format!("{param}: {problem}")).about(param)
}

fn is_given(value: &Value) -> bool {
    !value.is_null() && value != "" && value.as_array().is_none_or(|items| !items.is_empty())
}

impl Chat {
    pub fn parse(json: &[u8], caller: Caller) -> Result<Self, ApiError> {
        // Tracking the path costs time, so only a body that has failed is read that way.
        let with_path = |_| serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json));
        let body: Body = serde_json::from_slice(json).or_else(with_path).map_err(|error| {
            match error.inner().is_data() {
                true => invalid(&error.path().to_string(), error.inner()),
                false => invalid("body", format!("is not JSON: {}", error.inner())),
            }
        })?;
        body.refuse_what_cannot_be_honoured()?;
        let workflow = body
            .model
            .filter(|id| !id.is_empty())
            .ok_or_else(|| invalid("model", "must be a workflow's id"))?;
        let mut task = Task {
            caller,
            max_answer_tokens: body.max_completion_tokens.or(body.max_tokens),
            ..Task::new(workflow, "")
        };
        if task.max_answer_tokens == Some(0) {
            return Err(invalid("max_tokens", "must be at least 1"));
        }
        let mut instructions = Vec::new();
        for (index, message) in body.messages.into_iter().enumerate() {
            let refuse = |field, problem| invalid(&format!("messages[{index}].{field}"), problem);
            if is_given(&message.tool_calls) {
                return Err(refuse("tool_calls", "workflows cannot use tools"));
            }
            let text = text_of(message.content).map_err(|problem| refuse("content", problem))?;
            match message.role.as_str() {
                "system" | "developer" => instructions.push(text),
                "user" => task.history.push(Turn { role: Role::User, text }),
                "assistant" => task.history.push(Turn { role: Role::Assistant, text }),
                _ => {
                    return Err(refuse(
                        "role",
                        "must be system, developer, user or assistant; workflows cannot use tools",
                    ));
                }
            }
        }
        task.system = Some(instructions.join("\n\n")).filter(|system| !system.trim().is_empty());
        let last = task.history.pop().filter(|turn| turn.role == Role::User);
        task.input = last.ok_or_else(|| invalid("messages", "must end with a user message"))?.text;
        // Some providers refuse an empty turn.
        task.history.retain(|turn| !turn.text.trim().is_empty());
        Ok(Self {
            task,
            stream: body.stream == Some(true),
            include_usage: body.stream_options["include_usage"] == true,
        })
    }
}

impl Body {
    fn refuse_what_cannot_be_honoured(&self) -> Result<(), ApiError> {
        let demands_a_tool =
            is_given(&self.tool_choice) && self.tool_choice != "none" && self.tool_choice != "auto";
        let demands = [
            ("tools", is_given(&self.tools), "workflows cannot use tools"),
            ("functions", is_given(&self.functions), "workflows cannot use tools"),
            ("tool_choice", demands_a_tool, "workflows cannot use tools"),
            ("n", self.n.is_some_and(|n| n != 1), "must be 1"),
            (
                "response_format",
                is_given(&self.response_format) && self.response_format["type"] != "text",
                "only text is supported",
            ),
            ("stop", is_given(&self.stop), "stop sequences are not supported"),
            ("logprobs", self.logprobs == Some(true), "log probabilities are not supported"),
            ("audio", is_given(&self.audio), "only text is supported"),
            (
                "web_search_options",
                is_given(&self.web_search_options),
                "set web_search on a workflow's step instead",
            ),
        ];
        demands
            .iter()
            .find(|(_, is_made, _)| *is_made)
            .map_or(Ok(()), |(param, _, problem)| Err(invalid(param, problem)))
    }
}

fn text_of(content: Value) -> Result<String, &'static str> {
    match content {
        Value::String(text) => Ok(text),
        Value::Null => Ok(String::new()),
        Value::Array(parts) => {
            let texts = parts.iter().map(|part| part["text"].as_str().filter(|_| part["type"] == "text"));
            let texts = texts.collect::<Option<Vec<_>>>();
            Ok(texts.ok_or("only text parts are supported, not images, audio or files")?.join("\n"))
        }
        _ => Err("must be a string or an array of text parts"),
    }
}
