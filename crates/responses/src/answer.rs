//! An answer, and what a follow-up needs of it.

use std::sync::Arc;

use model_client::{Amount, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Citation;

/// A follow-up carries the latest exchanges that fit in this, and always the last.
const MAX_HISTORY_BYTES: usize = 200_000;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The text, with a Sources block.
    pub answer: String,
    pub used_search: bool,
    pub citations: Vec<Citation>,
    pub model: String,
    /// Over all attempts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// In US dollars, search fees included. Left out if the model's price is unknown.
    #[serde(rename = "estimatedCost", skip_serializing_if = "Option::is_none")]
    pub estimated_cost: Option<Amount>,
    /// An attempt's usage is unknown, so it is counted at its worst case.
    #[serde(rename = "costIsEstimate", default, skip_serializing_if = "std::ops::Not::not")]
    pub cost_is_estimate: bool,
    /// Pass it as `previous_response_id` to ask a follow-up.
    pub response_id: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) history: History,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum History {
    /// OpenAI has it under this id, and bills these tokens again as the input of a follow-up.
    Stored { id: String, tokens: u64 },
    /// Questions and answers, oldest first, shared with the answers before.
    Kept(Vec<Arc<[String; 2]>>),
}

impl Default for History {
    fn default() -> Self {
        Self::Kept(Vec::new())
    }
}

impl History {
    pub fn followed_by(self, latest: [String; 2]) -> Self {
        let mut exchanges = match self {
            Self::Kept(exchanges) => exchanges,
            Self::Stored { .. } => Vec::new(),
        };
        exchanges.push(Arc::new(latest));
        while exchanges.len() > 1
            && exchanges.iter().map(|both| both[0].len() + both[1].len()).sum::<usize>() > MAX_HISTORY_BYTES
        {
            exchanges.remove(0);
        }
        Self::Kept(exchanges)
    }
}
