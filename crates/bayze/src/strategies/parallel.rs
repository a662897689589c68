//! Every step answers at once. A judge, if there is one, picks the winner without knowing who wrote what.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out};
use crate::engine::call::{Call, Purpose};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::{Rules, has};
use crate::settings::{Role, Workflow};
use crate::{Amount, CheckId, JudgeSummary, Run, StopReason, prompts, verdicts, word};

const JUDGE_TIMEOUT_MS: u64 = 60_000;

pub struct Parallel;

#[async_trait]
impl Strategy for Parallel {
    fn keys(&self) -> Keys {
        Keys { optional: &["judge"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        rules.refuse(
            has(&workflow["judge"], "evaluate"),
            path,
            "judge.evaluate",
            "a parallel's judge only picks a winner, so has no text to check",
        );
    }

    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role> {
        workflow.judge.iter().collect()
    }

    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        let workflow = &estimator.plan.workflow;
        let candidates = fan_out::ceiling(estimator, Purpose::Answer)?;
        let Some(judge) = &workflow.judge else { return Some(candidates) };
        let call = Call::role("judge", judge, JUDGE_TIMEOUT_MS, Purpose::Verdict);
        let prompt = prompts::selection(&estimator.plan.task, &vec![""; workflow.steps.len()]);
        Some(candidates + estimator.call(&call, prompt, workflow.steps.len())?)
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        if let Err(reason) = fan_out::gather(session, run, Purpose::Answer).await {
            return reason;
        }
        let Some(judge) = &session.plan.workflow.judge else { return StopReason::Completed };
        if run.candidates.len() < 2 {
            session.warn("The judge was skipped: it needs two candidates.");
            return StopReason::Completed;
        }

        let order = fan_out::shuffled(run.candidates.len());
        for (place, &index) in order.iter().enumerate() {
            run.candidates[index].label = Some(verdicts::label(place));
        }
        let texts: Vec<_> = order.iter().map(|&index| run.candidates[index].content.as_str()).collect();
        let read = |reply: &str, material: &str| {
            let selection =
                verdicts::selection(reply, material, order.len()).map_err(|fault| word(&fault))?;
            let winner = run.candidates[order[selection.place]].clone();
            let detail = format!("winner={}", winner.step_name);
            Ok(((winner, selection.reason), detail))
        };
        let call = Call::role("judge", judge, JUDGE_TIMEOUT_MS, Purpose::Verdict);
        match session
            .decide(call, prompts::selection(&session.plan.task, &texts), CheckId::JudgeSelection, read)
            .await
        {
            Ok((winner, reason)) => {
                let (provider_id, model_id) = (judge.target.provider.clone(), judge.target.model.clone());
                run.judge_summary =
                    Some(JudgeSummary { winner_step: winner.step_name, provider_id, model_id, reason });
                run.deliver(winner.content, winner.truncated);
                StopReason::Completed
            }
            Err(failure) => closing::fall_back(
                session,
                &failure,
                "No winner was chosen, so the output is every candidate.",
            ),
        }
    }

    fn usage_hint(&self, workflow: &Workflow) -> &'static str {
        match workflow.judge {
            Some(_) => "Several models answer, and a judge picks the best.",
            None => "Several models answer, and you get every answer to compare.",
        }
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let judge = workflow.judge.as_ref().map(|role| Node::role("judge", role, "picks one"));
        drawing::fan_in(workflow.steps.iter().map(Node::step), judge)
    }
}
