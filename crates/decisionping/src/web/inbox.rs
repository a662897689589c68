//! The inbox: the pending requests that the visitor may answer.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::response::{Redirect, Response};
use mcp_core::http::Site;
use serde::Deserialize;

use super::card::Card;
use super::visitor::Visitor;
use super::{App, scripts, view};
use crate::directory::projects::ProjectRow;
use crate::directory::roles::Permission;
use crate::model::{RequestId, Result};
use crate::requests::record::{Record, RequestRow};
use crate::words::phrase;

const PAGE_SIZE: u32 = 50;
const COUNT_UP_TO: u32 = 1000;
const MAX_NOTIFICATIONS: usize = 5;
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
    notifications: Vec<RequestRow>,
}

impl InboxPage<'_> {
    fn card<'c>(&'c self, request: &'c RequestRow) -> Card<'c> {
        Card { v: self.v, request, position: self.position.query(), parts: Vec::new() }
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
    let services = &app.services;
    let is_wanted = |project: &ProjectRow| position.project.is_empty() || position.is_project(project);
    let (projects, inbox) = v.principal.inbox(is_wanted).await?;
    let after = view::optional(&position.after)?;
    let (requests, next) = services.requests.most_urgent(&inbox, after, PAGE_SIZE).await?;
    let pending = services.requests.count_pending(&inbox, COUNT_UP_TO).await?;
    let count = &if pending < COUNT_UP_TO { pending.to_string() } else { format!("{}+", COUNT_UP_TO - 1) };
    let title = if pending == 0 { phrase!("inbox") } else { phrase!("inbox-with-count", count) };
    let (v, position, requests) = (&v, &position, &requests[..]);
    if let Ok(id) = position.answered.parse()
        && let Ok(Record { row: answered, .. }) = v.principal.request(id).await
    {
        return Ok(v.show("/inbox", &title, &AnsweredPage { v, position, answered, requests, count }));
    }
    let first = match after {
        None => requests.first().cloned(),
        Some(_) => services.requests.most_urgent(&inbox, None, 1).await?.0.pop(),
    };
    let soonest = first.filter(|request| request.expires_at.is_some());
    let shown = position.shown.split(',').take(MAX_SHOWN).filter_map(|id| id.parse().ok());
    let elsewhere: Vec<_> = shown.filter(|id| requests.iter().all(|request| request.id != *id)).collect();
    let others = v.principal.requests_among(&elsewhere).await?;
    let notifications = services.requests.latest_notifications(&inbox, MAX_NOTIFICATIONS).await?;
    let page =
        InboxPage { v, position, projects: &projects, requests, next, count, soonest, others, notifications };
    Ok(scripts::add_to(v.page("/inbox", &title)).respond(v.render(&page)))
}
