//! Projects and their keys.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use jiff::SignedDuration;
use serde::Deserialize;

use super::forms::{Fields, FormView};
use super::view;
use super::visitor::Visitor;
use super::{App, policy, snippets};
use crate::directory::chats::Chat;
use crate::directory::keys::Key;
use crate::directory::people::Member;
use crate::directory::projects::ProjectRow;
use crate::directory::rules::Roster;
use crate::directory::webhooks::Webhook;
use crate::model::Result;
use crate::words::{Cause, Phrase, listed, phrase};

#[derive(Template)]
#[template(path = "projects.html")]
struct ProjectsPage<'a> {
    v: &'a Visitor,
    /// Each with its number of working keys.
    projects: Vec<(ProjectRow, usize)>,
    warnings: Vec<Phrase>,
}

fn policy_in_short(ProjectRow { policy, approvers, .. }: &ProjectRow) -> Phrase {
    let approvals = phrase!("approval-count", count = policy.quorum);
    let who = approvers
        .listed()
        .map_or(approvals.clone(), |people| phrase!("approvals-from", approvals, count = people.len()));
    let timers = [
        policy.remind_after.map(|_| phrase!("reminds")),
        policy.escalate_after.map(|_| phrase!("escalates")),
    ];
    listed([who].into_iter().chain(timers.into_iter().flatten()))
}

pub async fn list(v: Visitor) -> Result<Response> {
    let keys = v.principal.keys().await?;
    let counted = |project: ProjectRow| {
        let count = keys
            .iter()
            .filter(|key| key.project_id == project.id && key.revoked_at.is_none() && !key.has_expired())
            .count();
        (project, count)
    };
    let projects = v.principal.projects().await?.into_iter().map(counted).collect();
    let warnings = v.principal.rule_warnings().await?;
    Ok(v.show("/projects", phrase!("projects"), &ProjectsPage { v: &v, projects, warnings }))
}

pub async fn create(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let project = v.principal.create_project(form.text("name")).await?;
    let text = phrase!("project-is-created", name = project.name);
    Ok(v.confirm(&app.services, &format!("/projects/{}", project.id), text).await)
}

#[derive(Template)]
#[template(path = "project.html")]
struct ProjectPage<'a> {
    v: &'a Visitor,
    project: &'a ProjectRow,
    here: String,
    keys: Vec<Key>,
    chats: Vec<Chat>,
    webhooks: Vec<(Webhook, Option<Cause>)>,
    members: Vec<Member>,
    warnings: Vec<Phrase>,
    policy: FormView<'a>,
    rename: FormView<'a>,
}

pub async fn page(v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let project = &v.principal.project(id.parse()?).await?;
    let mut keys = v.principal.keys().await?;
    keys.retain(|key| key.project_id == project.id);
    let (webhooks, roster) = (v.principal.webhooks(project.id).await?, v.principal.roster().await?);
    let (rules, here) = (project.rules(), format!("/projects/{}", project.id));
    let warnings = rules.warnings(&roster);
    let Roster { members, mut chats } = roster;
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
    v.principal.rename_project(id.parse()?, name, seen).await?;
    Ok(v.confirm(&app.services, "/projects", phrase!("project-is-renamed", name = name.trim())).await)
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
    let project = v.principal.set_archived(id.parse()?, form.archived).await?;
    let text = if form.archived {
        phrase!("project-is-archived", name = project.name)
    } else {
        phrase!("project-is-restored", name = project.name)
    };
    Ok(v.confirm(&app.services, "/projects", text).await)
}

pub async fn create_key(v: Visitor, Path(id): Path<String>, Form(form): Form<Fields>) -> Result<Response> {
    let project = id.parse()?;
    let days = view::number(phrase!("the-number-of-days"), form.text("days"))?;
    let lifetime = days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
    let key = v.principal.create_key(project, Some(form.text("name")), Vec::new(), lifetime).await?;
    let onward = v.href(format!("/projects/{project}"));
    let page = snippets::key_page(&v.site, &key.secret, onward, v.words);
    Ok(v.show("/projects", &page.heading, &page))
}

pub async fn revoke_key(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let key = v.principal.revoke_key(id.parse()?).await?;
    let text = phrase!("key-is-revoked", prefix = key.prefix);
    Ok(v.confirm(&app.services, &format!("/projects/{}", key.project_id), text).await)
}
