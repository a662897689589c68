//! What to ask a model. Nothing that is left unset is sent.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Message, Tools};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub model: String,
    pub system: Option<String>,
    pub turns: Vec<Turn>,
    /// They follow `turns`, and may hold images, tool calls and their results.
    pub messages: Vec<Message>,
    pub tools: Tools,
    /// Includes reasoning. Anthropic needs one, and gets 4,096 if none is set. Responses gets 16 at least.
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub sampling: Sampling,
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
    /// Responses only: the vendor works on though the connection breaks, and the reply is resumed. Dropping the
    /// call does not stop it; [`Client::cancel`](crate::Client::cancel) does.
    pub background: bool,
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

/// [`Completion::ignored`](crate::Completion::ignored) names those that a provider does not take.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Sampling {
    pub top_p: Option<f64>,
    pub presence_penalty: Option<f64>,
    pub frequency_penalty: Option<f64>,
    pub seed: Option<i64>,
    pub stop: Vec<String>,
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
    /// Somebody else wrote the schema, so a refusal of it says nothing about the server.
    pub(crate) is_foreign: bool,
}

impl Request {
    pub fn new(model: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self {
            model: model.into(),
            turns: vec![Turn { role: Role::User, text: prompt.into() }],
            ..Self::default()
        }
    }

    /// `turns`, then `messages`.
    pub fn conversation(&self) -> Cow<'_, [Message]> {
        match self.turns.is_empty() {
            true => Cow::Borrowed(&self.messages),
            false => self.turns.iter().map(Message::from).chain(self.messages.iter().cloned()).collect(),
        }
    }
}

impl JsonOutput {
    /// The model is given `schema`, and its reply must parse as a `T`.
    pub fn new<T: DeserializeOwned>(name: impl Into<String>, schema: Value) -> Self {
        Self { check: Some(|text| serde_json::from_str::<T>(text).is_ok()), ..Self::unchecked(name, schema) }
    }

    /// The model is given `schema`, and its reply is passed on as it is, for a caller that reads it leniently.
    pub fn unchecked(name: impl Into<String>, schema: Value) -> Self {
        Self { name: name.into(), schema, check: None, is_foreign: false }
    }

    /// Like [`unchecked`](Self::unchecked), for any schema that a user has written. It is always in the prompt, and
    /// is enforced where the server can do that.
    pub fn of_user(name: impl Into<String>, schema: Value) -> Self {
        Self { is_foreign: true, ..Self::unchecked(name, schema) }
    }

    /// JSON modes allow nothing else.
    pub(crate) fn is_object(&self) -> bool {
        !self.is_foreign || self.schema["type"] == "object"
    }

    pub(crate) fn is_any_object(&self) -> bool {
        self.is_foreign && self.schema == json!({"type": "object"})
    }

    /// Whether vendors take it in their strict mode, where each object is closed and has no optional field.
    pub(crate) fn is_strict(&self) -> bool {
        !self.is_foreign || is_closed(&self.schema)
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.check.is_some()
    }

    /// For a server that takes no schema.
    pub(crate) fn instruction(&self) -> String {
        let kind = if self.is_object() { "object" } else { "value" };
        format!("Reply with one JSON {kind} that fits this schema: {}", self.schema)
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

fn is_closed(schema: &Value) -> bool {
    let is_required = |name: &String| {
        schema["required"].as_array().is_some_and(|names| names.iter().any(|given| given == name))
    };
    let is_object = schema["type"] == "object" || schema["properties"].is_object();
    let mut names = schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    match schema {
        Value::Object(_)
            if is_object && (schema["additionalProperties"] != false || !names.all(is_required)) =>
        {
            false
        }
        Value::Object(fields) => fields.values().all(is_closed),
        Value::Array(items) => items.iter().all(is_closed),
        _ => true,
    }
}
