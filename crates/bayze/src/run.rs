//! What a run gives back.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amount, CheckResult, ErrorKind, FollowError, Mode, Review, Time, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[schemars(with = "String")]
pub struct RunId(Uuid);

impl RunId {
    pub(crate) fn new() -> Self {
        Self(runs::new_id())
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

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Run {
    pub run_id: RunId,
    pub status: Status,
    /// Written by a model. A run that did not succeed may still have the text that it paid for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_output: Option<String>,
    /// With a `response_schema`: the answer, which fits it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<serde_json::Value>,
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
    /// Some of that is a worst case, since a provider has not said what it billed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cost_is_estimate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review_summary: Option<Review>,
    /// Overlap in wording, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge_summary: Option<JudgeSummary>,
    /// Most first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vote>,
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
    #[serde(skip)]
    pub(crate) outer_refusal: Option<OuterRefusal>,
    /// The database has it, so it need not stay in memory.
    #[serde(skip)]
    pub(crate) is_stored: bool,
    #[serde(skip)]
    pub(crate) tool_calls: Vec<model_client::ToolCall>,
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
    // The answer did not fit `response_schema`, even after a try at repair.
    InvalidJson,
    // The reply to a request of the OpenAI-compatible API is a call of its tools.
    ToolCalls,
    // Its process died.
    Interrupted,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    pub step_id: String,
    pub step_name: String,
    /// Which of the step's samples it is, from 1.
    #[serde(skip)]
    pub(crate) sample: Option<u32>,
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
    /// Its whole text, in the playground alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub(crate) output: Option<String>,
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

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JudgeSummary {
    pub winner_step: String,
    /// The judge's.
    pub provider_id: String,
    pub model_id: String,
    pub reason: String,
    /// With `judges`: each one's choice. The fields above are those of the first who chose the winner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panel: Vec<Ballot>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Ballot {
    pub winner_step: String,
    pub provider_id: String,
    pub model_id: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Vote {
    pub answer: String,
    pub count: usize,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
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

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exchange {
    pub name: String,
    pub model: String,
    /// `opening`, `round 1`, and so on.
    pub round: String,
    pub content: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Citation {
    pub step_name: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Approval {
    /// The request in DecisionPing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_cost_usd: Option<Amount>,
}

/// Why a call was refused, if not for the run's own limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OuterRefusal {
    /// A budget that runs share, or a price that is unknown.
    Budget,
    LedgerFailed,
}

impl Run {
    /// A run with nothing in it yet.
    pub(crate) fn new(run_id: RunId) -> Self {
        Self {
            run_id,
            status: Status::Failed,
            final_output: None,
            json: None,
            truncated: false,
            reviewed: None,
            steps: Vec::new(),
            stop_reason: StopReason::WorkflowExhausted,
            trigger_reason: None,
            warnings: Vec::new(),
            estimated_cost: None,
            cost_is_estimate: false,
            review_summary: None,
            agreement: None,
            judge_summary: None,
            votes: Vec::new(),
            candidates: Vec::new(),
            debate_exchanges: Vec::new(),
            citations: Vec::new(),
            approval: None,
            next: None,
            outer_refusal: None,
            is_stored: false,
            tool_calls: Vec::new(),
        }
    }

    pub(crate) fn deliver(&mut self, text: String, truncated: bool) {
        (self.final_output, self.truncated) = (Some(text), truncated);
    }

    pub(crate) fn deliver_candidate(&mut self, index: usize) {
        self.deliver(self.candidates[index].content.clone(), self.candidates[index].truncated);
    }

    pub(crate) fn end(&mut self, reason: StopReason) {
        self.stop_reason = reason;
        self.status = match reason {
            StopReason::Completed | StopReason::ToolCalls => Status::Succeeded,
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
