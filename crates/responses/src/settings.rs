//! The settings, with the keys of openai-responses-mcp's file.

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
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub(crate) struct Profile {
    /// Default: the model of `answer`, which is gpt-5.5.
    #[schemars(length(min = 1))]
    pub model: Option<String>,
    /// Default: medium for `answer`, high for `answer_detailed`, low for `answer_quick`.
    pub reasoning_effort: Option<Effort>,
    /// Default: as for the effort.
    pub verbosity: Option<Verbosity>,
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
        Self { timeout_ms: 300_000, max_retries: 3, idle_timeout_ms: None, wait_seconds: None }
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
    /// The profile of a depth, with nothing left unset.
    pub fn resolved(&self, depth: Depth) -> Profile {
        let (own, effort, verbosity) = match depth {
            Depth::Standard => (&self.answer, Effort::Medium, Verbosity::Medium),
            Depth::Detailed => (&self.answer_detailed, Effort::High, Verbosity::High),
            Depth::Quick => (&self.answer_quick, Effort::Low, Verbosity::Low),
        };
        Profile {
            model: own.model.clone().or(self.answer.model.clone()).or(Some("gpt-5.5".into())),
            reasoning_effort: own.reasoning_effort.or(Some(effort)),
            verbosity: own.verbosity.or(Some(verbosity)),
        }
    }
}
