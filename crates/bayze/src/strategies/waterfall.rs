//! Steps in order, each run or skipped by what the last one did. A review that asks for a revision is held
//! again while revisions remain, and after those a stronger model may have one more try.

use mcp_core::async_trait;
use serde_json::Value;

use super::drawing::{Node, Stages};
use super::{Keys, Strategy};
use crate::engine::call::{Call, CallError, Purpose};
use crate::engine::estimate::Estimator;
use crate::engine::session::Session;
use crate::prompts::{self, Prompt};
use crate::settings::rules::{Rules, has, items};
use crate::settings::{Input, Role, RunIf, StepPlan, Workflow};
use crate::words::{Phrase, phrase};
use crate::{Amount, CheckId, ErrorKind, Review, Run, StopReason, Verdict, verdicts, word};

const ESCALATION_TIMEOUT_MS: u64 = 60_000;

pub struct Waterfall;

#[async_trait]
impl Strategy for Waterfall {
    fn keys(&self) -> Keys {
        Keys { optional: &["escalate_to"], of_steps: &["run_if", "gate"], ..Keys::default() }
    }

    fn check(&self, rules: &mut Rules<'_>, path: &str, workflow: &Value) {
        let steps = items(&workflow["steps"]);
        rules.refuse_previous(path, steps.get(..1).unwrap_or_default());
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.is_object()) {
            let path = &format!("{path}.steps.{index}");
            rules.refuse(index == 0 && has(step, "run_if"), path, "run_if", "the first step always runs");
            rules.refuse(
                index > 0 && !has(step, "run_if"),
                path,
                "run_if",
                "is required after the first step",
            );
            let lacks_gate = step["run_if"] == "review_verdict_is_revise"
                && !steps[..index].iter().any(|step| has(step, "gate"));
            rules.refuse(
                lacks_gate,
                path,
                "run_if",
                "review_verdict_is_revise needs an earlier step with a gate",
            );
            rules.refuse(
                !has(step, "gate") && has(step, "rubric"),
                path,
                "rubric",
                "is for a step with a gate",
            );
        }
    }

    fn roles<'w>(&self, workflow: &'w Workflow) -> Vec<&'w Role> {
        workflow.escalate_to.iter().collect()
    }

    fn least_steps(&self, workflow: &Workflow) -> (usize, &'static str) {
        workflow.last_gate().map_or((1, "every step"), |gate| (gate + 1, "the review"))
    }

    /// Every step once, those from the first review on again for each further revision, and the escalation; of
    /// these, the dearest that `max_steps` allows.
    fn ceiling(&self, estimator: &Estimator<'_>) -> Option<Amount> {
        let workflow = &estimator.plan.workflow;
        let review = Review { verdict: Verdict::Revise, reasons: Vec::new() };
        let cost = |call: Call<'_>, input, rubric| {
            let earlier_texts = match input {
                Input::Original | Input::OriginalAndPrevious | Input::ReviewTemplate => 1,
                Input::RevisionTemplate => 2,
            };
            estimator.call(&call, prompt(input, rubric, Some(""), Some(&review))?, earlier_texts)
        };
        let first_gate = workflow.steps.iter().position(|step| step.gate.is_some()).unwrap_or(usize::MAX);
        let mut calls = Vec::new();
        for (index, step) in workflow.steps.iter().enumerate() {
            let times = if index < first_gate { 1 } else { workflow.limits.max_revisions.into() };
            calls.push((
                cost(
                    Call::step(
                        index,
                        step,
                        if step.gate.is_some() { Purpose::Verdict } else { Purpose::Answer },
                    ),
                    step.input,
                    step.rubric.as_deref(),
                )?,
                times,
            ));
        }
        if let Some(role) = &workflow.escalate_to {
            let call = Call::role("escalate", role, ESCALATION_TIMEOUT_MS, Purpose::LastWord);
            calls.push((cost(call, Input::RevisionTemplate, None)?, 1));
        }
        calls.sort();
        let mut steps_left = workflow.limits.max_steps as u64;
        let allowed = calls.into_iter().rev().map(|(cost, times)| {
            let times = steps_left.min(times);
            steps_left -= times;
            cost.times(times)
        });
        Some(allowed.sum())
    }

    async fn run(&self, session: &Session<'_>, run: &mut Run) -> StopReason {
        let mut cursor = Cursor {
            session,
            run,
            last: None,
            last_gate: 0,
            executions: 0,
            revisions: 0,
            owes_revision: false,
            draft_failed_check: false,
            missed_review: false,
        };
        cursor.flow().await.err().unwrap_or_else(|| cursor.outcome())
    }

    fn usage_hint(&self, workflow: &Workflow) -> Phrase {
        match workflow.last_gate() {
            Some(_) => phrase!("hint-review"),
            None if workflow.steps.len() > 1 => {
                phrase!("hint-waterfall")
            }
            None => phrase!("hint-one-model"),
        }
    }

    fn draw<'w>(&self, workflow: &'w Workflow) -> Stages<'w> {
        let steps = workflow.steps.iter().map(|step| {
            let condition = match step.run_if {
                Some(RunIf::OnCheckFailure) => Some(phrase!("note-if-failed")),
                Some(RunIf::ReviewVerdictIsRevise) => Some(phrase!("note-if-told-to-revise")),
                Some(RunIf::Always) | None => None,
            };
            let mut node = Node { is_conditional: condition.is_some(), ..Node::step(step) };
            node.notes
                .splice(..0, [condition, step.gate.map(|_| phrase!("note-gate"))].into_iter().flatten());
            node
        });
        let escalation = workflow.escalate_to.as_ref().map(|role| Node {
            is_conditional: true,
            ..Node::role("escalate", role, phrase!("note-if-revisions-run-out"))
        });
        steps.chain(escalation).map(|node| vec![node]).collect()
    }
}

