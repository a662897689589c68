//! A request's JSON. Each field is taken out as it is read, so that those left over can be warned of.

use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ApiError;

/// Fields that are for the vendor's own books, and change no answer.
const BOOKKEEPING: [&str; 6] =
    ["user", "metadata", "safety_identifier", "prompt_cache_key", "prompt_cache_retention", "service_tier"];
const MAX_IGNORED: usize = 20;

pub struct Body {
    /// Most of the names asked for are missing, which a short list tells sooner than a hash table.
    fields: Vec<(String, Value)>,
    ignored: Vec<String>,
}

pub fn invalid(param: &str, problem: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "invalid_arguments", format!("{param}: {problem}")).about(param)
}

/// Clients send nulls, falses and empty lists for what they do not use.
pub fn is_given(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

/// The string at `field`.
pub fn text<'v>(object: &'v Value, path: &str, field: &str) -> Result<&'v str, ApiError> {
    object[field].as_str().ok_or_else(|| invalid(&format!("{path}.{field}"), "must be a string"))
}

impl Body {
    pub fn parse(json: &[u8]) -> Result<Self, ApiError> {
        match mcp_core::json::parse(json) {
            Ok(Value::Object(fields)) => {
                Ok(Self { fields: fields.into_iter().collect(), ignored: Vec::new() })
            }
            Ok(_) => Err(invalid("body", "must be a JSON object")),
            Err(error) => Err(invalid("body", format!("is not JSON: {error}"))),
        }
    }

    pub fn peek(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    /// Null if it is missing.
    pub fn value(&mut self, name: &str) -> Value {
        let place = self.fields.iter().position(|(key, _)| key == name);
        place.map(|place| self.fields.swap_remove(place).1).unwrap_or_default()
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, ApiError> {
        serde_json::from_value(self.value(name))
            .map_err(|error| invalid(name, format!("{:.200}", error.to_string())))
    }

    pub fn number(&mut self, name: &str, least: f64, most: f64) -> Result<Option<f64>, ApiError> {
        match self.take(name)? {
            Some(number) if !(least..=most).contains(&number) => {
                Err(invalid(name, format!("must be from {least} to {most}")))
            }
            number => Ok(number),
        }
    }

    pub fn token_cap(&mut self, name: &str) -> Result<Option<u32>, ApiError> {
        match self.take(name)? {
            Some(0) => Err(invalid(name, "must be at least 1")),
            cap => Ok(cap),
        }
    }

    pub fn workflow(&mut self) -> Result<String, ApiError> {
        self.take::<String>("model")?
            .filter(|id| !id.is_empty())
            .ok_or_else(|| invalid("model", "must be a workflow's id"))
    }

    /// For what an answer would be wrong without.
    pub fn refuse(&mut self, name: &str, problem: &str) -> Result<(), ApiError> {
        if is_given(&self.value(name)) { Err(invalid(name, problem)) } else { Ok(()) }
    }

    /// Notes each field of `object` but the `known` ones.
    pub fn ignore_others(&mut self, name: &str, object: &Value, known: &[&str]) {
        let others = object
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, value)| !known.contains(&field.as_str()) && is_given(value));
        self.ignored.extend(others.map(|(field, _)| format!("{name}.{field:.60}")));
    }

    /// The names of the fields that have no effect.
    pub fn into_ignored(self) -> Vec<String> {
        let left = self
            .fields
            .iter()
            .filter(|(name, value)| is_given(value) && !BOOKKEEPING.contains(&name.as_str()));
        self.ignored
            .iter()
            .cloned()
            .chain(left.map(|(name, _)| format!("{name:.60}")))
            .take(MAX_IGNORED)
            .collect()
    }
}
