//! What to run, and why it may not start.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Caller, CancellationToken, Progress, ToolError};
use model_client::{Message, Part, Sampling, Tools};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::pool::Pool;
use crate::engine::trial::Trial;
use crate::{Amount, ProgressEvent, RunId};

/// One request to run a workflow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    pub workflow: String,
    pub input: String,
    /// Background, given to the models below the input.
    pub context: Option<String>,
    /// Text and images, which follow the input. For the local user alone, from inside `runtime.file_roots`.
    pub files: Vec<PathBuf>,
    /// The caller's run that this follows up.
    pub previous_run_id: Option<RunId>,
    /// A JSON Schema that the answer must fit; the run then has `json`.
    pub response_schema: Option<serde_json::Value>,
    pub overrides: Overrides,
    /// Owns the run's record and any approval.
    pub caller: Caller,
    /// How long to wait for an approval. Default: `runtime.wait_seconds`, else not at all.
    pub approval_wait: Option<Duration>,
    pub(crate) system: Option<String>,
    /// The conversation before the input.
    pub(crate) history: Vec<Message>,
    /// What follows the input in its message: the files once they are read, or a request's images.
    pub(crate) attachments: Vec<Part>,
    /// The tool calls since the input, and their results.
    pub(crate) exchange: Vec<Message>,
    /// Set for a request to the OpenAI-compatible API.
    pub(crate) request: Option<Box<RequestOptions>>,
}

/// What only a request to the OpenAI-compatible API can ask for.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct RequestOptions {
    pub tools: Tools,
    /// Lowers the token cap of the calls that write the answer.
    pub max_answer_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub sampling: Sampling,
    /// The names of its fields that have no effect.
    pub ignored: Vec<String>,
}

impl Task {
    /// A task of the local user.
    pub fn new(workflow: impl Into<String>, input: impl Into<String>) -> Self {
        Self {
            workflow: workflow.into(),
            input: input.into(),
            context: None,
            files: Vec::new(),
            previous_run_id: None,
            response_schema: None,
            overrides: Overrides::default(),
            caller: Caller::local(),
            approval_wait: None,
            system: None,
            history: Vec::new(),
            attachments: Vec::new(),
            exchange: Vec::new(),
            request: None,
        }
    }

    pub(crate) fn context(&self) -> Option<&str> {
        self.context.as_deref().filter(|context| !context.trim().is_empty())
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
    /// A budget that it shares with other runs.
    pub(crate) pool: Option<Arc<Pool>>,
    pub(crate) trial: Option<Trial>,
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
    /// It starts with the name of the argument.
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0}")]
    FileTooLarge(String),
    #[error(
        "previous_run_id: there is no such run with an answer. They are kept for an hour by the process that ran them, or as runs.keep_results_seconds says."
    )]
    UnknownRun,
    /// The database of runs cannot be reached.
    #[error("{0}")]
    Unavailable(String),
}

impl SetupError {
    pub(crate) fn invalid(argument: &str, fault: impl std::fmt::Display) -> Self {
        Self::InvalidArgument(format!("{argument}: {fault}."))
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownWorkflow(_) => "unknown_workflow",
            Self::EmptyInput | Self::InvalidArgument(_) => "invalid_arguments",
            Self::InputTooLarge { .. } | Self::FileTooLarge(_) => "input_too_large",
            Self::UnknownRun => "not_found",
            Self::ProviderUnavailable(_) => "provider_unavailable",
            Self::InvalidOverrides(_) => "invalid_overrides",
            Self::Overloaded => "overloaded",
            Self::Unavailable(_) => "unavailable",
        }
    }
}

impl From<SetupError> for ToolError {
    fn from(error: SetupError) -> Self {
        Self::new(error.code(), error.to_string())
    }
}
