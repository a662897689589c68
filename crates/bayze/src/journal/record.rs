//! A line of the journal. It holds no prompt, no output and nothing else that a model or provider wrote.

use mcp_core::Caller;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::known_sum;
use crate::{Amount, ErrorKind, Mode, Run, Status, Step, StepStatus, StopReason, Task, Time, Usage};

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub v: u8,
    /// When the run ended.
    pub ts: Time,
    pub run_id: String,
    pub workflow_id: String,
    pub status: Status,
    pub stop_reason: StopReason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_reason: Option<String>,
    pub duration_ms: u64,
    #[serde(default)]
    pub warnings: Vec<String>,
    pub steps: Vec<StepRecord>,
    /// Left out for the local user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller_id: Option<String>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepRecord {
    pub name: String,
    pub provider_id: String,
    pub model_id: String,
    #[serde(default)]
    pub mode: Mode,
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

impl Record {
    /// `warnings` replace the run's own, which may quote a provider.
    pub fn new(task: &Task, run: &Run, duration_ms: u64, warnings: Vec<String>) -> Self {
        let caller = Some(&task.caller).filter(|caller| !caller.is_local());

        Self {
            v: 1,
            ts: Time::now(),
            run_id: run.run_id.to_string(),
            workflow_id: task.workflow.clone(),
            status: run.status,
            stop_reason: run.stop_reason,
            trigger_reason: run.trigger_reason.clone(),
            duration_ms,
            warnings,
            steps: run.steps.iter().map(StepRecord::from).collect(),
            caller: caller.map(|caller| caller.name().into()),
            caller_id: caller.map(|caller| caller.id().into()),
        }
    }

    pub fn is_visible_to(&self, caller: &Caller) -> bool {
        caller.is_operator() || self.caller_id.as_deref() == Some(caller.id())
    }

    pub fn cost(&self) -> Option<Amount> {
        known_sum(self.steps.iter().map(|step| step.estimated_cost))
    }
}

impl From<&Step> for StepRecord {
    fn from(step: &Step) -> Self {
        Self {
            name: step.step_name.clone(),
            provider_id: step.provider_id.clone(),
            model_id: step.model_id.clone(),
            mode: step.mode,
            status: step.status,
            offset_ms: Some(step.offset_ms),
            duration_ms: step.duration_ms,
            usage: step.usage,
            estimated_cost: step.estimated_cost,
            cost_is_estimate: step.cost_is_estimate,
            error_code: step.error_code,
            error: step.error.clone(),
            http_status: step.http_status,
        }
    }
}
