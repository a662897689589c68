//! When two texts give the same answer, and which answer most give.

use std::borrow::Cow;
use std::collections::BinaryHeap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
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

impl Extract {
    fn last_match<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.0.captures_iter(text).filter(|found| !found.get_match().is_empty()).last()
    }

    /// The lines below the one on which the last match ends.
    pub fn lines_below<'t>(&self, text: &'t str) -> &'t str {
        let end = self.last_match(text).map(|last| text[..last.get_match().end()].trim_end().len());
        end.and_then(|end| text[end..].split_once('\n')).unwrap_or_default().1
    }
}

/// The last match, or its first group that took part; without `extract`, the whole text.
pub fn answer_in<'t>(text: &'t str, extract: Option<&Extract>) -> Option<&'t str> {
    let answer = match extract {
        None => text,
        Some(extract) => {
            let last = extract.last_match(text)?;
            last.iter().skip(1).flatten().next().unwrap_or(last.get_match()).as_str()
        }
    };
    Some(answer.trim()).filter(|answer| !answer.is_empty())
}

/// Letter case, spacing and the order of keys in JSON do not count.
pub fn comparable(answer: &str) -> String {
    let json = Some(unfenced(answer)).filter(|json| json.starts_with(['{', '[']));
    let json =
        json.and_then(|json| serde_json::from_str::<serde_json::Value>(&quote_long_numbers(json)).ok());
    let sorted = json.map(|mut json| {
        json.sort_all_objects();
        json.to_string()
    });
    let answer = sorted.as_deref().unwrap_or(answer);
    answer.nfc().filter(|c| !c.is_whitespace()).collect::<String>().to_lowercase()
}

/// Makes a marked string of each number that neither `i64` nor `f64` holds, since rounding would make different ones equal.
fn quote_long_numbers(json: &str) -> Cow<'_, str> {
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|-?(?<digits>[0-9.]+)(?:[eE][-+]?[0-9]+)?"#).expect("a valid pattern")
    });
    STRING_OR_NUMBER.replace_all(json, |token: &Captures<'_>| {
        let Ok(number) = token[0].parse::<f64>() else { return token[0].into() };
        let fits_f64 = match token["digits"].replace('.', "").trim_matches('0').len() {
            0 => true,
            significant => significant <= f64::DIGITS as usize && number.is_normal(),
        };
        let is_exact = fits_f64 || token[0].parse::<i64>().is_ok();
        if is_exact { token[0].into() } else { format!(r#""\u0000{}""#, &token[0]) }
    })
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
