//! A mixture of agents: every step answers at once, and an aggregator merges the answers.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out};
use crate::engine::call::{CallError, Purpose};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::Rules;
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, CheckId, CheckResult, Run, StopReason, prompts};

pub struct Moa;

#[async_trait]
impl Strategy for Moa {
    fn keys(&self) -> Keys {
        Keys { required: &["aggregate"], of_steps: &["samples"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        fan_out::check(rules, path, workflow);
    }

    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role> {
        workflow.aggregate.iter().collect()
    }

    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        let workflow = &estimator.plan.workflow;
        let blanks = fan_out::blanks(workflow);
        let merging = closing::ceiling(
            estimator,
            workflow.aggregate.as_ref()?,
            prompts::merger(&blanks),
            blanks.len(),
        )?;
        Some(fan_out::ceiling(estimator, Purpose::Material)? + merging)
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        if let Err(reason) = fan_out::gather(session, run, Purpose::Material).await {
            return reason;
        }
        let Some(aggregator) = &session.plan.workflow.aggregate else { return StopReason::Completed };
        let order = fan_out::shuffled(run.candidates.len());
        let texts: Vec<_> = order.iter().map(|&index| run.candidates[index].content.as_str()).collect();
        match closing::write(session, "aggregate", aggregator, prompts::merger(&texts)).await {
            Ok(text) => {
                run.deliver(text.content, text.truncated);
                StopReason::Completed
            }
            Err(failure) => {
                if let CallError::Provider(kind) = failure {
                    let failed = CheckResult::new(CheckId::AggregateOutput, false, Some(kind.code().into()));
                    session.amend(|steps| steps.last_mut().map(|step| step.checks.push(failed)));
                }
                closing::fall_back(
                    session,
                    Some(&failure),
                    "The candidates were not merged, so the output is all of them.",
                )
            }
        }
    }

    fn usage_hint(&self, _: &Workflow) -> Phrase {
        phrase!("hint-mixture")
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let aggregator =
            workflow.aggregate.as_ref().map(|role| Node::role("aggregate", role, phrase!("note-merges")));
        drawing::fan_in(workflow.steps.iter().map(Node::step), aggregator)
    }
}
