//! What to ask a model. Nothing that is left unset is sent.

use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub model: String,
    pub system: Option<String>,
    pub turns: Vec<Turn>,
    /// Includes reasoning. Anthropic needs one, and gets 4,096 if none is set. Responses gets 16 at least.
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    /// In the vendor's own words, such as `low`.
    pub reasoning_effort: Option<String>,
    /// Responses only.
    pub verbosity: Option<String>,
    pub json: Option<JsonOutput>,
    /// Responses only.
    pub web_search: Option<WebSearch>,
    /// Responses only: let the vendor keep the exchange.
    pub store: bool,
    /// Responses only: the stored response that this follows.
    pub previous_response_id: Option<String>,
    pub stream: bool,
    /// [`Event::Text`](crate::Event::Text) is being passed on and cannot be taken back. Then only a leading
    /// `<think>` counts as reasoning, and nothing is retried once text has come.
    pub text_is_final: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub role: Role,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WebSearch {
    /// Bare hosts; empty allows all.
    pub allowed_domains: Vec<String>,
    /// An IANA name.
    pub time_zone: Option<String>,
    /// Each has a fee.
    pub max_searches: Option<u32>,
}

/// Asks for JSON of a shape, which not every server enforces.
#[derive(Clone, Debug)]
pub struct JsonOutput {
    pub(crate) name: String,
    pub(crate) schema: Value,
    check: Option<fn(&str) -> bool>,
}

impl Request {
    pub fn new(model: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self {
            model: model.into(),
            turns: vec![Turn { role: Role::User, text: prompt.into() }],
            ..Self::default()
        }
    }
}

impl JsonOutput {
    /// The model is given `schema`, and its reply must parse as a `T`.
    pub fn new<T: DeserializeOwned>(name: impl Into<String>, schema: Value) -> Self {
        Self { name: name.into(), schema, check: Some(|text| serde_json::from_str::<T>(text).is_ok()) }
    }

    /// The model is given `schema`, and its reply is passed on as it is, for a caller that reads it leniently.
    pub fn unchecked(name: impl Into<String>, schema: Value) -> Self {
        Self { name: name.into(), schema, check: None }
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.check.is_some()
    }

    /// For a server that takes no schema.
    pub(crate) fn instruction(&self) -> String {
        format!("Reply with one JSON object that fits this schema: {}", self.schema)
    }

    /// The JSON in `text`, without an outer Markdown fence, if it has the shape.
    pub(crate) fn validate<'t>(&self, text: &'t str) -> Option<&'t str> {
        let Some(check) = self.check else { return Some(text) };
        let text = text.trim();
        let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let json = fenced.map_or(text, |inner| inner.trim_start_matches(char::is_alphabetic).trim());
        check(json).then_some(json)
    }
}
