//! Holding a call until a person has answered, and telling the agent how that ended.

pub mod diff;
#[cfg(feature = "cli")]
mod lazy;
mod mask;
mod question;

use std::time::Duration;

use mcp_core::{ApprovalQuestion, Approver, Decision, Ending, Outcome, ToolError};
use tokio::time::{Instant, timeout};

#[cfg(feature = "cli")]
pub use self::lazy::LazyApprover;
pub use self::question::{Draft, digest_of};
use crate::rules::Verdict;

/// How long one look at a request may take. It is well within the minute that hosts give beyond the wait.
const ASK_TIMEOUT: Duration = Duration::from_secs(25);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);

/// Asks, and waits for up to `wait` or until `stop` completes. `on_pending` gets each new request's id.
/// The outcome names the last of those, unless the approver named another.
///
/// Once a request is open, an approver that fails is tried again, so that a restart loses no answer.
pub async fn hold(
    approver: &dyn Approver,
    question: &ApprovalQuestion,
    wait: Duration,
    stop: impl Future<Output = ()>,
    on_pending: impl Fn(&str),
) -> Outcome {
    let (deadline, mut stop) = (Instant::now() + wait, std::pin::pin!(stop));
    let mut open: Option<String> = None;
    let mut outcome = loop {
        let remedy = "DecisionPing did not reply in time.".to_owned();
        let outcome = timeout(ASK_TIMEOUT, approver.ask_in_full(question))
            .await
            .unwrap_or(Outcome::new(Decision::Unavailable { remedy }));
        if let Decision::Pending { request_id } = &outcome.decision
            && open.as_ref() != Some(request_id)
        {
            on_pending(open.insert(request_id.clone()));
        }
        let left = deadline.saturating_duration_since(Instant::now()).min(LONGEST_WAIT);
        let is_open = matches!(outcome.decision, Decision::Pending { .. } | Decision::Unavailable { .. });
        let Some(request_id) = open.as_ref().filter(|_| is_open && !left.is_zero()) else {
            break outcome;
        };
        let waiting = async {
            match outcome.decision {
                Decision::Pending { .. } => approver.wait(request_id, left).await,
                _ => tokio::time::sleep(PAUSE_AFTER_FAULT).await,
            }
        };
        tokio::select! {
            biased;
            () = &mut stop => break Outcome::new(Decision::Pending { request_id: request_id.clone() }),
            _ = timeout(left, waiting) => {}
        }
    };
    outcome.request_id = outcome.request_id.or(open);
    outcome
}

/// Why the call must not run; `None` if it may.
pub fn refusal(outcome: &Outcome) -> Option<ToolError> {
    let mut error = match &outcome.decision {
        Decision::Granted => return None,
        Decision::Pending { request_id } => {
            let next =
                "Repeat exactly the same call to collect the answer. Do not reach the same end another way.";
            let message = "The call did not run: it needs a person's approval, and nobody has answered yet.";
            ToolError::new("pending_approval", message)
                .with("requestId", request_id.as_str())
                .with("next", next)
        }
        Decision::Denied { request_id } => {
            let cause = match outcome.ending {
                Some(Ending::Expired) => "the request for approval expired unanswered",
                Some(Ending::Cancelled) => "the request for approval was cancelled",
                _ => "a person rejected it",
            };
            let error = ToolError::new("approval_denied", format!("The call did not run: {cause}."));
            let error = request_id.iter().fold(error, |error, id| error.with("requestId", id.as_str()));
            error.with("next", "Do not repeat it, or reach the same end another way. Tell the user.")
        }
        Decision::Unavailable { remedy } => unavailable(remedy),
        _ => unavailable("The answer was not understood."),
    };
    error.message.extend(comments(outcome).map(|comments| format!(" {comments}")));
    Some(error)
}

fn unavailable(remedy: &str) -> ToolError {
    ToolError::new(
        "approval_unavailable",
        format!("The call did not run: it needs a person's approval, and nobody can be asked. {remedy}"),
    )
}

pub fn comments(outcome: &Outcome) -> Option<String> {
    let lines: Vec<_> = outcome.comments.iter().map(|comment| format!("Comment from {comment}")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub fn denied_by_rule(verdict: &Verdict) -> ToolError {
    let cause = match (&verdict.rule, &verdict.reason) {
        (Some(rule), _) => format!("the rule `{rule}` denies it"),
        (None, Some(_)) => "it is always denied".into(),
        (None, None) => "no rule allows it".into(),
    };
    let message = format!("The call did not run: {cause}. {}", verdict.reason.as_deref().unwrap_or_default());
    ToolError::new("denied_by_rule", message.trim_end())
}

/// So that an agent's text cannot pass for a line of ours.
pub fn one_line(text: &str) -> String {
    text.trim().replace(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'], " ⏎ ").replace('\0', "<U+0000>")
}

pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text.into(),
    }
}
