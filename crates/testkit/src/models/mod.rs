//! A fake provider for all four model formats. It refuses what the real ones refuse, and misbehaves on request.

mod background;
mod tools;
mod wire;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{self, Request};
use axum::http::{HeaderMap, Method};
use axum::response::Response;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::background::Background;
pub use self::wire::Wire;
use crate::{Served, Watched};

pub const KEY: &str = "fake-provider-secret";

const CUT_REQUEST: &str = "the request was cut off";

pub struct FakeModels {
    served: Served,
    state: Watched<State>,
}

#[derive(Debug, Default)]
struct State {
    scripts: HashMap<String, VecDeque<Reply>>,
    calls: Vec<Call>,
    in_flight: usize,
    /// `resp_0` is the first.
    background: Vec<Arc<Background>>,
    violations: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub wire: Wire,
    /// With its query.
    pub path: String,
    pub model: String,
    pub headers: HeaderMap,
    pub body: Value,
    pub at: Instant,
}

#[derive(Clone)]
pub enum Reply {
    Answer(Box<Answer>),
    Raw {
        status: u16,
        headers: Vec<(&'static str, &'static str)>,
        body: Vec<u8>,
    },
    /// Never answers.
    Hang,
    Computed(Arc<dyn Fn(&Call) -> Reply + Send + Sync>),
}

/// A model's reply, written in whichever format and mode is asked for. It bills 100 tokens in and 20 out.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub text: String,
    /// Tools that it calls in place of writing text, each with its arguments.
    pub calls: Vec<(&'static str, Value)>,
    /// What must come back with them. The fake fills it in.
    pub state: String,
    pub ending: Ending,
    /// Replaces the usual counts, in the format's own shape.
    pub usage: Option<Value>,
    /// Replaces the format's word for `ending`.
    pub finish: Option<&'static str>,
    /// Responses only.
    pub annotations: Vec<Value>,
    /// Responses only: with these there is a search, and commentary before the answer.
    pub sources: Option<Value>,
    /// The end of the reply waits until this is cancelled.
    pub held_until: Option<CancellationToken>,
    /// In the background only: its stream cannot be resumed, so it must be fetched whole.
    pub forgets_its_stream: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Done,
    CutShort,
    Refused,
    /// The stream closes with no finish marker.
    Closed,
    /// The stream goes silent and stays open.
    Stalled,
    /// The stream ends with an error event.
    Overloaded,
}

impl Answer {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// An answer that stays unfinished until the token is cancelled.
    pub fn held(text: &str) -> (Reply, CancellationToken) {
        let release = CancellationToken::new();
        (Self { held_until: Some(release.clone()), ..Self::new(text) }.into(), release)
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self::Answer(answer.into())
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Reply")
    }
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Answer::new(text).into()
    }

    pub fn calls(calls: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        Answer { calls: calls.into_iter().collect(), ..Answer::default() }.into()
    }

    pub fn computed(compute: impl Fn(&Call) -> Self + Send + Sync + 'static) -> Self {
        Self::Computed(Arc::new(compute))
    }

    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self::Raw { status, headers: Vec::new(), body: body.to_string().into() }
    }

    pub fn bytes(body: Vec<u8>) -> Self {
        Self::Raw { status: 200, headers: Vec::new(), body }
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        if let Self::Raw { headers, .. } = &mut self {
            headers.push((name, value));
        }
        self
    }
}

impl FakeModels {
    pub async fn start() -> Self {
        let state = Watched::<State>::default();
        Self { served: Served::start(Router::new().fallback(handle).with_state(state.clone())).await, state }
    }

    pub fn url(&self) -> &str {
        &self.served.url
    }

    /// The replies of a model, or of a `GET` path, in order. The last one repeats.
    pub fn script(&self, model: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state.update(|state| state.scripts.insert(model.into(), replies.into_iter().collect()));
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state.read(|state| state.calls.clone())
    }

    /// Whether each background response was cancelled.
    pub fn cancellations(&self) -> Vec<bool> {
        self.state
            .read(|state| state.background.iter().map(|response| response.cancelled.is_cancelled()).collect())
    }

    pub fn forget_calls(&self) {
        self.state.update(|state| state.calls.clear());
    }

