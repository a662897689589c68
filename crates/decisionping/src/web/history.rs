//! Past requests, and one request's timeline.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;

use super::view::{self, Visitor};
use super::{App, inbox};
use crate::error::Result;
use crate::store::audit::Event;
use crate::store::history::{Filter, Page, STATUSES, Scope};
use crate::store::projects::ProjectRow;
use crate::store::record::Record;
use crate::store::text;
use crate::{Kind, Status};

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
    let projects = app.store.projects(v.workspace.id).await?;
    Ok(v.show("/history", "History", &HistoryPage { v: &v, search, projects, statuses: STATUSES, page }))
}

#[derive(Template)]
#[template(path = "request.html")]
struct RequestPage<'a> {
    v: &'a Visitor,
    record: &'a Record,
    events: Vec<Event>,
}

pub async fn request(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let record = inbox::load(&app, &v, &id).await?;
    let events = app.store.timeline(record.row.id).await?;
    Ok(v.show("/history", &record.row.title, &RequestPage { v: &v, record: &record, events }))
}
