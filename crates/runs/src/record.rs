//! The record of a run, which is also a line of Bayze's journal. It holds no prompt, no output and nothing else
//! that a model or a provider wrote.

use std::iter::Sum;

use mcp_core::Caller;
use model_client::ErrorKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amount, Time};

const INTERRUPTED: &str = "interrupted";

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    pub v: u8,
    /// When the run ended, or last changed.
    pub ts: Time,
    pub run_id: String,
    pub workflow_id: String,
    pub status: Status,
    /// Left out until it has ended. `interrupted` means that its process died.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_reason: Option<String>,
    pub duration_ms: u64,
    #[serde(default)]
    pub warnings: Vec<String>,
    pub steps: Vec<Step>,
    /// Left out for the local user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller_id: Option<String>,
    /// The question in DecisionPing, for a run that waits for its answer or went no further.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_request_id: Option<String>,
    #[serde(skip)]
    pub domain: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Succeeded,
    Failed,
    Cancelled,
    TimedOut,
    BudgetExceeded,
    Skipped,
    AwaitingApproval,
    Queued,
    Running,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    pub name: String,
    /// Which of the step's samples it is, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<u32>,
    pub provider_id: String,
    pub model_id: String,
    /// Who bills it: `byok` or `bayze_api`.
    #[serde(default = "own_key")]
    pub mode: String,
    pub status: StepStatus,
    /// From the start of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset_ms: Option<u64>,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_cost: Option<Amount>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cost_is_estimate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    Succeeded,
    Failed,
    Skipped,
    BudgetExceeded,
    #[default]
    Running,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

fn own_key() -> String {
    "byok".into()
}

/// An id that starts with the time. It is from the thread's generator, which costs no system call.
pub fn new_id() -> Uuid {
    let now = jiff::Timestamp::now();
    // The twelve bits after the millisecond keep the order within it.
    let fraction = (now.subsec_nanosecond() % 1_000_000 / 245) as u16;
    let mut random: [u8; 10] = rand::random();
    random[..2].copy_from_slice(&fraction.to_be_bytes());
    uuid::Builder::from_unix_timestamp_millis(now.as_millisecond() as u64, &random).into_uuid()
}

/// What the database knows a run by: the UUID in its id, after any prefix such as `resp_`.
pub fn key_of(id: &str) -> Option<String> {
    Some(Uuid::try_parse(id.rsplit('_').next()?).ok()?.simple().to_string())
}

/// When a run began, if its id ends in a [`new_id`].
pub fn time_in_id(id: &str) -> Option<Time> {
    key_of(id).filter(|key| key.as_bytes()[12] == b'7').and_then(|key| time_in_key(&key))
}

/// Sorts before the key of each run that began at `time` or later.
pub fn first_key_at(time: Time) -> String {
    format!("{:012x}", time.millisecond().max(0))
}

pub fn time_in_key(key: &str) -> Option<Time> {
    Some(Time::at_millisecond(i64::from_str_radix(key.get(..12)?, 16).ok()?))
}

impl Record {
    /// A run that begins now. `run_id` must end in a [`new_id`].
    pub fn new(domain: &str, run_id: String, workflow_id: &str, caller: &Caller, status: Status) -> Self {
        let caller = Some(caller).filter(|caller| !caller.is_local());
        Self {
            v: 1,
            ts: Time::now(),
            run_id,
            workflow_id: workflow_id.into(),
            status,
            stop_reason: None,
            trigger_reason: None,
            duration_ms: 0,
            warnings: Vec::new(),
            steps: Vec::new(),
            caller: caller.map(|caller| caller.name().into()),
            caller_id: caller.map(|caller| caller.id().into()),
            approval_request_id: None,
            domain: domain.into(),
        }
    }

    pub fn end(&mut self, status: Status, reason: impl Into<String>) {
        self.status = status;
        self.stop_reason = Some(reason.into());
    }

    /// The id of its caller.
    pub fn owner(&self) -> &str {
        self.caller_id.as_deref().unwrap_or("local")
    }

    pub fn is_visible_to(&self, caller: &Caller) -> bool {
        caller.is_operator() || self.caller_id.as_deref() == Some(caller.id())
    }

    pub fn started_at(&self) -> Time {
        Time::at_millisecond(self.ts.millisecond().saturating_sub_unsigned(self.duration_ms))
    }

    pub fn cost(&self) -> Option<Amount> {
        known_sum(self.steps.iter().map(|step| step.estimated_cost))
    }

    /// Some of the cost is a worst case, since the provider has not said what it billed.
    pub fn cost_is_estimate(&self) -> bool {
        self.steps.iter().any(|step| step.cost_is_estimate)
    }

    pub fn was_interrupted(&self) -> bool {
        self.stop_reason.as_deref() == Some(INTERRUPTED)
    }

    pub(crate) fn interrupt(&mut self) {
        self.end(Status::Failed, INTERRUPTED);
        self.warnings.push("The process that ran it ended before it did.".into());
        self.fail_running_steps("It was under way when its process ended.");
    }

    pub(crate) fn fail_running_steps(&mut self, cause: &str) {
        for step in self.steps.iter_mut().filter(|step| step.status == StepStatus::Running) {
            step.status = StepStatus::Failed;
            step.error = Some(cause.into());
        }
    }
}

impl Status {
    pub const ALL: [Self; 9] = [
        Self::Running,
        Self::Queued,
        Self::AwaitingApproval,
        Self::Succeeded,
        Self::Failed,
        Self::TimedOut,
        Self::BudgetExceeded,
        Self::Cancelled,
        Self::Skipped,
    ];

    pub fn is_live(self) -> bool {
        matches!(self, Self::AwaitingApproval | Self::Queued | Self::Running)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timed_out",
            Self::BudgetExceeded => "budget_exceeded",
            Self::Skipped => "skipped",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Queued => "queued",
            Self::Running => "running",
        }
    }
}

impl StepStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::BudgetExceeded => "budget_exceeded",
            Self::Running => "running",
        }
    }
}

impl Step {
    /// One that is running, on the user's own key.
    pub fn new(name: &str, provider_id: &str, model_id: &str) -> Self {
        Self {
            name: name.into(),
            provider_id: provider_id.into(),
            model_id: model_id.into(),
            mode: own_key(),
            ..Self::default()
        }
    }

    /// Counts an attempt that is about to start at its worst case, in case its process dies.
    pub fn with_attempt(mut self, estimate: Option<Amount>) -> Self {
        self.status = StepStatus::Running;
        self.estimated_cost = known_sum([self.estimated_cost, estimate]);
        self.cost_is_estimate |= estimate.is_some();
        self
    }
}

impl From<model_client::Usage> for Usage {
    fn from(usage: model_client::Usage) -> Self {
        Self { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |sum, usage| Self {
            input_tokens: sum.input_tokens.saturating_add(usage.input_tokens),
            output_tokens: sum.output_tokens.saturating_add(usage.output_tokens),
        })
    }
}

/// The sum of the values that are known, if any is.
pub fn known_sum<T: Sum>(values: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut known = values.into_iter().flatten().peekable();
    known.peek().is_some().then(|| known.sum())
}
