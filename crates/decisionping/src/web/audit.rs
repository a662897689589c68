//! The audit trail: paged, filtered and exported.

use std::io;

use askama::Template;
use axum::extract::Query;
use axum::response::Response;
use futures::{Stream, StreamExt, TryStreamExt};
use serde::Deserialize;

use super::visitor::Visitor;
use super::{download, view};
use crate::audit::{Action, Event, Filter, Page};
use crate::directory::roles::Permission;
use crate::model::period::Period;
use crate::model::{Problem, Result, text};
use crate::words::phrase;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    only: String,
    action: String,
    actor: String,
    request: String,
    since: String,
    until: String,
    before: String,
}

impl Search {
    fn filter(&self) -> Result<Filter> {
        let before = (!self.before.is_empty()).then(|| self.before.parse()).transpose();
        Ok(Filter {
            settings_only: self.only == "settings",
            action: view::optional(&self.action)?,
            actor: text::optional("who", Some(self.actor.trim().to_owned()), 200)?,
            request: view::optional(&self.request)?,
            before: before.map_err(|_| Problem::invalid("before: must be an event's id"))?,
            period: Period::parse(&self.since, &self.until)?,
        })
    }

    /// The same search as a query string, from its first page.
    fn query(&self) -> String {
        let Self { only, action, actor, request, since, until, before: _ } = self;
        let fields = [
            ("only", only),
            ("action", action),
            ("actor", actor),
            ("request", request),
            ("since", since),
            ("until", until),
        ];
        view::query(fields.map(|(name, value)| (name, value.as_str())))
    }

    fn events(&self, v: &Visitor) -> Result<impl Stream<Item = io::Result<Event>> + use<>> {
        Ok(v.principal.export_audit_trail(self.filter()?)?.map_err(io::Error::other))
    }
}

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditPage<'a> {
    v: &'a Visitor,
    search: Search,
    page: Page,
}

pub async fn page(v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    let page = v.principal.audit_trail(&search.filter()?, 50).await?;
    Ok(v.show("/workspace", phrase!("audit-trail"), &AuditPage { v: &v, search, page }))
}

pub async fn csv(v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    Ok(download::csv("audit", Event::CSV_COLUMNS, search.events(&v)?.map(|event| event?.to_csv())))
}

pub async fn json(v: Visitor, Query(search): Query<Search>) -> Result<Response> {
    Ok(download::json("audit", search.events(&v)?.map_ok(|event| event.to_json())))
}
