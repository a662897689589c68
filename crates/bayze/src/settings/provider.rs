//! Providers and their models.

use mcp_core::config::KeyRef;
use model_client::{Format, Quirks};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Amount;

pub const BAYZE_API_HOST: &str = "app.lanwealth.com";
pub const SIGN_UP_URL: &str = "https://app.lanwealth.com/auth/login";
pub const BILLING_URL: &str = "https://app.lanwealth.com/dashboard/billing";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Provider {
    pub kind: Kind,
    /// `bayze_api` is Bayze's prepaid service; `byok` is your own account with the vendor.
    #[serde(default)]
    pub mode: Mode,
    /// Required for `openai-compatible`; the other kinds default to their vendor.
    pub base_url: Option<String>,
    /// `env:NAME`. Required, except for a mock.
    pub api_key_ref: Option<KeyRef>,
    /// Permits a `base_url` that is plain http, or on this machine or its network.
    #[serde(default)]
    #[expect(dead_code, reason = "read by the rules, before there are types")]
    pub allow_insecure_base_url: bool,
    #[serde(default)]
    pub quirks: Quirks,
    #[schemars(length(min = 1))]
    pub models: Vec<Model>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Mock,
    OpenaiCompatible,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

/// Who bills a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    #[default]
    Byok,
    BayzeApi,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Model {
    /// As the provider knows it.
    #[schemars(length(min = 1))]
    pub id: String,
    /// Without it the price is unknown.
    pub pricing: Option<Pricing>,
    /// A note for readers; it has no effect.
    #[serde(default)]
    #[expect(dead_code, reason = "accepted for the sake of existing files")]
    pub capabilities_hint: Vec<Hint>,
    #[serde(default)]
    pub capabilities: Capabilities,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Pricing {
    /// USD, or CNY with `runtime.fx`. Any other makes the price unknown.
    #[schemars(length(min = 3, max = 3))]
    pub currency: String,
    pub input_per_1m_tokens: Amount,
    pub output_per_1m_tokens: Amount,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Hint {
    Chat,
    Json,
    Tools,
    Vision,
    Streaming,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Capabilities {
    /// Whether the model is known to give a review as JSON. Unset means unverified.
    pub json_verdict: Option<JsonVerdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JsonVerdict {
    Verified,
    Unsupported,
}

impl Provider {
    /// Its format and base URL; none for a mock.
    pub fn address(&self) -> Option<(Format, &str)> {
        let (format, default_url) = match self.kind {
            Kind::Mock => return None,
            Kind::OpenaiCompatible => (Format::OpenAiChat, ""),
            Kind::OpenaiResponses => (Format::OpenAiResponses, "https://api.openai.com/v1"),
            Kind::Anthropic => (Format::Anthropic, "https://api.anthropic.com"),
            Kind::Gemini => (Format::Gemini, "https://generativelanguage.googleapis.com"),
        };
        Some((format, self.base_url.as_deref().unwrap_or(default_url)))
    }
}
