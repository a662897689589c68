//! A call's attempts: each is reserved at its worst case, made inside the deadline, and settled.

use std::time::Duration;

use model_client::{Completion, Error, ErrorKind, Event, Request, WorstCase};

use super::budget::Refusal;
use super::call::{Call, Purpose};
use super::session::Session;
use crate::checks::Check;
use crate::prompts::Prompt;
use crate::providers::ProviderClient;
use crate::run::known_sum;
use crate::{Amount, Step, Usage};

pub enum AttemptError {
    /// With the failure that this attempt was to make up for.
    Refused(Refusal, Option<Box<Error>>),
    Failed(Error),
}

impl Session<'_> {
    pub(super) async fn attempts(
        &self,
        call: &Call<'_>,
        prompt: Prompt,
        step: &mut Step,
        has_spoken: &mut bool,
    ) -> Result<Completion, AttemptError> {
        let settings = &self.engine.settings;
        let unknown = || Error::new(ErrorKind::InvalidRequest, "There is no such provider.");
        let provider = settings
            .provider(call.target)
            .ok_or_else(unknown)
            .and_then(|provider| ProviderClient::open(provider, settings));
        let provider = provider.map_err(AttemptError::Failed)?;
        let mut request = call.request(settings, &self.plan, prompt);
        // A check on length could still reject the text, which then must not have gone out.
        request.text_is_final = self.controls.on_text.is_some()
            && call.purpose == Purpose::LastWord
            && call.checks.iter().all(|check| *check == Check::NonEmpty);
        request.stream = request.text_is_final;
        let worst = call.worst_case(settings, &request);
        let estimate = settings.price(call.target).map(|price| price.at_most(worst));
        let mut retry = self.retry;
        retry.max_retries = call.retries.unwrap_or(self.plan.limits.max_retries_per_step);
        let mut retries_made = 0;
        let mut earlier: Option<Box<Error>> = None;
        loop {
            let time_limit = || Duration::from_millis(call.timeout_ms).min(retry.time_left());

            let reservation =
                self.within(retry.time_left(), self.budget.reserve(estimate, time_limit())).await;
            let reservation = reservation
                .ok_or_else(|| AttemptError::Failed(never_sent()))?
                .map_err(|refusal| AttemptError::Refused(refusal, earlier.clone()))?;
            let outcome = self.attempt(&provider, &request, time_limit(), has_spoken).await;

            let cost = self.account(call, &outcome, worst, step);
            if !self.budget.settle(reservation, cost).await {
                self.warn(format!(
                    "The daily budget's ledger has not yet taken the cost of step {}.",
                    call.name
                ));
            }

            let mut error = match outcome {
                Ok(completion) => return Ok(completion),
                Err(error) => error
                    .with_partial(earlier.and_then(|earlier| Some(*earlier.partial?)).unwrap_or_default()),
            };
            earlier = Some(error.clone().into());
            error.retryable &= error.kind != ErrorKind::Timeout;
            let pause = retry.pause_after(error, retries_made).map_err(AttemptError::Failed)?;
            self.within(retry.time_left(), tokio::time::sleep(pause))
                .await
                .ok_or_else(|| AttemptError::Failed(never_sent()))?;
            retries_made += 1;
        }
    }

    /// Adds an attempt to its step, and gives what to book for it.
    fn account(
        &self,
        call: &Call<'_>,
        outcome: &Result<Completion, Error>,
        worst: WorstCase,
        step: &mut Step,
    ) -> Amount {
        let usage = outcome.as_ref().map_or_else(|error| error.usage, |completion| completion.usage);
        if usage.is_some_and(|usage| usage.output_tokens > worst.output_tokens) {
            self.warn(format!(
                "{} billed more output than its token cap allows, so a budget can be passed by one call; set its \
                 provider's quirks.token_cap_field or quirks.uncapped_reasoning_tokens.",
                call.target
            ));
        }
        if usage.is_some_and(|usage| usage.searches > worst.searches) {
            self.warn(format!(
                "{} billed more searches than were reserved, so a budget can be passed by one call.",
                call.target
            ));
        }
        let usage =
            usage.map(|usage| Usage { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens });
        step.usage = known_sum([step.usage, usage]);
        let charge = self.engine.settings.price(call.target).and_then(|price| price.charge(outcome, worst));
        step.estimated_cost = known_sum([step.estimated_cost, charge.map(|charge| charge.amount)]);
        step.cost_is_estimate |= charge.is_some_and(|charge| charge.is_worst_case);
        charge.map(|charge| charge.amount).unwrap_or_default()
    }

    async fn attempt(
        &self,
        provider: &ProviderClient,
        request: &Request,
        time_limit: Duration,
        has_spoken: &mut bool,
    ) -> Result<Completion, Error> {
        if self.interruption().is_some() {
            return Err(never_sent());
        }
        let sink = self.controls.on_text.as_ref().filter(|_| request.text_is_final);
        let mut heard = Completion::default();
        let mut listener = |event: Event<'_>| {
            heard.follow(event);
            if let (Event::Text(text), Some(sink)) = (event, sink) {
                *has_spoken = true;
                sink(text);
            }
        };
        let attempt = self.within(time_limit, provider.attempt(&self.engine.client, request, &mut listener));
        let outcome = attempt.await;
        outcome.unwrap_or_else(|| Err(Error::timed_out(time_limit).with_partial(heard)))
    }

    /// None if the time runs out or the run is cancelled first.
    async fn within<T>(&self, time_limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        self.controls.cancel.run_until_cancelled(tokio::time::timeout(time_limit, work)).await?.ok()
    }
}

fn never_sent() -> Error {
    Error::new(ErrorKind::Timeout, "The run ended before the request was sent.")
}
