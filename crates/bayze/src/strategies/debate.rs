//! Two sides open at once, rebut each other for some rounds, and an arbiter rules.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out};
use crate::agreement::agreement;
use crate::engine::call::{Call, Purpose, Text};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::{Rules, items};
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, Exchange, Run, StopReason, prompts};

struct Speech {
    side: usize,
    round: String,
    text: Text,
}

pub struct Debate;

#[async_trait]
impl Strategy for Debate {
    fn keys(&self) -> Keys {
        Keys { required: &["judge"], optional: &["stances", "rounds"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        rules.refuse(items(&workflow["steps"]).len() != 2, path, "steps", "a debate has exactly 2 steps");
    }

    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role> {
        workflow.judge.iter().collect()
    }

    fn least_steps(&self, _: &Workflow) -> (usize, &'static str) {
        (2, "a side of the debate")
    }

    fn verdict_roles<'w>(&self, workflow: &'w Workflow) -> Vec<(&'w Role, bool)> {
        workflow.judge.iter().map(|judge| (judge, judge.evaluate.is_some())).collect()
    }

    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        let workflow = &estimator.plan.workflow;
        let speeches: Vec<_> =
            (0..=workflow.rounds).flat_map(|_| [(0, "opening", ""), (1, "opening", "")]).collect();
        let mut total = closing::ceiling(
            estimator,
            workflow.judge.as_ref()?,
            prompts::ruling(&speeches),
            speeches.len(),
        )?;
        for (side, step) in workflow.steps.iter().enumerate() {
            let call = Call::step(side, step, Purpose::Material);
            let opening = estimator.call(&call, prompts::opening(stance(workflow, side)), 0)?;
            let rebuttal = estimator.call(&call, prompts::rebuttal(stance(workflow, side), "", ""), 2)?;
            total = total + opening + rebuttal.times(workflow.rounds.into());
        }
        Some(total)
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        let speeches = match argue(session).await {
            Ok(speeches) => speeches,
            Err(reason) => return reason,
        };
        let workflow = &session.plan.workflow;
        run.agreement = agreement([0, 1].into_iter().filter_map(|side| position(&speeches, side)));
        for Speech { side, round, text } in &speeches {
            let step = &workflow.steps[*side];
            let (name, model) = (step.name.clone(), step.target.model.clone());
            run.debate_exchanges.push(Exchange {
                name,
                model,
                round: round.clone(),
                content: text.content.clone(),
            });
        }
        let blocks = run
            .debate_exchanges
            .iter()
            .map(|e| (format!("{}/{} · {}", e.name, e.model, e.round), e.content.as_str()));
        run.deliver(fan_out::side_by_side(blocks), speeches.iter().any(|speech| speech.text.truncated));

        let Some(arbiter) = &workflow.judge else { return StopReason::Completed };
        let order = fan_out::shuffled(2);
        let mut heard: Vec<_> =
            speeches.iter().map(|s| (order[s.side], s.round.as_str(), s.text.content.as_str())).collect();
        heard.sort_by_key(|(position, round, _)| (*round, *position));
        match closing::write(session, "arbiter", arbiter, prompts::ruling(&heard)).await {
            Ok(text) => {
                run.deliver(text.content, text.truncated);
                StopReason::Completed
            }
            Err(failure) => closing::fall_back(
                session,
                Some(&failure),
                "There is no ruling, so the output is the transcript.",
            ),
        }
    }

    fn usage_hint(&self, _: &Workflow) -> Phrase {
        phrase!("hint-debate")
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let sides = workflow.steps.iter().enumerate().map(|(side, step)| {
            let mut node = Node::step(step);
            node.notes.extend(stance(workflow, side).map(Into::into));
            node
        });
        let note = phrase!("note-rules", rounds = workflow.rounds);
        drawing::fan_in(sides, workflow.judge.as_ref().map(|role| Node::role("arbiter", role, note)))
    }
}

/// What was said, in order. `Err` if neither side could open.
async fn argue(session: &Session<'_>) -> Result<Vec<Speech>, StopReason> {
    let workflow = &session.plan.workflow;
    let stance = |side| stance(workflow, side);
    let mut speeches = Vec::new();
    for round in 0..=workflow.rounds as usize {
        let positions = position(&speeches, 0).zip(position(&speeches, 1)).map(<[_; 2]>::from);
        if round > 0 && positions.is_none() {
            session.warn("One side gave no opening, so there were no rebuttals.");
            break;
        }
        let calls = workflow.steps.iter().enumerate().map(|(side, step)| {
            let mut call = Call::step(side, step, Purpose::Material);
            let (id, prompt) = match positions {
                None => ("opening".into(), prompts::opening(stance(side))),
                Some(held) => (
                    format!("{}-r{round}", step.name),
                    prompts::rebuttal(stance(side), held[side], held[1 - side]),
                ),
            };
            call.id = format!("{}.{id}", 2 * round + side + 1);
            (call, prompt)
        });
        let replies = session.write_all(calls.collect()).await;
        let without_any = fan_out::reason_without_text(session, &replies);
        let round = if round == 0 { "opening".into() } else { format!("round {round}") };
        for (side, reply) in replies.into_iter().enumerate() {
            speeches.extend(fan_out::usable(reply).map(|text| Speech { side, round: round.clone(), text }));
        }
        if speeches.is_empty() {
            return Err(without_any);
        }
    }
    Ok(speeches)
}

fn stance(workflow: &Workflow, side: usize) -> Option<&str> {
    workflow.stances.as_ref()?.get(side).map(String::as_str)
}

/// A side's latest speech.
fn position(speeches: &[Speech], side: usize) -> Option<&str> {
    speeches.iter().rfind(|speech| speech.side == side).map(|speech| speech.text.content.as_str())
}
