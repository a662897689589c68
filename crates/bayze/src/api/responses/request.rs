//! A request to the Responses API, as a task.

use model_client::{Part, ToolCall};
use serde_json::Value;

use crate::Task;
use crate::api::ApiError;
use crate::api::body::{Body, invalid, text};
use crate::api::conversation::{Conversation, parts};
use crate::api::options;

const NOTHING_STORED: &str = "nothing is stored here; send the whole conversation as input";

pub fn task(mut body: Body) -> Result<Task, ApiError> {
    for name in ["previous_response_id", "conversation", "prompt", "background"] {
        body.refuse(name, NOTHING_STORED)?;
    }
    let mut asked = options::read(&mut body)?;
    asked.max_answer_tokens = body.token_cap("max_output_tokens")?;
    let (reasoning, output) =
        (Value::from(body.take::<serde_json::Map<_, _>>("reasoning")?), body.value("text"));
    asked.reasoning_effort = reasoning["effort"].as_str().map(Into::into);
    body.ignore_others("reasoning", &reasoning, &["effort"]);
    body.ignore_others("text", &output, &["format"]);
    let response_schema = options::response_schema("text.format", &output["format"])?;
    let workflow = body.workflow()?;

    let mut conversation = Conversation::default();
    if let Some(instructions) = body.take("instructions")? {
        conversation.add("instructions", "system", vec![Part::Text(instructions)])?;
    }
    match body.value("input") {
        Value::String(input) => conversation.add("input", "user", vec![Part::Text(input)])?,
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| add(&mut conversation, &format!("input[{index}]"), item))?;
        }
        _ => return Err(invalid("input", "must be a string or an array of items")),
    }
    let task = conversation.into_task("input", workflow)?;
    asked.ignored = body.into_ignored();
    Ok(Task { response_schema, request: Some(asked), ..task })
}

fn add(conversation: &mut Conversation, path: &str, item: &Value) -> Result<(), ApiError> {
    let field = |name| text(item, path, name);
    let content = |name: &str| parts(&format!("{path}.{name}"), &item[name]);
    match item["type"].as_str().unwrap_or("message") {
        "message" => conversation.add(path, field("role")?, content("content")?),
        "function_call" => {
            conversation.add_call(path, ToolCall::new(field("call_id")?, field("name")?, field("arguments")?))
        }
        "function_call_output" => {
            conversation.add_result(&format!("{path}.call_id"), field("call_id")?, content("output")?)
        }
        // We write none, so it is another server's, and valid only there.
        "reasoning" => Ok(()),
        "item_reference" => Err(invalid(path, NOTHING_STORED)),
        _ => Err(invalid(&format!("{path}.type"), "must be message, function_call or function_call_output")),
    }
}
