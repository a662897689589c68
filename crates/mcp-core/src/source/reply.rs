//! A result that is passed through.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::ToolError;

/// A JSON object whose fields stay the text that they came as. Numbers keep every digit, and a large result
/// takes no more memory than its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Reply(IndexMap<String, Box<RawValue>>);

impl Reply {
    /// A failed tool call, in the shape that typed tools give it.
    pub fn tool_error(error: &ToolError) -> Self {
        Self::default().with_text(&json!(error).to_string()).with("isError", true)
    }

    /// A resource that is text.
    pub fn resource(uri: &str, media_type: &str, text: &str) -> Self {
        json!({"contents": [{"uri": uri, "mimeType": media_type, "text": text}]}).into()
    }

    /// A prompt that is one message of the user's.
    pub fn prompt(description: &str, text: &str) -> Self {
        json!({"description": description, "messages": [{"role": "user", "content": {"type": "text", "text": text}}]}).into()
    }

    /// `None` if the field is missing, or is not a `T`.
    pub fn get<T: DeserializeOwned>(&self, field: &str) -> Option<T> {
        serde_json::from_str(self.0.get(field)?.get()).ok()
    }

    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.0.insert(field.into(), to_raw_value(&value).unwrap_or_default());
        self
    }

    /// Adds a block of text to the end of a tool result's `content`.
    pub fn with_text(self, text: &str) -> Self {
        let mut content: Vec<Box<RawValue>> = self.get("content").unwrap_or_default();
        content.extend(to_raw_value(&json!({"type": "text", "text": text})));
        self.with("content", content)
    }

    pub(crate) fn or(self, field: &str, default: impl Serialize) -> Self {
        if self.0.contains_key(field) { self } else { self.with(field, default) }
    }

    pub(crate) fn without(mut self, field: &str) -> Self {
        self.0.shift_remove(field);
        self
    }

    #[cfg(feature = "client")]
    pub(crate) fn raw(&self, field: &str) -> Option<&str> {
        self.0.get(field).map(|value| value.get())
    }
}

/// Anything but an object gives an empty result.
impl From<Value> for Reply {
    fn from(object: Value) -> Self {
        object
            .as_object()
            .into_iter()
            .flatten()
            .fold(Self::default(), |reply, (field, value)| reply.with(field, value))
    }
}
