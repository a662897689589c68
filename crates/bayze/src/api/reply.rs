//! A run that succeeded, as a chat completion.

use serde::Serialize;

use crate::{Amount, Citation, Run, RunId, Time};

#[derive(Serialize)]
pub struct Completion<'r> {
    id: String,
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
    content: &'r str,
}

#[derive(Serialize)]
pub struct Usage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
}

/// What OpenAI's shape has no place for.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Extras<'r> {
    run_id: RunId,
    warnings: &'r [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reviewed: Option<bool>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    citations: &'r [Citation],
}

pub fn completion<'r>(run: &'r Run, model: &'r str) -> Completion<'r> {
    let message = Message { role: "assistant", content: run.final_output.as_deref().unwrap_or_default() };
    Completion {
        id: id(run.run_id),
        object: "chat.completion",
        created: Time::now().second(),
        model,
        choices: [Choice { index: 0, message, finish_reason: finish_reason(run) }],
        usage: usage(run),
        bayze: extras(run),
    }
}

pub fn id(run_id: RunId) -> String {
    format!("chatcmpl-{run_id}")
}

pub fn finish_reason(run: &Run) -> &'static str {
    if run.truncated { "length" } else { "stop" }
}

pub fn usage(run: &Run) -> Usage {
    let crate::Usage { input_tokens, output_tokens } = run.usage();
    Usage {
        prompt_tokens: input_tokens,
        completion_tokens: output_tokens,
        total_tokens: input_tokens.saturating_add(output_tokens),
    }
}

pub fn extras(run: &Run) -> Extras<'_> {
    let Run { run_id, warnings, estimated_cost, reviewed, citations, .. } = run;
    Extras { run_id: *run_id, warnings, estimated_cost: *estimated_cost, reviewed: *reviewed, citations }
}
