//! Every step answers at once, and the most common answer wins.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{self, Node, Stages};
use super::{Keys, Strategy, closing, fan_out, judging};
use crate::answers::{answer_in, tally};
use crate::engine::call::Purpose;
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::settings::rules::Rules;
use crate::settings::{Role, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, Run, StopReason};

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
        let Some(&earliest) = leaders.first() else {
            session.warn("No candidate has an answer, so there is no winner.");
            return session.interruption().unwrap_or(StopReason::WorkflowExhausted);
        };
        run.deliver_candidate(earliest);
        let refused = session.amend(|steps| {
            steps.iter().filter(|step| step.status == crate::StepStatus::BudgetExceeded).count()
        });
        let votes = |place: usize| run.votes.get(place).map_or(0, |vote| vote.count);
        if refused > 0 && refused >= votes(0) - votes(1) {
            session.warn("The samples that the budget refused could have changed the winner.");
            return StopReason::BudgetExceeded;
        }
        if leaders.len() == 1 {
            return StopReason::Completed;
        }
        match judging::pick(session, run, &leaders).await {
            Ok(winner) => {
                run.deliver_candidate(winner);
                StopReason::Completed
            }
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

/// Sets the run's votes, and gives the first candidate with each of the most common answers.
pub fn count(session: &Session<'_>, run: &mut Run) -> Vec<usize> {
    let extract = session.plan.workflow.extract.as_ref();
    // The last match in a text that was cut short may be a step on the way.
    let whole = run.candidates.iter().enumerate().filter(|(_, candidate)| !candidate.truncated);
    let groups =
        tally(whole.filter_map(|(index, candidate)| Some((index, answer_in(&candidate.content, extract)?))));
    let abstained = run.candidates.len() - groups.iter().map(|group| group.count).sum::<usize>();
    if abstained > 0 {
        session.warn(format!("{abstained} of {} candidates have no vote: they were cut short, or extract finds no answer in them.", run.candidates.len()));
    }
    run.votes =
        groups.iter().map(|group| crate::Vote { answer: group.answer.into(), count: group.count }).collect();
    groups.iter().filter(|group| group.count == groups[0].count).map(|group| group.first).collect()
}
