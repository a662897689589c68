//! The inbox: the pending requests that the visitor may answer.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::response::{Redirect, Response};
use mcp_core::http::Site;
use serde::Deserialize;

use super::visitor::Visitor;
use super::{App, view};
use crate::error::Result;
use crate::store::inbox::Inbox;
use crate::store::projects::ProjectRow;
use crate::store::record::{Record, RequestRow};
use crate::{Error, Kind, RequestId};

const PAGE_SIZE: u32 = 50;
const COUNT_UP_TO: u32 = 1000;
const MAX_SHOWN: usize = 150;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Position {
    project: String,
    after: String,
    /// The request that a form has just answered.
    answered: String,
    /// The ids of cards that the script shows already, to learn what has become of them.
    shown: String,
}

impl Position {
    pub fn query(&self) -> String {
        view::query([("project", self.project.as_str()), ("after", &self.after)])
    }

    fn is_project(&self, project: &ProjectRow) -> bool {
        self.project == project.id.to_string() || self.project == project.name
    }

    /// The inbox with this filter, from `after` on.
    fn path_from(&self, after: &str) -> String {
        let query = view::query([("project", self.project.as_str()), ("after", after)]);
        if query.is_empty() { "/inbox".into() } else { format!("/inbox?{query}") }
    }
}

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    pub v: &'a Visitor,
    pub request: &'a RequestRow,
    /// The query of the inbox page that an answer leads back to.
    pub position: String,
}

impl Card<'_> {
    fn may_answer(&self) -> bool {
        self.request.is_pending() && self.request.approvers.include(self.v.me.id)
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage<'a> {
    v: &'a Visitor,
    position: &'a Position,
    projects: &'a [ProjectRow],
    requests: &'a [RequestRow],
    next: Option<RequestId>,
    count: &'a str,
    soonest: Option<RequestRow>,
    /// Shown by the script, but no longer on this page.
    others: Vec<RequestRow>,
}

impl InboxPage<'_> {
    fn card<'c>(&'c self, request: &'c RequestRow) -> Card<'c> {
        Card { v: self.v, request, position: self.position.query() }
    }
}

/// Without JavaScript, an answer leads here. It has no buttons, so a second press cannot land on any.
#[derive(Template)]
#[template(path = "answered.html")]
struct AnsweredPage<'a> {
    v: &'a Visitor,
    position: &'a Position,
    answered: RequestRow,
    requests: &'a [RequestRow],
    count: &'a str,
}

pub async fn home(Extension(site): Extension<Site>) -> Redirect {
    Redirect::to(&site.path("/inbox"))
}

pub async fn page(State(app): State<App>, v: Visitor, Query(position): Query<Position>) -> Result<Response> {
    let store = &app.store;
    let mut projects = store.projects(v.workspace.id).await?;
    projects.retain(|project| project.approvers.include(v.me.id) && project.archived_at.is_none());
    let is_wanted = |project: &&ProjectRow| position.project.is_empty() || position.is_project(project);
    let inbox = Inbox {
        workspace: v.workspace.id,
        projects: projects.iter().filter(is_wanted).map(|p| p.id).collect(),
    };
    let after = view::optional(&position.after)?;
    let (requests, next) = store.most_urgent(&inbox, after, PAGE_SIZE).await?;
    let pending = store.count_pending(&inbox, COUNT_UP_TO).await?;
    let count = &if pending < COUNT_UP_TO { pending.to_string() } else { format!("{}+", COUNT_UP_TO - 1) };
    let title = if pending == 0 { "Inbox".to_owned() } else { format!("({count}) Inbox") };
    let (v, position, requests) = (&v, &position, &requests[..]);
    if let Ok(Record { row: answered, .. }) = load(&app, v, &position.answered).await {
        return Ok(v.show("/inbox", &title, &AnsweredPage { v, position, answered, requests, count }));
    }
    let first = match after {
        None => requests.first().cloned(),
        Some(_) => store.most_urgent(&inbox, None, 1).await?.0.pop(),
    };
    let soonest = first.filter(|request| request.expires_at.is_some());
    let shown = position.shown.split(',').take(MAX_SHOWN).filter_map(|id| id.parse().ok());
    let elsewhere: Vec<_> = shown.filter(|id| requests.iter().all(|request| request.id != *id)).collect();
    let mut others = store.requests_in(v.workspace.id, &elsewhere).await?;
    others.retain(|request| request.approvers.let_see(&v.me));
    let page = InboxPage { v, position, projects: &projects, requests, next, count, soonest, others };
    Ok(v.page("/inbox", &title).script("inbox.js").respond(v.render(&page)))
}

/// A request of the visitor's workspace that they may see.
pub(super) async fn load(app: &App, v: &Visitor, id: &str) -> Result<Record> {
    if_visible(app.store.record(id.parse()?).await?, v)
}

pub(super) fn if_visible(record: Record, v: &Visitor) -> Result<Record> {
    let is_visible = record.row.workspace_id == v.workspace.id && record.row.approvers.let_see(&v.me);
    is_visible.then_some(record).ok_or_else(|| Error::no_such("request"))
}
