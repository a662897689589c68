//! Trying a workflow. With JavaScript the run is followed live; without, the form waits for it.

use std::convert::Infallible;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::{Extension, Form};
use futures::StreamExt;
use mcp_core::http::{Shutdown, Site};
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::access::Visitor;
use super::bars::{self, Chart};
use crate::engine::live::Update;
use crate::journal::StepRecord;
use crate::{Controls, Run, RunId, SetupError, Task};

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
    workflows: Vec<&'a str>,
    trial: Trial,
    /// Rendered.
    result: String,
}

#[derive(Template)]
#[template(path = "result.html")]
struct Outcome<'a> {
    outcome: Result<&'a Run, &'a SetupError>,
    timeline: Chart,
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
    let task = Task {
        caller: visitor.caller.clone(),
        ..Task::new(&trial.workflow, trial.input.replace("\r\n", "\n"))
    };
    if headers.get(header::ACCEPT).is_none_or(|accepted| accepted != "text/event-stream") {
        let outcome = app.engine.run_for_request(task, Controls::default(), &shutdown).await;
        return show(&app, &visitor, trial, render(&outcome));
    }
    let events = app.engine.live(task, RunId::random(), shutdown).map(|update| {
        let data = match update {
            Update::Progress(message) => json!({"progress": message}),
            Update::Text(text) => json!({"text": text}),
            Update::Ended(outcome) => json!({"html": render(&outcome)}),
        };
        Ok::<_, Infallible>(Event::default().data(data.to_string()))
    });
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response()
}

fn show(app: &App, visitor: &Visitor, trial: Trial, result: String) -> Response {
    let workflows = app.engine.settings().document.workflows.keys().map(String::as_str).collect();
    let content = Playground { site: &visitor.site, workflows, trial, result };
    visitor.page("Playground").script("playground.js").respond(content.render())
}

fn render(outcome: &Result<Run, SetupError>) -> String {
    let steps: Vec<_> = outcome.iter().flat_map(|run| &run.steps).map(StepRecord::from).collect();
    Outcome { outcome: outcome.as_ref(), timeline: bars::timeline(&steps) }.render().unwrap_or_default()
}
