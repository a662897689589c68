//! Workspace settings and the trail of changes to them.

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::response::Response;
use serde::Deserialize;

use super::App;
use super::projects::Named;
use super::view::{self, Visitor};
use crate::error::Result;
use crate::store::audit::Event;

#[derive(Template)]
#[template(path = "workspace.html")]
struct WorkspacePage<'a> {
    v: &'a Visitor,
    events: Vec<Event>,
}

pub async fn page(State(app): State<App>, v: Visitor) -> Result<Response> {
    let events = app.store.admin_events(v.workspace.id).await?;
    Ok(v.show("/workspace", "Settings", &WorkspacePage { v: &v, events }))
}

#[derive(Deserialize)]
pub struct Retention {
    days: String,
}

pub async fn set_retention(
    State(app): State<App>,
    v: Visitor,
    Form(form): Form<Retention>,
) -> Result<Response> {
    app.store
        .set_retention(v.workspace.id, view::number("The number of days", &form.days)?, v.actor())
        .await?;
    Ok(v.go_to("/workspace"))
}

pub async fn create(State(app): State<App>, v: Visitor, Form(form): Form<Named>) -> Result<Response> {
    let workspace = app.store.create_workspace(&form.name, v.me.id, v.actor()).await?;
    app.store.switch_workspace(v.token.clone(), v.me.id, workspace).await?;
    Ok(v.go_to("/projects"))
}
