//! Sending requests.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::{RequestBuilder, Response, Url};
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::time::{sleep, timeout, timeout_at};

use crate::adapt::Adaptation;
use crate::reader::Reader;
use crate::{Completion, Endpoint, Error, ErrorKind, Event, Format, Request, Retry, formats};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_LOOKUP_BYTES: usize = 2 << 20;
const MAX_URLS: usize = 256;
const MAX_ADAPTATIONS: usize = 1024;

/// Share one: it keeps connections, and what it has learnt about providers. Its TLS is set up on first use.
#[derive(Default)]
pub struct Client {
    http: OnceLock<Result<reqwest::Client, Error>>,
    /// Parsing a URL is a notable part of the work of a short call.
    urls: Mutex<HashMap<String, Url>>,
    /// By base URL and model.
    learnt: Mutex<Vec<(String, String, Adaptation)>>,
}

impl Client {
    /// Attempts until one succeeds, `retry` gives up, or its deadline passes.
    pub async fn complete(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        retry: &Retry,
        listener: &mut (dyn FnMut(Event<'_>) + Send),
    ) -> Result<Completion, Error> {
        let (time_limit, mut retries) = (retry.time_left(), 0);
        loop {
            let attempt = timeout_at(retry.deadline, self.attempt(endpoint, request, listener)).await;
            match attempt.unwrap_or_else(|_| Err(Error::timed_out(time_limit))) {
                Ok(completion) => return Ok(completion),
                Err(error) => {
                    tracing::debug!(%error, retries, "an attempt failed");
                    let pause = retry.pause_after(error, retries)?;
                    listener(Event::Retrying);
                    sleep(pause).await;
                }
            }
            retries += 1;
        }
    }

    /// One attempt with no time limit, for callers that do something between attempts. A request that is
    /// refused for a parameter which it can do without is sent again, changed.
    pub async fn attempt(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        listener: &mut (dyn FnMut(Event<'_>) + Send),
    ) -> Result<Completion, Error> {
        let (mut endpoint, mut request) = (Cow::Borrowed(endpoint), Cow::Borrowed(request));
        let learnt = || self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
        for (base_url, model, adaptation) in learnt().iter() {
            if *base_url == endpoint.base_url && *model == request.model {
                adaptation.apply(&mut endpoint, &mut request);
            }
        }
        loop {
            let (url, body) = formats::write(&endpoint, &request);
            let response =
                authorize(self.post(url)?, &endpoint).json(&body).send().await.map_err(Error::network)?;
            let status = response.status().as_u16();
            if response.status().is_success() {
                let outcome = read(response, &endpoint, &request, listener).await;
                let has_spoken = |error: &Error| request.text_is_final && !error.partial_text.is_empty();
                return outcome
                    .map_err(|error| Error { retryable: error.retryable && !has_spoken(&error), ..error });
            }
            let (headers, refusal) =
                (response.headers().clone(), read_up_to(response, MAX_ERROR_BYTES).await);
            let adaptation =
                Adaptation::asked_by(&refusal, &endpoint, &request).filter(|_| matches!(status, 400 | 422));
            let adaptation =
                adaptation.ok_or_else(|| Error::from_reply(status, &headers, &refusal, &endpoint))?;
            tracing::warn!(model = request.model, ?adaptation, "the provider refused a parameter; adapting");
            adaptation.apply(&mut endpoint, &mut request);
            let mut learnt = learnt();
            learnt.truncate(MAX_ADAPTATIONS - 1);
            learnt.push((endpoint.base_url.clone(), request.model.clone(), adaptation));
        }
    }

    /// `GET` of a path below the base URL, such as `/models`, within ten seconds.
    pub async fn look_up(&self, endpoint: &Endpoint, path: &str) -> Result<Value, Error> {
        let request =
            self.http()?.get(format!("{}{path}", endpoint.base_url)).timeout(Duration::from_secs(10));
        let response = authorize(request, endpoint).send().await.map_err(Error::network)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = read_up_to(response, MAX_LOOKUP_BYTES).await;
        let parsed = serde_json::from_slice(&body).ok().filter(|_| status.is_success());
        parsed.ok_or_else(|| Error::from_reply(status.as_u16(), &headers, &body, endpoint))
    }

    fn post(&self, url: String) -> Result<RequestBuilder, Error> {
        let (http, mut urls) = (self.http()?, self.urls.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(parsed) = urls.get(&url) {
            return Ok(http.post(parsed.clone()));
        }
        if let Some(parsed) = Url::parse(&url).ok().filter(|_| urls.len() < MAX_URLS) {
            urls.insert(url.clone(), parsed);
        }
        Ok(http.post(url))
    }

    fn http(&self) -> Result<&reqwest::Client, Error> {
        let build = || {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("mcpd/", env!("CARGO_PKG_VERSION")))
                // A redirect would carry the key, in headers that no library knows to strip.
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(Duration::from_secs(15));
            builder
                .build()
                .map_err(|error| Error::new(ErrorKind::Unknown, format!("Cannot set up TLS: {error}")))
        };
        self.http.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

fn authorize(mut request: RequestBuilder, endpoint: &Endpoint) -> RequestBuilder {
    for (name, value) in &endpoint.headers {
        request = request.header(*name, value);
    }
    if endpoint.format == Format::Anthropic {
        request = request.header("anthropic-version", &endpoint.quirks.anthropic_version);
    }
    match (endpoint.key.as_ref().map(ExposeSecret::expose_secret), endpoint.format) {
        (None, _) => request,
        (Some(key), Format::Anthropic) => request.header("x-api-key", key),
        (Some(key), Format::Gemini) => request.header("x-goog-api-key", key),
        (Some(key), _) => request.bearer_auth(key),
    }
}

/// The reply says whether it is a stream: servers answer either way, whatever was asked.
async fn read(
    mut response: Response,
    endpoint: &Endpoint,
    request: &Request,
    listener: &mut (dyn FnMut(Event<'_>) + Send),
) -> Result<Completion, Error> {
    let content_type = response.headers().get("content-type");
    let is_stream = content_type
        .is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream"));
    let mut listener = |event: Event<'_>| listener(event);
    let mut reader = Reader::new(endpoint, request, is_stream, &mut listener);
    let silent = |_| {
        let message =
            format!("The provider's stream was silent for {:.1} s.", endpoint.idle_timeout.as_secs_f64());
        Error { retryable: true, interrupted: true, ..Error::new(ErrorKind::Timeout, message) }
    };
    let idle_timeout = if is_stream { endpoint.idle_timeout } else { Duration::MAX };
    let reading = async {
        while !reader.has_ended()
            && let Some(chunk) =
                timeout(idle_timeout, response.chunk()).await.map_err(silent)?.map_err(Error::network)?
        {
            reader.push(&chunk)?;
        }
        Ok(())
    };
    let read = reading.await;
    reader.finish(read)
}

/// As much of a body as arrives, up to about `limit`.
async fn read_up_to(mut response: Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}
