//! Projects, their keys and their policy.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Deserialize;

use super::view::{self, Visitor};
use super::{App, snippets};
use crate::error::Result;
use crate::store::chats::Chat;
use crate::store::keys::Key;
use crate::store::policy::Policy;
use crate::store::projects::ProjectRow;
use crate::store::webhooks::Webhook;

#[derive(Deserialize)]
pub struct Named {
    #[serde(default)]
    pub name: String,
}

#[derive(Template)]
#[template(path = "projects.html")]
struct ProjectsPage<'a> {
    v: &'a Visitor,
    /// Each with its number of working keys.
    projects: Vec<(ProjectRow, usize)>,
}

pub async fn list(State(app): State<App>, v: Visitor) -> Result<Response> {
    let keys = app.store.keys(Some(v.workspace.id)).await?;
    let counted = |project: ProjectRow| {
        let count =
            keys.iter().filter(|key| key.project_id == project.id && key.revoked_at.is_none()).count();
        (project, count)
    };
    let projects = app.store.projects(v.workspace.id).await?.into_iter().map(counted).collect();
    Ok(v.show("/projects", "Projects", &ProjectsPage { v: &v, projects }))
}

pub async fn create(State(app): State<App>, v: Visitor, Form(form): Form<Named>) -> Result<Response> {
    let project = app.store.create_project(v.workspace.id, &form.name, v.actor()).await?;
    Ok(v.go_to(&format!("/projects/{}", project.id)))
}

#[derive(Template)]
#[template(path = "project.html")]
struct ProjectPage<'a> {
    v: &'a Visitor,
    project: &'a ProjectRow,
    keys: Vec<Key>,
    chats: Vec<Chat>,
    webhooks: Vec<Webhook>,
    people: usize,
}

pub(super) async fn load(app: &App, v: &Visitor, id: &str) -> Result<ProjectRow> {
    app.store.project_in(v.workspace.id, id.parse()?).await
}

pub async fn page(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let project = load(&app, &v, &id).await?;
    let mut keys = app.store.keys(Some(v.workspace.id)).await?;
    keys.retain(|key| key.project_id == project.id);
    let chats = app.store.chats(v.workspace.id).await?.into_iter().map(|status| status.chat).collect();
    let (webhooks, people) =
        (app.store.webhooks(project.id).await?, app.store.members(v.workspace.id).await?.len());
    Ok(v.show(
        "/projects",
        &project.name,
        &ProjectPage { v: &v, project: &project, keys, chats, webhooks, people },
    ))
}

pub async fn rename(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Named>,
) -> Result<Response> {
    app.store.rename_project(load(&app, &v, &id).await?, &form.name, v.actor()).await?;
    Ok(v.go_to("/projects"))
}

#[derive(Deserialize)]
pub struct Archive {
    archived: bool,
}

pub async fn archive(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Archive>,
) -> Result<Response> {
    app.store.set_archived(load(&app, &v, &id).await?, form.archived, v.actor()).await?;
    Ok(v.go_to("/projects"))
}

pub async fn set_policy(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Response> {
    let project = load(&app, &v, &id).await?;
    let mut policy = Policy::default();
    for (name, value) in &fields {
        match name.as_str() {
            "quorum" => policy.quorum = view::number("The quorum", value)?.unwrap_or(0),
            "remind_after" => policy.remind_after = view::number("The reminder interval", value)?,
            "escalate_after" => policy.escalate_after = view::number("The escalation delay", value)?,
            "chat" => policy.chats.push(value.parse()?),
            "escalate_to" => policy.escalate_to.push(value.parse()?),
            _ => {}
        }
    }
    app.store.change_policy(project.id, |stored| *stored = policy, v.actor()).await?;
    Ok(v.go_to(&format!("/projects/{}", project.id)))
}

/// Keys made here get no scopes: those spend model money, and only the operator's command grants them.
pub async fn create_key(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Named>,
) -> Result<Response> {
    let project = load(&app, &v, &id).await?;
    let key = app.store.create_key(project.id, Some(&form.name), Vec::new(), v.actor()).await?;
    let page = snippets::key_page(&v.site, &key.secret, &format!("/projects/{}", project.id));
    Ok(v.show("/projects", page.heading, &page))
}

pub async fn revoke_key(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let key = app.store.revoke_key(id.parse()?, Some(v.workspace.id), v.actor()).await?;
    Ok(v.go_to(&format!("/projects/{}", key.project_id)))
}
