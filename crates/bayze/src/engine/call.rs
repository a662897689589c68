//! The one way in which a strategy calls a model: reserve, attempt with retries inside the deadline, settle,
//! check, record, report.

use std::collections::HashSet;

use mcp_core::lock;
use model_client::{Completion, ErrorKind, JsonOutput, Request, WebSearch, WorstCase};

use super::attempts::AttemptError;
use super::budget::Refusal;
use super::plan::Plan;
use super::session::Session;
use crate::checks::Check;
use crate::prompts::Prompt;
use crate::settings::{Kind, ModelRef, Role, StepPlan};
use crate::{CheckId, CheckResult, Citation, Settings, Step, StepState, StepStatus, StopReason, word};

const DEFAULT_MAX_SEARCHES: u32 = 5;

pub struct Call<'p> {
    pub id: String,
    pub name: &'p str,
    pub purpose: Purpose,
    /// Default: the workflow's.
    pub retries: Option<u32>,
    pub(super) target: &'p ModelRef,
    pub(super) timeout_ms: u64,
    /// None if it may not search.
    max_searches: Option<u32>,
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
    /// The run's own limits allow no more: `Cancelled`, `TimedOut` or `BudgetExceeded`.
    Stopped(StopReason),
    Provider(ErrorKind),
    /// With the first check that failed, and the text.
    Rejected(CheckId, String),
}

impl<'p> Call<'p> {
    /// The configured step at `index`.
    pub fn step(index: usize, step: &'p StepPlan, purpose: Purpose) -> Self {
        Self {
            id: format!("{}.{}", index + 1, step.name),
            name: &step.name,
            purpose,
            retries: step.max_retries,
            target: &step.target,
            timeout_ms: step.timeout_ms,
            max_searches: step.web_search.then(|| step.max_searches.unwrap_or(DEFAULT_MAX_SEARCHES)),
            checks: &step.evaluate,
        }
    }

    pub fn role(name: &'p str, role: &'p Role, default_timeout_ms: u64, purpose: Purpose) -> Self {
        Self {
            id: name.into(),
            name,
            purpose,
            retries: None,
            target: &role.target,
            timeout_ms: role.timeout_ms.unwrap_or(default_timeout_ms),
            max_searches: None,
            checks: role.checks(),
        }
    }

    pub fn skip(self, session: &Session<'_>) {
        session.skip(self.id, self.name, self.target);
    }

    pub(super) fn request(&self, settings: &Settings, plan: &Plan, prompt: Prompt) -> Request {
        let asked = plan
            .task
            .max_answer_tokens
            .filter(|_| matches!(self.purpose, Purpose::Answer | Purpose::LastWord));
        let possible = settings.model(self.target).and_then(|model| model.max_output_tokens);
        let mut request = Request::default();
        request.model = self.target.model.clone();
        request.system = prompt.system;
        request.turns = prompt.turns;
        request.json = prompt.schema.map(|schema| JsonOutput::unchecked("verdict", schema));
        request.max_output_tokens =
            [Some(plan.limits.max_output_tokens), asked, possible].into_iter().flatten().min();
        request.web_search = self.max_searches.map(|most| {
            let mut search = WebSearch::default();
            search.max_searches = Some(most);
            search
        });
        request
    }

    pub(super) fn worst_case(&self, settings: &Settings, request: &Request) -> WorstCase {
        let provider = settings.provider(self.target);
        let mut worst = provider.map(|provider| WorstCase::of(request, &provider.quirks)).unwrap_or_default();
        // Chat Completions has no search tool, but some of its models search unasked.
        let has_fee = settings.price(self.target).is_some_and(|price| price.per_search.is_some());
        if has_fee && provider.is_some_and(|provider| provider.kind == Kind::OpenaiCompatible) {
            worst.searches = 1;
        }
        worst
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

    /// Calls for a verdict. `read` takes the reply and the material that the model was given, and gives
    /// the verdict with the detail of the check `id`, or names the fault.
    pub async fn decide<T>(
        &self,
        call: Call<'_>,
        prompt: Prompt,
        id: CheckId,
        read: impl FnOnce(&str, &str) -> Result<(T, String), String>,
    ) -> Result<T, CallError> {
        let material: String = prompt.turns.iter().map(|turn| turn.text.as_str()).collect();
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
        // It is listed now, so that concurrent steps are listed in the order in which they began.
        let index = {
            let steps = &mut lock(&self.log).steps;
            steps.push(step.clone());
            steps.len() - 1
        };
        self.report(call.name, StepState::Running);
        let mut has_spoken = false;
        let outcome = match Box::pin(self.attempts(&call, prompt, &mut step, &mut has_spoken)).await {
            Ok(completion) => self.check(&call, completion, &mut step, inspect),
            Err(error) => Err(self.explain(&call, error, &mut step)),
        };
        step.duration_ms = self.elapsed_ms() - step.offset_ms;
        step.status = match outcome {
            Ok(_) => StepStatus::Succeeded,
            Err(CallError::Stopped(StopReason::BudgetExceeded)) => StepStatus::BudgetExceeded,
            Err(_) => StepStatus::Failed,
        };
        self.report(call.name, StepState::Ended(step.status));
        let mut log = lock(&self.log);
        log.broke_off |= has_spoken && outcome.is_err();
        log.steps[index] = step;
        outcome
    }

    fn check<T>(
        &self,
        call: &Call<'_>,
        completion: Completion,
        step: &mut Step,
        inspect: impl FnOnce(&str) -> (Vec<CheckResult>, T),
    ) -> Result<(Text, T), CallError> {
        let Call { name, target, .. } = call;
        if self.engine.settings.price(target).is_none() {
            self.warn(format!("{target} has no known price, so its cost is not counted."));
        } else if completion.usage.is_none() {
            self.warn(format!("{target} reported no usage, so its cost is the estimate."));
        }
        step.truncated = completion.truncated;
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

    fn explain(&self, call: &Call<'_>, error: AttemptError, step: &mut Step) -> CallError {
        let Call { name, target, .. } = call;
        let error = match error {
            AttemptError::Failed(error) => error,
            AttemptError::Refused(refusal, earlier) => {
                if let Some(error) = earlier {
                    self.explain(call, AttemptError::Failed(*error), step);
                }
                self.warn(format!("Step {name} ({target}) was refused: {refusal}."));
                lock(&self.log).ledger_failed |= matches!(refusal, Refusal::Ledger(_));
                return CallError::Stopped(StopReason::BudgetExceeded);
            }
        };
        step.error_code = Some(error.kind);
        step.http_status = error.status;
        let may_be_shown = !error.partial_text.trim().is_empty() && error.kind != ErrorKind::ContentBlocked;
        step.partial_output = may_be_shown.then(|| error.partial_text.to_string());
        if let Some(reason) = self.interruption().filter(|_| error.kind == ErrorKind::Timeout) {
            let cause = if reason == StopReason::Cancelled { "was cancelled" } else { "ran out of time" };
            self.warn(format!("Step {name} ({target}) was interrupted: the run {cause}."));
            return CallError::Stopped(reason);
        }
        let ours = error.our_words();
        let quoted = error.message[ours.len()..].trim_start_matches([':', ' ']);
        let stop = if ours.ends_with('.') { "" } else { "." };
        let cap = u64::from(self.plan.limits.max_output_tokens);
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
