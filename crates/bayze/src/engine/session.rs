//! One run while it executes: its clock, its budget and what has happened so far.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use mcp_core::lock;
use model_client::{Client, Retry, ToolCall};
use tokio::time::Instant;

use super::budget::Budget;
use super::plan::Plan;
use super::trial::Update;
use crate::approval::COMMENT;
use crate::checks::Check;
use crate::run::OuterRefusal;
use crate::settings::{BILLING_URL, ModelRef, Tuning};
use crate::{
    Citation, Controls, Mode, ProgressEvent, Run, Settings, Step, StepState, StepStatus, StopReason, Time,
};
use runs::milliseconds;
use runs::{Recording, Runs, known_sum};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);

pub struct Session<'e> {
    pub plan: Plan,
    pub(super) settings: &'e Settings,
    pub(super) client: &'e Client,
    pub(super) controls: Controls,
    pub(super) budget: Budget<'e>,
    recording: &'e Recording,
    /// Holds the run's deadline.
    pub(super) retry: Retry,
    started: Instant,
    pub(super) log: Mutex<Log>,
    /// The tool step has had its tools, which it gets once.
    pub(super) has_offered_tools: AtomicBool,
    /// What it said, and the calls with which that ended the run.
    pub(super) tool_calls: OnceLock<(String, Vec<ToolCall>)>,
}

#[derive(Default)]
pub(super) struct Log {
    pub steps: Vec<Step>,
    pub citations: Vec<Citation>,
    /// Text went out to the caller and then its call failed, so no other text can be the answer.
    pub broke_off: bool,
    pub outer_refusal: Option<OuterRefusal>,
    /// The last call whose text could have been the answer.
    pub last_writer: Option<(ModelRef, Tuning, Vec<Check>)>,
    warnings: Vec<Warning>,
}

/// The record gets our words alone.
#[derive(PartialEq)]
struct Warning {
    ours: String,
    quoted: Option<String>,
}

impl<'e> Session<'e> {
    pub fn new(
        client: &'e Client,
        settings: &'e Settings,
        ledger: Option<&'e Runs>,
        recording: &'e Recording,
        mut plan: Plan,
        controls: Controls,
    ) -> Self {
        let mut retry = Retry::new(0, Duration::from_millis(plan.limits.total_timeout_ms));
        retry.first_backoff = FIRST_BACKOFF;
        let comments =
            plan.comments.drain(..).map(|text| Warning { ours: COMMENT.into(), quoted: Some(text) });
        let ignored = plan.task.request.iter().flat_map(|request| &request.ignored);
        let ignored = ignored.map(|name| Warning {
            ours: "This part of the request has no effect:".into(),
            quoted: Some(format!("{name}.")),
        });
        let warnings = comments
            .chain(ignored)
            .chain(plan.warnings.drain(..).map(|ours| Warning { ours, quoted: None }))
            .collect();
        Self {
            budget: Budget::new(&plan, settings, ledger, controls.pool.clone()),
            log: Mutex::new(Log { warnings, ..Log::default() }),
            started: Instant::now(),
            plan,
            settings,
            recording,
            client,
            has_offered_tools: AtomicBool::new(false),
            tool_calls: OnceLock::new(),
            controls,
            retry,
        }
    }

    /// `Cancelled`, `ToolCalls` or `TimedOut`, once the run may call nothing more.
    pub fn interruption(&self) -> Option<StopReason> {
        if self.is_cancelled() {
            return Some(StopReason::Cancelled);
        }
        if self.tool_calls.get().is_some() {
            return Some(StopReason::ToolCalls);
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
        self.record_step(usize::MAX, (&step).into());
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
            sample: None,
            provider_id: target.provider.clone(),
            model_id: target.model.clone(),
            mode: self.settings.mode(target),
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
            output: None,
            truncated: false,
        }
    }

    /// Replaces the step at `index` in the run's record, or adds it.
    pub(super) fn record_step(&self, index: usize, step: runs::Step) {
        self.recording.update(|record| match record.steps.get_mut(index) {
            Some(earlier) => *earlier = step,
            None => record.steps.push(step),
        });
    }

    /// Tells the playground, if the run is tried there.
    pub(super) fn show(&self, update: impl FnOnce() -> Update) {
        if let Some(trial) = &self.controls.trial {
            trial.show(update());
        }
    }

    pub(super) fn report(&self, name: &str, state: StepState) {
        self.controls.report(ProgressEvent::Step { name, state });
    }

    pub(super) fn elapsed_ms(&self) -> u64 {
        milliseconds(self.started.elapsed())
    }

    /// Completes `run`, and gives its warnings as they may be recorded.
    pub(super) fn finish(&self, run: &mut Run, mut reason: StopReason) -> Vec<String> {
        if self.amend(|steps| steps.iter().any(|step| step.mode == Mode::BayzeApi && step.usage.is_some())) {
            self.warn(format!(
                "The Bayze API bills its calls in points; the true charge is at {BILLING_URL}"
            ));
        }
        if let Some((text, calls)) = self.tool_calls.get() {
            run.deliver(text.clone(), false);
            run.tool_calls = calls.clone();
            reason = StopReason::ToolCalls;
        } else if self.plan.demands_a_call() && reason == StopReason::Completed {
            self.warn("tool_choice asks for a call, and no step made one.");
        } else if self.plan.tool_step.is_some() && !self.has_offered_tools.load(Ordering::Relaxed) {
            self.warn("No model saw the tools: the workflow's tool_step did not run.");
        }
        let Log { steps, citations, broke_off, outer_refusal, warnings, .. } =
            std::mem::take(&mut *lock(&self.log));
        run.end(match reason {
            _ if self.is_cancelled() => StopReason::Cancelled,
            StopReason::Completed if broke_off => {
                self.interruption().unwrap_or(StopReason::WorkflowExhausted)
            }
            reason => reason,
        });
        run.estimated_cost = known_sum(steps.iter().map(|step| step.estimated_cost));
        run.cost_is_estimate = steps.iter().any(|step| step.cost_is_estimate);
        run.steps = steps;
        run.citations = citations;
        run.outer_refusal = outer_refusal;
        let in_full = |Warning { ours, quoted }: &Warning| {
            quoted.as_ref().map_or(ours.clone(), |quoted| format!("{ours} {quoted}"))
        };
        run.warnings = warnings.iter().map(in_full).collect();
        warnings.into_iter().map(|warning| warning.ours).collect()
    }
}
