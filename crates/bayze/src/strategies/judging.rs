//! A judge, or a panel of them, picks among candidates without knowing who wrote what.

use futures::future::join_all;
use serde_json::Value;

use super::drawing::Node;
use super::fan_out;
use crate::answers::could_change_winner;
use crate::engine::call::{Call, CallError, Purpose};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::{Rules, has, items};
use crate::settings::{Role, Workflow};
use crate::words::Phrase;
use crate::{Amount, Ballot, Candidate, CheckId, JudgeSummary, Run, StopReason, prompts, verdicts, word};

const TIMEOUT_MS: u64 = 60_000;
const NAME: &str = "judge";

pub fn check(rules: &mut Rules<'_>, path: &str, workflow: &Value) {
    let panel = items(&workflow["judges"])
        .iter()
        .enumerate()
        .map(|(index, judge)| (format!("judges.{index}"), judge));
    for (key, judge) in panel.chain([(NAME.into(), &workflow[NAME])]) {
        rules.refuse(
            has(judge, "evaluate"),
            path,
            &format!("{key}.evaluate"),
            "this judge only picks a winner, so has no text to check",
        );
    }
    rules.refuse(
        has(workflow, NAME) && has(workflow, "judges"),
        path,
        "judges",
        "stands in place of judge; give one of them",
    );
    let can_judge = |judge: &Value| {
        let others = items(&workflow["steps"]).iter().filter(|step| step["model"] != judge["model"]);
        others.map(|step| step["samples"].as_u64().unwrap_or(1).min(2)).sum::<u64>() >= 2
    };
    let panel = items(&workflow["judges"]);
    rules.refuse(
        !has(workflow, NAME) && !panel.is_empty() && !panel.iter().any(can_judge),
        path,
        "judges",
        "none of them could judge: each needs two candidates of models other than its own",
    );
}

pub fn ceiling(estimator: &Estimator<'_>) -> Option<Amount> {
    let workflow = &estimator.plan.workflow;
    let blanks = fan_out::blanks(workflow);
    let cost = |judge| {
        estimator.call(
            &Call::role(NAME, judge, TIMEOUT_MS, Purpose::Verdict),
            prompts::selection(&blanks),
            blanks.len(),
        )
    };
    workflow.panel().into_iter().map(cost).sum()
}

pub fn draw<'w>(workflow: &'w Workflow, note: Phrase) -> Vec<Node<'w>> {
    workflow.panel().into_iter().map(|judge| Node::role(NAME, judge, note.clone())).collect()
}

/// Chooses among groups of candidates, each shown by its first, delivers the winner, and says how the run ends.
/// `Err` if no judge chose, with the failure if one was asked.
pub async fn pick(
    session: &Session<'_>,
    run: &mut Run,
    among: &[Vec<usize>],
) -> Result<StopReason, Option<CallError>> {
    let workflow = &session.plan.workflow;
    let is_panel = workflow.judge.is_none();
    let mut sittings = Vec::new();
    for (place, judge) in workflow.panel().into_iter().enumerate() {
        let name = if is_panel { format!("{NAME}-{}", place + 1) } else { NAME.into() };
        let is_own = |index: &usize| is_panel && run.candidates[*index].model_id == judge.target.model;
        let order: Vec<_> = fan_out::shuffled(among.len())
            .into_iter()
            .map(|place| &among[place])
            .filter(|group| !group.iter().any(is_own))
            .map(|group| group[0])
            .collect();
        if order.len() < 2 {
            session.warn(format!("{} did not judge: it needs two candidates of other models.", judge.target));
            session.skip(name.clone(), &name, &judge.target);
        } else {
            sittings.push((name, judge, order));
        }
    }
    if let [(_, _, order)] = &sittings[..] {
        order
            .iter()
            .enumerate()
            .for_each(|(place, index)| run.candidates[*index].label = Some(verdicts::label(place)));
    }
    let asking =
        sittings.iter().map(|(name, judge, order)| ask(session, name, judge, order, &run.candidates));
    let (mut ballots, mut stopped, mut failure) = (Vec::new(), Vec::new(), None);
    for outcome in join_all(asking).await {
        match outcome {
            Ok(ballot) => ballots.push(ballot),
            Err(CallError::Stopped(reason)) => stopped.push(reason),
            Err(error) => failure = Some(error),
        }
    }
    let count = |index: usize| ballots.iter().filter(|(chosen, _)| *chosen == index).count();
    let (winner, first) = ballots
        .iter()
        .min_by_key(|(chosen, _)| (std::cmp::Reverse(count(*chosen)), *chosen))
        .ok_or(stopped.first().copied().map(CallError::Stopped).or(failure))?;
    if ballots.iter().any(|(chosen, _)| chosen != winner && count(*chosen) == count(*winner)) {
        session.warn("The judges are tied, so the earliest of their choices wins.");
    }
    let Ballot { winner_step, provider_id, model_id, reason } = first.clone();
    let panel = ballots.iter().filter(|_| is_panel).map(|(_, ballot)| ballot.clone()).collect();
    run.judge_summary = Some(JudgeSummary { winner_step, provider_id, model_id, reason, panel });
    run.deliver_candidate(*winner);
    if could_change_winner(stopped.len(), among.iter().map(|group| count(group[0])).collect()) {
        session.warn("The judges that were stopped could have changed the winner.");
        return Ok(stopped[0]);
    }
    Ok(StopReason::Completed)
}

/// `order` has the indexes of the candidates that this judge is shown.
async fn ask(
    session: &Session<'_>,
    name: &str,
    judge: &Role,
    order: &[usize],
    candidates: &[Candidate],
) -> Result<(usize, Ballot), CallError> {
    let texts: Vec<_> = order.iter().map(|&index| candidates[index].content.as_str()).collect();
    let read = |reply: &str, material: &str| {
        let selection = verdicts::selection(reply, material, order.len()).map_err(|fault| word(&fault))?;
        let winner = order[selection.place];
        let ballot = Ballot {
            winner_step: candidates[winner].step_name.clone(),
            provider_id: judge.target.provider.clone(),
            model_id: judge.target.model.clone(),
            reason: selection.reason,
        };
        let detail = format!("winner={}", ballot.winner_step);
        Ok(((winner, ballot), detail))
    };
    let call = Call::role(name, judge, TIMEOUT_MS, Purpose::Verdict);
    session.decide(call, prompts::selection(&texts), CheckId::JudgeSelection, read).await
}
