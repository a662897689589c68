//! Reading what reviewers and judges reply.

mod finding;
#[cfg(fuzzing)]
pub mod fuzz;
mod statements;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::finding::{Finding, Question};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    Accept,
    Revise,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Selection {
    /// The winner's place among the labels.
    pub place: usize,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    Unparseable,
    /// It gives two verdicts, or one that may only be a quotation.
    Ambiguous,
    InvalidVerdict,
    InvalidReasons,
    InvalidWinner,
    InvalidReason,
}

const CHOOSING: [&str; 7] = ["wins", "winner", "prefer", "choose", "pick", "the best", "overall"];
const OBJECTIONS: [&str; 14] = [
    "revis",
    "reject",
    "not accept",
    "n't accept",
    "unacceptable",
    "needs work",
    "修改",
    "修订",
    "不通过",
    "拒绝",
    "доработ",
    "отклон",
    "überarbeit",
    "révis",
];
/// Phrases that hold an objection's word and are none.
const NO_OBJECTION: [&str; 12] = [
    "no revis",
    "no further revis",
    "no need to revis",
    "no need for revis",
    "nothing to revis",
    "not need revis",
    "not require revis",
    "without revis",
    "or \"revise",
    "无需修改",
    "不需要修改",
    "не требует доработ",
];

/// Only an acceptance is doubted so: a needless revision costs little, and a wrong acceptance defeats the review.
fn asks_for_revision(prose: &str, verdict: Verdict) -> bool {
    let prose = NO_OBJECTION.iter().fold(prose.to_lowercase(), |prose, phrase| prose.replace(phrase, ""));
    verdict == Verdict::Accept && OBJECTIONS.iter().any(|word| prose.contains(word))
}

/// `material` is what the reviewer was given, which it may quote.
pub fn review(reply: &str, material: &str, needs_reasons: bool) -> Result<Review, Unreadable> {
    let verdict = |word: &str| match word.replace(['_', '-'], " ").as_str() {
        "accept" | "accepted" => Some(Verdict::Accept),
        "revise" | "revision" | "needs revision" => Some(Verdict::Revise),
        _ => None,
    };
    let question = Question {
        key: "verdict",
        read: &verdict,
        is_denied: &asks_for_revision,
        invalid: Unreadable::InvalidVerdict,
    };
    let Finding { value: verdict, reasons } = question.answer_in(reply, material)?;
    match needs_reasons {
        true if reasons.is_empty() => Err(Unreadable::InvalidReasons),
        true => Ok(Review { verdict, reasons }),
        false => Ok(Review { verdict, reasons: Vec::new() }),
    }
}

pub fn selection(reply: &str, material: &str, candidates: usize) -> Result<Selection, Unreadable> {
    let place = |words: &str| {
        let named = ["candidate", "answer", "response"].iter().find_map(|noun| words.strip_prefix(noun));
        let named = named.unwrap_or(words).trim_start_matches([' ', '_']);
        (0..candidates).find(|place| label(*place).eq_ignore_ascii_case(named))
    };
    let prefers_another = |prose: &str, winner: usize| {
        let mut choosing = prose
            .split(['.', '\n', ';'])
            .filter(|sentence| CHOOSING.iter().any(|word| sentence.to_lowercase().contains(word)));
        choosing.any(|sentence| {
            let labels = sentence
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| word.chars().all(|c| c.is_ascii_uppercase()));
            let named: Vec<_> = labels.filter_map(&place).collect();
            !named.is_empty() && !named.contains(&winner)
        })
    };
    let question = Question {
        key: "winner",
        read: &place,
        is_denied: &prefers_another,
        invalid: Unreadable::InvalidWinner,
    };
    match question.answer_in(reply, material)? {
        Finding { reasons, .. } if reasons.is_empty() => Err(Unreadable::InvalidReason),
        Finding { value, reasons } => Ok(Selection { place: value, reason: reasons.join(" ") }),
    }
}

/// `A` to `Z`, then `AA`.
pub fn label(place: usize) -> String {
    let earlier = if place < 26 { String::new() } else { label(place / 26 - 1) };
    format!("{earlier}{}", char::from(b'A' + (place % 26) as u8))
}

#[cfg(test)]
mod tests;
