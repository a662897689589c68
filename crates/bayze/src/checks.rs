//! The deterministic checks on a step's text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    NonEmpty,
    MaxChars(#[schemars(range(min = 1))] u64),
    MaxWords(#[schemars(range(min = 1))] u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckId {
    NonEmpty,
    MaxChars,
    MaxWords,
    StructuredReview,
    JudgeSelection,
    AggregateOutput,
    ResponseSchema,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CheckResult {
    pub check_id: CheckId,
    pub passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Check {
    pub fn run(self, text: &str) -> CheckResult {
        let at_most = |id, size: u64, limit: u64, unit: &str| {
            CheckResult::new(
                id,
                size <= limit,
                (size > limit).then(|| format!("{size} {unit}, limit {limit}")),
            )
        };
        match self {
            Self::NonEmpty => CheckResult::new(CheckId::NonEmpty, !text.trim().is_empty(), None),
            Self::MaxChars(limit) => at_most(CheckId::MaxChars, text::chars(text), limit, "chars"),
            Self::MaxWords(limit) => {
                at_most(CheckId::MaxWords, text.split_whitespace().count() as u64, limit, "words")
            }
        }
    }

    pub fn max_chars(&self) -> Option<u64> {
        if let Self::MaxChars(limit) = self { Some(*limit) } else { None }
    }
}

impl CheckResult {
    /// `detail` must not quote a model: it may reach the journal.
    pub(crate) fn new(check_id: CheckId, passed: bool, detail: Option<String>) -> Self {
        Self { check_id, passed, detail }
    }
}
