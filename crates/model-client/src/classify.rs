//! Reading any vendor's error: its kind, its innermost message and how long to wait.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ErrorKind::{
    Auth, ContentBlocked, InsufficientBalance, InvalidRequest, ProviderUnavailable, RateLimit, Timeout,
    Unknown,
};
use crate::{Endpoint, Error, ErrorKind, body};

const MAX_NESTING: usize = 5;

/// The first rule that fits decides.
struct Rule {
    /// None stands for an error inside a 200 that has no number. An empty list takes any.
    statuses: &'static [Option<u64>],
    /// One of these must be in the error's codes, or one of `phrases` in its message, unless there are neither.
    codes: &'static [&'static str],
    phrases: &'static [&'static str],
    kind: ErrorKind,
}

const BLOCKED_CODES: [&str; 7] = [
    "content_filter",
    "content_policy",
    "safety",
    "moderation",
    "data_inspection",
    "datainspection",
    "sensitivecontent",
];
const BLOCKED_PHRASES: [&str; 11] = [
    "content_filter",
    "content filter",
    "content_policy",
    "content policy",
    "management policy",
    "usage policy",
    "safety",
    "moderation",
    "flagged",
    "was blocked",
    "content blocked",
];

#[rustfmt::skip]
const RULES: [Rule; 18] = [
    // DashScope's limit for a minute has the code of OpenAI's empty account.
    Rule { statuses: &[Some(429), None], codes: &["allocationquota"], phrases: &["allocated quota", "aliyun.com", "alibabacloud.com"], kind: RateLimit },
    Rule { statuses: &[], codes: &["insufficient_quota", "credit_balance", "spend_limit", "accountoverdue", "arrearage", "billing", "perday"], phrases: &[], kind: InsufficientBalance },
    Rule { statuses: &[Some(400)], codes: &[], phrases: &["specified api usage limit", "workspace api usage limit", "credit balance is too low", "in good standing"], kind: InsufficientBalance },
    Rule { statuses: &[Some(403), Some(429)], codes: &[], phrases: &["insufficient balance", "available credits", "please recharge"], kind: InsufficientBalance },
    Rule { statuses: &[Some(402)], codes: &[], phrases: &[], kind: InsufficientBalance },
    Rule { statuses: &[Some(403)], codes: &["flagged_input", "moderation", "content_filter", "content_policy"], phrases: &["moderation", "flagged", "guardrail"], kind: ContentBlocked },
    Rule { statuses: &[Some(401), Some(403)], codes: &[], phrases: &[], kind: Auth },
    Rule { statuses: &[Some(408)], codes: &[], phrases: &[], kind: Timeout },
    Rule { statuses: &[Some(429)], codes: &[], phrases: &[], kind: RateLimit },
    Rule { statuses: &[Some(409), Some(SERVER_ERROR)], codes: &[], phrases: &[], kind: ProviderUnavailable },
    Rule { statuses: &[Some(400)], codes: &["api_key_invalid"], phrases: &[], kind: Auth },
    Rule { statuses: &[Some(400), Some(422), None], codes: &BLOCKED_CODES, phrases: &BLOCKED_PHRASES, kind: ContentBlocked },
    Rule { statuses: &[Some(400), Some(404), Some(405), Some(410), Some(413), Some(415), Some(422)], codes: &[], phrases: &[], kind: InvalidRequest },
    Rule { statuses: &[], codes: &["authentication", "permission", "invalid_api_key"], phrases: &[], kind: Auth },
    Rule { statuses: &[], codes: &["rate_limit", "resource_exhausted", "throttling"], phrases: &[], kind: RateLimit },
    Rule { statuses: &[], codes: &["overloaded", "server_error", "api_error", "unavailable", "internal"], phrases: &[], kind: ProviderUnavailable },
    Rule { statuses: &[], codes: &["invalid", "not_found"], phrases: &[], kind: InvalidRequest },
    Rule { statuses: &[], codes: &[], phrases: &[], kind: Unknown },
];
/// Stands for every 5xx.
const SERVER_ERROR: u64 = 500;

/// An error's body, with its wrappings taken off.
pub struct Complaint {
    /// The outermost error first. A gateway wraps the vendor's, often as a string.
    layers: Vec<Value>,
    /// The innermost.
    pub message: String,
}

