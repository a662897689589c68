//! The list of runs, and one run's page.

use std::collections::BTreeMap;
use std::time::Duration;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use mcp_core::Progress;
use mcp_core::http::Site;
use runs::{Filter, Record, Status, StepStatus, Time};
use serde::Deserialize;

use super::access::Visitor;
use super::bars::{self, Chart};
use super::cause::causes;
use super::{App, notice, result, unavailable};
use crate::RunState;
use crate::words::{Phrase, Words, phrase};

const SECTION: &str = "/ui/runs";
const RUNS_ON_A_PAGE: usize = 50;
/// The filter offers those who have spent in so many days.
const DAYS_OF_CALLERS: u32 = 30;

/// What is empty lets all through.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    status: String,
    workflow: String,
    caller: String,
    domain: String,
    before: String,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct List<'a> {
    site: &'a Site,
    words: Words,
    search: &'a Search,
    records: Vec<Record>,
    older: Option<String>,
    workflows: Vec<&'a str>,
    /// Names by id.
    callers: BTreeMap<String, String>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct One<'a> {
    site: &'a Site,
    words: Words,
    record: &'a Record,
    timeline: Chart,
    approval_page: Option<String>,
    /// Rendered, if the visitor's own result is still kept.
    result: Option<String>,
}

impl Search {
    fn filter(&self) -> Filter {
        let given = |value: &str| Some(value.trim().replace('\0', "")).filter(|value| !value.is_empty());
        let mut filter = Filter::default();
        filter.status = Status::ALL.into_iter().find(|status| status.as_str() == self.status);
        filter.workflow = given(&self.workflow);
        filter.caller_id = given(&self.caller);
        filter.domain = given(&self.domain);
        filter.before = given(&self.before);
        filter
    }

    fn terms(&self) -> impl Iterator<Item = (&str, &String)> {
        let Self { status, workflow, caller, domain, .. } = self;
        [("status", status), ("workflow", workflow), ("caller", caller), ("domain", domain)]
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
    }

    fn link(&self, site: &Site, before: Option<&String>) -> String {
        let terms = self.terms().chain(before.map(|id| ("before", id)));
        format!(
            "{}?{}",
            site.path("/ui/runs"),
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(terms).finish()
        )
    }
}

pub async fn list(State(app): State<App>, visitor: Visitor, Query(search): Query<Search>) -> Response {
    let page = match app.engine.history(&visitor.caller, search.filter(), RUNS_ON_A_PAGE).await {
        Ok(page) => page,
        Err(error) => return unavailable(&visitor, SECTION, error),
    };
    let named = |record: &Record| (record.owner().into(), record.caller.as_deref().unwrap_or("local").into());
    let mut callers: BTreeMap<String, String> = page.records.iter().map(named).collect();
    if let Some(runs) = &app.engine.0.runs
        && let Ok(spending) = runs.spending(DAYS_OF_CALLERS).await
    {
        callers.extend(spending.callers().into_iter().map(|(id, name)| (id.into(), name.into())));
    }
    let (site, settings) = (&visitor.site, app.engine.settings());
    let workflows = settings.document.workflows.keys().map(String::as_str).collect();
    let older = page.next.map(|id| search.link(site, Some(&id)));
    visitor.page(SECTION).respond(
        List {
            site,
            words: visitor.words,
            search: &search,
            records: page.records,
            older,
            workflows,
            callers,
        }
        .render(),
    )
}

pub async fn one(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Response {
    let (page, Visitor { caller, site, .. }) = (visitor.page(SECTION), &visitor);
    let words = visitor.words;
    let mut record = match app.engine.record(caller, id.clone()).await {
        Ok(Some(record)) => record,
        Ok(None) => {
            let page = notice(page, phrase!("no-such-run"), phrase!("no-such-run-advice"), words);
            return (StatusCode::NOT_FOUND, page).into_response();
        }
        Err(error) => return unavailable(&visitor, SECTION, error),
    };
    let mut result = None;
    if let (false, Ok(id)) = (record.status.is_live(), id.parse())
        && let Ok(RunState::Ended(run)) =
            app.engine.wait(caller, id, Some(Duration::from_secs(1)), Progress::default()).await
    {
        result = Some(result::texts(&run, words));
    }
    let request = record.approval_request_id.as_ref().filter(|_| record.status != Status::Cancelled);
    let approval_page = request.and_then(|request| app.approval_page(site, request));
    let so_far = duration_so_far(&record);
    for step in record.steps.iter_mut().filter(|step| step.status == StepStatus::Running) {
        step.duration_ms = so_far.saturating_sub(step.offset_ms.unwrap_or(0));
    }
    let content = One {
        site,
        words,
        record: &record,
        timeline: bars::timeline(&record.steps, words),
        approval_page,
        result,
    };
    let mut response = page.respond(content.render());
    if record.status.is_live() {
        response.headers_mut().insert(header::REFRESH, HeaderValue::from_static("3"));
    }
    response
}

pub async fn cancel(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Response {
    if let Err(error) = app.engine.stop_run(&id).await {
        return unavailable(&visitor, SECTION, error);
    }
    Redirect::to(&link(&visitor.site, &id)).into_response()
}

pub fn link(site: &Site, id: &str) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
    site.path(&format!("/ui/runs/{}", id.chars().filter(is_plain).collect::<String>()))
}

fn duration_so_far(record: &Record) -> u64 {
    let since_its_last_change = (Time::now().second() - record.ts.second()).unsigned_abs() * 1000;
    record.duration_ms.saturating_add(if record.status.is_live() { since_its_last_change } else { 0 })
}

/// Nobody knows when a process died.
fn took(record: &Record) -> Phrase {
    let duration = super::duration(duration_so_far(record));
    if record.was_interrupted() { phrase!("at-least", duration) } else { duration }
}

fn cost(record: &Record) -> Phrase {
    super::cost(record.cost(), record.cost_is_estimate())
}