    /// For a client that was killed, and so may have sent half a request.
    pub fn forgive_cut_requests(&self) {
        self.state.update(|state| state.violations.retain(|violation| violation != CUT_REQUEST));
    }

    /// Waits until exactly this many requests are open.
    pub async fn in_flight(&self, count: usize) {
        self.state
            .until(&format!("{count} open requests"), |state| (state.in_flight == count).then_some(()))
            .await;
    }
}

impl Drop for FakeModels {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.state.read(|state| state.violations.clone()), Vec::<String>::new());
        }
    }
}

/// Counts a request as open until its reply ends or its connection closes.
struct Open(Watched<State>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.update(|state| state.in_flight -= 1);
    }
}

async fn handle(extract::State(state): extract::State<Watched<State>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, 64 << 20).await else {
        state.update(|state| state.violations.push(CUT_REQUEST.into()));
        return plain(400, &[], "");
    };
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (path, is_lookup) = (parts.uri.path_and_query().unwrap().as_str(), parts.method == Method::GET);
    if let Some(rest) =
        path.strip_prefix("/v1/responses/resp_").filter(|_| Wire::Responses.has_key(&parts.headers))
    {
        let (number, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        assert_eq!(is_lookup, rest != "/cancel");
        let response = state.update(|state| {
            state.in_flight += 1;
            state.background[number.parse::<usize>().unwrap()].clone()
        });
        return response.respond(rest, Open(state));
    }
    let checked = if is_lookup {
        Ok((Wire::Chat, path.to_owned(), false))
    } else {
        Wire::check(path, &parts.headers, &body)
    };
    let (wire, model, stream) = match checked {
        Ok(checked) => checked,
        Err(violation) => {
            state.update(|state| state.violations.push(violation.clone()));
            return plain(400, &[], json!({"error": {"message": violation}}).to_string());
        }
    };
    if !wire.has_key(&parts.headers) {
        return plain(401, &[], json!({"error": {"message": "Incorrect API key"}}).to_string());
    }
    let call = Call { wire, path: path.to_owned(), model, headers: parts.headers, body, at: Instant::now() };
    let mut reply = state.update(|state| {
        state.in_flight += 1;
        state.calls.push(call.clone());
        let script = state
            .scripts
            .entry(call.model.clone())
            .or_insert_with(|| [Reply::raw(404, "no such model")].into());
        if script.len() > 1 { script.pop_front().unwrap() } else { script[0].clone() }
    });
    let open = Open(state);
    if let Reply::Computed(compute) = &reply {
        reply = compute(&call);
    }
    if let Reply::Answer(answer) = &mut reply {
        answer.state = wire.state(&call.body, call.body["messages"].as_array().map_or(&[], Vec::as_slice));
    }
    match reply {
        Reply::Hang | Reply::Computed(_) => std::future::pending().await,
        Reply::Raw { status, headers, body } => plain(status, &headers, body),
        Reply::Answer(answer) if stream && call.body["background"] == true => {
            let response = open.0.update(|state| {
                let response = Background::new(format!("resp_{}", state.background.len()), *answer);
                state.background.push(response.clone());
                response
            });
            response.stream(0, open)
        }
        Reply::Answer(answer) if stream => streamed(wire, *answer, open),
        Reply::Answer(answer) => {
            released(&answer).await;
            plain(200, &[("content-type", "application/json")], wire.whole(&answer).to_string())
        }
    }
}

async fn released(answer: &Answer) {
    match &answer.held_until {
        _ if answer.ending == Ending::Stalled => std::future::pending().await,
        Some(release) => release.cancelled().await,
        None => {}
    }
}

fn plain(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Response {
    let response = headers
        .iter()
        .fold(Response::builder().status(status), |response, (name, value)| response.header(*name, *value));
    response.body(body.into()).unwrap()
}

fn streamed(wire: Wire, answer: Answer, open: Open) -> Response {
    let mut events = wire.events(&answer);
    let last = events.pop().unwrap();
    let ending = futures::stream::once(async move {
        let _open = open;
        released(&answer).await;
        last
    });
    let events = futures::stream::iter(events).chain(ending).map(Ok::<_, Infallible>);
    plain(200, &[("content-type", "text/event-stream")], Body::from_stream(events))
}
