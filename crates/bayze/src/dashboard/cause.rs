//! What went wrong in a run, in sentences for people.

use runs::{Record, Step, StepStatus};

use super::bars::label;
use crate::ErrorKind;
use crate::words::{Phrase, phrase};

/// Why each step failed, and then why the run ended if they do not say. None for a run without a fault.
pub fn causes(record: &Record) -> Vec<Phrase> {
    let has_failed = |step: &&Step| {
        matches!(step.status, StepStatus::Failed | StepStatus::BudgetExceeded)
            && step.error_code != Some(ErrorKind::Cancelled)
    };
    let mut causes: Vec<_> =
        record.steps.iter().filter(has_failed).map(|step| of_step(step, record)).collect();
    causes.dedup();
    let reason = record.stop_reason.as_deref().unwrap_or("completed");
    match meaning(reason) {
        Some(_) if reason == "pending_approval" && record.approval_request_id.is_none() => {
            causes.push(phrase!("cause-nobody-asked"))
        }
        Some(meaning) => causes.insert(0, meaning),
        None if causes.is_empty() && !["completed", "tool_calls"].contains(&reason) => {
            causes.push(
                record
                    .warnings
                    .last()
                    .cloned()
                    .map_or_else(|| phrase!("ended-as", reason = reason.replace('_', " ")), Into::into),
            );
        }
        None => {}
    }
    causes
}

pub fn meaning(stop_reason: &str) -> Option<Phrase> {
    Some(match stop_reason {
        "cancelled" => phrase!("cause-cancelled"),
        "timed_out" => phrase!("cause-timed-out"),
        "interrupted" => phrase!("cause-interrupted"),
        "review_failed" => phrase!("cause-review-failed"),
        "invalid_json" => phrase!("cause-invalid-json"),
        "missing_required_input" => phrase!("cause-missing-input"),
        "pending_approval" => {
            phrase!("cause-pending-approval")
        }
        "approval_denied" => phrase!("cause-approval-denied"),
        "overloaded" => phrase!("cause-overloaded"),
        _ => return None,
    })
}

fn of_step(step: &Step, record: &Record) -> Phrase {
    let (name, opening) = (label(&step.name, step.sample), format!("Step {} (", step.name));
    let is_refused = step.status == StepStatus::BudgetExceeded;
    let is_about_it = |warning: &&String| match is_refused {
        true => warning.contains("was refused"),
        false => warning.starts_with(&opening),
    };
    match (
        step.error.as_ref().filter(|_| !is_refused),
        record.warnings.iter().find(is_about_it),
        step.error_code,
    ) {
        (Some(error), ..) => phrase!("step-failed", name, error),
        (_, Some(warning), _) => warning.as_str().into(),
        (.., Some(code)) => phrase!("step-failed-as", name, kind = phrase!("error-kind", kind = code.code())),
        _ => phrase!("step-ended-as", name, status = super::status(step.status.as_str())),
    }
}
