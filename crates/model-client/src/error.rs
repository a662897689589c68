//! One error type for all formats, which knows whether to try again.

use std::time::Duration;

use secrecy::ExposeSecret;

use crate::{Completion, Endpoint, Usage};

const MAX_MESSAGE_CHARACTERS: usize = 500;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    /// Short, and free of keys.
    pub message: String,
    pub status: Option<u16>,
    pub retryable: bool,
    pub retry_after: Option<Duration>,
    /// What the failed attempt was billed, if the vendor said.
    pub usage: Option<Usage>,
    /// The model had begun, or may have, so the attempt may be billed even without `usage`.
    pub interrupted: bool,
    /// The text that had come when the attempt failed.
    pub partial_text: Box<str>,
    /// That text, with its citations and sources.
    pub partial: Option<Box<Completion>>,
    /// The length of [`our_words`](Self::our_words).
    our_words: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    Auth,
    InsufficientBalance,
    RateLimit,
    Timeout,
    ContentBlocked,
    Incomplete,
    InvalidRequest,
    Network,
    ProviderUnavailable,
    Unknown,
    // The caller stopped it.
    Cancelled,
}

impl ErrorKind {
    pub fn code(self) -> &'static str {
        match self {
            Self::Auth => "auth",
            Self::InsufficientBalance => "insufficient_balance",
            Self::RateLimit => "rate_limit",
            Self::Timeout => "timeout",
            Self::ContentBlocked => "content_blocked",
            Self::Incomplete => "incomplete",
            Self::InvalidRequest => "invalid_request",
            Self::Network => "network",
            Self::ProviderUnavailable => "provider_unavailable",
            Self::Unknown => "unknown",
            Self::Cancelled => "cancelled",
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let retryable =
            matches!(kind, ErrorKind::RateLimit | ErrorKind::Network | ErrorKind::ProviderUnavailable);
        let message: String = message.into();
        Self {
            kind,
            our_words: message.len(),
            message,
            status: None,
            retryable,
            retry_after: None,
            usage: None,
            interrupted: false,
            partial_text: Box::default(),
            partial: None,
        }
    }

    /// Time ran out while an attempt was under way.
    pub fn timed_out(after: Duration) -> Self {
        let message = format!("The provider did not finish within {:.1} s.", after.as_secs_f64());
        Self { interrupted: true, ..Self::new(ErrorKind::Timeout, message) }
    }

    pub(crate) fn network(error: reqwest::Error) -> Self {
        if error.is_builder() {
            return Self::new(
                ErrorKind::InvalidRequest,
                "The base URL, the key or a header has characters that cannot be sent.",
            );
        }
        let (interrupted, error) = (!error.is_connect(), error.without_url());
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Self {
            interrupted,
            ..Self::new(ErrorKind::Network, format!("The connection to the provider failed: {cause}"))
        }
    }

    /// Our words, and after them the provider's.
    pub(crate) fn quoting(kind: ErrorKind, ours: impl Into<String>, said: &str, endpoint: &Endpoint) -> Self {
        let mut error = Self::new(kind, ours);
        error.message += &format!(": {}", redact(said, endpoint));
        error
    }

    /// With what had been written by then, unless it has more of that already.
    pub fn with_partial(mut self, partial: Completion) -> Self {
        if partial.text.len() > self.partial_text.len() {
            self.partial_text = partial.text.as_str().into();
            self.partial = Some(partial.into());
        }
        self
    }

    /// The start of `message`, which holds nothing that a provider or a model wrote, and so can be kept.
    pub fn our_words(&self) -> &str {
        self.message.get(..self.our_words).unwrap_or_default()
    }
}

/// A provider's words, without our key or anything shaped like one, on one short line.
pub(crate) fn redact(text: &str, endpoint: &Endpoint) -> String {
    const KEY_PREFIXES: [&str; 6] = ["sk-", "rk-", "pk-", "ak-", "lw-", "AIza"];
    let key = endpoint.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| !key.is_empty());
    // A placeholder such as `x` is part of many words, so a short key goes only where it is a whole one.
    let text = key.filter(|key| key.len() >= 8).map_or(text.into(), |key| text.replace(key, "[key]"));
    let is_key_part = |c: char| c.is_ascii_alphanumeric() || "-_*".contains(c);
    let (mut redacted, mut after_bearer) = (String::new(), false);
    for piece in text.split_inclusive(|c| !is_key_part(c)).take(MAX_MESSAGE_CHARACTERS + 1) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_key_part(c)).len());
        let has_prefix = KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
        let is_key =
            (word.len() >= 8 && (after_bearer || has_prefix)) || (word.len() > 2 && key == Some(word));
        after_bearer = word.eq_ignore_ascii_case("bearer");
        redacted += if is_key { "[key]" } else { word };
        redacted += &separator.replace(char::is_control, " ");
    }
    let redacted = redacted.replace('\u{fffd}', "");
    match redacted.char_indices().nth(MAX_MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &redacted[..end]),
        None if redacted.trim().is_empty() => "(an empty body)".into(),
        None => redacted,
    }
}
