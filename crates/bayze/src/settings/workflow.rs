//! Workflows and their steps.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Amount;
use crate::answers::Extract;
use crate::checks::Check;
use crate::strategies::StrategyName;
use crate::template::Template;
use crate::words::Phrase;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Workflow {
    pub strategy: StrategyName,
    /// Helps an agent to choose among workflows.
    pub profile: Option<Profile>,
    pub limits: Limits,
    #[schemars(length(min = 1))]
    pub steps: Vec<StepPlan>,
    /// Picks the winner of a `parallel`, or breaks a `vote`'s tie; required to decide a `debate`.
    pub judge: Option<Role>,
    /// A panel in place of `judge`, except in a debate. None scores its own model's answer, and the majority wins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 15))]
    pub judges: Vec<Role>,
    /// For `vote` and `cascade`: a regular expression whose last match, or its first group, is a text's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extract: Option<Extract>,
    /// The name of the step that gets an API request's tools. Default: the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_step: Option<String>,
    /// Merges the candidates of a `moa`.
    pub aggregate: Option<Role>,
    /// Revises once more when a `waterfall` has used up its revisions.
    pub escalate_to: Option<Role>,
    /// A debate's rounds of rebuttal.
    #[serde(default = "one")]
    #[schemars(range(max = 3))]
    pub rounds: u32,
    /// What each side of a debate argues.
    #[schemars(length(min = 2, max = 2), inner(length(min = 1)))]
    pub stances: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Profile {
    #[schemars(length(min = 1))]
    pub category: String,
    pub quality_tier: QualityTier,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A longer input is `input_too_large`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max_input_chars: Option<u64>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum QualityTier {
    Fast,
    Standard,
    High,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Limits {
    /// Steps that may execute. Retries, samples, judges, aggregators and rebuttals do not count.
    #[schemars(range(min = 1))]
    pub max_steps: usize,
    /// For the whole run, not counting its time in the queue.
    #[schemars(range(min = 1))]
    pub total_timeout_ms: u64,
    /// The token cap of every call. Reasoning counts towards it.
    #[schemars(range(min = 1))]
    pub max_output_tokens: u32,
    /// No call starts that could bring the run to this amount.
    pub max_cost_usd: Option<Amount>,
    /// A run that could cost this or more, or whose price is unknown, waits for a person's approval.
    pub approval_threshold_usd: Option<Amount>,
    /// Under a budget, count an unknown price as 0 instead of refusing the call.
    #[serde(default)]
    pub allow_unknown_price: bool,
    /// Refuse a reviewer whose `json_verdict` is not `verified`.
    #[serde(default)]
    pub strict_capabilities: bool,
    /// Further attempts after a rate limit, a server error or a broken connection.
    #[serde(default)]
    pub max_retries_per_step: u32,
    /// Revisions that a waterfall may make; all but the last are reviewed again.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    pub max_revisions: u32,
}

/// One model at one provider.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ModelRef {
    pub provider: String,
    pub model: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct StepPlan {
    #[schemars(length(min = 1))]
    pub name: String,
    #[serde(flatten)]
    pub target: ModelRef,
    /// What the model is given in a waterfall. The other strategies give it the task.
    #[serde(default)]
    pub input: Input,
    #[serde(flatten)]
    pub tuning: Tuning,
    /// How many answers it gives, where steps are candidates. Default: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 50))]
    pub samples: Option<u32>,
    /// For each attempt.
    #[schemars(range(min = 1))]
    pub timeout_ms: u64,
    /// Replaces `max_retries_per_step`.
    pub max_retries: Option<u32>,
    /// Required on every waterfall step but the first. It looks at the last step that executed.
    pub run_if: Option<RunIf>,
    /// Checks on the text: `non_empty`, `{max_chars: N}`, `{max_words: N}`.
    #[serde(default)]
    pub evaluate: Vec<Check>,
    /// Makes the step a review, whose reply is a verdict.
    pub gate: Option<Gate>,
    /// The fields that a review must have: `verdict`, and `reasons` if you want them.
    #[schemars(inner(length(min = 1)))]
    pub review_schema: Option<Vec<String>>,
    /// What the reviewer is to weigh.
    #[schemars(inner(length(min = 1)))]
    pub rubric: Option<Vec<String>>,
    /// Let the model search the web; for a provider of kind `openai-responses`.
    #[serde(default)]
    pub web_search: bool,
    /// With `web_search`. Budgets reserve the fee and 25,000 input tokens for each. Default: 5.
    #[schemars(range(min = 1))]
    pub max_searches: Option<u32>,
}

/// A step's or a role's own words and settings.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Tuning {
    /// Its brief, which comes before any other instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// Its message, with `{{input}}`, `{{context}}` and `{{previous}}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Template>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 2))]
    pub temperature: Option<f64>,
    /// In the vendor's words, such as `low`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// Lowers the workflow's token cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max_output_tokens: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    #[default]
    Original,
    OriginalAndPrevious,
    ReviewTemplate,
    RevisionTemplate,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunIf {
    Always,
    OnCheckFailure,
    ReviewVerdictIsRevise,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    StructuredReview,
}

/// A judge, an aggregator or an escalation.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Role {
    #[serde(flatten)]
    pub target: ModelRef,
    /// Default: 60 s for a parallel's judge and an escalation, else 90 s.
    #[schemars(range(min = 1))]
    pub timeout_ms: Option<u64>,
    /// Default: `[non_empty]`.
    pub evaluate: Option<Vec<Check>>,
    #[serde(flatten)]
    pub tuning: Tuning,
}

fn one() -> u32 {
    1
}

impl Workflow {
    /// Its judge, aggregator and the like.
    pub fn roles(&self) -> Vec<&Role> {
        self.strategy.get().roles(self)
    }

    /// Every model that it may call, once each.
    pub fn models(&self) -> Vec<&ModelRef> {
        let mut targets = Vec::new();
        for (target, _) in self.seats() {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        targets
    }

    pub fn description(&self) -> Phrase {
        let own = self.profile.as_ref().and_then(|profile| profile.description.as_deref());
        own.map_or_else(|| self.strategy.get().usage_hint(self), Into::into)
    }

    /// Its `judge`, or its `judges`.
    pub fn panel(&self) -> Vec<&Role> {
        self.judge.iter().chain(&self.judges).collect()
    }

    /// The model and the settings of each step and role.
    pub fn seats(&self) -> impl Iterator<Item = (&ModelRef, &Tuning)> {
        let roles = self.roles().into_iter().map(|role| (&role.target, &role.tuning));
        self.steps.iter().map(|step| (&step.target, &step.tuning)).chain(roles)
    }

    /// The steps whose own prompt has no placeholder, and so nothing of the task.
    pub(crate) fn blind_steps(&self) -> impl Iterator<Item = &StepPlan> {
        let is_blind = |own: &Template| crate::template::names(&own.0).next().is_none();
        self.steps.iter().filter(move |step| step.tuning.prompt.as_ref().is_some_and(is_blind))
    }

    pub fn last_gate(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| step.gate.is_some())
    }
}

impl Tuning {
    /// Whether its calls are given what this placeholder stands for. Without a prompt of its own, they are.
    pub(crate) fn reads(&self, placeholder: &str) -> bool {
        self.prompt.as_ref().is_none_or(|own| own.has(placeholder))
    }
}

impl Role {
    pub fn checks(&self) -> &[Check] {
        self.evaluate.as_deref().unwrap_or(&[Check::NonEmpty])
    }
}

impl StepPlan {
    pub fn samples(&self) -> u32 {
        self.samples.unwrap_or(1)
    }

    /// Whether its own prompt has `{{previous}}`.
    pub fn reads_previous(&self) -> bool {
        self.tuning.prompt.as_ref().is_some_and(|prompt| prompt.has(crate::template::PREVIOUS))
    }

    pub fn needs_reasons(&self) -> bool {
        self.review_schema.iter().flatten().any(|field| field == "reasons")
    }
}

impl fmt::Display for ModelRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}
