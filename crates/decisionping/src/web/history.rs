//! Past requests, and one request's timeline.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;

use super::inbox::Card;
use super::visitor::Visitor;
use super::{App, view};
use crate::audit::Event;
use crate::directory::projects::ProjectRow;
use crate::directory::roles::Permission;
use crate::model::{Error, Result, Status, text};
use crate::requests::history::{Filter, Page, STATUSES};
use crate::requests::record::Record;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    project: String,
    status: String,
    q: String,
    before: String,
}

impl Search {
    pub(super) async fn for_export(&self, v: &Visitor, limit: u32) -> Result<Filter> {
        self.narrow(v.principal.export_filter(view::optional(&self.project)?, limit).await?)
    }

    fn narrow(&self, visible: Filter) -> Result<Filter> {
        Ok(Filter {
            text: text::optional("The search", Some(self.q.trim().to_owned()), 200)?,
            status: view::optional(&self.status)?,
            before: view::optional(&self.before)?,
            ..visible
        })
    }

    /// The same search as a query string, from its first page.
    fn query(&self) -> String {
        view::query([("project", self.project.as_str()), ("status", &self.status), ("q", &self.q)])
    }
}

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    v: &'a Visitor,
    search: Search,
    projects: Vec<ProjectRow>,
    statuses: [Status; 5],
    page: Page,
}

pub async fn page(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let visible = v.principal.history_filter(view::optional(&search.project)?, 50).await?;
    let page = app.services.requests.list(&search.narrow(visible)?).await?;
    let projects = v.principal.visible_projects().await?;
    Ok(v.show("/history", "History", &HistoryPage { v: &v, search, projects, statuses: STATUSES, page }))
}

#[derive(Template)]
#[template(path = "request.html")]
struct RequestPage<'a> {
    v: &'a Visitor,
    record: &'a Record,
    card: Card<'a>,
    events: Vec<Event>,
}

/// A link to a request opens it in whichever of the person's workspaces it is.
pub async fn request(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let record = app.services.requests.record(id.parse()?).await?;
    let v = &v.moved_to(&app.services, record.row.workspace_id).await.map_err(|error| match error {
        Error::NotFound(_) => Error::no_such("request"),
        error => error,
    })?;
    let (record, events) = v.principal.timeline(record.row.id).await?;
    let record = &record;
    let card = Card { v, request: &record.row, position: String::new() };
    let page = v.page("/history", &record.row.content.title).script("inbox.js");
    Ok(page.respond(v.render(&RequestPage { v, record, card, events })))
}
