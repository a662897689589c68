//! Values that a person gives with an approval.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::question::MAX_CHOICE_TEXT;

pub(crate) const MAX_FIELDS: usize = 20;
pub(crate) const MAX_OPTIONS: usize = 100;
pub(crate) const MAX_VALUE: usize = 2000;

/// By each field's id: a string, a number or a boolean, as its type says. One that was left empty is not there.
pub type Values = serde_json::Map<String, serde_json::Value>;

/// A value that the person may change before approving.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Field {
    #[schemars(length(min = 1, max = MAX_CHOICE_TEXT))]
    pub id: String,
    #[schemars(length(min = 1, max = MAX_CHOICE_TEXT))]
    pub label: String,
    #[serde(rename = "type")]
    pub kind: FieldKind,
    /// For type select.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_OPTIONS))]
    pub options: Vec<String>,
    /// As a string, such as "5" or "true".
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_VALUE))]
    pub default: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FieldKind {
    Text,
    Number,
    Boolean,
    Select,
}

impl Field {
    pub fn new(id: impl Into<String>, label: impl Into<String>, kind: FieldKind) -> Self {
        Self { id: id.into(), label: label.into(), kind, options: Vec::new(), default: None, required: false }
    }
}
