//! A run as its record has it, and what can be told of a run from its record alone.

use runs::Record;
use serde_json::from_value;

use crate::{Mode, Run, RunId, Status, Step, StepStatus, StopReason, word};

impl Run {
    /// `warnings` replace the run's own, which may quote a provider.
    pub(crate) fn end_record(&self, record: &mut Record, warnings: Vec<String>) {
        let status = match self.status {
            Status::Succeeded => runs::Status::Succeeded,
            Status::Failed => runs::Status::Failed,
            Status::Cancelled => runs::Status::Cancelled,
            Status::TimedOut => runs::Status::TimedOut,
            Status::BudgetExceeded => runs::Status::BudgetExceeded,
            Status::Skipped => runs::Status::Skipped,
        };
        record.end(status, word(&self.stop_reason));
        record.trigger_reason = self.trigger_reason.clone();
        record.approval_request_id = self.approval.as_ref().and_then(|approval| approval.request_id.clone());
        record.steps = self.steps.iter().map(Into::into).collect();
        record.warnings = warnings;
    }

    /// A run whose process died. It has its steps and their cost, and no text.
    pub(crate) fn interrupted(id: RunId, record: Record) -> Self {
        let mut run = Self::new(id);
        run.end(StopReason::Interrupted);
        run.estimated_cost = record.cost();
        run.cost_is_estimate = record.cost_is_estimate();
        let began = record.started_at();
        let step = |(index, step): (usize, runs::Step)| Step {
            step_id: format!("{}.{}", index + 1, step.name),
            step_name: step.name,
            sample: step.sample,
            provider_id: step.provider_id,
            model_id: step.model_id,
            mode: from_value::<Mode>(step.mode.into()).unwrap_or_default(),
            status: from_value(step.status.as_str().into()).unwrap_or(StepStatus::Failed),
            started_at: began.after(step.offset_ms.unwrap_or(0)),
            offset_ms: step.offset_ms.unwrap_or(0),
            duration_ms: step.duration_ms,
            checks: Vec::new(),
            usage: step.usage,
            estimated_cost: step.estimated_cost,
            cost_is_estimate: step.cost_is_estimate,
            error_code: step.error_code,
            error: step.error,
            http_status: step.http_status,
            partial_output: None,
            output: None,
            truncated: false,
        };
        run.steps = record.steps.into_iter().enumerate().map(step).collect();
        run.warnings = record.warnings;
        run
    }
}

impl From<&Step> for runs::Step {
    fn from(step: &Step) -> Self {
        let mut record = Self::new(&step.step_name, &step.provider_id, &step.model_id);
        if step.mode != Mode::default() {
            record.mode = word(&step.mode);
        }
        record.status = match step.status {
            StepStatus::Succeeded => runs::StepStatus::Succeeded,
            StepStatus::Failed => runs::StepStatus::Failed,
            StepStatus::Skipped => runs::StepStatus::Skipped,
            StepStatus::BudgetExceeded => runs::StepStatus::BudgetExceeded,
        };
        record.sample = step.sample;
        record.offset_ms = Some(step.offset_ms);
        record.duration_ms = step.duration_ms;
        record.usage = step.usage;
        record.estimated_cost = step.estimated_cost;
        record.cost_is_estimate = step.cost_is_estimate;
        record.error_code = step.error_code;
        record.error = step.error.clone();
        record.http_status = step.http_status;
        record
    }
}
