//! What to run, and why it may not start.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Caller, CancellationToken, Progress, ToolError};
use model_client::Turn;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Amount, ProgressEvent, RunId};

/// One request to run a workflow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    pub workflow: String,
    pub input: String,
    /// Background, given to the models below the input.
    pub context: Option<String>,
    pub overrides: Overrides,
    /// Owns the run's record and any approval.
    pub caller: Caller,
    /// How long to wait for an approval. Default: `runtime.wait_seconds`, else not at all.
    pub approval_wait: Option<Duration>,
    pub(crate) system: Option<String>,
    /// The conversation before the input.
    pub(crate) history: Vec<Turn>,
    /// Lowers the token cap of the calls that write the answer.
    pub(crate) max_answer_tokens: Option<u32>,
}

impl Task {
    /// A task of the local user.
    pub fn new(workflow: impl Into<String>, input: impl Into<String>) -> Self {
        Self {
            workflow: workflow.into(),
            input: input.into(),
            context: None,
            overrides: Overrides::default(),
            caller: Caller::local(),
            approval_wait: None,
            system: None,
            history: Vec::new(),
            max_answer_tokens: None,
        }
    }
}

/// Tighter limits for one run. A larger value is ignored, with a warning.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overrides {
    #[schemars(range(min = 1))]
    pub max_steps: Option<usize>,
    #[schemars(range(min = 1))]
    pub total_timeout_ms: Option<u64>,
    /// Lowers the workflow's max_chars checks.
    #[schemars(range(min = 1))]
    pub max_chars: Option<u64>,
    pub max_cost_usd: Option<Amount>,
}

/// How the starter of a run follows it and stops it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Controls {
    /// Ends the run as `cancelled`, with its cost so far.
    pub cancel: CancellationToken,
    /// Receives each [`ProgressEvent`] as a line, such as `step NAME: STATE`.
    pub progress: Progress,
    pub(crate) on_event: Option<Arc<EventSink>>,
    /// Receives the answer as the provider writes it, when nothing later can replace it.
    pub(crate) on_text: Option<Arc<TextSink>>,
    /// For a starter that must name the run before it ends.
    pub(crate) run_id: Option<RunId>,
}

type EventSink = dyn Fn(ProgressEvent<'_>) + Send + Sync;
type TextSink = dyn Fn(&str) + Send + Sync;

impl Controls {
    /// Has `listener` called with each event. It must not block.
    pub fn on_progress(mut self, listener: impl Fn(ProgressEvent<'_>) + Send + Sync + 'static) -> Self {
        self.on_event = Some(Arc::new(listener));
        self
    }

    pub(crate) fn report(&self, event: ProgressEvent<'_>) {
        if let Some(listener) = &self.on_event {
            listener(event);
        }
        if self.progress.is_heard() {
            self.progress.report(&event.to_string());
        }
    }
}

/// Why a run did not start. Nothing was spent.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    #[error("There is no such workflow. There are: {0}.")]
    UnknownWorkflow(String),
    #[error("The input is empty.")]
    EmptyInput,
    #[error("The {part} has {chars} chars; the limit is {limit}.")]
    InputTooLarge { part: &'static str, chars: u64, limit: u64 },
    /// A model is not fit for its part.
    #[error("{0}")]
    ProviderUnavailable(String),
    #[error("{0}")]
    InvalidOverrides(String),
    #[error("Every place to run or queue is taken. Try again shortly.")]
    Overloaded,
}

impl SetupError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownWorkflow(_) => "unknown_workflow",
            Self::EmptyInput => "invalid_arguments",
            Self::InputTooLarge { .. } => "input_too_large",
            Self::ProviderUnavailable(_) => "provider_unavailable",
            Self::InvalidOverrides(_) => "invalid_overrides",
            Self::Overloaded => "overloaded",
        }
    }
}

impl From<SetupError> for ToolError {
    fn from(error: SetupError) -> Self {
        Self::new(error.code(), error.to_string())
    }
}
