//! Workspace settings and the trail of changes to them.

use askama::Template;
use axum::Form;
use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Redirect, Response};

use super::forms::{Fields, FormView, Notice};
use super::visitor::{Visitor, in_workspace, leave_notice};
use super::{App, view};
use crate::audit::{Event, Filter};
use crate::directory::languages;
use crate::directory::roles::Permission;
use crate::directory::workspaces::describe_retention;
use crate::model::{Problem, Result};
use crate::words::{Language, phrase};

#[derive(Template)]
#[template(path = "workspace.html")]
struct WorkspacePage<'a> {
    v: &'a Visitor,
    retention: FormView<'a>,
    events: Vec<Event>,
}

pub async fn page(v: Visitor) -> Result<Response> {
    let settings = Filter { settings_only: true, ..Filter::default() };
    let events = v.principal.audit_trail(&settings, 100).await?.events;
    let retention =
        v.form("/workspace/retention").showing(Fields::default().with("days", v.workspace.retention_days));
    Ok(v.show("/workspace", phrase!("settings"), &WorkspacePage { v: &v, retention, events }))
}

pub async fn set_retention(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let days_in = |fields: &Fields| view::number(phrase!("the-number-of-days"), fields.text("days"));
    form.get("days").ok_or(Problem::invalid("The number of days is missing."))?;
    let (days, seen) = (days_in(&form)?, form.seen().as_ref().map(days_in).transpose()?);
    v.principal.set_retention(days, seen).await?;
    Ok(v.confirm(&app.services, "/workspace", phrase!("saved", result = describe_retention(days))).await)
}

pub async fn set_language(v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    v.principal
        .set_workspace_language(languages::parse_setting(form.text("language"))?.unwrap_or_default())
        .await?;
    Ok(v.go_to("/workspace"))
}

/// A form that names its tab's workspace moves only that tab to the new one; any other moves the session.
pub async fn create(
    State(app): State<App>,
    v: Visitor,
    RawQuery(query): RawQuery,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let workspace = v.principal.create_workspace(form.text("name")).await?;
    let text = v.say(phrase!("in-new-workspace", name = form.text("name").trim()));
    leave_notice(&app.services, &v.token, &Notice { page: "/projects".into(), text, ..Notice::default() })
        .await;
    let projects = if Fields::parse(query.unwrap_or_default().as_bytes()).get("workspace").is_some() {
        in_workspace("/projects", workspace)
    } else {
        app.services.directory.switch_workspace(v.token.clone(), v.me().id, workspace).await?;
        "/projects".into()
    };
    Ok(Redirect::to(&v.site.path(&projects)).into_response())
}
