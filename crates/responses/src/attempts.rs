//! A question's attempts: each is reserved at its worst case, made inside the deadline, and settled.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use mcp_core::{CancellationToken, Progress};
use model_client::{
    Amount, Client, Completion, Endpoint, ErrorKind, Event, Price, Request, Retry, Usage, WorstCase,
    may_be_billed,
};
use runs::{Hold, Payer, Recording, Runs, Step, known_sum};
use tokio::time::{sleep, timeout, timeout_at};

use crate::Error;

const TIME_TO_ACCEPT: Duration = Duration::from_secs(5);

type Outcome = Result<Completion, model_client::Error>;

pub struct Attempts<'a> {
    pub client: &'a Arc<Client>,
    pub endpoint: &'a Endpoint,
    pub request: &'a Request,
    pub retry: Retry,
    pub price: Option<Price>,
    pub worst: WorstCase,
    pub runs: Option<&'a Runs>,
    pub payer: Payer,
    pub recording: &'a Recording,
    pub cancel: &'a CancellationToken,
    pub progress: &'a Progress,
    /// What the attempts so far were billed.
    pub step: Step,
    pub usage: Option<Usage>,
}

/// A background response goes on, and is billed, until it is cancelled. Dropping this cancels it.
struct Background<'a> {
    client: &'a Arc<Client>,
    endpoint: &'a Endpoint,
    id: Option<String>,
}

impl Attempts<'_> {
    pub async fn run(&mut self) -> Result<Completion, Error> {
        let time_limit = self.retry.time_left();
        let (mut longest, mut retries_made) = (Completion::default(), 0);
        loop {
            let hold = self.reserve(time_limit).await?;
            let outcome = self.attempt(time_limit).await;
            self.settle(hold, &outcome);
            let error = match outcome {
                Ok(completion) => return Ok(whole(completion)?),
                Err(error) => error.with_partial(longest),
            };
            tracing::debug!(%error, retries_made, "an attempt failed");
            longest = error.partial.as_deref().cloned().unwrap_or_default();
            let pause = self.retry.pause_after(error, retries_made)?;
            self.progress.report("trying again");
            if self.cancel.run_until_cancelled(sleep(pause)).await.is_none() {
                return Err(cancelled().with_partial(longest).into());
            }
            retries_made += 1;
        }
    }

    async fn reserve(&self, time_limit: Duration) -> Result<Option<Hold>, Error> {
        let Some(runs) = self.runs else { return Ok(None) };
        let estimate = self.price.as_ref().map(|price| price.at_most(self.worst));
        if estimate.is_none() && runs.has_budget(&self.payer) {
            return Err(Error::BudgetExceeded(format!(
                "The question was refused: the price of {} is unknown, so no budget can cover it. Set model_profiles.{}.pricing.",
                self.request.model, self.step.name
            )));
        }
        self.recording.update(|record| record.steps = vec![self.step.clone().with_attempt(estimate)]);
        let reserving = runs.reserve(self.payer.clone(), estimate.unwrap_or(Amount::ZERO));
        let hold = self.within(time_limit, reserving).await?;
        hold.map(Some).map_err(|refusal| Error::refused(&refusal, &self.step.name))
    }

    async fn attempt(&self, time_limit: Duration) -> Outcome {
        let mut background = Background { client: self.client, endpoint: self.endpoint, id: None };
        let (mut heard, mut report) = (Completion::default(), reporter(self.progress));
        let accepted = CancellationToken::new();
        let mut listener = |event: Event<'_>| {
            if let Event::Accepted(id) = event {
                background.id = Some(id.into());
                accepted.cancel();
            }
            heard.follow(event);
            report(event);
        };
        let outcome = {
            let mut attempt = pin!(self.client.attempt(self.endpoint, self.request, &mut listener));
            let outcome = self.within(time_limit, &mut attempt).await;
            if outcome.is_err() && self.request.background {
                // It can be stopped only by the id that its first event brings.
                let _ = timeout(TIME_TO_ACCEPT, accepted.run_until_cancelled(attempt)).await;
            }
            outcome
        };
        let outcome = outcome.unwrap_or_else(|mut error| {
            error.interrupted = true;
            Err(error.with_partial(heard))
        });
        match (outcome, background.id.take()) {
            // Only the end of a response reports its usage, so this one may still be going.
            (Err(mut error), Some(id)) if error.usage.is_none() => {
                error.usage = stop(self.client, self.endpoint, &id).await;
                error.interrupted = true;
                Err(error)
            }
            (outcome, _) => outcome,
        }
    }

    fn settle(&mut self, hold: Option<Hold>, outcome: &Outcome) {
        let charge = self.price.as_ref().and_then(|price| price.charge(outcome, self.worst));
        let cost = charge.map(|charge| charge.amount);
        self.usage = known_sum([self.usage, Usage::of(outcome)]);
        self.step.usage = self.usage.map(Into::into);
        self.step.estimated_cost = known_sum([self.step.estimated_cost, cost]);
        self.step.cost_is_estimate |= charge.is_some_and(|charge| charge.is_worst_case);
        self.recording.update(|record| record.steps = vec![self.step.clone()]);
        if let Some(hold) = hold {
            hold.settle(may_be_billed(outcome).then(|| cost.unwrap_or_default()));
        }
    }

    async fn within<T>(
        &self,
        time_limit: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, model_client::Error> {
        let outcome = self.cancel.run_until_cancelled(timeout_at(self.retry.deadline, work)).await;
        outcome.ok_or_else(cancelled)?.map_err(|_| model_client::Error::timed_out(time_limit))
    }
}

impl Drop for Background<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let (client, endpoint) = (self.client.clone(), self.endpoint.clone());
            runtime.spawn(async move { stop(&client, &endpoint, &id).await });
        }
    }
}

/// Gives what it was billed, if OpenAI says.
async fn stop(client: &Client, endpoint: &Endpoint, id: &str) -> Option<Usage> {
    let outcome = client.cancel(endpoint, id).await;
    outcome.inspect_err(|error| tracing::warn!(%error, id, "cannot cancel a background response")).ok()?
}

fn cancelled() -> model_client::Error {
    model_client::Error::new(ErrorKind::Cancelled, "The question was cancelled.")
}

/// A cut or empty answer is no answer.
fn whole(completion: Completion) -> Outcome {
    let cause = match (&completion.unusual_finish, completion.truncated) {
        (Some(reason), true) => format!("The answer was cut off: {reason}."),
        (None, true) => "The answer was cut off by a token limit.".into(),
        _ if completion.text.trim().is_empty() => "The model gave an empty answer.".into(),
        _ => return Ok(completion),
    };
    let mut error = model_client::Error::new(ErrorKind::Incomplete, cause);
    error.usage = completion.usage;
    Err(if completion.truncated { error.with_partial(completion) } else { error })
}

fn reporter(progress: &Progress) -> impl FnMut(Event<'_>) + Send {
    let mut writing = false;
    move |event| match event {
        Event::SearchStarted => progress.report("searching the web"),
        Event::Searched(Some(what)) => progress.report(&format!("searched: {what:.200}")),
        Event::Text(_) if !std::mem::replace(&mut writing, true) => progress.report("writing the answer"),
        _ => {}
    }
}
