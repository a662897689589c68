//! Giving the task to every step at once.

use std::ops::Range;

use rand::seq::SliceRandom;
use serde_json::Value;

use crate::agreement::agreement;
use crate::engine::call::{Call, CallError, Purpose, Text};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::{Rules, items};
use crate::settings::{StepPlan, Workflow};
use crate::{Amount, Candidate, Run, StopReason, prompts};

pub fn check(rules: &mut Rules<'_>, path: &str, workflow: &Value) {
    rules.refuse_previous(path, items(&workflow["steps"]));
}

/// Sets the run's candidates and their agreement, and delivers them side by side until something better
/// comes. `Err` if there is none.
pub async fn gather(session: &Session<'_>, run: &mut Run, purpose: Purpose) -> Result<(), StopReason> {
    let plan = &session.plan;
    let allowed = plan.limits.max_steps.min(plan.workflow.steps.len());
    let outcome = sample(session, 0..allowed, purpose, None).await;
    skip_beyond_max_steps(session);
    run.candidates = outcome?;
    let asked: u32 = plan.workflow.steps[..allowed].iter().map(StepPlan::samples).sum();
    if run.candidates.len() < asked as usize {
        let unit = if asked as usize == allowed { "steps" } else { "samples" };
        session.warn(format!("{} of {asked} {unit} gave a candidate.", run.candidates.len()));
    }
    run.agreement = agreement(run.candidates.iter().map(|candidate| candidate.content.as_str()));
    run.deliver(every_candidate(run), run.candidates.iter().any(|candidate| candidate.truncated));
    Ok(())
}

pub fn every_candidate(run: &Run) -> String {
    side_by_side(
        run.candidates.iter().map(|c| (format!("{}/{}", c.step_name, c.model_id), c.content.as_str())),
    )
}

/// Every sample of these steps at once. `Err` if none gave a text.
pub async fn sample(
    session: &Session<'_>,
    steps: Range<usize>,
    purpose: Purpose,
    previous: Option<&str>,
) -> Result<Vec<Candidate>, StopReason> {
    let all = &session.plan.workflow.steps;
    let calls = steps.clone().flat_map(|index| Call::samples(index, &all[index], purpose));
    let replies = session.write_all(calls.map(|call| (call, prompts::original(previous))).collect()).await;
    let without_any = reason_without_text(session, &replies);
    let authors = all[steps].iter().flat_map(|step| std::iter::repeat_n(step, step.samples() as usize));
    let candidate = |(step, reply): (&StepPlan, _)| {
        let Text { content, truncated } = usable(reply)?;
        Some(Candidate {
            step_name: step.name.clone(),
            model_id: step.target.model.clone(),
            content,
            label: None,
            truncated,
        })
    };
    let candidates: Vec<_> = authors.zip(replies).filter_map(candidate).collect();
    if candidates.is_empty() { Err(without_any) } else { Ok(candidates) }
}

pub fn skip_beyond_max_steps(session: &Session<'_>) {
    for (index, step) in session.plan.workflow.steps.iter().enumerate().skip(session.plan.limits.max_steps) {
        session.warn(format!("Step {} was cut off by max_steps.", step.name));
        Call::step(index, step, Purpose::Material).skip(session);
    }
}

/// Every sample of every step.
pub fn ceiling(estimator: &Estimator<'_>, purpose: Purpose) -> Option<Amount> {
    let cost = |(index, step): (usize, &StepPlan)| {
        Some(
            estimator
                .call(&Call::step(index, step, purpose), prompts::original(None), 1)?
                .times(step.samples().into()),
        )
    };
    estimator.plan.workflow.steps.iter().enumerate().map(cost).sum()
}

/// An empty place for each candidate.
pub fn blanks(workflow: &Workflow) -> Vec<&'static str> {
    vec![""; workflow.steps.iter().map(|step| step.samples() as usize).sum()]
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
