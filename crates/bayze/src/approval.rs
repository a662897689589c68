//! A person's yes before an expensive run.

use std::fmt::Write;

use mcp_core::{ApprovalQuestion, Decision};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::engine::estimate::Estimator;
use crate::engine::plan::Plan;
use crate::{Amount, Approval, Run, Settings, StopReason, Task, prompts};

/// Comes before each comment in a run's warnings.
pub const COMMENT: &str = "An approver wrote a comment.";
const MOST_INPUT_SHOWN: usize = 2000;

pub fn nobody_to_ask() -> Decision {
    let remedy = "The operator can serve DecisionPing alongside or set DECISIONPING_URL; or the user can run it in a \
        terminal or in an MCP client that supports elicitation, or raise approval_threshold_usd.";
    Decision::Unavailable { remedy: remedy.into() }
}

/// What a person must agree to, if this run needs approval.
pub fn question(plan: &Plan, settings: &Settings) -> Option<ApprovalQuestion> {
    let Plan { task, workflow, limits, .. } = plan;
    let threshold = limits.approval_threshold_usd?;
    let estimate = Estimator { settings, plan }.ceiling();
    if estimate.is_some_and(|estimate| estimate < threshold) {
        return None;
    }
    let estimate = estimate.map(Amount::rounded);
    let cost = estimate.map_or("an unknown cost".into(), |estimate| format!("at most ${estimate}"));
    let title = format!("Run workflow {:.120} for {cost}?", task.workflow);
    let models: Vec<_> = workflow.models().iter().map(ToString::to_string).collect();
    let mut message = format!(
        "Caller: {}\nWorkflow: {}\nModels: {}\nEstimate: {cost}; approval is needed from ${threshold}",
        task.caller.name(),
        task.workflow,
        models.join(", ")
    );
    if let Some(limit) = limits.max_cost_usd {
        let _ = write!(message, "\nBudget: ${limit}");
    }
    for file in &task.files {
        let _ = write!(message, "\nFile: {:.200}", file.to_string_lossy().replace(char::is_control, " "));
    }
    if let Some(earlier) = task.previous_run_id {
        let _ = write!(message, "\nFollows run {earlier}, whose conversation and files are sent again");
    }
    if settings.approval().show_input {
        let input = match task.previous_run_id {
            Some(_) => model_client::Part::joined(&prompts::request(task)),
            None => prompts::task_text(task),
        };
        let cut = if input.chars().count() > MOST_INPUT_SHOWN { "… (cut short)" } else { "" };
        let _ = write!(
            message,
            "\n\nInput, as the caller wrote it:\n{:.MOST_INPUT_SHOWN$}{cut}",
            input.replace('\0', "")
        );
    }

    let Task {
        caller,
        input,
        context,
        overrides,
        system,
        history,
        attachments,
        exchange,
        request,
        response_schema,
        ..
    } = task;
    let addresses: Vec<_> =
        workflow.models().iter().map(|target| Some(settings.provider(target)?.address()?.1)).collect();
    let covered = json!([
        caller.id(),
        workflow,
        addresses,
        input,
        context,
        overrides,
        system,
        history,
        attachments,
        exchange,
        request.clone().unwrap_or_default(),
        response_schema,
        message
    ]);
    let digest: String =
        Sha256::digest(covered.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    let mut question = ApprovalQuestion::new(format!("bayze:{digest}"), title, message);
    question.estimate = estimate;
    Some(question)
}

pub fn skipped_run(plan: &Plan, question: &ApprovalQuestion, decision: Decision) -> Run {
    let (reason, request_id, next) = match decision {
        Decision::Denied { request_id } => (
            StopReason::ApprovalDenied,
            request_id,
            "This run was not approved: do not proceed, and do not reword it to ask again.".into(),
        ),
        Decision::Unavailable { remedy } => {
            (StopReason::PendingApproval, None, format!("This run needs a person's approval, and nobody could be asked. {remedy}"))
        }
        Decision::Pending { request_id } => (
            StopReason::PendingApproval,
            Some(request_id),
            "A person has been asked to approve this run: repeat exactly the same call, and it runs once they have.".into(),
        ),
        _ => (StopReason::PendingApproval, None, "The run did not start: repeat the call.".into()),
    };
    let mut run = Run::new(plan.run_id);
    run.end(reason);
    let why = match question.estimate {
        Some(estimate) => {
            format!("The estimate of ${estimate} is at or over the workflow's approval_threshold_usd.")
        }
        None => "The workflow has an approval_threshold_usd, and a model with no known price.".into(),
    };
    run.warnings = vec![why, "No model was called and nothing was spent.".into()];
    run.warnings.extend(plan.comments.iter().map(|comment| format!("{COMMENT} {comment}")));
    run.approval = Some(Approval { request_id, estimated_cost_usd: question.estimate });
    run.next = Some(next);
    run
}