/// None if `input` needs an output or a review that is not there.
fn prompt(
    input: Input,
    rubric: Option<&[String]>,
    output: Option<&str>,
    review: Option<&Review>,
) -> Option<Prompt> {
    Some(match input {
        Input::Original => prompts::original(output),
        Input::OriginalAndPrevious => prompts::follow_on(output?),
        Input::ReviewTemplate => prompts::review(output?, rubric),
        Input::RevisionTemplate => prompts::revision(output?, review?),
    })
}

/// How far a run has come.
struct Cursor<'r> {
    session: &'r Session<'r>,
    run: &'r mut Run,
    /// What the last step that executed did.
    last: Option<StepOutcome>,
    last_gate: usize,
    executions: usize,
    revisions: u32,
    /// The latest verdict is revise, and no text has answered it.
    owes_revision: bool,
    draft_failed_check: bool,
    /// A review that follows every sound text was passed over, because the step before it failed.
    missed_review: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum StepOutcome {
    Passed,
    Failed,
    Reviewed(Verdict),
}

/// `Err` ends the run there.
type Flow = Result<(), StopReason>;

impl Cursor<'_> {
    async fn flow(&mut self) -> Flow {
        self.pass(0).await?;
        while self.has_unreviewed_revision() && self.may_review_again(self.revisions, self.executions) {
            self.session.warn(format!("Revision {} goes back to the reviewer.", self.revisions));
            let revisions = self.revisions;
            self.pass(self.last_gate).await?;
            // Its steps' conditions may have let none of them run.
            if self.revisions == revisions {
                break;
            }
        }
        let max_revisions = self.session.plan.limits.max_revisions;
        if self.has_unreviewed_revision() && self.revisions >= max_revisions {
            if max_revisions > 1 {
                self.session.warn(format!(
                    "All {max_revisions} revisions are used, and the last verdict was revise."
                ));
            }
            self.escalate().await;
        }
        Ok(())
    }

    async fn pass(&mut self, first: usize) -> Flow {
        let mut flow = Ok(());
        for (index, step) in self.session.plan.workflow.steps.iter().enumerate().skip(first) {
            let call = Call::step(index, step, self.purpose(index, step));
            match flow.and_then(|()| self.prompt_if_due(step)) {
                Ok(Some(prompt)) if step.gate.is_some() => {
                    flow = self.review(index, step, call, prompt).await
                }
                Ok(Some(prompt)) => flow = self.write(index, call, prompt).await,
                skipped => {
                    self.missed_review |= step.gate.is_some() && step.run_if == Some(RunIf::Always);
                    call.skip(self.session);
                    flow = skipped.map(drop);
                }
            }
        }
        flow
    }

    fn prompt_if_due(&self, step: &StepPlan) -> Result<Option<Prompt>, StopReason> {
        if let Some(reason) = self.session.interruption() {
            return Err(reason);
        }
        let is_due = match step.run_if {
            None => true,
            Some(RunIf::Always) => self.last != Some(StepOutcome::Failed),
            Some(RunIf::OnCheckFailure) => self.last == Some(StepOutcome::Failed),
            Some(RunIf::ReviewVerdictIsRevise) => self.last == Some(StepOutcome::Reviewed(Verdict::Revise)),
        };
        if !is_due {
            return Ok(None);
        }
        if self.executions >= self.session.plan.limits.max_steps {
            self.session.warn(format!("Step {} was cut off by max_steps.", step.name));
            return if step.gate.is_some() { Err(StopReason::ReviewFailed) } else { Ok(None) };
        }
        let has_what_it_reads = !step.reads_previous() || self.run.final_output.is_some();
        self.prompt(step.input, step.rubric.as_deref()).filter(|_| has_what_it_reads).map(Some).ok_or_else(
            || {
                self.session.warn(format!(
                    "Step {} needs an earlier output or review, and there is none.",
                    step.name
                ));
                StopReason::MissingRequiredInput
            },
        )
    }

    fn prompt(&self, input: Input, rubric: Option<&[String]>) -> Option<Prompt> {
        prompt(input, rubric, self.run.final_output.as_deref(), self.run.review_summary.as_ref())
    }

    async fn review(&mut self, index: usize, step: &StepPlan, call: Call<'_>, prompt: Prompt) -> Flow {
        self.executions += 1;
        let read = |reply: &str, material: &str| {
            let review =
                verdicts::review(reply, material, step.needs_reasons()).map_err(|fault| word(&fault))?;
            let detail = format!("verdict={}", word(&review.verdict));
            Ok((review, detail))
        };
        let review = match self.session.decide(call, prompt, CheckId::StructuredReview, read).await {
            Ok(review) => review,
            Err(CallError::Stopped(reason)) => return Err(reason),
            Err(_) => return Err(StopReason::ReviewFailed),
        };
        (self.last, self.last_gate) = (Some(StepOutcome::Reviewed(review.verdict)), index);
        self.owes_revision = review.verdict == Verdict::Revise;
        (self.run.review_summary, self.run.reviewed) = (Some(review), Some(true));
        Ok(())
    }

    async fn write(&mut self, index: usize, call: Call<'_>, prompt: Prompt) -> Flow {
        self.executions += 1;
        let failure = match self.session.write(call, prompt).await {
            Ok(text) => {
                self.revisions += u32::from(self.verdict_is_revise());
                (self.last, self.owes_revision) = (Some(StepOutcome::Passed), false);
                self.run.deliver(text.content, text.truncated);
                self.run.reviewed = self.session.plan.workflow.last_gate().map(|_| false);
                return Ok(());
            }
            Err(failure) => failure,
        };
        self.last = Some(StepOutcome::Failed);
        self.draft_failed_check |= index == 0 && matches!(failure, CallError::Rejected(..));
        self.run.trigger_reason = Some(match &failure {
            CallError::Stopped(StopReason::TimedOut) | CallError::Provider(ErrorKind::Timeout) => {
                "provider_timeout".into()
            }
            CallError::Stopped(reason) => return Err(*reason),
            CallError::Provider(ErrorKind::RateLimit) => "rate_limit".into(),
            CallError::Provider(kind) => format!("provider_error:{}", kind.code()),
            CallError::Rejected(check, _) => format!("check_failed:{}", word(check)),
        });
        match failure {
            CallError::Stopped(reason) => Err(reason),
            CallError::Provider(ErrorKind::Auth) => Err(StopReason::WorkflowExhausted),
            _ => Ok(()),
        }
    }

    async fn escalate(&mut self) {
        let session = self.session;
        let (Some(role), Some(prompt)) =
            (&session.plan.workflow.escalate_to, self.prompt(Input::RevisionTemplate, None))
        else {
            return;
        };
        if self.executions >= session.plan.limits.max_steps || session.interruption().is_some() {
            return session.warn("No step or time was left for the escalation.");
        }
        let mut call = Call::role("escalate", role, ESCALATION_TIMEOUT_MS, Purpose::LastWord);
        call.id = format!("{}.escalate", session.amend(|steps| steps.len()) + 1);
        match session.write(call, prompt).await {
            Ok(text) => {
                session
                    .warn(format!("The run escalated to {}, whose revision nobody reviewed.", role.target));
                self.run.deliver(text.content, text.truncated);
            }
            Err(_) => session.warn("The escalation gave no text, so the last revision stands."),
        }
    }

    fn outcome(&self) -> StopReason {
        match &self.run.final_output {
            None if self.draft_failed_check => StopReason::DraftCheckFailed,
            Some(_) if self.missed_review && self.run.reviewed != Some(true) && !self.owes_revision => {
                self.unreviewed()
            }
            Some(_) if !self.owes_revision => StopReason::Completed,
            _ => StopReason::WorkflowExhausted,
        }
    }

    /// A caller must not get round the review by making the step before it fail.
    fn unreviewed(&self) -> StopReason {
        self.session.warn("The review was skipped, because the step before it failed.");
        match self.session.plan.task.overrides.max_chars {
            Some(_) => StopReason::ReviewFailed,
            None => StopReason::Completed,
        }
    }

    fn purpose(&self, index: usize, step: &StepPlan) -> Purpose {
        let plan = &self.session.plan;
        let (revisions, executions) = (self.revisions + 1, self.executions + 1);
        let may_escalate = plan.workflow.escalate_to.is_some()
            && revisions >= plan.limits.max_revisions
            && executions < plan.limits.max_steps;
        let may_be_revised =
            self.verdict_is_revise() && (may_escalate || self.may_review_again(revisions, executions));
        match step.gate {
            Some(_) => Purpose::Verdict,
            None if index + 1 == plan.workflow.steps.len() && !may_be_revised => Purpose::LastWord,
            None => Purpose::Answer,
        }
    }

    fn verdict_is_revise(&self) -> bool {
        self.run.review_summary.as_ref().is_some_and(|review| review.verdict == Verdict::Revise)
    }

    fn has_unreviewed_revision(&self) -> bool {
        self.verdict_is_revise() && !self.owes_revision
    }

    /// A further review is worth having only if a revision could follow it.
    fn may_review_again(&self, revisions: u32, executions: usize) -> bool {
        let limits = &self.session.plan.limits;
        revisions < limits.max_revisions
            && executions + 2 <= limits.max_steps
            && self.session.interruption().is_none()
    }
}
