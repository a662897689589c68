//! The inbox: pending requests, live, and answering them.

use std::convert::Infallible;
use std::time::Duration;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use futures::StreamExt;
use mcp_core::http::{Shutdown, Site};
use serde::Deserialize;

use super::App;
use super::view::{self, Visitor};
use crate::error::Result;
use crate::store::history::Page;
use crate::store::record::Record;
use crate::{Error, Kind, Reply};

const PAGE_SIZE: u32 = 50;
const COUNT_UP_TO: u32 = 1000;
/// A burst of changes costs each open inbox one look.
const LIVE_PAUSE: Duration = Duration::from_millis(250);

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage<'a> {
    v: &'a Visitor,
    page: Page,
    count: String,
    answered: Option<Record>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Position {
    after: String,
    answered: String,
}

pub async fn home(Extension(site): Extension<Site>) -> Redirect {
    Redirect::to(&site.path("/inbox"))
}

pub async fn page(State(app): State<App>, v: Visitor, Query(position): Query<Position>) -> Result<Response> {
    let page = app.store.pending(v.workspace.id, view::optional(&position.after)?, PAGE_SIZE).await?;
    let pending = app.store.count_pending(v.workspace.id, COUNT_UP_TO).await?;
    let count = if pending < COUNT_UP_TO { pending.to_string() } else { format!("{}+", COUNT_UP_TO - 1) };
    let title = if pending == 0 { "Inbox".to_owned() } else { format!("({count}) Inbox") };
    let answered = load(&app, &v, &position.answered).await.ok();
    Ok(v.page("/inbox", &title)
        .script("inbox.js")
        .respond(InboxPage { v: &v, page, count, answered }.render()))
}

/// A request of the visitor's current workspace.
pub(super) async fn load(app: &App, v: &Visitor, id: &str) -> Result<Record> {
    let record = app.store.record(id.parse()?).await?;
    Some(record)
        .filter(|record| record.row.workspace_id == v.workspace.id)
        .ok_or_else(|| Error::no_such("request"))
}

/// Says "changed" when the page would differ, and carries nothing else.
pub async fn events(
    State(app): State<App>,
    v: Visitor,
    Query(position): Query<Position>,
    Extension(shutdown): Extension<Shutdown>,
) -> Result<Response> {
    let place = app
        .live_inboxes
        .clone()
        .try_acquire_owned()
        .map_err(|_| Error::RateLimited("Too many inboxes are open.".into()))?;
    let after = view::optional(&position.after)?;
    let activity = app.store.db.feed.activity();
    let changes = futures::stream::unfold(
        (app, v, activity, None, place),
        move |(app, v, mut activity, shown, place)| async move {
            loop {
                if shown.is_some() {
                    tokio::time::sleep(LIVE_PAUSE).await;
                    activity.changed().await.ok()?;
                }
                app.store.session(&v.token).await.ok()??;
                let page = app.store.pending(v.workspace.id, after, PAGE_SIZE).await.ok()?;
                let cards: Vec<_> =
                    page.records.iter().map(|record| (record.row.id, record.row.approvals.len())).collect();
                let current = Some((cards, app.store.count_pending(v.workspace.id, COUNT_UP_TO).await.ok()?));
                if current != shown {
                    return Some((
                        Ok::<_, Infallible>(Event::default().data("changed")),
                        (app, v, activity, current, place),
                    ));
                }
            }
        },
    );
    let changes = changes.take_until(async move { shutdown.begun().await });
    Ok(([("x-accel-buffering", "no")], Sse::new(changes).keep_alive(KeepAlive::default())).into_response())
}

#[derive(Deserialize)]
pub struct AnswerForm {
    decision: Option<Decision>,
    /// A position: a browser would alter the line breaks in an id.
    choice: Option<usize>,
    text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Approve,
    Reject,
}

pub async fn answer(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<AnswerForm>,
) -> Result<Response> {
    let request = load(&app, &v, &id).await?.row;
    let text = form.text.map(|text| text.replace("\r\n", "\n"));
    let reply = match (form.decision, form.choice) {
        (Some(Decision::Approve), _) => Reply::Approve(text),
        (Some(Decision::Reject), _) => Reply::Reject(text),
        (None, Some(index)) => {
            Reply::Choose(request.choices.get(index).ok_or_else(|| Error::no_such("choice"))?.id.clone())
        }
        (None, None) => Reply::Write(text.unwrap_or_default()),
    };
    app.store.answer(request.id, v.me.id, "web", reply).await?.counted()?;
    Ok(v.go_to(&format!("/inbox?answered={}", request.id)))
}
