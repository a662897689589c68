//! A workspace's people.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Deserialize;

use super::App;
use super::view::{self, SecretPage, Visitor};
use crate::error::Result;
use crate::store::people::{Member, Role};

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    v: &'a Visitor,
    members: Vec<Member>,
    invitations: u32,
}

pub async fn page(State(app): State<App>, v: Visitor) -> Result<Response> {
    let (members, invitations) =
        (app.store.members(v.workspace.id).await?, app.store.open_invitations(v.workspace.id).await?);
    Ok(v.show("/people", "People", &PeoplePage { v: &v, members, invitations }))
}

#[derive(Deserialize)]
pub struct RoleForm {
    role: Role,
    #[serde(default)]
    person: String,
}

pub async fn invite(State(app): State<App>, v: Visitor, Form(form): Form<RoleForm>) -> Result<Response> {
    let token = app.store.invite(v.me.clone(), form.role, view::optional(&form.person)?).await?;
    let page = SecretPage {
        heading: "Invitation link",
        explanation: "Send it to one person. It works once, for seven days, and is shown only now.",
        secret: &v.site.url(&format!("/invite?token={token}")),
        snippets: Vec::new(),
        onward: v.site.path("/people"),
        onward_label: "Done",
    };
    Ok(v.show("/people", page.heading, &page))
}

pub async fn revoke_invitations(State(app): State<App>, v: Visitor) -> Result<Response> {
    app.store.revoke_invitations(v.me.clone()).await?;
    Ok(v.go_to("/people"))
}

pub async fn set_role(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<RoleForm>,
) -> Result<Response> {
    app.store.set_role(v.me.clone(), id.parse()?, form.role).await?;
    Ok(v.go_to("/people"))
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    app.store.remove_member(v.me.clone(), id.parse()?, v.actor()).await?;
    Ok(v.go_to("/people"))
}
