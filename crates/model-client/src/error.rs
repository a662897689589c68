//! One error type for all formats, which knows whether to try again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::{Endpoint, Usage};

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
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let retryable =
            matches!(kind, ErrorKind::RateLimit | ErrorKind::Network | ErrorKind::ProviderUnavailable);
        let (message, partial_text) = (message.into(), Box::default());
        Self {
            kind,
            message,
            status: None,
            retryable,
            retry_after: None,
            usage: None,
            interrupted: false,
            partial_text,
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

    /// A reply with an error status.
    pub(crate) fn from_reply(status: u16, headers: &HeaderMap, body: &[u8], endpoint: &Endpoint) -> Self {
        let parsed =
            serde_json::from_slice::<Value>(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into());
        let mut error = Self::classify(Some(status), parsed.get(0).unwrap_or(&parsed), endpoint);
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let seconds = |text: &str, per_second: f64| {
            Duration::try_from_secs_f64(text.parse::<f64>().ok()? / per_second).ok()
        };
        let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
        error.retry_after = (header("retry-after-ms").and_then(|text| seconds(text, 1000.0)))
            .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))))
            .or(error.retry_after);
        error.retryable =
            header("x-should-retry").and_then(|verdict| verdict.parse().ok()).unwrap_or(error.retryable);
        error
    }

    /// `body` is any vendor's error, wrapped or flat. Inside a 200 there is no `status`, and its own code decides.
    pub(crate) fn classify(status: Option<u16>, body: &Value, endpoint: &Endpoint) -> Self {
        let detail = if body["error"].is_object() { &body["error"] } else { body };
        let said = [&detail["message"], &body["error"], body].into_iter().find_map(Value::as_str);
        let said = said.map_or_else(|| body.to_string(), Into::into);
        let names = ["code", "type", "status"]
            .map(|key| detail[key].as_str().unwrap_or_default())
            .join(" ")
            .to_lowercase();
        let named = |words: &[&str]| words.iter().any(|word| names.contains(word));
        let mentions =
            |words: &[&str]| named(words) || words.iter().any(|word| said.to_lowercase().contains(word));
        let details = detail["details"].as_array().map_or(&[][..], Vec::as_slice);
        let inner = detail["code"].as_u64().or_else(|| detail["code"].as_str()?.parse().ok());
        let code = status.map(u64::from).or(inner);

        let is_broke =
            named(&["credit_balance_exhausted", "spend_limit_exceeded", "accountoverdue", "billing"])
                || (named(&["insufficient_quota"]) && !endpoint.quirks.quota_is_rate_limit)
                || details.iter().any(|item| item["violations"].to_string().contains("PerDay"));
        let is_blocked =
            mentions(&[
                "content_filter",
                "content filter",
                "content_policy",
                "content policy",
                "management policy",
                "usage policy",
            ]) || mentions(&["safety", "moderation", "data_inspection", "was blocked", "content blocked"]);
        let kind = match code {
            _ if is_broke => ErrorKind::InsufficientBalance,
            Some(402) => ErrorKind::InsufficientBalance,
            Some(401 | 403) => ErrorKind::Auth,
            Some(408) => ErrorKind::Timeout,
            Some(429) => ErrorKind::RateLimit,
            Some(409 | 500..600) => ErrorKind::ProviderUnavailable,
            Some(400) if details.iter().any(|item| item["reason"] == "API_KEY_INVALID") => ErrorKind::Auth,
            Some(400 | 422) | None if is_blocked => ErrorKind::ContentBlocked,
            Some(400 | 413 | 422) => ErrorKind::InvalidRequest,
            _ if named(&["authentication", "permission", "invalid_api_key"]) => ErrorKind::Auth,
            _ if named(&["rate_limit", "resource_exhausted", "insufficient_quota"]) => ErrorKind::RateLimit,
            _ if named(&["overloaded", "server_error", "api_error", "unavailable", "internal"]) => {
                ErrorKind::ProviderUnavailable
            }
            _ if named(&["invalid"]) => ErrorKind::InvalidRequest,
            _ => ErrorKind::Unknown,
        };
        let heading =
            status.map_or("The provider reported".into(), |status| format!("The provider answered {status}"));
        let said = match status {
            Some(300..400) => "a redirect, which is never followed; check the base URL".into(),
            _ => redact(&said, endpoint),
        };
        let delay =
            details.iter().find_map(|item| item["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        let error = Self::new(kind, format!("{heading}: {said}"));
        let retry_after = delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { status, retry_after, retryable: error.retryable || kind == ErrorKind::Timeout, ..error }
    }
}

/// A provider's words, without our key or anything shaped like one, on one short line.
pub(crate) fn redact(text: &str, endpoint: &Endpoint) -> String {
    const KEY_PREFIXES: [&str; 6] = ["sk-", "rk-", "pk-", "ak-", "lw-", "AIza"];
    let key = endpoint.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| !key.is_empty());
    let text = key.map_or(text.into(), |key| text.replace(key, "[key]"));
    let is_key_part = |c: char| c.is_ascii_alphanumeric() || "-_*".contains(c);
    let (mut redacted, mut after_bearer) = (String::new(), false);
    for piece in text.split_inclusive(|c| !is_key_part(c)).take(MAX_MESSAGE_CHARACTERS + 1) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_key_part(c)).len());
        let is_key =
            word.len() >= 8 && (after_bearer || KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix)));
        after_bearer = word.eq_ignore_ascii_case("bearer");
        redacted += if is_key { "[key]" } else { word };
        redacted += &separator.replace(char::is_control, " ");
    }
    match redacted.char_indices().nth(MAX_MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &redacted[..end]),
        None if redacted.trim().is_empty() => "(an empty body)".into(),
        None => redacted,
    }
}
