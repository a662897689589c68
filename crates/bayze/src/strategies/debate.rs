//! Two sides open at once, rebut each other for some rounds, and an arbiter rules.

use futures::future::join_all;

use super::{closing, fan_out};
use crate::agreement::agreement;
use crate::engine::call::{Call, Purpose, Text};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::Workflow;
use crate::{Amount, Exchange, Run, StopReason, prompts};

struct Speech {
    side: usize,
    round: String,
    text: Text,
}

pub async fn run(session: &Session<'_>, run: &mut Run) -> StopReason {
    let speeches = match argue(session).await {
        Ok(speeches) => speeches,
        Err(reason) => return reason,
    };
    let workflow = &session.plan.workflow;
    run.agreement = agreement([0, 1].into_iter().filter_map(|side| position(&speeches, side)));
    for Speech { side, round, text } in &speeches {
        let step = &workflow.steps[*side];
        let (name, model) = (step.name.clone(), step.seat.model.clone());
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
    let places = fan_out::shuffled(2);
    let mut heard: Vec<_> =
        speeches.iter().map(|s| (places[s.side], s.round.as_str(), s.text.content.as_str())).collect();
    heard.sort_by_key(|(place, round, _)| (*round, *place));
    match closing::write(session, "arbiter", arbiter, prompts::ruling(&session.plan.task, &heard)).await {
        Ok(text) => {
            run.deliver(text.content, text.truncated);
            StopReason::Completed
        }
        Err(failure) => {
            closing::fall_back(session, &failure, "There is no ruling, so the output is the transcript.")
        }
    }
}

/// What was said, in order. `Err` if neither side could open.
async fn argue(session: &Session<'_>) -> Result<Vec<Speech>, StopReason> {
    let (task, workflow) = (&session.plan.task, &session.plan.workflow);
    let stance = |side| stance(workflow, side);
    let mut speeches = Vec::new();
    for round in 0..=workflow.rounds as usize {
        let positions = position(&speeches, 0).zip(position(&speeches, 1)).map(<[_; 2]>::from);
        if round > 0 && positions.is_none() {
            session.warn("One side gave no opening, so there were no rebuttals.");
            break;
        }
        let replies = join_all(workflow.steps.iter().enumerate().map(|(side, step)| {
            let mut call = Call::step(side, step, Purpose::Material);
            let (id, prompt) = match positions {
                None => ("opening".into(), prompts::opening(task, stance(side))),
                Some(held) => (
                    format!("{}-r{round}", step.name),
                    prompts::rebuttal(task, stance(side), held[side], held[1 - side]),
                ),
            };
            call.id = format!("{}.{id}", 2 * round + side + 1);
            session.write(call, prompt)
        }))
        .await;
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

pub fn ceiling(estimator: &Estimator<'_>) -> Option<Amount> {
    let (task, workflow) = (&estimator.plan.task, &estimator.plan.workflow);
    let speeches: Vec<_> =
        (0..=workflow.rounds).flat_map(|_| [(0, "opening", ""), (1, "opening", "")]).collect();
    let mut total = closing::ceiling(
        estimator,
        workflow.judge.as_ref()?,
        prompts::ruling(task, &speeches),
        speeches.len(),
    )?;
    for (side, step) in workflow.steps.iter().enumerate() {
        let call = Call::step(side, step, Purpose::Material);
        let opening = estimator.call(&call, prompts::opening(task, stance(workflow, side)), 0)?;
        let rebuttal = estimator.call(&call, prompts::rebuttal(task, stance(workflow, side), "", ""), 2)?;
        total = total + opening + rebuttal.times(workflow.rounds.into());
    }
    Some(total)
}

fn stance(workflow: &Workflow, side: usize) -> Option<&str> {
    workflow.stances.as_ref()?.get(side).map(String::as_str)
}

/// A side's latest speech.
fn position(speeches: &[Speech], side: usize) -> Option<&str> {
    speeches.iter().rfind(|speech| speech.side == side).map(|speech| speech.text.content.as_str())
}
