//! The one way in which a strategy calls a model: reserve, attempt with retries inside the deadline, settle,
//! check, record, report.

use std::time::Duration;

use mcp_core::lock;
use model_client::{Completion, Error, ErrorKind, Event, Request, WebSearch};

use super::budget::Refusal;
use super::estimate;
use super::session::Session;
use crate::checks::Check;
use crate::prompts::Prompt;
use crate::providers::Line;
use crate::run::known_sum;
use crate::settings::{Role, Seat, StepPlan};
use crate::{CheckId, CheckResult, Citation, Step, StepStatus, StopReason, Usage, word};

pub struct Call<'p> {
    pub id: String,
    pub name: &'p str,
    pub purpose: Purpose,
    /// Default: the workflow's.
    pub retries: Option<u32>,
    seat: &'p Seat,
    timeout_ms: u64,
    web_search: bool,
    checks: &'p [Check],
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

pub enum Failure {
    /// The run's own limits allow no more: `Cancelled`, `TimedOut` or `BudgetExceeded`.
    Stopped(StopReason),
    Provider(ErrorKind),
    /// With the first check that failed, and the text.
    Rejected(CheckId, String),
}

enum Setback {
    Refused(Refusal),
    Failed(Error),
}

impl<'p> Call<'p> {
    /// The configured step at `index`.
    pub fn step(index: usize, step: &'p StepPlan, purpose: Purpose) -> Self {
        Self {
            id: format!("{}.{}", index + 1, step.name),
            name: &step.name,
            purpose,
            retries: step.max_retries,
            seat: &step.seat,
            timeout_ms: step.timeout_ms,
            web_search: step.web_search,
            checks: &step.evaluate,
        }
    }

    pub fn role(name: &'p str, role: &'p Role, default_timeout_ms: u64, purpose: Purpose) -> Self {
        Self {
            id: name.into(),
            name,
            purpose,
            retries: None,
            seat: &role.seat,
            timeout_ms: role.timeout_ms.unwrap_or(default_timeout_ms),
            web_search: false,
            checks: role.checks(),
        }
    }

    pub fn skip(self, session: &Session<'_>) {
        session.skip(self.id, self.name, self.seat);
    }
}

