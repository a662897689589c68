//! What `model-client` exported in release 0.1.0.

mod client {
    implements!(model_client::Client: Send, Sync, Default);
    async fn complete(
        it: &model_client::Client,
        endpoint: &model_client::Endpoint,
        request: &model_client::Request,
        retry: &model_client::Retry,
        listener: &mut (dyn FnMut(model_client::Event<'_>) + Send),
    ) {
        let _: Result<model_client::Completion, model_client::Error> =
            crate::sendable(model_client::Client::complete(it, endpoint, request, retry, listener)).await;
    }
    async fn attempt(
        it: &model_client::Client,
        endpoint: &model_client::Endpoint,
        request: &model_client::Request,
        listener: &mut (dyn FnMut(model_client::Event<'_>) + Send),
    ) {
        let _: Result<model_client::Completion, model_client::Error> =
            crate::sendable(model_client::Client::attempt(it, endpoint, request, listener)).await;
    }
    async fn look_up(it: &model_client::Client, endpoint: &model_client::Endpoint, path: &str) {
        let _: Result<serde_json::Value, model_client::Error> =
            crate::sendable(model_client::Client::look_up(it, endpoint, path)).await;
    }
}

mod citation {
    implements!(model_client::Citation: Send, Sync, Clone, std::fmt::Debug, PartialEq);
    fn fields(it: model_client::Citation) {
        let _: String = it.url;
        let _: Option<String> = it.title;
        let _: Option<String> = it.published_at;
        let _: Option<std::ops::Range<usize>> = it.span;
    }
}

mod completion {
    implements!(model_client::Completion: Send, Sync, Clone, std::fmt::Debug, Default, PartialEq);
    fn fields(it: model_client::Completion) {
        let _: String = it.text;
        let _: bool = it.truncated;
        let _: Option<model_client::Usage> = it.usage;
        let _: Vec<model_client::Citation> = it.citations;
        let _: Vec<model_client::Citation> = it.sources;
        let _: bool = it.searched;
        let _: Option<String> = it.id;
    }
}

mod event {
    fn variants<'a>(it: model_client::Event<'a>) {
        match it {
            model_client::Event::Text(f0) => {
                let _: &'a str = f0;
            }
            model_client::Event::SearchStarted => {}
            model_client::Event::Searched(f0) => {
                let _: Option<&'a str> = f0;
            }
            model_client::Event::Retrying => {}
            _ => {}
        }
    }
}

mod usage {
    implements!(model_client::Usage: Send, Sync, Clone, Copy, std::fmt::Debug, Default, PartialEq, Eq, serde::Serialize, schemars::JsonSchema);
    fn fields(it: model_client::Usage) {
        let _: u64 = it.input_tokens;
        let _: u64 = it.cached_input_tokens;
        let _: u64 = it.output_tokens;
        let _: u64 = it.reasoning_tokens;
    }
    fn new(input_tokens: u64, output_tokens: u64) {
        let _: model_client::Usage = model_client::Usage::new(input_tokens, output_tokens);
    }
}

mod endpoint {
    implements!(model_client::Endpoint: Send, Sync, Clone, std::fmt::Debug);
    fn fields(it: model_client::Endpoint) {
        let _: model_client::Format = it.format;
        let _: String = it.base_url;
        let _: Option<secrecy::SecretString> = it.key;
        let _: Vec<(&'static str, String)> = it.headers;
        let _: model_client::Quirks = it.quirks;
        let _: std::time::Duration = it.idle_timeout;
    }
    fn new(format: model_client::Format, base_url: &str, key: Option<secrecy::SecretString>) {
        let _: model_client::Endpoint = model_client::Endpoint::new(format, base_url, key);
    }
}

mod format {
    implements!(model_client::Format: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq);
    fn variants(it: model_client::Format) {
        match it {
            model_client::Format::OpenAiChat => {}
            model_client::Format::OpenAiResponses => {}
            model_client::Format::Anthropic => {}
            model_client::Format::Gemini => {}
            _ => {}
        }
    }
}

mod quirks {
    implements!(model_client::Quirks: Send, Sync, Clone, std::fmt::Debug, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema, Default);
    fn fields(it: model_client::Quirks) {
        let _: model_client::TokenCapField = it.token_cap_field;
        let _: bool = it.stream;
        let _: bool = it.json_schema;
        let _: bool = it.separate_thinking;
        let _: bool = it.quota_is_rate_limit;
        let _: String = it.anthropic_version;
        let _: serde_json::Map<String, serde_json::Value> = it.extra_body;
    }
}

mod token_cap_field {
    implements!(model_client::TokenCapField: Send, Sync, Clone, Copy, std::fmt::Debug, Default, PartialEq, Eq, serde::de::DeserializeOwned, serde::Serialize, schemars::JsonSchema);
    fn variants(it: model_client::TokenCapField) {
        match it {
            model_client::TokenCapField::MaxTokens => {}
            model_client::TokenCapField::MaxCompletionTokens => {}
        }
    }
}

mod error {
    implements!(model_client::Error: Send, Sync, Clone, std::fmt::Debug, std::error::Error, std::fmt::Display);
    fn fields(it: model_client::Error) {
        let _: model_client::ErrorKind = it.kind;
        let _: String = it.message;
        let _: Option<u16> = it.status;
        let _: bool = it.retryable;
        let _: Option<std::time::Duration> = it.retry_after;
        let _: Option<model_client::Usage> = it.usage;
        let _: bool = it.interrupted;
        let _: Box<str> = it.partial_text;
    }
    fn new(kind: model_client::ErrorKind, message: impl Into<String>) {
        let _: model_client::Error = model_client::Error::new(kind, message);
    }
    fn timed_out(after: std::time::Duration) {
        let _: model_client::Error = model_client::Error::timed_out(after);
    }
}

mod error_kind {
    implements!(model_client::ErrorKind: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize, serde::de::DeserializeOwned, schemars::JsonSchema);
    fn variants(it: model_client::ErrorKind) {
        match it {
            model_client::ErrorKind::Auth => {}
            model_client::ErrorKind::InsufficientBalance => {}
            model_client::ErrorKind::RateLimit => {}
            model_client::ErrorKind::Timeout => {}
            model_client::ErrorKind::ContentBlocked => {}
            model_client::ErrorKind::Incomplete => {}
            model_client::ErrorKind::InvalidRequest => {}
            model_client::ErrorKind::Network => {}
            model_client::ErrorKind::ProviderUnavailable => {}
            model_client::ErrorKind::Unknown => {}
            _ => {}
        }
    }
    fn code(it: model_client::ErrorKind) {
        let _: &'static str = model_client::ErrorKind::code(it);
    }
}

mod json_output {
    implements!(model_client::JsonOutput: Send, Sync, Clone, std::fmt::Debug);
    fn new<T: serde::de::DeserializeOwned>(name: impl Into<String>, schema: serde_json::Value) {
        let _: model_client::JsonOutput = model_client::JsonOutput::new::<T>(name, schema);
    }
}

mod request {
    implements!(model_client::Request: Send, Sync, Clone, std::fmt::Debug, Default);
    fn fields(it: model_client::Request) {
        let _: String = it.model;
        let _: Option<String> = it.system;
        let _: Vec<model_client::Turn> = it.turns;
        let _: Option<u32> = it.max_output_tokens;
        let _: Option<f64> = it.temperature;
        let _: Option<String> = it.reasoning_effort;
        let _: Option<String> = it.verbosity;
        let _: Option<model_client::JsonOutput> = it.json;
        let _: Option<model_client::WebSearch> = it.web_search;
        let _: bool = it.store;
        let _: Option<String> = it.previous_response_id;
        let _: bool = it.stream;
        let _: bool = it.text_is_final;
    }
    fn new(model: impl Into<String>, prompt: impl Into<String>) {
        let _: model_client::Request = model_client::Request::new(model, prompt);
    }
}

mod role {
    implements!(model_client::Role: Send, Sync, Clone, Copy, std::fmt::Debug, PartialEq, Eq, serde::Serialize);
    fn variants(it: model_client::Role) {
        match it {
            model_client::Role::User => {}
            model_client::Role::Assistant => {}
        }
    }
}

mod turn {
    implements!(model_client::Turn: Send, Sync, Clone, std::fmt::Debug, PartialEq);
    fn fields(it: model_client::Turn) {
        let model_client::Turn { role, text } = it;
        let _: model_client::Role = role;
        let _: String = text;
    }
}

mod web_search {
    implements!(model_client::WebSearch: Send, Sync, Clone, std::fmt::Debug, Default);
    fn fields(it: model_client::WebSearch) {
        let _: Vec<String> = it.allowed_domains;
        let _: Option<String> = it.time_zone;
    }
}

mod retry {
    implements!(model_client::Retry: Send, Sync, Clone, Copy, std::fmt::Debug);
    fn fields(it: model_client::Retry) {
        let _: u32 = it.max_retries;
        let _: tokio::time::Instant = it.deadline;
        let _: std::time::Duration = it.first_backoff;
        let _: std::time::Duration = it.longest_pause;
    }
    fn new(max_retries: u32, time_limit: std::time::Duration) {
        let _: model_client::Retry = model_client::Retry::new(max_retries, time_limit);
    }
    fn time_left(it: &model_client::Retry) {
        let _: std::time::Duration = model_client::Retry::time_left(it);
    }
    fn pause_after(it: &model_client::Retry, error: model_client::Error, retries_made: u32) {
        let _: Result<std::time::Duration, model_client::Error> =
            model_client::Retry::pause_after(it, error, retries_made);
    }
}
