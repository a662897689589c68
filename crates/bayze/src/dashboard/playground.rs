//! Trying a workflow. With JavaScript the run is followed live; without, the form waits for it.

use std::convert::Infallible;
use std::time::Duration;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::{Extension, Form};
use futures::{StreamExt, stream};
use mcp_core::http::{Shutdown, Site};
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Visitor;
use super::{App, bars, result, runs};
use crate::engine::trial::Update;
use crate::words::{Phrase, Words, phrase};
use crate::{ErrorKind, Task, word};

/// How long a run that is followed live waits for its approval.
const APPROVAL_WAIT: Duration = Duration::from_secs(3600);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trial {
    workflow: String,
    input: String,
}

#[derive(Template)]
#[template(path = "playground.html")]
struct Playground<'a> {
    site: &'a Site,
    words: Words,
    workflows: Vec<&'a str>,
    trial: Trial,
    /// Rendered.
    result: String,
}

pub async fn form(State(app): State<App>, visitor: Visitor, Query(trial): Query<Trial>) -> Response {
    show(&app, &visitor, trial, String::new())
}

pub async fn run(
    State(app): State<App>,
    visitor: Visitor,
    Extension(shutdown): Extension<Shutdown>,
    headers: HeaderMap,
    Form(trial): Form<Trial>,
) -> Response {
    let is_live = headers.get(header::ACCEPT).is_some_and(|accepted| accepted == "text/event-stream");
    let task = Task {
        caller: visitor.caller.clone(),
        approval_wait: is_live.then_some(APPROVAL_WAIT),
        ..Task::new(&trial.workflow, trial.input.replace("\r\n", "\n"))
    };
    let (id, mut updates) = app.engine.try_out(task, shutdown);
    if !is_live {
        let mut result = String::new();
        while let Some(update) = updates.recv().await {
            if let Update::Finished(outcome) = update {
                result = result::outcome(&app, &visitor, outcome.as_deref());
                break;
            }
        }
        return show(&app, &visitor, trial, result);
    }
    let opening = json!({"link": runs::link(&visitor.site, &id.to_string())});
    let updates = stream::unfold(Some(updates), async |updates| {
        let mut updates = updates?;
        let update = updates.recv().await?;
        let is_last = matches!(update, Update::Finished(_));
        Some((update, (!is_last).then_some(updates)))
    });
    let events = stream::iter([opening]).chain(updates.map(move |update| describe(&app, &visitor, update)));
    let events = events.map(|data| Ok::<_, Infallible>(Event::default().data(data.to_string())));
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}

fn show(app: &App, visitor: &Visitor, trial: Trial, result: String) -> Response {
    let settings = app.engine.settings();
    let workflows = settings.document.workflows.keys().map(String::as_str).collect();
    let content = Playground { site: &visitor.site, words: visitor.words, workflows, trial, result };
    let (cause, status) = ("{cause}", "{status}");
    let for_script: [Phrase; 5] = [
        phrase!("script-signed-out"),
        phrase!("script-server-answered", status),
        phrase!("script-connection-closed"),
        phrase!("script-not-cancelled", cause),
        phrase!("script-no-result", cause),
    ];
    visitor.page("/ui/playground").script("playground.js").script_words(for_script).respond(content.render())
}

fn describe(app: &App, visitor: &Visitor, update: Update) -> Value {
    let heading = |step: &crate::Step, state: &str| {
        let name = bars::label(&step.step_name, step.sample);
        visitor.words.say(phrase!("step-heading", name, status = super::status(state)))
    };
    match update {
        Update::AwaitingApproval(request_id, estimate) => {
            let approval = estimate.map_or(phrase!("asked-for-unknown-cost"), |estimate| {
                phrase!("asked-for-cost", amount = estimate.dollars())
            });
            json!({"approval": visitor.words.say(approval), "page": app.approval_page(&visitor.site, &request_id)})
        }
        Update::Began(index, step) => {
            json!({"step": index, "heading": heading(&step, "running"), "state": "running"})
        }
        Update::Text(index, text) => json!({"step": index, "text": text}),
        Update::Ended(index, step) => {
            let state = if step.error_code == Some(ErrorKind::Cancelled) {
                "cancelled".into()
            } else {
                word(&step.status)
            };
            json!({"step": index, "heading": heading(&step, &state), "state": state, "whole": step.output.or(step.partial_output).or(step.error)})
        }
        Update::Finished(outcome) => json!({"html": result::outcome(app, visitor, outcome.as_deref())}),
    }
}
