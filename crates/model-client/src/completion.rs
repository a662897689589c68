//! What a model gave.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Amount, ToolCall};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Completion {
    /// Without reasoning and commentary.
    pub text: String,
    /// The text was cut short: by a token limit, unless there is an `unusual_finish`. With no text at all,
    /// that is an error instead.
    pub truncated: bool,
    /// The provider's word for how the text ended, if that is neither a known clean stop nor a token limit.
    pub unusual_finish: Option<String>,
    /// None means unknown, not zero.
    pub usage: Option<Usage>,
    /// What the text cites, in order.
    pub citations: Vec<Citation>,
    /// What the searches consulted.
    pub sources: Vec<Citation>,
    pub searched: bool,
    /// The vendor's id for the response.
    pub id: Option<String>,
    /// Always whole: a reply that is cut short among its calls is an error.
    pub tool_calls: Vec<ToolCall>,
    /// The request's settings that were not sent, since the format lacks them or the provider refused them.
    pub ignored: Vec<&'static str>,
}

/// Tokens as the vendor bills them: the totals include their cached and reasoning parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub reasoning_tokens: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_write_tokens: u64,
    /// Web searches, each of which has a fee.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub searches: u64,
    /// In US dollars, if the provider says.
    #[serde(skip)]
    pub(crate) billed: Option<Amount>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Completion {
    /// Follows a stream's text, so that it is at hand if the attempt is dropped.
    pub fn follow(&mut self, event: Event<'_>) {
        if let Event::Text(piece) = event {
            self.text += piece;
        }
    }
}

impl Usage {
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |sum, usage| Self {
            input_tokens: sum.input_tokens.saturating_add(usage.input_tokens),
            cached_input_tokens: sum.cached_input_tokens.saturating_add(usage.cached_input_tokens),
            output_tokens: sum.output_tokens.saturating_add(usage.output_tokens),
            reasoning_tokens: sum.reasoning_tokens.saturating_add(usage.reasoning_tokens),
            cache_write_tokens: sum.cache_write_tokens.saturating_add(usage.cache_write_tokens),
            searches: sum.searches.saturating_add(usage.searches),
            billed: None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Citation {
    /// Or the name of a feed, such as `oai-weather`.
    pub url: String,
    pub title: Option<String>,
    pub published_at: Option<String>,
    /// The bytes of the text that it annotates; always on character boundaries.
    pub span: Option<Range<usize>>,
}

/// Something that happens while a reply streams.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    Text(&'a str),
    /// The vendor has begun a background response with this id.
    Accepted(&'a str),
    SearchStarted,
    /// With what was searched for or opened, if the vendor says.
    Searched(Option<&'a str>),
    /// The attempt failed and another follows: forget the text so far.
    Retrying,
}
