//! The provider that needs no key: a model's id says how it behaves.

use std::time::Duration;

use model_client::{Completion, Error, ErrorKind, Message, Request, Usage};
use serde_json::json;

use crate::text;

const OUTPUT_TOKENS: u64 = 32;

pub async fn answer(request: &Request) -> Result<Completion, Error> {
    let texts = request.system.as_deref().into_iter().chain(request.messages.iter().flat_map(Message::texts));
    let chars: u64 = texts.map(text::chars).sum();
    let fail = |kind, retryable| {
        let mut error = Error::new(kind, "This mock model always fails.");
        error.retryable = retryable;
        error.retry_after = (kind == ErrorKind::RateLimit).then_some(Duration::from_millis(10));
        Err(error)
    };
    let review = |verdict| {
        json!({"verdict": verdict, "reasons": [format!("This mock always says {verdict}.")]}).to_string()
    };
    let mut completion = Completion::default();
    completion.usage = Some(Usage::new(chars.div_ceil(4).max(1), OUTPUT_TOKENS));
    completion.text = match request.model.as_str() {
        "mock-review-accept" => review("accept"),
        "mock-review-revise" => review("revise"),
        "mock-judge" => json!({"winner": "A", "reason": "This mock always picks A."}).to_string(),
        "mock-empty" => String::new(),
        "mock-rate-limit" => return fail(ErrorKind::RateLimit, true),
        "mock-network" => return fail(ErrorKind::Network, true),
        "mock-timeout" => return fail(ErrorKind::Timeout, false),
        "mock-auth" => return fail(ErrorKind::Auth, false),
        "mock-invalid-request" => return fail(ErrorKind::InvalidRequest, false),
        "mock-unavailable" => return fail(ErrorKind::ProviderUnavailable, false),
        "mock-blocked" => return fail(ErrorKind::ContentBlocked, false),
        "mock-unknown" => return fail(ErrorKind::Unknown, false),
        "mock-hang" => std::future::pending().await,
        id => format!("MOCK_OK[{id}] deterministic reply ({chars} chars of input)."),
    };
    Ok(completion)
}
