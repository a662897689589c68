//! Projects and their keys.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Deserialize;

use super::forms::{Fields, FormView};
use super::view::{self, SecretPage};
use super::visitor::Visitor;
use super::{App, policy, snippets};
use crate::error::Result;
use crate::store::chats::Chat;
use crate::store::keys::Key;
use crate::store::people::Member;
use crate::store::projects::ProjectRow;
use crate::store::rules::Directory;
use crate::store::webhooks::Webhook;

#[derive(Template)]
#[template(path = "projects.html")]
struct ProjectsPage<'a> {
    v: &'a Visitor,
    /// Each with its number of working keys.
    projects: Vec<(ProjectRow, usize)>,
    warnings: Vec<String>,
}

pub async fn list(State(app): State<App>, v: Visitor) -> Result<Response> {
    let keys = app.store.keys(Some(v.workspace.id)).await?;
    let counted = |project: ProjectRow| {
        let count =
            keys.iter().filter(|key| key.project_id == project.id && key.revoked_at.is_none()).count();
        (project, count)
    };
    let projects = app.store.projects(v.workspace.id).await?.into_iter().map(counted).collect();
    let warnings = app.store.rule_warnings(v.workspace.id).await?;
    Ok(v.show("/projects", "Projects", &ProjectsPage { v: &v, projects, warnings }))
}

pub async fn create(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let project = app.store.create_project(v.workspace.id, form.text("name"), v.actor()).await?;
    let text = format!("The project {} is created. Its agents need a key.", project.name);
    Ok(v.confirm(&app.store, &format!("/projects/{}", project.id), text).await)
}

#[derive(Template)]
#[template(path = "project.html")]
struct ProjectPage<'a> {
    v: &'a Visitor,
    project: &'a ProjectRow,
    here: String,
    keys: Vec<Key>,
    chats: Vec<Chat>,
    webhooks: Vec<Webhook>,
    members: Vec<Member>,
    warnings: Vec<String>,
    policy: FormView<'a>,
    rename: FormView<'a>,
}

pub(super) async fn load(app: &App, v: &Visitor, id: &str) -> Result<ProjectRow> {
    app.store.project_in(v.workspace.id, id.parse()?).await
}

pub async fn page(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let project = &load(&app, &v, &id).await?;
    let mut keys = app.store.keys(Some(v.workspace.id)).await?;
    keys.retain(|key| key.project_id == project.id);
    let (webhooks, directory) =
        (app.store.webhooks(project.id).await?, app.store.directory(v.workspace.id).await?);
    let (rules, here) = (project.rules(), format!("/projects/{}", project.id));
    let warnings = rules.warnings(&directory);
    let Directory { members, mut chats } = directory;
    // An unlinked chat stays ticked, or the next Save would open the project to every chat.
    chats.retain(|chat| chat.unlinked_at.is_none() || rules.policy.names(chat));
    let policy = v.form(format!("{here}/policy")).showing(policy::fields_of(&rules));
    let rename = v.form(format!("{here}/rename")).showing(Fields::default().with("name", [&project.name]));
    let page = ProjectPage { v: &v, project, here, keys, chats, webhooks, members, warnings, policy, rename };
    Ok(v.show("/projects", &project.name, &page))
}

pub async fn rename(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let (name, seen) = (form.text("name"), form.seen().map(|seen| seen.text("name").to_owned()));
    app.store.rename_project(load(&app, &v, &id).await?.id, name, seen, v.actor()).await?;
    Ok(v.confirm(&app.store, "/projects", format!("The project is now named {}.", name.trim())).await)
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
    let project = load(&app, &v, &id).await?;
    let text =
        format!("The project {} is {}.", project.name, if form.archived { "archived" } else { "restored" });
    app.store.set_archived(project, form.archived, v.actor()).await?;
    Ok(v.confirm(&app.store, "/projects", text).await)
}

/// Keys made here get no scopes: those spend model money, and only the operator's command grants them.
pub async fn create_key(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let project = load(&app, &v, &id).await?;
    let key = app.store.create_key(project.id, Some(form.text("name")), Vec::new(), v.actor()).await?;
    let onward = v.href(format!("/projects/{}", project.id));
    let page = SecretPage { onward, ..snippets::key_page(&v.site, &key.secret, "") };
    Ok(v.show("/projects", page.heading, &page))
}

pub async fn revoke_key(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let key = app.store.revoke_key(id.parse()?, Some(v.workspace.id), v.actor()).await?;
    let text = format!("The key {}… is revoked.", key.prefix);
    Ok(v.confirm(&app.store, &format!("/projects/{}", key.project_id), text).await)
}
