//! Where a provider is, and how it differs from the others.

use std::time::Duration;

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    OpenAiChat,
    OpenAiResponses,
    Anthropic,
    Gemini,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Endpoint {
    pub format: Format,
    /// For the OpenAI formats it includes any `/v1`; for the others the version is added if it is missing.
    pub base_url: String,
    pub key: Option<SecretString>,
    pub headers: Vec<(&'static str, String)>,
    pub quirks: Quirks,
    /// How long a stream that has begun may stay silent. By default there is no limit: a model may think in
    /// silence for minutes, and that is paid for.
    pub idle_timeout: Duration,
}

impl Endpoint {
    pub fn new(format: Format, base_url: &str, key: Option<SecretString>) -> Self {
        let base_url = base_url.trim().trim_end_matches('/').to_owned();
        Self {
            format,
            base_url,
            key,
            headers: Vec::new(),
            quirks: Quirks::default(),
            idle_timeout: Duration::MAX,
        }
    }

    /// `path`, with any query of its own, below the base URL and before that URL's query.
    pub(crate) fn url(&self, path: &str) -> String {
        match self.base_url.split_once('?') {
            None => format!("{}{path}", self.base_url),
            Some((base, query)) => {
                let joiner = if path.contains('?') { '&' } else { '?' };
                format!("{}{path}{joiner}{query}", base.trim_end_matches('/'))
            }
        }
    }

    /// The start of this format's paths, unless the base URL ends with it.
    pub(crate) fn missing_version(&self) -> &'static str {
        let version = match self.format {
            Format::Anthropic => "/v1",
            Format::Gemini => "/v1beta",
            Format::OpenAiChat | Format::OpenAiResponses => "",
        };
        let base = self.base_url.split('?').next().unwrap_or_default().trim_end_matches('/');
        if base.ends_with(version) { "" } else { version }
    }
}

/// How a provider departs from its format. This is data, so that no model name is ever tested.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Quirks {
    /// The name of the token cap in Chat requests.
    pub token_cap_field: TokenCapField,
    /// Always stream, as some thinking models demand.
    pub stream: bool,
    /// The server takes a JSON Schema; if not, the schema goes in the prompt, with any plain JSON mode.
    pub json_schema: bool,
    /// Separate a leading block of reasoning, such as `<think>`, from the answer.
    pub separate_thinking: bool,
    /// `insufficient_quota` is a passing limit here, not an empty account.
    pub quota_is_rate_limit: bool,
    /// Reasoning that the provider may bill beyond the token cap. Budgets reserve this many tokens more.
    pub uncapped_reasoning_tokens: u32,
    /// The most input tokens that one image is billed as. Budgets reserve this many.
    pub tokens_per_image: u32,
    /// `usage.cost` is the charge in US dollars. It is booked when it is more than the price gives.
    pub reports_cost: bool,
    /// The `anthropic-version` header.
    pub anthropic_version: String,
    /// Fields added to each request body, such as `enable_thinking: false`. They replace none of ours.
    pub extra_body: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenCapField {
    #[default]
    MaxTokens,
    MaxCompletionTokens,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            token_cap_field: TokenCapField::default(),
            stream: false,
            json_schema: true,
            separate_thinking: true,
            quota_is_rate_limit: false,
            uncapped_reasoning_tokens: 0,
            // gpt-4o-mini counts up to 48,169.
            tokens_per_image: 50_000,
            reports_cost: false,
            anthropic_version: "2023-06-01".into(),
            extra_body: Map::new(),
        }
    }
}
