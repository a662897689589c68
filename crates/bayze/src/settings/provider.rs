//! Providers and their models.

use mcp_core::config::KeyRef;
pub use model_client::Pricing;
use model_client::{Format, Price, PriceList, PriceSource, Quirks, Vendor, catalogue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// At a vendor that is known by its host, the ones that it needs are the default.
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
    /// `catalog`, for the price in mcpd's own table, or your own. Without it the price is unknown.
    pub pricing: Option<Pricing<OwnPrice>>,
    /// A note for readers; it has no effect.
    #[serde(default)]
    #[expect(dead_code, reason = "accepted for the sake of existing files")]
    pub capabilities_hint: Vec<Hint>,
    #[serde(default)]
    pub capabilities: Capabilities,
    /// What `pricing` comes to, in US dollars.
    #[serde(skip)]
    pub price: Option<Price>,
    /// From the catalogue, for a model that is priced by it.
    #[serde(skip)]
    pub max_output_tokens: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct OwnPrice {
    /// USD, or CNY with `runtime.fx`. Any other makes the price unknown.
    #[schemars(length(min = 3, max = 3))]
    pub currency: String,
    #[serde(flatten)]
    pub list: PriceList,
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

    /// What the catalogue knows of one of its models.
    pub fn catalogued(&self, model: &Model) -> Option<&'static catalogue::Model> {
        catalogue::find(self.address().map_or("", |(_, url)| url), &model.id)
    }

    /// Fills in what follows from the file. `own_quirks` are as the file has them.
    pub(super) fn resolve(&mut self, own_quirks: &Value, usd_per_yuan: Option<Amount>) {
        let base_url = self.address().map_or("", |(_, url)| url).to_owned();
        if let Some(Value::Object(mut quirks)) = Vendor::at(&base_url).map(Vendor::quirks) {
            quirks.extend(own_quirks.as_object().cloned().unwrap_or_default());
            self.quirks = serde_json::from_value(quirks.into()).unwrap_or_else(|_| self.quirks.clone());
        }
        for model in &mut self.models {
            match &model.pricing {
                None => {}
                Some(Pricing::Own(own)) => model.price = own.in_dollars(usd_per_yuan),
                Some(Pricing::Named(PriceSource::Catalog)) => {
                    let listed = catalogue::find(&base_url, &model.id);
                    model.price = listed.and_then(|listed| listed.price.clone());
                    model.max_output_tokens = listed.and_then(|listed| listed.max_output_tokens);
                }
            }
        }
    }
}

impl OwnPrice {
    /// None if its currency cannot be converted.
    fn in_dollars(&self, usd_per_yuan: Option<Amount>) -> Option<Price> {
        let rate = match self.currency.to_uppercase().as_str() {
            "USD" => None,
            "CNY" => Some(usd_per_yuan?),
            _ => return None,
        };
        Some(self.list.in_dollars(rate))
    }
}

#[cfg(test)]
mod tests {
    use model_client::TokenCapField::{MaxCompletionTokens, MaxTokens};
    use serde_json::json;

    #[test]
    fn a_known_host_has_its_quirks_unless_the_file_says_otherwise() {
        for (base_url, quirks, field) in [
            ("https://ark.cn-beijing.volces.com/api/v3", json!({"stream": true}), MaxCompletionTokens),
            ("https://ark.cn-beijing.volces.com/api/v3", json!({"token_cap_field": "max_tokens"}), MaxTokens),
            ("https://ark.volces.com.example/v1", json!({}), MaxTokens),
        ] {
            let document =
                testkit::workflows::config("", json!({"w": testkit::workflows::one_step("m", json!({}))}));
            let patch = json!({"providers": {"fake": {"base_url": base_url, "quirks": quirks}}});
            let settings = crate::Settings::from_value(testkit::workflows::patched(document, patch)).unwrap();
            assert_eq!(settings.document.providers["fake"].quirks.token_cap_field, field);
        }
    }
}
