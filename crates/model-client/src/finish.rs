//! How a model said that it ended. Gateways pass on one another's words, so one table serves every format.

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finish {
    Done,
    /// A word that says neither that the text is whole nor that it is not.
    Unknown(String),
    TokenLimit,
    /// Cut short by something else.
    CutShort(String),
    Failed(String),
    Refused(String),
}

const DONE: [&str; 20] = [
    "stop",
    "stop_sequence",
    "stop_word",
    "stop_token",
    "eos",
    "eos_token",
    "eot",
    "end",
    "end_turn",
    "end_of_turn",
    "endoftext",
    "complete",
    "completed",
    "done",
    "finished",
    "normal",
    "success",
    "tool_calls",
    "tool_use",
    "function_call",
];
/// The rest are parts of words.
const REFUSED: [&str; 16] = [
    "filter",
    "safety",
    "sensitive",
    "recitation",
    "block",
    "prohibited",
    "spii",
    "refus",
    "guardrail",
    "toxic",
    "moderat",
    "censor",
    "policy",
    "language",
    "escalation",
    "pup_",
];
const FAILED: [&str; 21] = [
    "error",
    "fail",
    "fault",
    "exception",
    "abort",
    "cancel",
    "timeout",
    "timed_out",
    "interrupt",
    "disconnect",
    "terminat",
    "kill",
    "insufficient",
    "overload",
    "unavailable",
    "rate_limit",
    "quota",
    "malformed",
    "unexpected",
    "missing",
    "too_many",
];
const TOKEN_LIMIT: [&str; 4] = ["length", "token", "context", "continuation"];
const CUT_SHORT: [&str; 9] =
    ["max_", "limit", "exceed", "trunc", "incomplete", "partial", "pause", "repetition", "cut"];

impl Finish {
    /// None for a placeholder, which some servers put on every chunk.
    pub fn named(word: &str) -> Option<Self> {
        let plain = word.trim().to_lowercase().replace(['-', ' '], "_");
        let has = |parts: &[&str]| parts.iter().any(|part| plain.contains(part));
        let word = format!("{word:.60}");
        Some(match plain.as_str() {
            "" | "null" | "none" | "finish_reason_unspecified" => return None,
            clean if DONE.contains(&clean) => Self::Done,
            _ if has(&REFUSED) => Self::Refused(word),
            _ if has(&FAILED) => Self::Failed(word),
            _ if has(&TOKEN_LIMIT) => Self::TokenLimit,
            _ if has(&CUT_SHORT) => Self::CutShort(word),
            _ => Self::Unknown(word),
        })
    }
}
