//! Every step answers at once, and the most common answer wins.

use std::collections::HashSet;

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out, judging};
use crate::answers::{Group, answer_in, comparable, could_change_winner, is_json, tally};
use crate::engine::call::Purpose;
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::Rules;
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, Run, StepStatus, StopReason};

pub const TIE: &str = "The vote is a tie, so the earliest of the tied answers wins.";

pub struct Vote;

#[async_trait]
impl Strategy for Vote {
    fn keys(&self) -> Keys {
        Keys { optional: &["extract", "judge", "judges"], of_steps: &["samples"], ..Keys::default() }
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
        let leaders = count(session, run);
        let Some(earliest) = leaders.first() else {
            session.warn("No candidate has an answer, so there is no winner.");
            return session.interruption().unwrap_or(StopReason::WorkflowExhausted);
        };
        run.deliver_candidate(earliest[0]);
        warn_of_lines_below(session, run, &leaders);
        if is_left_open(session, run, 0) {
            return StopReason::BudgetExceeded;
        }
        if leaders.len() == 1 {
            return StopReason::Completed;
        }
        match judging::pick(session, run, &leaders).await {
            Ok(reason) => reason,
            Err(failure) => closing::fall_back(session, failure.as_ref(), TIE),
        }
    }

    fn usage_hint(&self, _: &Workflow) -> Phrase {
        phrase!("hint-vote")
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let judges = judging::draw(workflow, phrase!("note-if-tie"))
            .into_iter()
            .map(|node| Node { is_conditional: true, ..node });
        drawing::fan_in(workflow.steps.iter().map(Node::step), judges)
    }
}

/// Sets the run's votes, and gives the candidates behind each of the most common answers.
pub fn count(session: &Session<'_>, run: &mut Run) -> Vec<Vec<usize>> {
    let plan = &session.plan;
    // A caller's schema overrules the form of reply that `extract` was written for.
    let as_json = |text| answer_in(text, None).filter(|_| plan.schema.is_some() && is_json(text));
    let answer = |text| answer_in(text, plan.workflow.extract.as_ref()).or_else(|| as_json(text));
    // The last match in a text that was cut short may be a step on the way.
    let whole = run.candidates.iter().enumerate().filter(|(_, candidate)| !candidate.truncated);
    let groups = tally(whole.filter_map(|(index, candidate)| Some((index, answer(&candidate.content)?))));
    let abstained = run.candidates.len() - groups.iter().map(|group| group.members.len()).sum::<usize>();
    if abstained > 0 {
        session.warn(format!("{abstained} of {} candidates have no vote: they were cut short, or extract finds no answer in them.", run.candidates.len()));
    }
    let vote = |group: &Group<'_>| crate::Vote { answer: group.answer.into(), count: group.members.len() };
    run.votes = groups.iter().map(vote).collect();
    let most = run.votes.first().map_or(0, |vote| vote.count);
    groups.into_iter().map(|group| group.members).take_while(|members| members.len() == most).collect()
}

/// Where candidates that agree differ below their answer, it may go on there, or be taken back.
pub fn warn_of_lines_below(session: &Session<'_>, run: &Run, leaders: &[Vec<usize>]) {
    let Some(extract) = &session.plan.workflow.extract else { return };
    let below = |index: &usize| {
        let text = &run.candidates[*index].content;
        // In JSON, the pattern has picked a field on purpose.
        let lines = if is_json(text) { "" } else { extract.lines_below(text) };
        comparable(&lines.replace('`', ""))
    };
    let differ = |members: &Vec<usize>| members.iter().map(below).collect::<HashSet<_>>().len() > 1;
    if leaders.iter().any(differ) {
        session.warn(
            "The candidates with the winning answer differ in the lines below it, which were not compared. Check that \
             they do not add to it or take it back.",
        );
    }
}

/// Whether the budget refused enough samples to change the winner, of the calls from `first_call` on. Warns if so.
pub fn is_left_open(session: &Session<'_>, run: &Run, first_call: usize) -> bool {
    let refused = session.amend(|steps| {
        steps.iter().skip(first_call).filter(|step| step.status == StepStatus::BudgetExceeded).count()
    });
    let is_open = could_change_winner(refused, run.votes.iter().map(|vote| vote.count).collect());
    if is_open {
        session.warn("The samples that the budget refused could have changed the winner.");
    }
    is_open
}
