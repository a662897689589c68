//! A task, checked against its workflow, with its overrides applied.

use std::fmt::Display;
use std::sync::Arc;

use crate::checks::Check;
use crate::settings::{JsonVerdict, Limits, ModelRef, Workflow};
use crate::{Amount, RunId, Settings, SetupError, Task, text};

pub const MAX_INPUT_CHARS: u64 = 100_000;
pub const MAX_CONTEXT_CHARS: u64 = 10_000;

pub struct Plan {
    pub run_id: RunId,
    pub task: Task,
    pub workflow: Arc<Workflow>,
    /// The workflow's, tightened.
    pub limits: Limits,
    pub warnings: Vec<String>,
    /// What people wrote when they were asked to approve it.
    pub comments: Vec<String>,
    /// What it may cost without a further approval, if its workflow has a threshold.
    pub approved_cost: Option<Amount>,
}

impl Plan {
    pub fn new(settings: &Settings, task: Task, run_id: RunId) -> Result<Self, SetupError> {
        let workflow = settings.workflow(&task.workflow)?.clone();
        let mut plan = Self {
            run_id,
            task,
            limits: workflow.limits,
            workflow,
            warnings: Vec::new(),
            comments: Vec::new(),
            approved_cost: None,
        };
        plan.check_input()?;
        plan.check_capabilities(settings)?;
        plan.apply_overrides()?;
        Ok(plan)
    }

    /// A configured check as this run applies it.
    pub fn tightened(&self, check: Check) -> Check {
        match (check, self.task.overrides.max_chars) {
            (Check::MaxChars(configured), Some(asked)) => Check::MaxChars(configured.min(asked)),
            _ => check,
        }
    }

    fn check_input(&self) -> Result<(), SetupError> {
        let Task { input, context, system, history, .. } = &self.task;
        if input.trim().is_empty() {
            return Err(SetupError::EmptyInput);
        }
        let texts = [input].into_iter().chain(system).chain(history.iter().map(|turn| &turn.text));
        let own_limit = self.workflow.profile.as_ref().and_then(|profile| profile.max_input_chars);
        let sizes = [
            (
                "input",
                texts.map(|text| text::chars(text)).sum(),
                own_limit.unwrap_or(u64::MAX).min(MAX_INPUT_CHARS),
            ),
            ("context", context.as_deref().map_or(0, text::chars), MAX_CONTEXT_CHARS),
        ];
        match sizes.into_iter().find(|(_, chars, limit)| chars > limit) {
            Some((part, chars, limit)) => Err(SetupError::InputTooLarge { part, chars, limit }),
            None => Ok(()),
        }
    }

    fn check_capabilities(&mut self, settings: &Settings) -> Result<(), SetupError> {
        let is_verified = |target: &ModelRef, must_be: bool| {
            let refuse = |fault| {
                Err(SetupError::ProviderUnavailable(format!("{target} cannot give verdicts here: {fault}.")))
            };
            match settings.model(target).and_then(|model| model.capabilities.json_verdict) {
                Some(JsonVerdict::Unsupported) => refuse("its capabilities.json_verdict is unsupported"),
                None if must_be => {
                    refuse("strict_capabilities is on, and its capabilities.json_verdict is not verified")
                }
                known => Ok(known.is_some()),
            }
        };
        let strict = self.limits.strict_capabilities;
        for gate in self.workflow.steps.iter().filter(|step| step.gate.is_some()) {
            if !is_verified(&gate.target, strict)? {
                self.warnings
                    .push(format!("The reviewer {} is not verified to give JSON verdicts.", gate.target));
            }
        }
        for (role, is_strict) in self.workflow.strategy.get().verdict_roles(&self.workflow) {
            is_verified(&role.target, strict && is_strict)?;
        }
        Ok(())
    }

    fn apply_overrides(&mut self) -> Result<(), SetupError> {
        let (asked, limits, warnings) = (self.task.overrides, &mut self.limits, &mut self.warnings);
        limits.max_steps = tighter("max_steps", limits.max_steps, asked.max_steps, warnings);
        limits.total_timeout_ms =
            tighter("total_timeout_ms", limits.total_timeout_ms, asked.total_timeout_ms, warnings);
        limits.max_cost_usd = (limits.max_cost_usd)
            .map(|configured| tighter("max_cost_usd", configured, asked.max_cost_usd, warnings))
            .or(asked.max_cost_usd);
        if asked.max_chars.is_some() {
            let checks = self.workflow.steps.iter().flat_map(|step| &step.evaluate);
            let checks = checks.chain(self.workflow.roles().into_iter().flat_map(|role| role.checks()));
            match checks.filter_map(Check::max_chars).max() {
                Some(loosest) => drop(tighter("max_chars", loosest, asked.max_chars, warnings)),
                None => warnings
                    .push("The override max_chars has no effect: the workflow has no such check.".into()),
            }
        }
        let (needed, part) = self.workflow.strategy.get().least_steps(&self.workflow);
        if limits.max_steps < needed {
            return Err(SetupError::InvalidOverrides(format!(
                "max_steps would cut off {part}; it must be at least {needed}."
            )));
        }
        Ok(())
    }
}

fn tighter<T: Ord + Copy + Display>(
    name: &str,
    configured: T,
    asked: Option<T>,
    warnings: &mut Vec<String>,
) -> T {
    if asked.is_some_and(|asked| asked > configured) {
        warnings.push(format!("The override {name} was lowered to the workflow's {configured}."));
    }
    asked.map_or(configured, |asked| asked.min(configured))
}
