//! A call's attempts: each is reserved at its worst case, made inside the deadline, and settled.

use std::pin::{Pin, pin};
use std::sync::atomic::Ordering;
use std::time::Duration;

use model_client::{Completion, Error, ErrorKind, Event, Request, WorstCase, may_be_billed};

use super::budget::Refusal;
use super::call::{Call, Purpose};
use super::session::Session;
use super::trial::Update;
use crate::checks::Check;
use crate::prompts::Prompt;
use crate::providers::ProviderClient;
use crate::{Amount, Step};
use runs::known_sum;

pub enum AttemptError {
    /// With the failure that this attempt was to make up for.
    Refused(Refusal, Option<Box<Error>>),
    Failed(Error),
}

impl Session<'_> {
    pub(super) async fn attempts(
        &self,
        call: &Call<'_>,
        prompt: &Prompt,
        index: usize,
        step: &mut Step,
        has_spoken: &mut bool,
    ) -> Result<Completion, AttemptError> {
        let settings = self.settings;
        let unknown = || Error::new(ErrorKind::InvalidRequest, "There is no such provider.");
        let provider = settings
            .provider(call.target)
            .ok_or_else(unknown)
            .and_then(|provider| ProviderClient::open(provider, settings));
        let provider = provider.map_err(AttemptError::Failed)?;
        let has_tools =
            call.is_tool_step(&self.plan) && !self.has_offered_tools.swap(true, Ordering::Relaxed);
        let mut request = call.request(settings, &self.plan, prompt, has_tools);
        // A check, a schema or a stop sequence could still change the text, which then must not have gone out.
        request.text_is_final = self.controls.on_text.is_some()
            && call.purpose == Purpose::LastWord
            && self.plan.schema.is_none()
            && request.sampling.stop.is_empty()
            && call.checks.iter().all(|check| *check == Check::NonEmpty);
        request.stream = request.text_is_final || self.controls.trial.is_some();
        let worst = call.worst_case(settings, &request);
        let estimate = settings.price(call.target).map(|price| price.at_most(worst));
        let mut retry = self.retry;
        retry.max_retries = call.retries.unwrap_or(self.plan.limits.max_retries_per_step);
        let mut retries_made = 0;
        let mut earlier: Option<Box<Error>> = None;
        loop {
            let time_limit = || Duration::from_millis(call.timeout_ms).min(retry.time_left());

            self.record_step(index, runs::Step::from(&*step).with_attempt(estimate));
            let reservation =
                self.within(retry.time_left(), pin!(self.budget.reserve(estimate, call.target))).await;
            let reservation = reservation
                .ok_or_else(|| AttemptError::Failed(never_sent()))?
                .map_err(|refusal| AttemptError::Refused(refusal, earlier.clone()))?;
            self.show(|| Update::Began(index, step.clone().into()));
            let outcome = self.attempt(&provider, &request, time_limit(), index, has_spoken).await;

            let cost = self.account(call, &request, &outcome, worst, step);
            self.budget.settle(reservation, may_be_billed(&outcome).then_some(cost));

            let mut error = match outcome {
                Ok(completion) => return Ok(completion),
                Err(error) => error
                    .with_partial(earlier.and_then(|earlier| Some(*earlier.partial?)).unwrap_or_default()),
            };
            earlier = Some(error.clone().into());
            error.retryable &= error.kind != ErrorKind::Timeout;
            let pause = retry.pause_after(error, retries_made).map_err(AttemptError::Failed)?;
            self.within(retry.time_left(), pin!(tokio::time::sleep(pause)))
                .await
                .ok_or_else(|| AttemptError::Failed(never_sent()))?;
            retries_made += 1;
        }
    }

    /// Adds an attempt to its step, and gives what to book for it.
    fn account(
        &self,
        call: &Call<'_>,
        request: &Request,
        outcome: &Result<Completion, Error>,
        worst: WorstCase,
        step: &mut Step,
    ) -> Amount {
        let usage = model_client::Usage::of(outcome);
        if usage.is_some_and(|usage| usage.output_tokens > worst.output_tokens) {
            self.warn(format!(
                "{} billed more output than its token cap allows, so a budget can be passed by one call; set its \
                 provider's quirks.token_cap_field or quirks.uncapped_reasoning_tokens.",
                call.target
            ));
        }
        if usage.is_some_and(|usage| usage.input_tokens > worst.input_tokens)
            && request.messages.iter().any(|message| message.images().next().is_some())
        {
            self.warn(format!(
                "{} billed more input than was reserved, so a budget can be passed by one call; raise its \
                 provider's quirks.tokens_per_image.",
                call.target
            ));
        }
        if usage.is_some_and(|usage| usage.searches > worst.searches) {
            self.warn(format!(
                "{} billed more searches than were reserved, so a budget can be passed by one call.",
                call.target
            ));
        }
        step.usage = known_sum([step.usage, usage.map(Into::into)]);
        let charge = self.settings.price(call.target).and_then(|price| price.charge(outcome, worst));
        step.estimated_cost = known_sum([step.estimated_cost, charge.map(|charge| charge.amount)]);
        step.cost_is_estimate |= charge.is_some_and(|charge| charge.is_worst_case);
        charge.map(|charge| charge.amount).unwrap_or_default()
    }

    async fn attempt(
        &self,
        provider: &ProviderClient,
        request: &Request,
        time_limit: Duration,
        index: usize,
        has_spoken: &mut bool,
    ) -> Result<Completion, Error> {
        if self.interruption().is_some() {
            return Err(never_sent());
        }
        let sink = self.controls.on_text.as_ref().filter(|_| request.text_is_final);
        let mut heard = Completion::default();
        let mut listener = |event: Event<'_>| {
            heard.follow(event);
            if let Event::Text(text) = event {
                self.show(|| Update::Text(index, text.into()));
            }
            if let (Event::Text(text), Some(sink)) = (event, sink) {
                *has_spoken = true;
                sink(text);
            }
        };
        let outcome =
            self.within(time_limit, pin!(provider.attempt(self.client, request, &mut listener))).await;
        outcome.unwrap_or_else(|| Err(Error::timed_out(time_limit).with_partial(heard)))
    }

    /// None if the time runs out or the run is cancelled first. `work` is pinned so that no layer has a copy of it.
    async fn within<T>(&self, time_limit: Duration, work: Pin<&mut impl Future<Output = T>>) -> Option<T> {
        self.controls.cancel.run_until_cancelled(tokio::time::timeout(time_limit, work)).await?.ok()
    }
}

fn never_sent() -> Error {
    Error::new(ErrorKind::Timeout, "The run ended before the request was sent.")
}
