//! What a configuration may say, but probably does not mean.

use model_client::{Usage, catalogue};

use super::Settings;
use super::provider::{Kind, Pricing};

impl Settings {
    /// What is allowed, but probably not meant.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.model_warnings();
        for (id, workflow) in &self.document.workflows {
            let is_candidate = |model: &str| workflow.steps.iter().any(|step| step.target.model == model);
            if let Some(judge) = workflow.judge.as_ref().filter(|judge| is_candidate(&judge.target.model)) {
                warnings.push(format!(
                    "workflows.{id}.judge: {} is also a candidate, and may favour its own text",
                    judge.target
                ));
            }
            warnings.extend(workflow.blind_steps().map(|step| {
                format!(
                    "workflows.{id}: the prompt of {} lacks {{{{input}}}}, so it is not given the task",
                    step.name
                )
            }));
            let limits = &workflow.limits;
            if workflow.seats().any(|(_, tuning)| tuning.max_output_tokens > Some(limits.max_output_tokens)) {
                warnings.push(format!(
                    "workflows.{id}: a max_output_tokens is above that of its limits, which holds"
                ));
            }
            for step in workflow
                .steps
                .iter()
                .filter(|step| step.samples() > 1 && step.tuning.temperature == Some(0.0))
            {
                warnings.push(format!(
                    "workflows.{id}: at temperature 0, the samples of {} will be all but equal",
                    step.name
                ));
            }
            let budget =
                [limits.max_cost_usd, self.document.runtime.daily_budget_usd].into_iter().flatten().min();
            for target in workflow.models() {
                let cap = self
                    .model(target)
                    .and_then(|model| model.max_output_tokens)
                    .unwrap_or(u32::MAX)
                    .min(limits.max_output_tokens);
                let answer = self.price(target).map(|price| price.of(&Usage::new(0, cap.into())));
                if let Some((answer, budget)) = answer.zip(budget).filter(|(answer, budget)| answer >= budget)
                {
                    warnings.push(format!(
                        "workflows.{id}.limits: max_output_tokens of {target} cost ${answer}, so the budget of ${budget} refuses its calls"
                    ));
                }
            }
            let has_budget = budget.is_some();
            for target in workflow.models().into_iter().filter(|target| self.price(target).is_none()) {
                let unknown = format!("{target} has no known price");
                if limits.approval_threshold_usd.is_some() {
                    warnings.push(format!(
                        "workflows.{id}.limits.approval_threshold_usd: {unknown}, so every run needs approval"
                    ));
                }
                if has_budget && !limits.allow_unknown_price {
                    warnings
                        .push(format!("workflows.{id}.limits: {unknown}, so the budget refuses its calls"));
                }
            }
        }
        warnings
    }

    fn model_warnings(&self) -> Vec<String> {
        let today = catalogue::today();
        let mut warnings = Vec::new();
        let mut uses_catalogue = false;
        for (id, provider) in &self.document.providers {
            for model in &provider.models {
                let is_catalogued = matches!(model.pricing, Some(Pricing::Named(_)));
                uses_catalogue |= is_catalogued;
                if is_catalogued && model.price.is_none() {
                    warnings.push(format!(
                        "providers.{id}: the catalogue has no price for {}, so it is unknown",
                        model.id
                    ));
                }
                if provider.kind == Kind::Mock {
                    continue;
                }
                let retires = provider.catalogued(model).and_then(|listed| listed.retires);
                let retirement = retires.and_then(|date| catalogue::retirement(date, today));
                warnings.extend(
                    retirement.map(|retirement| format!("providers.{id}: {} {retirement}", model.id)),
                );
            }
        }
        warnings.extend(uses_catalogue.then(|| catalogue::staleness(today)).flatten());
        warnings
    }
}
