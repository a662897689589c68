//! Sending requests.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::future::BoxFuture;
use reqwest::{RequestBuilder, Url};
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::time::{sleep, timeout, timeout_at};

use crate::adapt::{Adapted, Lesson};
use crate::body::{self, Body};
use crate::classify::Complaint;
use crate::connections::Connections;
use crate::reader::Reader;
use crate::{Completion, Endpoint, Error, ErrorKind, Event, Format, Request, Retry};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_LOOKUP_BYTES: usize = 16 << 20;
/// Some servers leave a finished stream open.
const WAIT_FOR_USAGE: Duration = Duration::from_secs(3);
const MAX_URLS: usize = 256;
const MAX_ADAPTATIONS: usize = 1024;

/// Share one: it keeps connections, and what it has learnt about providers. Its TLS is set up on first use.
#[derive(Default)]
pub struct Client {
    pub(crate) http: Connections,
    /// Parsing a URL is a notable part of the work of a short call.
    urls: Mutex<HashMap<String, Url>>,
    learnt: Mutex<Vec<Lesson>>,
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
        let time_limit = retry.time_left();
        let mut retries = 0;
        let mut longest = Completion::default();
        loop {
            let mut heard = Completion::default();
            let mut following = |event: Event<'_>| {
                heard.follow(event);
                listener(event);
            };
            let error =
                match timeout_at(retry.deadline, self.attempt(endpoint, request, &mut following)).await {
                    Ok(Ok(completion)) => return Ok(completion),
                    Ok(Err(error)) => error,
                    Err(_) => Error::timed_out(time_limit).with_partial(heard),
                };
            tracing::debug!(%error, retries, "an attempt failed");
            let error = error.with_partial(longest);
            longest = error.partial.as_deref().cloned().unwrap_or_default();
            let pause = retry.pause_after(error, retries)?;
            listener(Event::Retrying);
            sleep(pause).await;
            retries += 1;
        }
    }

    /// One attempt with no time limit, for callers that do something between attempts. A request that is
    /// refused for a parameter which it can do without is sent again, changed.
    pub fn attempt<'a>(
        &'a self,
        endpoint: &'a Endpoint,
        request: &'a Request,
        listener: &'a mut (dyn FnMut(Event<'_>) + Send),
    ) -> BoxFuture<'a, Result<Completion, Error>> {
        Box::pin(async move {
            let http = self.http.client().await?;
            let mut adapted = Adapted::new(endpoint, request);
            let learnt = || self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
            for lesson in learnt().iter().filter(|lesson| lesson.holds_for(endpoint, request)) {
                adapted.make(lesson.adaptation);
            }
            let mut first = adapted.clone();
            let (response, ignored, prefix) = loop {
                let (url, body) = adapted.write();
                let response = authorize(self.post(&http, url), endpoint)
                    .json(&body)
                    .send()
                    .await
                    .map_err(Error::network)?;
                if response.status().is_success() {
                    break (
                        response,
                        adapted.ignored(request, &body),
                        crate::formats::prefix(endpoint.format, &body),
                    );
                }
                let (status, headers) = (response.status().as_u16(), response.headers().clone());
                let complaint = Complaint::read(&Body::new(response).up_to(MAX_ERROR_BYTES).await);
                let asked =
                    matches!(status, 400 | 422).then(|| adapted.asked_for(&complaint, body)).flatten();
                let error = complaint.into_error(Some(status), &headers, endpoint);
                match asked {
                    Some(adaptation) => adapted.make(adaptation),
                    // It may have been the schema all along, so the other changes are taken back.
                    None if matches!(status, 400 | 422)
                        && error.kind == ErrorKind::InvalidRequest
                        && first.drop_optional_schema() =>
                    {
                        adapted = first.clone()
                    }
                    None => return Err(error),
                }
            };
            // Only now is it certain that the parameter was what the provider refused.
            for lesson in adapted.made[first.made.len()..].iter().filter_map(|made| adapted.lesson(made)) {
                tracing::warn!(
                    model = request.model,
                    adaptation = ?lesson.adaptation,
                    "the provider refused a parameter; adapting"
                );
                let mut learnt = learnt();
                if learnt.len() < MAX_ADAPTATIONS && !learnt.contains(&lesson) {
                    learnt.push(lesson);
                }
            }
            let mut listener = |event: Event<'_>| listener(event);
            let mut reader = Reader::new(&adapted.endpoint, &adapted.request, &mut listener);
            reader.prefix = prefix;
            let mut read = read(Body::new(response), &mut reader, endpoint).await;
            if request.background {
                read = Box::pin(self.resume(&mut reader, endpoint, read)).await;
            }
            reader.finish(read).map(|completion| Completion { ignored, ..completion }).map_err(|mut error| {
                error.retryable &= !request.text_is_final || error.partial_text.is_empty();
                error
            })
        })
    }

    /// `GET` of a path below the base URL, such as `/models`, within ten seconds.
    pub async fn look_up(&self, endpoint: &Endpoint, path: &str) -> Result<Value, Error> {
        fetch(self.http.client().await?.get(endpoint.url(path)).timeout(Duration::from_secs(10)), endpoint)
            .await
    }

    fn post(&self, http: &reqwest::Client, url: String) -> RequestBuilder {
        let mut urls = self.urls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parsed) = urls.get(&url) {
            return http.post(parsed.clone());
        }
        if let Some(parsed) = Url::parse(&url).ok().filter(|_| urls.len() < MAX_URLS) {
            urls.insert(url.clone(), parsed);
        }
        http.post(url)
    }
}

pub(crate) async fn fetch(request: RequestBuilder, endpoint: &Endpoint) -> Result<Value, Error> {
    let response = authorize(request, endpoint).send().await.map_err(Error::network)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let bytes = Body::new(response).up_to(MAX_LOOKUP_BYTES).await;
    let parsed = body::parse(&bytes).filter(|_| status.is_success());
    parsed.ok_or_else(|| Complaint::read(&bytes).into_error(Some(status.as_u16()), &headers, endpoint))
}

pub(crate) fn authorize(mut request: RequestBuilder, endpoint: &Endpoint) -> RequestBuilder {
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

pub(crate) async fn read(mut body: Body, reader: &mut Reader<'_>, endpoint: &Endpoint) -> Result<(), Error> {
    let silent = |_| {
        let message =
            format!("The provider's stream was silent for {:.1} s.", endpoint.idle_timeout.as_secs_f64());
        let mut error = Error::new(ErrorKind::Timeout, message);
        error.retryable = true;
        error
    };
    while !reader.has_ended() {
        let idle_timeout = match reader.is_stream() {
            true if reader.has_finished() => endpoint.idle_timeout.min(WAIT_FOR_USAGE),
            true => endpoint.idle_timeout,
            false => Duration::MAX,
        };
        let Some(piece) = timeout(idle_timeout, body.next()).await.map_err(silent)?? else { break };
        reader.push(&piece)?;
    }
    Ok(())
}
