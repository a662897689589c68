//! Past requests, and one request's timeline.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;

use super::inbox::{self, Card};
use super::visitor::Visitor;
use super::{App, view};
use crate::error::Result;
use crate::store::audit::Event;
use crate::store::history::{Filter, Page, STATUSES, Scope};
use crate::store::projects::ProjectRow;
use crate::store::record::Record;
use crate::store::text;
use crate::{Error, Status};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    project: String,
    status: String,
    q: String,
    before: String,
}

impl Search {
    pub(super) async fn filter(&self, app: &App, v: &Visitor, limit: u32) -> Result<Filter> {
        let scope = match view::optional(&self.project)? {
            Some(project) => Scope::Project(app.store.project_in(v.workspace.id, project).await?.id),
            None => Scope::Workspace(v.workspace.id),
        };
        let text = text::optional("The search", Some(self.q.trim().to_owned()), 200)?;
        Ok(Filter {
            scope,
            hidden: v.projects(&app.store).await?.1.iter().map(|project| project.id).collect(),
            status: view::optional(&self.status)?,
            text,
            before: view::optional(&self.before)?,
            limit,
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
    let page = app.store.list(&search.filter(&app, &v, 50).await?).await?;
    let (projects, _) = v.projects(&app.store).await?;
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
    let record = app.store.record(id.parse()?).await?;
    let v = &v.moved_to(&app.store, record.row.workspace_id).await.map_err(|error| match error {
        Error::NotFound(_) => Error::no_such("request"),
        error => error,
    })?;
    let record = &inbox::if_visible(record, v)?;
    let events = app.store.timeline(record.row.id).await?;
    let card = Card { v, request: &record.row, position: String::new() };
    let page = v.page("/history", &record.row.title).script("inbox.js");
    Ok(page.respond(v.render(&RequestPage { v, record, card, events })))
}
