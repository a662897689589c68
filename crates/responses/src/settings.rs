//! The settings, with the keys of openai-responses-mcp's file.

use model_client::{Price, PriceList, Pricing, catalogue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Depth;

pub(crate) const DEFAULT_RECENCY_DAYS: u32 = 60;
pub(crate) const DEFAULT_MAX_RESULTS: u32 = 5;

/// Read with [`Settings::load`], or from a value with [`Settings::from_value`].
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    pub(crate) openai: OpenAi,
    pub(crate) model_profiles: Profiles,
    pub(crate) request: Requests,
    pub(crate) policy: Policy,
    pub(crate) search: Search,
    pub(crate) server: Diagnostics,
    #[serde(skip)]
    pub(crate) secrets: mcp_core::config::Secrets,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct OpenAi {
    /// The variable that holds the key.
    pub api_key_env: String,
    /// Where the Responses API is. `OPENAI_BASE_URL` is not read.
    pub base_url: String,
    /// Let OpenAI keep each exchange, and serve follow-ups from there.
    pub store: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Profiles {
    pub answer: Profile,
    pub answer_detailed: Profile,
    pub answer_quick: Profile,
    pub research: Profile,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Profile {
    /// Default: the model of `answer`, which is gpt-5.5.
    #[schemars(length(min = 1))]
    pub model: Option<String>,
    /// Default: medium for `answer`, high for `answer_detailed` and `research`, low for `answer_quick`.
    pub reasoning_effort: Option<Effort>,
    /// Default: as for the effort.
    pub verbosity: Option<Verbosity>,
    /// In US dollars. Default: that of `answer` if the model is the same, else the catalogue's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pricing: Option<Pricing<OwnPrice>>,
    /// Reasoning included. Unset, there is a cap only under a budget: 8192 for `answer_quick`, 16384 for `answer`, 32768 for `answer_detailed`, 65536 for `research`.
    #[schemars(range(min = 16))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    /// Unset, there is a cap only under a budget: 3, 5, 10 and 30, in the same order.
    #[schemars(range(min = 1, max = 1000))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_searches: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub(crate) struct OwnPrice {
    /// May be left out. It is taken so that a price can be copied from Bayze's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<Currency>,
    #[serde(flatten)]
    list: PriceList,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
enum Currency {
    #[serde(rename = "USD")]
    Usd,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verbosity {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Requests {
    /// The deadline of one answer, retries included.
    #[schemars(range(min = 1))]
    pub timeout_ms: u64,
    /// Further attempts after a failure that may pass.
    pub max_retries: u32,
    /// How long a stream may stay silent before it is tried, and paid for, again. Unset, only the deadline ends it.
    #[schemars(range(min = 1))]
    pub idle_timeout_ms: Option<u64>,
    /// How long a call waits before it returns `running`. Unset, it waits for the answer.
    pub wait_seconds: Option<u32>,
    /// The deadline of `research`.
    #[schemars(range(min = 1))]
    pub research_timeout_ms: u64,
    /// Use OpenAI's background mode for every answer, as `research` does: a broken stream is resumed and not paid for again, but answers start later.
    pub background: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Policy {
    /// The most citations in an answer.
    pub max_citations: u32,
    /// An IANA name, for dates; if set, searches are told it too. Default: this machine's.
    pub time_zone: Option<String>,
    pub system: SystemPolicy,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SystemPolicy {
    /// Where the model's instructions come from.
    pub source: Source,
    /// The file, read again for each call.
    pub path: Option<String>,
    /// `replace`, `prepend` or `append`: how the file joins the built-in text.
    pub merge: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Builtin,
    File,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Search {
    pub defaults: SearchDefaults,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SearchDefaults {
    /// How recent sources should be, on matters that change.
    pub recency_days: u32,
    /// A hint of how many sources to consult.
    pub max_results: u32,
    /// Search only these sites.
    pub domains: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Diagnostics {
    /// Log each question and answer.
    pub debug: bool,
    /// A file that gets a copy of the debug log.
    pub debug_file: Option<String>,
    /// Print the effective settings on stderr at the start.
    pub show_config_on_start: bool,
}

impl Default for OpenAi {
    fn default() -> Self {
        Self {
            api_key_env: "OPENAI_API_KEY".into(),
            base_url: "https://api.openai.com/v1".into(),
            store: false,
        }
    }
}

impl Default for Requests {
    fn default() -> Self {
        Self {
            timeout_ms: 300_000,
            max_retries: 3,
            idle_timeout_ms: None,
            wait_seconds: None,
            research_timeout_ms: 1_800_000,
            background: false,
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self { max_citations: 3, time_zone: None, system: SystemPolicy::default() }
    }
}

impl Default for SystemPolicy {
    fn default() -> Self {
        Self { source: Source::Builtin, path: None, merge: "replace".into() }
    }
}

impl Default for SearchDefaults {
    fn default() -> Self {
        Self { recency_days: DEFAULT_RECENCY_DAYS, max_results: DEFAULT_MAX_RESULTS, domains: Vec::new() }
    }
}

impl Profiles {
    /// The profile of a depth, with its model, effort and verbosity set.
    pub fn resolved(&self, depth: Depth) -> Profile {
        let (own, effort, verbosity) = match depth {
            Depth::Standard => (&self.answer, Effort::Medium, Verbosity::Medium),
            Depth::Detailed => (&self.answer_detailed, Effort::High, Verbosity::High),
            Depth::Quick => (&self.answer_quick, Effort::Low, Verbosity::Low),
            Depth::Research => (&self.research, Effort::High, Verbosity::High),
        };
        let usual_model = self.answer.model.as_deref().unwrap_or("gpt-5.5");
        let model = own.model.as_deref().unwrap_or(usual_model);
        Profile {
            model: Some(model.into()),
            reasoning_effort: own.reasoning_effort.or(Some(effort)),
            verbosity: own.verbosity.or(Some(verbosity)),
            pricing: own.pricing.clone().or(self.answer.pricing.clone().filter(|_| model == usual_model)),
            ..*own
        }
    }
}

impl Settings {
    /// Of a resolved profile.
    pub(crate) fn price(&self, profile: &Profile) -> Option<Price> {
        match &profile.pricing {
            Some(Pricing::Own(own)) => Some(own.list.in_dollars(None)),
            _ => catalogue::find(&self.openai.base_url, profile.model.as_ref()?)?.price.clone(),
        }
    }
}