impl Session<'_> {
    /// Calls for text, which must pass the call's checks.
    pub async fn write(&self, call: Call<'_>, prompt: Prompt) -> Result<Text, Failure> {
        let checks = call.checks;
        let inspect =
            |text: &str| (checks.iter().map(|check| self.plan.tightened(*check).run(text)).collect(), ());
        self.call(call, prompt, inspect).await.map(|(text, ())| text)
    }

    /// Calls for a verdict. `read` gives it with the detail of the check `id`, or names the fault.
    pub async fn decide<T>(
        &self,
        call: Call<'_>,
        prompt: Prompt,
        id: CheckId,
        read: impl FnOnce(&str) -> Result<(T, String), String>,
    ) -> Result<T, Failure> {
        let inspect = |text: &str| match read(text) {
            Ok((verdict, detail)) => (vec![CheckResult::new(id, true, Some(detail))], Some(verdict)),
            Err(fault) => (vec![CheckResult::new(id, false, Some(fault))], None),
        };
        let (text, verdict) = self.call(call, prompt, inspect).await?;
        verdict.ok_or(Failure::Rejected(id, text.content))
    }

    async fn call<T>(
        &self,
        call: Call<'_>,
        prompt: Prompt,
        inspect: impl FnOnce(&str) -> (Vec<CheckResult>, T),
    ) -> Result<(Text, T), Failure> {
        if let Some(reason) = self.interruption() {
            call.skip(self);
            return Err(Failure::Stopped(reason));
        }
        let mut step = self.new_step(call.id.clone(), call.name, call.seat);
        // Its place is taken now, so that concurrent steps are listed in the order in which they began.
        let place = {
            let steps = &mut lock(&self.log).steps;
            steps.push(step.clone());
            steps.len() - 1
        };
        self.report(call.name, || "running".into());
        let mut has_spoken = false;
        let outcome = match Box::pin(self.attempts(&call, prompt, &mut step, &mut has_spoken)).await {
            Ok(completion) => self.check(&call, completion, &mut step, inspect),
            Err(setback) => Err(self.explain(&call, setback, &mut step)),
        };
        step.duration_ms = self.elapsed_ms() - step.offset_ms;
        step.status = match outcome {
            Ok(_) => StepStatus::Succeeded,
            Err(Failure::Stopped(StopReason::BudgetExceeded)) => StepStatus::BudgetExceeded,
            Err(_) => StepStatus::Failed,
        };
        self.report(call.name, || word(&step.status));
        let mut log = lock(&self.log);
        log.broke_off |= has_spoken && outcome.is_err();
        log.steps[place] = step;
        outcome
    }

    async fn attempts(
        &self,
        call: &Call<'_>,
        prompt: Prompt,
        step: &mut Step,
        has_spoken: &mut bool,
    ) -> Result<Completion, Setback> {
        let settings = &self.engine.settings;
        let unknown = || Error::new(ErrorKind::InvalidRequest, "There is no such provider.");
        let line = settings
            .provider(call.seat)
            .ok_or_else(unknown)
            .and_then(|provider| Line::open(provider, settings));
        let line = line.map_err(Setback::Failed)?;
        let (price, cap) = (settings.price(call.seat), self.token_cap(call));
        let estimate =
            price.map(|price| estimate::call(price, prompt.quarter_tokens(), cap, call.web_search));
        let request = self.request(call, prompt, cap);
        let mut retry = self.retry;
        retry.max_retries = call.retries.unwrap_or(self.plan.limits.max_retries_per_step);
        let mut retries_made = 0;
        loop {
            let time_limit = || Duration::from_millis(call.timeout_ms).min(retry.time_left());

            let reservation =
                self.within(retry.time_left(), self.budget.reserve(estimate, time_limit())).await;
            let reservation =
                reservation.ok_or_else(|| Setback::Failed(never_sent()))?.map_err(Setback::Refused)?;
            let outcome = self.attempt(&line, &request, time_limit(), has_spoken).await;

            let (usage, may_be_billed) = match &outcome {
                Ok(completion) => (completion.usage, true),
                Err(error) => (error.usage, error.interrupted),
            };
            let usage = usage
                .map(|usage| Usage { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens });
            let cost = match usage {
                Some(usage) => price.map(|price| price.of(usage.input_tokens, usage.output_tokens)),
                None => estimate.filter(|_| may_be_billed),
            };
            step.usage = known_sum([step.usage, usage]);
            step.estimated_cost = known_sum([step.estimated_cost, cost]);
            if !self.budget.settle(reservation, cost.unwrap_or_default()).await {
                self.warn(format!(
                    "The daily budget's ledger has not yet taken the cost of step {}.",
                    call.name
                ));
            }

            let mut error = match outcome {
                Ok(completion) => return Ok(completion),
                Err(error) => error,
            };
            error.retryable &= error.kind != ErrorKind::Timeout;
            let pause = retry.pause_after(error, retries_made).map_err(Setback::Failed)?;
            self.within(retry.time_left(), tokio::time::sleep(pause))
                .await
                .ok_or_else(|| Setback::Failed(never_sent()))?;
            retries_made += 1;
        }
    }

    async fn attempt(
        &self,
        line: &Line,
        request: &Request,
        time_limit: Duration,
        has_spoken: &mut bool,
    ) -> Result<Completion, Error> {
        if self.interruption().is_some() {
            return Err(never_sent());
        }
        let sink = self.controls.on_text.as_ref().filter(|_| request.text_is_final);
        let mut listener = |event: Event<'_>| {
            if let (Event::Text(text), Some(sink)) = (event, sink) {
                *has_spoken = true;
                sink(text);
            }
        };
        let attempt = self.within(time_limit, line.attempt(&self.engine.client, request, &mut listener));
        attempt.await.unwrap_or_else(|| Err(Error::timed_out(time_limit)))
    }

    /// None if the time runs out or the run is cancelled first.
    async fn within<T>(&self, time_limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.controls.cancel.run_until_cancelled(tokio::time::timeout(time_limit, work)).await?.ok()
    }

    fn token_cap(&self, call: &Call<'_>) -> u32 {
        let asked = self
            .plan
            .task
            .max_answer_tokens
            .filter(|_| matches!(call.purpose, Purpose::Answer | Purpose::LastWord));
        self.plan.limits.max_output_tokens.min(asked.unwrap_or(u32::MAX))
    }

    fn request(&self, call: &Call<'_>, Prompt { system, turns }: Prompt, cap: u32) -> Request {
        let mut request = Request::default();
        (request.model, request.system, request.turns) = (call.seat.model.clone(), system, turns);
        request.max_output_tokens = Some(cap);
        request.web_search = call.web_search.then(WebSearch::default);
        // A check on length could still reject the text, which then must not have gone out.
        request.text_is_final = self.controls.on_text.is_some()
            && call.purpose == Purpose::LastWord
            && call.checks.iter().all(|check| *check == Check::NonEmpty);
        request.stream = request.text_is_final;
        request
    }

    fn check<T>(
        &self,
        call: &Call<'_>,
        completion: Completion,
        step: &mut Step,
        inspect: impl FnOnce(&str) -> (Vec<CheckResult>, T),
    ) -> Result<(Text, T), Failure> {
        let Call { name, seat, .. } = call;
        if self.engine.settings.price(seat).is_none() {
            self.warn(format!("{seat} has no known price, so its cost is not counted."));
        } else if completion.usage.is_none() {
            self.warn(format!("{seat} reported no usage, so its cost is the estimate."));
        }
        step.truncated = completion.truncated;
        if completion.truncated && call.purpose == Purpose::Verdict {
            let cut = Error::new(
                ErrorKind::Incomplete,
                "The token cap cut the verdict short; raise max_output_tokens.",
            );
            return Err(self.explain(call, Setback::Failed(cut), step));
        }
        let (checks, value) = inspect(&completion.text);
        step.checks = checks;
        if let Some(CheckResult { check_id, detail, .. }) = step.checks.iter().find(|check| !check.passed) {
            let detail = detail.as_ref().map_or(String::new(), |detail| format!(": {detail}"));
            self.warn(format!("Step {name} ({seat}) failed the check {}{detail}.", word(check_id)));
            return Err(Failure::Rejected(*check_id, completion.text));
        }
        if completion.truncated {
            self.warn(format!("The token cap cut the text of step {name} short."));
        }
        let citations = &mut lock(&self.log).citations;
        for cited in completion.citations {
            if !citations.iter().any(|known| known.url == cited.url && known.step_name == *name) {
                citations.push(Citation { step_name: (*name).into(), url: cited.url, title: cited.title });
            }
        }
        Ok((Text { content: completion.text, truncated: completion.truncated }, value))
    }

    fn explain(&self, Call { name, seat, .. }: &Call<'_>, setback: Setback, step: &mut Step) -> Failure {
        let error = match setback {
            Setback::Failed(error) => error,
            Setback::Refused(refusal) => {
                self.warn(format!("Step {name} ({seat}) was refused: {refusal}."));
                return Failure::Stopped(StopReason::BudgetExceeded);
            }
        };
        step.error_code = Some(error.kind);
        if let Some(reason) = self.interruption().filter(|_| error.kind == ErrorKind::Timeout) {
            let cause = if reason == StopReason::Cancelled { "was cancelled" } else { "ran out of time" };
            self.warn(format!("Step {name} ({seat}) was interrupted: the run {cause}."));
            return Failure::Stopped(reason);
        }
        self.warn_quoting(
            format!("Step {name} ({seat}) failed: {}.", error.kind.code()),
            Some(error.message),
        );
        Failure::Provider(error.kind)
    }
}

fn never_sent() -> Error {
    Error::new(ErrorKind::Timeout, "The run ended before the request was sent.")
}
