//! A chat completion request, as a task.

use model_client::ToolCall;
use serde_json::Value;

use crate::Task;
use crate::api::ApiError;
use crate::api::body::{Body, invalid, is_given, text};
use crate::api::conversation::{Conversation, parts};
use crate::api::options;

const MAX_STOP_SEQUENCES: usize = 4;
const NOT_FUNCTIONS: &str = "is the retired form; use tools";

pub fn task(mut body: Body) -> Result<Task, ApiError> {
    for (name, problem) in [
        ("functions", NOT_FUNCTIONS),
        ("logprobs", "log probabilities are not supported"),
        ("audio", "only text can be written"),
    ] {
        body.refuse(name, problem)?;
    }
    if !body.value("web_search_options").is_null() {
        return Err(invalid("web_search_options", "set web_search on a workflow's step instead"));
    }
    if body.take::<u32>("n")?.is_some_and(|n| n != 1) {
        return Err(invalid("n", "must be 1"));
    }
    if body.take::<Vec<String>>("modalities")?.into_iter().flatten().any(|kind| kind != "text") {
        return Err(invalid("modalities", "only text can be written"));
    }
    let mut asked = options::read(&mut body)?;
    asked.max_answer_tokens = body.token_cap("max_completion_tokens")?.or(body.token_cap("max_tokens")?);
    asked.reasoning_effort = body.take("reasoning_effort")?;
    // Some clients send the defaults, which not every provider would take.
    asked.sampling.presence_penalty =
        body.number("presence_penalty", -2.0, 2.0)?.filter(|penalty| *penalty != 0.0);
    asked.sampling.frequency_penalty =
        body.number("frequency_penalty", -2.0, 2.0)?.filter(|penalty| *penalty != 0.0);
    asked.sampling.seed = body.take("seed")?;
    asked.sampling.stop = stop_sequences(body.value("stop"))?;
    let response_schema = options::response_schema("response_format", &body.value("response_format"))?;
    let workflow = body.workflow()?;
    let messages = body.value("messages");
    let task = conversation(&messages)?.into_task("messages", workflow)?;
    if let Some(named) = messages
        .as_array()
        .into_iter()
        .flatten()
        .find(|message| message["role"] != "tool" && is_given(&message["name"]))
    {
        body.ignore_others("messages", named, &["role", "content", "tool_calls"]);
    }
    asked.ignored = body.into_ignored();
    Ok(Task { response_schema, request: Some(asked), ..task })
}

fn stop_sequences(stop: Value) -> Result<Vec<String>, ApiError> {
    let listed = if stop.is_string() { Value::from([stop]) } else { stop };
    let stop = serde_json::from_value::<Option<Vec<String>>>(listed).ok().map(Option::unwrap_or_default);
    let stop = stop.filter(|stop| stop.len() <= MAX_STOP_SEQUENCES);
    let stop =
        stop.ok_or_else(|| invalid("stop", format!("must be a string, or up to {MAX_STOP_SEQUENCES}")))?;
    Ok(stop.into_iter().filter(|sequence| !sequence.is_empty()).collect())
}

fn conversation(messages: &Value) -> Result<Conversation, ApiError> {
    let mut conversation = Conversation::default();
    for (index, message) in
        messages.as_array().ok_or_else(|| invalid("messages", "must be an array"))?.iter().enumerate()
    {
        let path = &format!("messages[{index}]");
        let (role, content) =
            (text(message, path, "role")?, parts(&format!("{path}.content"), &message["content"])?);
        if role == "tool" {
            let id =
                text(message, path, "tool_call_id").map_err(|error| error.about(&format!("{path}.role")))?;
            conversation.add_result(&format!("{path}.tool_call_id"), id, content)?;
            continue;
        }
        if is_given(&message["function_call"]) {
            return Err(invalid(&format!("{path}.function_call"), NOT_FUNCTIONS));
        }
        conversation.add(path, role, content)?;
        for (place, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
            let (path, function) = (&format!("{path}.tool_calls[{place}]"), &call["function"]);
            let call = ToolCall::new(
                text(call, path, "id")?,
                text(function, path, "name")?,
                text(function, path, "arguments")?,
            );
            conversation.add_call(path, call)?;
        }
    }
    Ok(conversation)
}
