//! The one way in which a strategy calls a model: reserve, attempt with retries inside the deadline, settle,
//! check, record, report.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use mcp_core::lock;
use model_client::{Completion, ErrorKind};

use super::attempts::AttemptError;
use super::plan::Plan;
use super::session::Session;
use super::trial::Update;
use crate::checks::Check;
use crate::prompts::Prompt;
use crate::settings::{ModelRef, Role, StepPlan, Tuning};
use crate::{CheckId, CheckResult, Citation, Step, StepState, StepStatus, StopReason, word};

const DEFAULT_MAX_SEARCHES: u32 = 5;

pub struct Call<'p> {
    pub id: String,
    pub name: &'p str,
    pub purpose: Purpose,
    /// Default: the workflow's.
    pub retries: Option<u32>,
    /// The index of its step; none for a role.
    pub step: Option<usize>,
    pub(super) sample: u32,
    pub(super) is_one_of_several: bool,
    pub(super) target: &'p ModelRef,
    pub(super) tuning: &'p Tuning,
    pub(super) timeout_ms: u64,
    /// None if it may not search.
    pub(super) max_searches: Option<u32>,
    pub(super) checks: &'p [Check],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Text for another model to work on.
    Material,
    /// Text that may become the final output.
    Answer,
    /// An answer that no later step can replace.
    LastWord,
    /// JSON, which is of no use if it is cut short.
    Verdict,
}

pub struct Text {
    pub content: String,
    pub truncated: bool,
}

pub enum CallError {
    /// The run may call no more: `Cancelled`, `TimedOut`, `BudgetExceeded` or `ToolCalls`.
    Stopped(StopReason),
    Provider(ErrorKind),
    /// With the first check that failed, and the text.
    Rejected(CheckId, String),
}

impl<'p> Call<'p> {
    pub(super) fn new(
        name: &'p str,
        target: &'p ModelRef,
        tuning: &'p Tuning,
        timeout_ms: u64,
        purpose: Purpose,
    ) -> Self {
        Self {
            id: name.into(),
            name,
            purpose,
            retries: None,
            step: None,
            sample: 0,
            is_one_of_several: false,
            target,
            tuning,
            timeout_ms,
            max_searches: None,
            checks: &[],
        }
    }

    /// The configured step at `index`.
    pub fn step(index: usize, step: &'p StepPlan, purpose: Purpose) -> Self {
        Self {
            id: format!("{}.{}", index + 1, step.name),
            retries: step.max_retries,
            step: Some(index),
            max_searches: step.web_search.then(|| step.max_searches.unwrap_or(DEFAULT_MAX_SEARCHES)),
            checks: &step.evaluate,
            ..Self::new(&step.name, &step.target, &step.tuning, step.timeout_ms, purpose)
        }
    }

    /// One for each of the step's samples.
    pub fn samples(index: usize, step: &'p StepPlan, purpose: Purpose) -> impl Iterator<Item = Self> {
        (0..step.samples()).map(move |sample| {
            let mut call =
                Self { sample, is_one_of_several: step.samples() > 1, ..Self::step(index, step, purpose) };
            if call.is_one_of_several {
                call.id += &format!("#{}", sample + 1);
            }
            call
        })
    }

    pub fn role(name: &'p str, role: &'p Role, default_timeout_ms: u64, purpose: Purpose) -> Self {
        let timeout_ms = role.timeout_ms.unwrap_or(default_timeout_ms);
        Self { checks: role.checks(), ..Self::new(name, &role.target, &role.tuning, timeout_ms, purpose) }
    }

    pub(super) fn is_tool_step(&self, plan: &Plan) -> bool {
        self.step.is_some() && self.step == plan.tool_step
    }

    pub fn skip(self, session: &Session<'_>) {
        session.skip(self.id, self.name, self.target);
    }
}

