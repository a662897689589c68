//! One question, from its checks to its record.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mcp_core::{Caller, CancellationToken, Progress};
use model_client::{Client, Completion, Endpoint, ErrorKind, Price, Request, Retry, WorstCase};
use runs::{Payer, Record, Recording, Runs, Status, Step, StepStatus};

use crate::answer::History;
use crate::attempts::Attempts;
use crate::error::Failure;
use crate::{Answer, Depth, Error, NAME, Query, Settings, citations, policy, query, request};

const PROVIDER: &str = "openai";

pub struct Answerer {
    pub(crate) settings: Settings,
    pub(crate) runs: Option<Runs>,
    client: Arc<Client>,
}

/// A question that has passed its checks.
pub(crate) struct Question {
    pub id: String,
    pub caller: Caller,
    pub warnings: Vec<String>,
    depth: Depth,
    text: String,
    domains: Vec<String>,
    history: History,
    endpoint: Endpoint,
    request: Request,
    price: Option<Price>,
}

impl Answerer {
    /// It has no budget, and records nothing.
    pub fn new(settings: Settings) -> Self {
        Self { settings, runs: None, client: Arc::default() }
    }

    /// Counts each answer towards the budgets of `runs`, and records it there.
    pub fn with_runs(self, runs: Runs) -> Self {
        Self { runs: Some(runs), ..self }
    }

    /// In the policy's time zone.
    pub(crate) fn now(&self) -> jiff::ZonedDateTime {
        let zone = self.settings.policy.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok());
        Timestamp::now().to_zoned_datetime(zone.unwrap_or_else(TimeZone::system))
    }

    /// Answers `query` for the local user, as a follow-up to `previous` if given. Dropping the future closes the
    /// connection, and cancels research.
    pub async fn answer(
        &self,
        depth: Depth,
        query: Query,
        previous: Option<&Answer>,
        progress: &Progress,
    ) -> Result<Answer, Error> {
        let question = self.question(&Caller::local(), depth, query, previous)?;
        let outcome = self.answer_or_part(question, &CancellationToken::new(), progress).await;
        outcome.map_err(|failure| failure.error)
    }

    pub(crate) async fn answer_or_part(
        &self,
        question: Question,
        cancel: &CancellationToken,
        progress: &Progress,
    ) -> Result<Answer, Failure> {
        let cancel = cancel.child_token();
        let recording = self.start_recording(&question, &cancel);
        let outcome = self.work_on(question, &recording, &cancel, progress).await;
        recording.update(|record| end(record, outcome.as_ref().err().map(|failure| &failure.error)));
        let _ = recording.written().await;
        outcome
    }

    pub(crate) fn question(
        &self,
        caller: &Caller,
        depth: Depth,
        query: Query,
        previous: Option<&Answer>,
    ) -> Result<Question, Error> {
        if query.query.trim().is_empty() {
            return Err(Error::InvalidQuery("query: must not be empty".into()));
        }
        let domains = query::hosts(query.domains.as_ref().unwrap_or(&self.settings.search.defaults.domains));
        let domains = domains.map_err(|reason| Error::InvalidQuery(format!("domains: {reason}")))?;
        let history = previous.map(|answer| answer.history.clone()).unwrap_or_default();
        let profile = self.settings.model_profiles.resolved(depth);
        let mut request = self.request(&profile, &query, &domains, &history);
        request.background = depth == Depth::Research || self.settings.request.background;
        Ok(Question {
            id: format!("resp_{}", runs::new_id().simple()),
            caller: caller.clone(),
            warnings: query.warnings(),
            endpoint: self.endpoint()?,
            price: self.settings.price(&profile),
            text: query.query,
            depth,
            domains,
            history,
            request,
        })
    }

    pub(crate) fn start_recording(&self, question: &Question, cancel: &CancellationToken) -> Recording {
        let Question { id, caller, depth, .. } = question;
        let record = Record::new(NAME, id.clone(), depth.name(), caller, Status::Running);
        Recording::start(self.runs.as_ref(), record, cancel)
    }

    /// It leaves the record to be [`end`]ed.
    pub(crate) async fn work_on(
        &self,
        question: Question,
        recording: &Recording,
        cancel: &CancellationToken,
        progress: &Progress,
    ) -> Result<Answer, Failure> {
        let Question {
            id,
            caller,
            mut warnings,
            depth,
            text,
            domains,
            history,
            endpoint,
            mut request,
            price,
        } = question;
        let (limits, now) = (&self.settings.request, self.now());
        request.system = Some(policy::instructions(&self.settings, &now).await);
        let payer = Payer::new(&caller, NAME, format!("{PROVIDER}/{}", request.model));
        let mut capped = request.clone();
        request::cap(&mut capped, depth);
        let mut worst = WorstCase::of(&capped, &endpoint.quirks);
        if let History::Stored { tokens, .. } = history {
            worst.input_tokens = worst.input_tokens.saturating_add(tokens);
        }
        let has_budget = self.runs.as_ref().is_some_and(|runs| runs.has_budget(&payer));
        let request = if has_budget { capped } else { request };

        tracing::debug!(model = request.model, query = text, "asking");
        let time_limit =
            if depth == Depth::Research { limits.research_timeout_ms } else { limits.timeout_ms };
        let mut attempts = Attempts {
            client: &self.client,
            endpoint: &endpoint,
            request: &request,
            retry: Retry::new(limits.max_retries, Duration::from_millis(time_limit)),
            runs: self.runs.as_ref(),
            step: Step::new(depth.name(), PROVIDER, &request.model),
            usage: None,
            price,
            worst,
            payer,
            recording,
            cancel,
            progress,
        };
        let outcome = attempts.run().await;
        let Attempts { step, usage, .. } = attempts;
        let (estimated_cost, cost_is_estimate) = (step.estimated_cost, step.cost_is_estimate);
        recording.update(|record| record.steps = vec![step]);

        let cite = |completion: &Completion| {
            citations::cite(
                completion,
                &domains,
                self.settings.policy.max_citations as usize,
                &now.date().to_string(),
            )
        };
        let completion = outcome.map_err(|error| {
            let partial = match &error {
                Error::Provider(error) if error.kind != ErrorKind::ContentBlocked => {
                    error.partial.as_deref().map(cite)
                }
                _ => None,
            };
            Failure { error, partial, cost: estimated_cost.map(|cost| (cost, cost_is_estimate)) }
        })?;
        let cited = cite(&completion);
        tracing::debug!(answer = cited.text, "answered");
        if cited.outside > 0 {
            warnings.push(format!(
                "{} citation(s) outside `domains` were left out; the text may still rest on them.",
                cited.outside
            ));
        }
        let tokens =
            completion.usage.map_or(worst.input_tokens.saturating_add(worst.output_tokens), |usage| {
                usage.input_tokens.saturating_add(usage.output_tokens)
            });
        Ok(Answer {
            answer: cited.text,
            used_search: completion.searched,
            citations: cited.citations,
            history: match completion.id.filter(|_| request.store) {
                Some(id) => History::Stored { id, tokens },
                None => history.followed_by([text, completion.text]),
            },
            model: request.model,
            response_id: id,
            usage,
            estimated_cost,
            cost_is_estimate,
            warnings,
        })
    }
}

pub(crate) fn end(record: &mut Record, error: Option<&Error>) {
    record.end(Status::Succeeded, "completed");
    for step in &mut record.steps {
        step.status = StepStatus::Succeeded;
        step.duration_ms = record.duration_ms;
    }
    error.into_iter().for_each(|error| error.record(record));
}
