//! A task, checked against its workflow, with its overrides applied.

use std::fmt::Display;
use std::sync::Arc;

use model_client::Message;

use crate::checks::Check;
use crate::response_schema::ResponseSchema;
use crate::settings::{JsonVerdict, Limits, ModelRef, StepPlan, Tuning, Workflow};
use crate::template::{CONTEXT, INPUT};
use crate::{Amount, RunId, Settings, SetupError, Task, files, text};

const MAX_IMAGES: usize = 100;
pub const MAX_CONTEXT_CHARS: u64 = 10_000;

pub struct Plan {
    pub run_id: RunId,
    pub task: Task,
    pub workflow: Arc<Workflow>,
    /// The workflow's, tightened.
    pub limits: Limits,
    pub schema: Option<Arc<ResponseSchema>>,
    /// The index of the step that gets the request's tools, if it has any.
    pub tool_step: Option<usize>,
    pub warnings: Vec<String>,
    /// What people wrote when they were asked to approve it.
    pub comments: Vec<String>,
    /// What it may cost without a further approval, if its workflow has a threshold.
    pub approved_cost: Option<Amount>,
}

impl Plan {
    pub async fn prepare(settings: &Arc<Settings>, task: Task, run_id: RunId) -> Result<Self, SetupError> {
        if task.files.is_empty() && task.response_schema.is_none() {
            return Self::new(settings, task, run_id);
        }
        let settings = settings.clone();
        let prepared = tokio::task::spawn_blocking(move || Self::new(&settings, task, run_id)).await;
        prepared.unwrap_or_else(|_| Err(SetupError::invalid("files or response_schema", "cannot be read")))
    }

    /// Blocks if the task has files or a schema.
    fn new(settings: &Settings, mut task: Task, run_id: RunId) -> Result<Self, SetupError> {
        let workflow = settings.workflow(&task.workflow)?.clone();
        if !task.files.is_empty() {
            if !task.caller.is_local() {
                return Err(SetupError::invalid(
                    "files",
                    "only the local user can name files; put their text in the input",
                ));
            }
            task.attachments = files::read(&task.files, settings)?;
        }
        let schema = task.response_schema.clone().map(ResponseSchema::new).transpose();
        let schema = schema.map_err(|fault| SetupError::invalid("response_schema", fault))?.map(Arc::new);
        let has_tools = task.request.as_ref().is_some_and(|request| !request.tools.functions.is_empty());
        let is_tool_step = |step: &StepPlan| {
            step.gate.is_none() && workflow.tool_step.as_ref().is_none_or(|name| *name == step.name)
        };
        let mut plan = Self {
            schema,
            tool_step: workflow.steps.iter().position(is_tool_step).filter(|_| has_tools),
            run_id,
            task,
            limits: workflow.limits,
            workflow,
            warnings: Vec::new(),
            comments: Vec::new(),
            approved_cost: None,
        };
        plan.check_input(settings)?;
        plan.check_prompts();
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

    pub fn demands_a_call(&self) -> bool {
        self.task.request.as_ref().is_some_and(|request| request.tools.choice.is_forced())
    }

    fn check_input(&self, settings: &Settings) -> Result<(), SetupError> {
        let Task { input, context, system, history, attachments, exchange, .. } = &self.task;
        if input.trim().is_empty() && (attachments.is_empty() || self.task.request.is_none()) {
            return Err(SetupError::EmptyInput);
        }
        let messages = || history.iter().chain(exchange);
        let parts = messages().flat_map(Message::parts).chain(attachments);
        if parts.filter(|part| part.text().is_none()).count() > MAX_IMAGES {
            return Err(SetupError::invalid("input", format!("a run takes up to {MAX_IMAGES} images")));
        }
        let texts = [input].into_iter().chain(system).map(String::as_str);
        let texts = texts
            .chain(attachments.iter().filter_map(|part| part.text()))
            .chain(messages().flat_map(Message::texts));
        let own_limit = self.workflow.profile.as_ref().and_then(|profile| profile.max_input_chars);
        let sizes = [
            (
                "input",
                texts.map(text::chars).sum(),
                own_limit.unwrap_or(u64::MAX).min(settings.document.runtime.max_input_chars),
            ),
            ("context", context.as_deref().map_or(0, text::chars), MAX_CONTEXT_CHARS),
        ];
        match sizes.into_iter().find(|(_, chars, limit)| chars > limit) {
            Some((part, chars, limit)) => Err(SetupError::InputTooLarge { part, chars, limit }),
            None => Ok(()),
        }
    }

    /// Warns of what the caller gave and a step's own prompt leaves out.
    fn check_prompts(&mut self) {
        let Self { workflow, task, warnings, .. } = self;
        let mut warn = |who: &dyn Display, name: &str| {
            warnings.push(format!("{who} is not given the {name}: its prompt lacks {{{{{name}}}}}."))
        };
        let blind = match workflow.steps.iter().any(|step| step.tuning.reads(INPUT)) {
            true => workflow.blind_steps().collect(),
            false => Vec::from_iter(&workflow.steps),
        };
        blind.iter().for_each(|step| warn(&format_args!("Step {}", step.name), INPUT));
        // One that is kept from the input is kept from the context on purpose.
        let misses_context = |tuning: &Tuning| tuning.reads(INPUT) && !tuning.reads(CONTEXT);
        for (target, _) in
            workflow.seats().filter(|(_, tuning)| task.context().is_some() && misses_context(tuning))
        {
            warn(&format_args!("A call of {target}"), CONTEXT);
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
