//! Past requests, and one request's timeline.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::Response;
use serde::Deserialize;

use super::access::is_from_script;
use super::attachments;
use super::card::Card;
use super::visitor::Visitor;
use super::{App, scripts, view};
use crate::audit::Event;
use crate::directory::projects::ProjectRow;
use crate::directory::roles::Permission;
use crate::model::period::Period;
use crate::model::{Result, text};
use crate::requests::history::{Filter, Page, STATUSES};
use crate::requests::record::Record;
use crate::requests::search;
use crate::words::phrase;

/// The filter takes these besides the statuses.
const VERDICTS: [&str; 2] = ["approved", "rejected"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    project: String,
    status: String,
    q: String,
    since: String,
    until: String,
    before: String,
}

impl Search {
    pub(super) async fn for_export(&self, v: &Visitor, limit: u32) -> Result<Filter> {
        self.narrow(v.principal.export_filter(view::optional(&self.project)?, limit).await?)
    }

    fn narrow(&self, visible: Filter) -> Result<Filter> {
        let words = text::optional("search", Some(self.q.trim().to_owned()), 200)?;
        let approved = VERDICTS.iter().position(|verdict| *verdict == self.status).map(|place| place == 0);
        Ok(Filter {
            search: search::Search { words, approved, period: Period::parse(&self.since, &self.until)? },
            status: if approved.is_some() { None } else { view::optional(&self.status)? },
            before: view::optional(&self.before)?,
            ..visible
        })
    }

    /// The same search as a query string, from its first page.
    fn query(&self) -> String {
        view::query([
            ("project", self.project.as_str()),
            ("status", &self.status),
            ("q", &self.q),
            ("since", &self.since),
            ("until", &self.until),
        ])
    }
}

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage<'a> {
    v: &'a Visitor,
    search: Search,
    projects: Vec<ProjectRow>,
    statuses: Vec<String>,
    page: Page,
}

pub async fn page(State(app): State<App>, v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let visible = v.principal.history_filter(view::optional(&search.project)?, 50).await?;
    let page = app.services.requests.list(&search.narrow(visible)?).await?;
    let projects = v.principal.visible_projects().await?;
    let statuses =
        VERDICTS.map(Into::into).into_iter().chain(STATUSES.map(|status| status.to_string())).collect();
    Ok(v.show("/history", phrase!("history"), &HistoryPage { v: &v, search, projects, statuses, page }))
}

#[derive(Template)]
#[template(path = "request.html")]
struct RequestPage<'a> {
    v: &'a Visitor,
    record: &'a Record,
    card: Card<'a>,
    events: Vec<Event>,
}

pub async fn request(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response> {
    let v = &v.moved_to_request(&app.services, view::request_id(&id)?).await?;
    let (record, events) = v.principal.timeline(view::request_id(&id)?).await?;
    let record = &record;
    // The script only looks for news, and files have none.
    let parts = if is_from_script(&headers) {
        Vec::new()
    } else {
        attachments::first_parts(&app, v, &record.row).await?
    };
    let card = Card { v, request: &record.row, position: String::new(), parts };
    let page = scripts::add_to(v.page("/history", &record.row.content.title));
    Ok(page.respond(v.render(&RequestPage { v, record, card, events })))
}
