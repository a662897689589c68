//! When two texts give the same answer, and which answer most give.

use std::collections::BinaryHeap;

use indexmap::IndexMap;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A regular expression that finds the answer in a text.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Extract(Regex);

impl std::str::FromStr for Extract {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        parse_regex(pattern).map(Self)
    }
}

impl TryFrom<String> for Extract {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        pattern.parse()
    }
}

impl From<Extract> for String {
    fn from(extract: Extract) -> Self {
        extract.0.as_str().into()
    }
}

pub fn parse_regex(pattern: &str) -> Result<Regex, String> {
    // The last line of the error has its cause; the others draw the pattern.
    let cause = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    Regex::new(pattern).map_err(|error| format!("is no regular expression: {}", cause(error)))
}

/// The last match, or its first group that took part; without `extract`, the whole text.
pub fn answer_in<'t>(text: &'t str, extract: Option<&Extract>) -> Option<&'t str> {
    let answer = match extract {
        None => text,
        Some(Extract(pattern)) => {
            let last = pattern.captures_iter(text).filter(|found| !found.get_match().is_empty()).last()?;
            last.iter().skip(1).flatten().next().unwrap_or(last.get_match()).as_str()
        }
    };
    Some(answer.trim()).filter(|answer| !answer.is_empty())
}

/// Letter case, spacing and the order of keys in JSON do not count.
pub fn comparable(answer: &str) -> String {
    let json = serde_json::from_str::<serde_json::Value>(unfenced(answer)).ok();
    let sorted = json.filter(|json| json.is_object() || json.is_array()).map(|mut json| {
        json.sort_all_objects();
        json.to_string()
    });
    let answer = sorted.as_deref().unwrap_or(answer);
    answer.nfc().filter(|c| !c.is_whitespace()).collect::<String>().to_lowercase()
}

pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(unfenced(text)).is_ok()
}

/// What is inside a Markdown fence, if the text is one.
pub fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inner| inner.trim_start_matches(char::is_alphabetic)).trim()
}

/// The texts that gave one answer.
pub struct Group<'t> {
    /// As the first of them spelt it.
    pub answer: &'t str,
    /// Their indexes. There is at least one.
    pub members: Vec<usize>,
}

/// Most first, and of equals the earliest. Each answer comes with the index of its text.
pub fn tally<'t>(answers: impl IntoIterator<Item = (usize, &'t str)>) -> Vec<Group<'t>> {
    let mut groups = IndexMap::new();
    for (index, answer) in answers {
        groups.entry(comparable(answer)).or_insert(Group { answer, members: Vec::new() }).members.push(index);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    groups
}

/// Whether `missing` more votes could. `counts` are of the votes for each choice.
pub fn could_change_winner(missing: usize, mut counts: BinaryHeap<usize>) -> bool {
    let lead = counts.pop().unwrap_or(0) - counts.pop().unwrap_or(0);
    missing > 0 && missing >= lead
}
