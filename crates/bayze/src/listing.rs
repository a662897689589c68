//! Workflows as callers are shown them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::settings::{Input, ModelRef, Profile, RunIf, Workflow};
use crate::strategies::StrategyName;
use crate::{Amount, Mode, Settings, word};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    id: String,
    strategy: StrategyName,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Profile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage_hint: Option<String>,
    limits: ListedLimits,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge: Option<ModelRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aggregate: Option<ModelRef>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    judges: Vec<ModelRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    escalate_to: Option<ModelRef>,
    steps: Vec<ListedStep>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListedLimits {
    max_steps: usize,
    total_timeout_ms: u64,
    max_output_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_cost_usd: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval_threshold_usd: Option<Amount>,
    allow_unknown_price: bool,
    max_retries_per_step: u32,
    max_revisions: u32,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListedStep {
    name: String,
    #[serde(flatten)]
    target: ModelRef,
    mode: Mode,
    input: Input,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_if: Option<RunIf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<u32>,
}

/// In the file's order.
pub fn workflows(settings: &Settings) -> Vec<Listed> {
    settings.document.workflows.iter().map(|(id, workflow)| listed(id, workflow, settings)).collect()
}

pub fn listed(id: &str, workflow: &Workflow, settings: &Settings) -> Listed {
    let limits = workflow.limits;
    let steps = workflow.steps.iter().map(|step| ListedStep {
        name: step.name.clone(),
        target: step.target.clone(),
        mode: settings.mode(&step.target),
        input: step.input,
        run_if: step.run_if,
        gate: step.gate.as_ref().map(word),
        samples: step.samples,
    });
    let [judge, aggregate, escalate_to] = [&workflow.judge, &workflow.aggregate, &workflow.escalate_to]
        .map(|role| role.as_ref().map(|role| role.target.clone()));
    Listed {
        id: id.into(),
        strategy: workflow.strategy,
        profile: workflow.profile.clone(),
        usage_hint: workflow
            .profile
            .is_none()
            .then(|| workflow.strategy.get().usage_hint(workflow).to_string()),
        limits: ListedLimits {
            max_steps: limits.max_steps,
            total_timeout_ms: limits.total_timeout_ms,
            max_output_tokens: limits.max_output_tokens,
            max_cost_usd: limits.max_cost_usd,
            approval_threshold_usd: limits.approval_threshold_usd,
            allow_unknown_price: limits.allow_unknown_price,
            max_retries_per_step: limits.max_retries_per_step,
            max_revisions: limits.max_revisions,
        },
        judge,
        aggregate,
        judges: workflow.judges.iter().map(|judge| judge.target.clone()).collect(),
        escalate_to,
        steps: steps.collect(),
    }
}