impl Complaint {
    pub fn read(bytes: &[u8]) -> Self {
        Self::new(body::parse(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes).into()))
    }

    pub fn new(body: Value) -> Self {
        let mut layers = Vec::new();
        let mut message = None;
        let mut next = Some(body);
        while let Some(body) = next.take().filter(|_| layers.len() < MAX_NESTING) {
            let body = body.get(0).unwrap_or(&body);
            let wrapped = [&body["error"], &body["errors"][0], &body["detail"][0], &body["detail"]];
            let layer = wrapped.into_iter().find(|inner| inner.is_object()).unwrap_or(body);
            let places = [
                &layer["metadata"]["raw"],
                &layer["message"],
                &layer["msg"],
                &layer["error"],
                &layer["detail"],
                layer,
            ];
            let said = places.into_iter().filter_map(Value::as_str).find(|text| !text.trim().is_empty());
            next = said
                .and_then(|text| body::parse(text.as_bytes()))
                .filter(|inner| inner.is_object() || inner.is_array());
            next = next.or_else(|| {
                [&layer["metadata"]["raw"], &layer["error"]]
                    .into_iter()
                    .find(|inner| inner.is_object())
                    .cloned()
            });
            message = said.map(str::to_owned).or(message);
            layers.push(layer.clone());
        }
        let whole =
            || layers.first().filter(|layer| !layer.is_string()).map(Value::to_string).unwrap_or_default();
        Self { message: message.unwrap_or_else(whole), layers }
    }

    /// The request's fields that it names in fields of its own, as opposed to in its message.
    pub fn parameters(&self) -> String {
        let named = self.layers.iter().flat_map(|layer| [&layer["param"], &layer["loc"]]);
        named.filter(|name| !name.is_null()).map(Value::to_string).collect::<String>().to_lowercase()
    }

    /// Every machine-readable name in it.
    pub fn codes(&self) -> String {
        let mut codes = String::new();
        for layer in &self.layers {
            let own = [&layer["code"], &layer["type"], &layer["status"], &layer["details"]["error_code"]];
            let google = details(layer).flat_map(|detail| [&detail["reason"], &detail["violations"]]);
            codes.extend(own.into_iter().chain(google).filter(|code| !code.is_null()).map(Value::to_string));
            if layer["metadata"].get("flagged_input").is_some() {
                codes += "flagged_input";
            }
        }
        codes.to_lowercase()
    }

    /// The HTTP status, or else the error's own number.
    fn status(&self, status: Option<u16>) -> Option<u64> {
        let own_number = || {
            let code = &self.layers.first()?["code"];
            code.as_u64().or_else(|| code.as_str()?.parse().ok())
        };
        status.map(u64::from).or_else(own_number)
    }

    fn kind(&self, status: Option<u16>, endpoint: &Endpoint) -> ErrorKind {
        let status = self
            .status(status)
            .map(|status| if (500..600).contains(&status) { SERVER_ERROR } else { status });
        let (codes, message) = (self.codes(), self.message.to_lowercase());
        if endpoint.quirks.quota_is_rate_limit && codes.contains("insufficient_quota") {
            return RateLimit;
        }
        let fits = |rule: &&Rule| {
            let is_worded = rule.codes.iter().any(|code| codes.contains(code))
                || rule.phrases.iter().any(|phrase| message.contains(phrase));
            (rule.statuses.is_empty() || rule.statuses.contains(&status))
                && (is_worded || rule.codes.len() + rule.phrases.len() == 0)
        };
        RULES.iter().find(fits).map_or(Unknown, |rule| rule.kind)
    }

    /// Inside a 200 there is no `status`, and the error's own code decides.
    pub fn into_error(self, status: Option<u16>, headers: &HeaderMap, endpoint: &Endpoint) -> Error {
        let retry_after = wait_in(headers).or_else(|| self.wait());
        let kind = match self.kind(status, endpoint) {
            // OpenRouter's word for credit that calls in flight are holding.
            InsufficientBalance if status == Some(402) && retry_after.is_some() => RateLimit,
            kind => kind,
        };
        let ours = match status {
            None => "The provider reported".into(),
            Some(status @ 300..400) => format!(
                "The provider answered {status}, a redirect, which is never followed (check the base URL)"
            ),
            Some(status @ (404 | 405)) => format!(
                "The provider answered {status} (check the model id, and that the base URL is whole, with any /v1)"
            ),
            Some(status) if kind == Auth && status != 403 => {
                format!("The provider rejected the key with {status}")
            }
            Some(status) => format!("The provider answered {status}"),
        };
        let mut error = Error::quoting(kind, ours, &self.message, endpoint);
        let verdict =
            headers.get("x-should-retry").and_then(|verdict| verdict.to_str().ok()?.trim().parse().ok());
        error.retryable = verdict.unwrap_or(error.retryable || kind == Timeout);
        // A proxy that gave up waiting says nothing about the model behind it.
        error.interrupted = matches!(self.status(status), Some(504 | 524));
        error.status = status;
        error.retry_after = retry_after;
        error
    }

    fn wait(&self) -> Option<Duration> {
        let mut delays =
            self.layers.iter().flat_map(details).filter_map(|detail| detail["retryDelay"].as_str());
        seconds(delays.next()?.strip_suffix('s')?, 1.0)
    }
}

fn details(layer: &Value) -> impl Iterator<Item = &Value> {
    layer["details"].as_array().into_iter().flatten()
}

fn wait_in(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
    let exact = header("retry-after-ms").and_then(|text| seconds(text, 1000.0));
    exact.or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))))
}

fn seconds(number: &str, per_second: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? / per_second).ok()
}