impl Session<'_> {
    /// Calls for text, which must pass the call's checks.
    pub async fn write(&self, call: Call<'_>, prompt: Prompt) -> Result<Text, CallError> {
        let checks = call.checks;
        let inspect =
            |text: &str| (checks.iter().map(|check| self.plan.tightened(*check).run(text)).collect(), ());
        self.call(call, prompt, inspect).await.map(|(text, ())| text)
    }

    /// Makes the calls at once, except that one which gets the request's tools goes first and alone: if it calls a
    /// tool, nothing else need be paid for.
    pub async fn write_all(&self, mut calls: Vec<(Call<'_>, Prompt)>) -> Vec<Result<Text, CallError>> {
        let is_offered = self.has_offered_tools.load(Ordering::Relaxed);
        let first = match calls.iter().position(|(call, _)| call.is_tool_step(&self.plan) && !is_offered) {
            Some(place) => {
                let (call, prompt) = calls.remove(place);
                Some((place, self.write(call, prompt).await))
            }
            None => None,
        };
        let mut replies = join_all(calls.into_iter().map(|(call, prompt)| self.write(call, prompt))).await;
        first.into_iter().for_each(|(place, reply)| replies.insert(place, reply));
        replies
    }

    /// Calls for a verdict. `read` takes the reply and the material that the model was given, and gives
    /// the verdict with the detail of the check `id`, or names the fault.
    pub async fn decide<T>(
        &self,
        call: Call<'_>,
        prompt: Prompt,
        id: CheckId,
        read: impl FnOnce(&str, &str) -> Result<(T, String), String>,
    ) -> Result<T, CallError> {
        let material = prompt.material(&self.plan.task);
        let inspect = |text: &str| match read(text, &material) {
            Ok((verdict, detail)) => (vec![CheckResult::new(id, true, Some(detail))], Some(verdict)),
            Err(fault) => (vec![CheckResult::new(id, false, Some(fault))], None),
        };
        let (text, verdict) = self.call(call, prompt, inspect).await?;
        verdict.ok_or(CallError::Rejected(id, text.content))
    }

    async fn call<T>(
        &self,
        call: Call<'_>,
        prompt: Prompt,
        inspect: impl FnOnce(&str) -> (Vec<CheckResult>, T),
    ) -> Result<(Text, T), CallError> {
        if let Some(reason) = self.interruption() {
            call.skip(self);
            return Err(CallError::Stopped(reason));
        }
        let mut step = self.new_step(call.id.clone(), call.name, call.target);
        step.sample = call.is_one_of_several.then_some(call.sample + 1);
        // It is listed now, so that concurrent steps are listed in the order in which they began.
        let index = {
            let steps = &mut lock(&self.log).steps;
            steps.push(step.clone());
            steps.len() - 1
        };
        self.report(call.name, StepState::Running);
        let mut has_spoken = false;
        let outcome = match Box::pin(self.attempts(&call, &prompt, index, &mut step, &mut has_spoken)).await {
            Ok(completion) => self.check(&call, completion, &mut step, inspect),
            Err(error) => Err(self.explain(&call, error, &mut step)),
        };
        step.duration_ms = self.elapsed_ms() - step.offset_ms;
        step.status = match outcome {
            Ok(_) | Err(CallError::Stopped(StopReason::ToolCalls)) => StepStatus::Succeeded,
            Err(CallError::Stopped(StopReason::BudgetExceeded)) => StepStatus::BudgetExceeded,
            Err(_) => StepStatus::Failed,
        };
        self.report(call.name, StepState::Ended(step.status));
        self.record_step(index, (&step).into());
        self.show(|| Update::Ended(index, step.clone().into()));
        let mut log = lock(&self.log);
        log.broke_off |= has_spoken && outcome.is_err();
        if outcome.is_ok() && call.purpose != Purpose::Verdict && self.plan.schema.is_some() {
            log.last_writer = Some((call.target.clone(), call.tuning.clone(), call.checks.to_vec()));
        }
        log.steps[index] = step;
        outcome
    }

    fn check<T>(
        &self,
        call: &Call<'_>,
        mut completion: Completion,
        step: &mut Step,
        inspect: impl FnOnce(&str) -> (Vec<CheckResult>, T),
    ) -> Result<(Text, T), CallError> {
        let Call { name, target, .. } = call;
        if self.settings.price(target).is_none() {
            self.warn(format!("{target} has no known price, so its cost is not counted."));
        } else if completion.usage.is_none() {
            self.warn(format!("{target} reported no usage, so its cost is the estimate."));
        }
        self.note_settings(call, &completion.ignored);
        if !completion.tool_calls.is_empty() && call.is_tool_step(&self.plan) {
            let _ = self.tool_calls.set((completion.text, completion.tool_calls));
            return Err(CallError::Stopped(StopReason::ToolCalls));
        }
        // Not every provider takes stop sequences.
        if let Some(end) =
            call.stop_sequences(&self.plan).iter().filter_map(|stop| completion.text.find(stop)).min()
        {
            completion.text.truncate(end);
            completion.truncated = false;
        }
        step.truncated = completion.truncated;
        step.output = self.controls.trial.as_ref().map(|_| completion.text.clone());
        let (checks, value) = inspect(&completion.text);
        step.checks = checks;
        if let Some(CheckResult { check_id, detail, .. }) = step.checks.iter().find(|check| !check.passed) {
            let detail = detail.as_ref().map_or(String::new(), |detail| format!(": {detail}"));
            self.warn(format!("Step {name} ({target}) failed the check {}{detail}.", word(check_id)));
            return Err(CallError::Rejected(*check_id, completion.text));
        }
        match (completion.truncated, completion.unusual_finish) {
            (false, None) => {}
            (true, None) => self.warn(format!("The token cap cut the text of step {name} short.")),
            (true, word) => {
                self.warn_quoting(format!("The provider cut the text of step {name} short."), word)
            }
            (false, word) => self.warn_quoting(
                format!("Step {name} ended for an unknown reason, so its text may not be whole."),
                word,
            ),
        }
        if completion.text.trim().is_empty() {
            self.warn(format!("Step {name} ({target}) gave no text."));
        }
        let citations = &mut lock(&self.log).citations;
        let mut known: HashSet<_> = citations
            .iter()
            .filter(|known| known.step_name == *name)
            .map(|known| known.url.clone())
            .collect();
        let fresh = completion.citations.into_iter().filter(|cited| known.insert(cited.url.clone()));
        citations.extend(fresh.map(|cited| Citation {
            step_name: (*name).into(),
            url: cited.url,
            title: cited.title,
        }));
        Ok((Text { content: completion.text, truncated: completion.truncated }, value))
    }

    /// Warns of each setting that the call did not follow.
    fn note_settings(&self, call: &Call<'_>, ignored: &[&str]) {
        let Call { name, target, .. } = call;
        for setting in ignored.iter().filter(|setting| **setting != "stop") {
            self.warn(format!(
                "Step {name} ran without {setting}, which {target} does not take as it was given."
            ));
        }
        for setting in call.overruled_settings(&self.plan) {
            self.warn(format!("Step {name} has its own {setting}, which holds over the request's."));
        }
    }

    fn explain(&self, call: &Call<'_>, error: AttemptError, step: &mut Step) -> CallError {
        let Call { name, target, .. } = call;
        let error = match error {
            AttemptError::Failed(error) => error,
            AttemptError::Refused(refusal, earlier) => {
                if let Some(error) = earlier {
                    self.explain(call, AttemptError::Failed(*error), step);
                }
                self.warn(format!("Step {name} ({target}) was refused: {refusal}."));
                let known = &mut lock(&self.log).outer_refusal;
                *known = refusal.outer().max(*known);
                return CallError::Stopped(StopReason::BudgetExceeded);
            }
        };
        step.error_code = Some(error.kind);
        step.http_status = error.status;
        let may_be_shown = !error.partial_text.trim().is_empty() && error.kind != ErrorKind::ContentBlocked;
        step.partial_output = may_be_shown.then(|| error.partial_text.to_string());
        if let Some(reason) = self.interruption().filter(|_| error.kind == ErrorKind::Timeout) {
            let cause = if reason == StopReason::Cancelled { "was cancelled" } else { "ran out of time" };
            if reason == StopReason::Cancelled {
                step.error_code = Some(ErrorKind::Cancelled);
            }
            step.error = Some(format!("The run {cause}."));
            self.warn(format!("Step {name} ({target}) was interrupted: the run {cause}."));
            return CallError::Stopped(reason);
        }
        let ours = error.our_words();
        let quoted = error.message[ours.len()..].trim_start_matches([':', ' ']);
        let stop = if ours.ends_with('.') { "" } else { "." };
        let cap = u64::from(call.token_cap(&self.plan));
        let is_out_of_tokens = error.usage.is_some_and(|usage| usage.output_tokens >= cap)
            && error.kind == ErrorKind::Incomplete;
        let remedy = if is_out_of_tokens { " Raise max_output_tokens." } else { "" };
        step.error = Some(format!("{ours}{stop}"));
        self.warn_quoting(
            format!("Step {name} ({target}) failed: {}. {ours}{stop}{remedy}", error.kind.code()),
            (!quoted.is_empty()).then(|| quoted.to_owned()),
        );
        CallError::Provider(error.kind)
    }
}
