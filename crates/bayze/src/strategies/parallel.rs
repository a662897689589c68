//! Every step answers at once. A judge, if there is one, picks the winner without knowing who wrote what.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out, judging};
use crate::engine::call::Purpose;
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::Rules;
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, Run, StopReason};

pub struct Parallel;

#[async_trait]
impl Strategy for Parallel {
    fn keys(&self) -> Keys {
        Keys { optional: &["judge", "judges"], of_steps: &["samples"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        fan_out::check(rules, path, workflow);
        judging::check(rules, path, workflow);
    }

    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role> {
        workflow.panel()
    }

    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        Some(fan_out::ceiling(estimator, Purpose::Answer)? + judging::ceiling(estimator)?)
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        if let Err(reason) = fan_out::gather(session, run, Purpose::Answer).await {
            return reason;
        }
        if session.plan.workflow.panel().is_empty() {
            return StopReason::Completed;
        }
        if run.candidates.len() < 2 {
            session.warn("The judge was skipped: it needs two candidates.");
            return StopReason::Completed;
        }
        let each_alone: Vec<_> = (0..run.candidates.len()).map(|index| vec![index]).collect();
        match judging::pick(session, run, &each_alone).await {
            Ok(reason) => reason,
            Err(failure) => closing::fall_back(
                session,
                failure.as_ref(),
                "No winner was chosen, so the output is every candidate.",
            ),
        }
    }

    fn usage_hint(&self, workflow: &Workflow) -> Phrase {
        match workflow.panel().len() {
            0 => phrase!("hint-parallel"),
            1 => phrase!("hint-judge"),
            _ => phrase!("hint-panel"),
        }
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        drawing::fan_in(workflow.steps.iter().map(Node::step), judging::draw(workflow, phrase!("note-picks")))
    }
}
