//! Answers that go on without the call that asked, to be collected, followed up or cancelled.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Call, CancellationToken, Jobs, ToolError};
use runs::{Followed, Recording};
use serde::{Deserialize, Serialize};

use crate::answer::History;
use crate::answerer::{Question, end};
use crate::error::with_cost;
use crate::{Answer, Answerer, NAME};

const MAX_ANSWERS_KEPT: usize = 1000;
/// How long a cancelled answer gets to learn what it cost. That is also enough to learn that its process has died.
const WINDING_UP: Duration = Duration::from_secs(12);

pub(crate) type Outcome = Result<Answer, ToolError>;

/// An [`Answerer`] as MCP tools, with the answers that are running or kept for follow-ups. Cheap to clone.
#[derive(Clone)]
pub struct Service {
    pub(crate) answerer: Arc<Answerer>,
    answers: Arc<Jobs<Outcome>>,
}

/// An outcome as it is stored.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kept {
    Answer(Box<Answer>, History),
    Error(ToolError),
}

impl Service {
    pub fn new(answerer: Answerer) -> Self {
        Self { answerer: answerer.into(), answers: Jobs::new(MAX_ANSWERS_KEPT).into() }
    }

    /// Ends the answers that are still running, once `shutdown` is cancelled.
    pub async fn run(self, shutdown: CancellationToken) {
        match &self.answerer.runs {
            Some(runs) => runs.run(&shutdown).await,
            None => shutdown.cancelled().await,
        }
        self.answers.shut_down().await;
        if let Some(runs) = &self.answerer.runs {
            runs.close().await;
        }
    }

    /// None means that it is still running after `limit`.
    pub(crate) async fn start(
        &self,
        call: &Call,
        question: Question,
        limit: Option<Duration>,
    ) -> Result<Option<Outcome>, ToolError> {
        let (id, service) = (question.id.clone(), self.clone());
        let job = self.answers.start(call, &id, |job| {
            let recording = service.answerer.start_recording(&question, &job.cancel);
            async move { service.work_on(question, recording, job).await }
        })?;
        let outcome = job.wait_or_cancel(call, limit).await?;
        if let Some(runs) = self.answerer.runs.as_ref().filter(|_| outcome.is_none()) {
            // The next call may reach another replica.
            let _ = runs.flush().await;
        }
        Ok(outcome)
    }

    async fn work_on(&self, question: Question, recording: Recording, job: mcp_core::JobContext) -> Outcome {
        let (id, caller) = (question.id.clone(), question.caller.clone());
        let outcome = self.answerer.work_on(question, &recording, &job.cancel, &job.progress).await;
        let error = outcome.as_ref().err().map(|failure| failure.error.clone());
        let mut outcome = outcome.map_err(ToolError::from);
        let keeping = self.answerer.runs.as_ref().filter(|runs| runs.settings().results_kept_for().is_some());
        let kept = keeping.map(|runs| runs.keep_result(&caller, NAME, &id, &Kept::from(outcome.clone())));
        recording.update(|record| end(record, error.as_ref()));
        let written = recording.written().await;
        match (kept.map(|kept| kept.and(written)), &mut outcome) {
            (Some(Ok(())), _) => self.answers.forget(&caller, &id),
            (Some(Err(error)), Ok(answer)) => {
                answer.warnings.push(format!("The answer could not be stored yet: {error}"))
            }
            _ => {}
        }
        outcome
    }

    /// None means that it is still running after `limit`.
    pub(crate) async fn wait(
        &self,
        call: &Call,
        id: &str,
        limit: Option<Duration>,
    ) -> Result<Option<Outcome>, ToolError> {
        self.follow(call, id, limit, false).await
    }

    pub(crate) async fn cancel(&self, call: &Call, id: &str) -> Result<Option<Outcome>, ToolError> {
        self.follow(call, id, Some(WINDING_UP), true).await
    }

    async fn follow(
        &self,
        call: &Call,
        id: &str,
        limit: Option<Duration>,
        cancels: bool,
    ) -> Result<Option<Outcome>, ToolError> {
        if let Some(job) = self.answers.get(call.caller(), id) {
            if cancels {
                job.cancel();
            }
            return job.wait(call, limit).await;
        }
        let followed = match &self.answerer.runs {
            Some(runs) => runs.follow::<Kept>(call.caller(), NAME, id, limit, cancels).await,
            None => Ok(None),
        };
        match followed
            .map_err(|error| ToolError::new("unavailable", format!("Kept answers cannot be read: {error}")))?
        {
            Some(Followed::Running) => Ok(None),
            Some(Followed::Ended(kept)) => Ok(Some(kept.into())),
            Some(Followed::Interrupted(record)) => {
                let error =
                    ToolError::new("interrupted", "The process that was answering has ended. Ask again.");
                Ok(Some(Err(with_cost(error, record.cost().map(|cost| (cost, record.cost_is_estimate()))))))
            }
            None => Err(ToolError::new(
                "not_found",
                "There is no such response. They are kept for an hour by the process that made them, or as runs.keep_results_seconds says.",
            )),
        }
    }
}

impl From<Outcome> for Kept {
    fn from(outcome: Outcome) -> Self {
        outcome.map_or_else(Self::Error, |mut answer| {
            let history = std::mem::take(&mut answer.history);
            Self::Answer(answer.into(), history)
        })
    }
}

impl From<Kept> for Outcome {
    fn from(kept: Kept) -> Self {
        match kept {
            Kept::Answer(answer, history) => Ok(Answer { history, ..*answer }),
            Kept::Error(error) => Err(error),
        }
    }
}
