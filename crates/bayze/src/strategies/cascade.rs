//! Steps in order, as a rule from cheap to dear, until one's samples all give the same answer.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{Node, Stages};
use super::{Keys, Strategy, fan_out, vote};
use crate::engine::call::{Call, Purpose};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::{Rules, items};
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, Run, StopReason};

pub struct Cascade;

#[async_trait]
impl Strategy for Cascade {
    fn keys(&self) -> Keys {
        Keys { optional: &["extract"], of_steps: &["samples"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        rules.refuse_previous(path, items(&workflow["steps"]).get(..1).unwrap_or_default());
    }

    fn roles<'w>(&self, _: &'w Workflow) -> Vec<&'w Role> {
        Vec::new()
    }

    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        fan_out::ceiling(estimator, Purpose::Answer)
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        let steps = &session.plan.workflow.steps;
        let allowed = steps.len().min(session.plan.limits.max_steps);
        let mut index = 0;
        let reason = loop {
            let end = try_step(session, run, index, index + 1 == allowed).await;
            index += 1;
            if let Some(reason) = end {
                break reason;
            }
        };
        for (index, step) in steps.iter().enumerate().take(allowed).skip(index) {
            Call::step(index, step, Purpose::Answer).skip(session);
        }
        fan_out::skip_beyond_max_steps(session);
        reason
    }

    fn usage_hint(&self, _: &Workflow) -> Phrase {
        phrase!("hint-cascade")
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let stage = |(index, step)| {
            let mut node = Node { is_conditional: index > 0, ..Node::step(step) };
            node.notes.splice(..0, (index > 0).then(|| phrase!("note-if-disagreed")));
            vec![node]
        };
        workflow.steps.iter().enumerate().map(stage).collect()
    }
}

/// Why the run ends with this step, if it does. The last always ends it.
async fn try_step(session: &Session<'_>, run: &mut Run, index: usize, is_last: bool) -> Option<StopReason> {
    let samples = session.plan.workflow.steps[index].samples() as usize;
    let purpose = if is_last && samples == 1 { Purpose::LastWord } else { Purpose::Answer };
    let first_call = session.amend(|steps| steps.len());
    run.candidates =
        match fan_out::sample(session, index..index + 1, purpose, run.final_output.as_deref()).await {
            Ok(candidates) => candidates,
            Err(reason) => return (is_last || reason != StopReason::WorkflowExhausted).then_some(reason),
        };
    let leaders = vote::count(session, run);
    run.deliver_candidate(leaders.first().map_or(0, |members| members[0]));
    if is_last && vote::is_left_open(session, run, first_call) {
        return Some(StopReason::BudgetExceeded);
    }
    if is_last && leaders.len() > 1 {
        session.warn(vote::TIE);
    }
    let is_agreed = run.votes.first().is_some_and(|vote| vote.count == samples);
    (is_agreed || is_last).then(|| {
        vote::warn_of_lines_below(session, run, &leaders);
        StopReason::Completed
    })
}
