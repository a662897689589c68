//! What a run gives back.

use std::fmt;
use std::iter::Sum;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amount, CheckResult, ErrorKind, FollowError, Mode, Review, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[schemars(with = "String")]
pub struct RunId(Uuid);

impl RunId {
    /// From the thread's generator: asking the operating system would cost a system call for each run.
    pub(crate) fn random() -> Self {
        Self(uuid::Builder::from_random_bytes(rand::random()).into_uuid())
    }
}

impl FromStr for RunId {
    type Err = FollowError;

    fn from_str(text: &str) -> Result<Self, FollowError> {
        text.parse().map(Self).map_err(|_| FollowError::UnknownRun)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Run {
    pub run_id: RunId,
    pub status: Status,
    /// Written by a model. A run that did not succeed may still have the text that it paid for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_output: Option<String>,
    /// The final output was cut short, as a rule by the token cap.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// In a workflow with a review: whether the reviewer saw this very text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewed: Option<bool>,
    pub steps: Vec<Step>,
    pub stop_reason: StopReason,
    /// Why the last waterfall step that failed did so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_reason: Option<String>,
    pub warnings: Vec<String>,
    /// The sum over the steps whose price is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_cost: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review_summary: Option<Review>,
    /// Overlap in wording, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_summary: Option<JudgeSummary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub debate_exchanges: Vec<Exchange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub citations: Vec<Citation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// What to do about a run that was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// The budget refused a call because its ledger could not be read, and not because it was spent.
    #[serde(skip)]
    pub(crate) ledger_failed: bool,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    Completed,
    Cancelled,
    TimedOut,
    BudgetExceeded,
    MissingRequiredInput,
    ReviewFailed,
    DraftCheckFailed,
    WorkflowExhausted,
    PendingApproval,
    ApprovalDenied,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    pub step_id: String,
    pub step_name: String,
    pub provider_id: String,
    pub model_id: String,
    pub mode: Mode,
    pub status: StepStatus,
    pub started_at: Time,
    /// From the start of the run.
    #[serde(skip)]
    pub(crate) offset_ms: u64,
    pub duration_ms: u64,
    pub checks: Vec<CheckResult>,
    /// Over all attempts, as the provider reported it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// In US dollars, at the configured price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_cost: Option<Amount>,
    /// An attempt's usage is unknown, so it is counted at the most that it can have cost.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cost_is_estimate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<ErrorKind>,
    /// The cause, in words that quote nobody. The run's warnings add the provider's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// What the model had written when its call failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_output: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    Succeeded,
    Failed,
    Skipped,
    BudgetExceeded,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JudgeSummary {
    pub winner_step: String,
    /// The judge's.
    pub provider_id: String,
    pub model_id: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Candidate {
    pub step_name: String,
    pub model_id: String,
    pub content: String,
    /// What the judge knew it as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip)]
    pub(crate) truncated: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exchange {
    pub name: String,
    pub model: String,
    /// `opening`, `round 1`, and so on.
    pub round: String,
    pub content: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Citation {
    pub step_name: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Approval {
    /// The request in DecisionPing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_cost_usd: Option<Amount>,
}

impl Run {
    /// A run with nothing in it yet.
    pub(crate) fn new(run_id: RunId) -> Self {
        Self {
            run_id,
            status: Status::Failed,
            final_output: None,
            truncated: false,
            reviewed: None,
            steps: Vec::new(),
            stop_reason: StopReason::WorkflowExhausted,
            trigger_reason: None,
            warnings: Vec::new(),
            estimated_cost: None,
            review_summary: None,
            agreement: None,
            judge_summary: None,
            candidates: Vec::new(),
            debate_exchanges: Vec::new(),
            citations: Vec::new(),
            approval: None,
            next: None,
            ledger_failed: false,
        }
    }

    pub(crate) fn deliver(&mut self, text: String, truncated: bool) {
        (self.final_output, self.truncated) = (Some(text), truncated);
    }

    pub(crate) fn end(&mut self, reason: StopReason) {
        self.stop_reason = reason;
        self.status = match reason {
            StopReason::Completed => Status::Succeeded,
            StopReason::Cancelled => Status::Cancelled,
            StopReason::TimedOut => Status::TimedOut,
            StopReason::BudgetExceeded => Status::BudgetExceeded,
            StopReason::PendingApproval | StopReason::ApprovalDenied => Status::Skipped,
            _ => Status::Failed,
        };
    }

    /// The tokens of all steps.
    pub fn usage(&self) -> Usage {
        self.steps.iter().filter_map(|step| step.usage).sum()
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
