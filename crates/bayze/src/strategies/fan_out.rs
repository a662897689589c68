//! Giving the task to every step at once.

use futures::future::join_all;
use rand::seq::SliceRandom;

use crate::agreement::agreement;
use crate::engine::call::{Call, CallError, Purpose, Text};
use crate::engine::estimate::Estimator;
use crate::engine::plan::Plan;
use crate::engine::session::Session;
use crate::{Amount, Candidate, Run, StopReason, prompts};

/// Sets the run's candidates and their agreement, and delivers them side by side until something better
/// comes. `Err` if there is none.
pub async fn gather(session: &Session<'_>, run: &mut Run, purpose: Purpose) -> Result<(), StopReason> {
    let plan = &session.plan;
    let mut calls =
        plan.workflow.steps.iter().enumerate().map(|(index, step)| Call::step(index, step, purpose));
    let allowed = calls.by_ref().take(plan.limits.max_steps);
    let replies = join_all(allowed.map(|call| session.write(call, prompts::original(&plan.task)))).await;
    for call in calls {
        session.warn(format!("Step {} was cut off by max_steps.", call.name));
        call.skip(session);
    }
    let (asked, without_any) = (replies.len(), reason_without_text(session, &replies));
    for (step, reply) in plan.workflow.steps.iter().zip(replies) {
        if let Some(Text { content, truncated }) = usable(reply) {
            let (step_name, model_id) = (step.name.clone(), step.target.model.clone());
            run.candidates.push(Candidate { step_name, model_id, content, label: None, truncated });
        }
    }
    if run.candidates.is_empty() {
        return Err(without_any);
    }
    if run.candidates.len() < asked {
        session.warn(format!("{} of {asked} steps gave a candidate.", run.candidates.len()));
    }
    run.agreement = agreement(run.candidates.iter().map(|candidate| candidate.content.as_str()));
    let blocks =
        run.candidates.iter().map(|c| (format!("{}/{}", c.step_name, c.model_id), c.content.as_str()));
    run.deliver(side_by_side(blocks), run.candidates.iter().any(|candidate| candidate.truncated));
    Ok(())
}

pub fn ceiling(estimator: &Estimator<'_>, purpose: Purpose) -> Option<Amount> {
    let Plan { workflow, task, .. } = estimator.plan;
    let calls = workflow.steps.iter().enumerate().map(|(index, step)| Call::step(index, step, purpose));
    calls.map(|call| estimator.call(&call, prompts::original(task), 0)).sum()
}

pub fn usable(reply: Result<Text, CallError>) -> Option<Text> {
    reply.ok().filter(|text| !text.content.trim().is_empty())
}

/// Why the run stops if none of these replies is usable.
pub fn reason_without_text(session: &Session<'_>, replies: &[Result<Text, CallError>]) -> StopReason {
    let stopped = replies.iter().find_map(|reply| match reply {
        Err(CallError::Stopped(reason)) => Some(*reason),
        _ => None,
    });
    session.interruption().or(stopped).unwrap_or(StopReason::WorkflowExhausted)
}

/// Texts under their headings.
pub fn side_by_side<'t>(blocks: impl Iterator<Item = (String, &'t str)>) -> String {
    blocks.map(|(heading, text)| format!("[{heading}]\n{text}")).collect::<Vec<_>>().join("\n\n---\n\n")
}

/// The order in which a judge sees `count` texts: random, since models favour a position.
pub fn shuffled(count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(&mut rand::rng());
    order
}
