//! One run while it executes: its clock, its budget and what has happened so far.

use std::sync::Mutex;
use std::time::Duration;

use mcp_core::lock;
use model_client::Retry;
use tokio::time::Instant;

use super::Shared;
use super::budget::Budget;
use super::plan::Plan;
use crate::approval::COMMENT;
use crate::journal::Record;
use crate::run::known_sum;
use crate::settings::{BILLING_URL, ModelRef};
use crate::time::milliseconds;
use crate::{Citation, Controls, Mode, ProgressEvent, Run, Step, StepState, StepStatus, StopReason, Time};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);

pub struct Session<'e> {
    pub plan: Plan,
    pub(super) engine: &'e Shared,
    pub(super) controls: Controls,
    pub(super) budget: Budget<'e>,
    /// Holds the run's deadline.
    pub(super) retry: Retry,
    started: Instant,
    pub(super) log: Mutex<Log>,
}

#[derive(Default)]
pub(super) struct Log {
    pub steps: Vec<Step>,
    pub citations: Vec<Citation>,
    /// Text went out to the caller and then its call failed, so no other text can be the answer.
    pub broke_off: bool,
    pub ledger_failed: bool,
    warnings: Vec<Warning>,
}

/// The journal gets our words alone.
#[derive(PartialEq)]
struct Warning {
    ours: String,
    quoted: Option<String>,
}

impl<'e> Session<'e> {
    pub fn new(engine: &'e Shared, mut plan: Plan, controls: Controls) -> Self {
        let mut retry = Retry::new(0, Duration::from_millis(plan.limits.total_timeout_ms));
        retry.first_backoff = FIRST_BACKOFF;
        let comments =
            plan.comments.drain(..).map(|text| Warning { ours: COMMENT.into(), quoted: Some(text) });
        let warnings =
            comments.chain(plan.warnings.drain(..).map(|ours| Warning { ours, quoted: None })).collect();
        Self {
            budget: Budget::new(&plan, engine.ledger.as_ref()),
            log: Mutex::new(Log { warnings, ..Log::default() }),
            started: Instant::now(),
            plan,
            engine,
            controls,
            retry,
        }
    }

    /// `Cancelled` or `TimedOut`, once the run may call nothing more.
    pub fn interruption(&self) -> Option<StopReason> {
        if self.is_cancelled() {
            return Some(StopReason::Cancelled);
        }
        self.retry.time_left().is_zero().then_some(StopReason::TimedOut)
    }

    pub fn is_cancelled(&self) -> bool {
        self.controls.cancel.is_cancelled()
    }

    /// `text` must hold nothing that a caller, a model or a provider wrote.
    pub fn warn(&self, text: impl Into<String>) {
        self.warn_quoting(text.into(), None);
    }

    pub(super) fn warn_quoting(&self, ours: String, quoted: Option<String>) {
        let (warning, warnings) = (Warning { ours, quoted }, &mut lock(&self.log).warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn skip(&self, id: String, name: &str, target: &ModelRef) {
        let step = self.new_step(id, name, target);
        lock(&self.log).steps.push(step);
        self.report(name, StepState::Ended(StepStatus::Skipped));
    }

    /// Edits the steps that are recorded so far.
    pub fn amend<T>(&self, edit: impl FnOnce(&mut [Step]) -> T) -> T {
        edit(&mut lock(&self.log).steps)
    }

    pub(super) fn new_step(&self, step_id: String, name: &str, target: &ModelRef) -> Step {
        Step {
            step_id,
            step_name: name.into(),
            provider_id: target.provider.clone(),
            model_id: target.model.clone(),
            mode: self.engine.settings.mode(target),
            status: StepStatus::Skipped,
            started_at: Time::now(),
            offset_ms: self.elapsed_ms(),
            duration_ms: 0,
            checks: Vec::new(),
            usage: None,
            estimated_cost: None,
            cost_is_estimate: false,
            error_code: None,
            error: None,
            http_status: None,
            partial_output: None,
            truncated: false,
        }
    }

    pub(super) fn report(&self, name: &str, state: StepState) {
        self.controls.report(ProgressEvent::Step { name, state });
    }

    pub(super) fn elapsed_ms(&self) -> u64 {
        milliseconds(self.started.elapsed())
    }

    /// Completes `run`, and gives what the journal may keep of it.
    pub(super) fn finish(self, run: &mut Run, reason: StopReason) -> Record {
        if self.amend(|steps| steps.iter().any(|step| step.mode == Mode::BayzeApi && step.usage.is_some())) {
            self.warn(format!(
                "The Bayze API bills its calls in points; the true charge is at {BILLING_URL}"
            ));
        }
        let Log { steps, citations, broke_off, ledger_failed, warnings } =
            std::mem::take(&mut *lock(&self.log));
        run.end(match reason {
            _ if self.is_cancelled() => StopReason::Cancelled,
            StopReason::Completed if broke_off => {
                self.interruption().unwrap_or(StopReason::WorkflowExhausted)
            }
            reason => reason,
        });
        run.estimated_cost = known_sum(steps.iter().map(|step| step.estimated_cost));
        run.steps = steps;
        run.citations = citations;
        run.ledger_failed = ledger_failed;
        let in_full = |Warning { ours, quoted }: &Warning| {
            quoted.as_ref().map_or(ours.clone(), |quoted| format!("{ours} {quoted}"))
        };
        run.warnings = warnings.iter().map(in_full).collect();
        Record::new(
            &self.plan.task,
            run,
            self.elapsed_ms(),
            warnings.into_iter().map(|warning| warning.ours).collect(),
        )
    }
}
