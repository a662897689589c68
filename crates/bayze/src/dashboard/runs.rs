//! Past runs, from the journal.

use askama::Template;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use mcp_core::http::Site;

use super::access::Visitor;
use super::bars::{self, Chart};
use super::{App, notice};
use crate::journal::Record;
use crate::{Amount, Time};

const RUNS_LISTED: usize = 50;

#[derive(Template)]
#[template(path = "runs.html")]
struct List<'a> {
    site: &'a Site,
    spend: Chart,
    daily_budget: Option<Amount>,
    records: Vec<Record>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct One {
    timeline: Chart,
    record: Record,
}

pub async fn list(State(app): State<App>, visitor: Visitor) -> Response {
    let summarise = |mut records: Vec<Record>| {
        let spend = bars::spend(&records, Time::now());
        records.truncate(RUNS_LISTED);
        (spend, records)
    };
    let summary = async {
        let records = app.engine.records(&visitor.caller, usize::MAX, |_| true).await?;
        Ok(tokio::task::spawn_blocking(move || summarise(records)).await?)
    };
    let daily_budget = app.engine.settings().document.runtime.daily_budget_usd;
    match summary.await {
        Ok((spend, records)) => {
            visitor.page("Runs").respond(List { site: &visitor.site, spend, daily_budget, records }.render())
        }
        Err(error) => unreadable(&visitor, &error),
    }
}

pub async fn one(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Response {
    let page = visitor.page("Runs");
    match app.engine.record(&visitor.caller, id).await {
        Ok(Some(record)) => page.respond(One { timeline: bars::timeline(&record.steps), record }.render()),
        Ok(None) => {
            (StatusCode::NOT_FOUND, notice(page, "No such run", "The journal keeps a run for 7 days."))
                .into_response()
        }
        Err(error) => unreadable(&visitor, &error),
    }
}

fn unreadable(visitor: &Visitor, error: &std::io::Error) -> Response {
    let page = notice(visitor.page("Runs"), "The journal cannot be read", &error.to_string());
    (StatusCode::SERVICE_UNAVAILABLE, page).into_response()
}
