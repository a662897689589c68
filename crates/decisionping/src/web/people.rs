//! A workspace's people.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::forms::{Fields, FormView};
use super::view::{self, SecretPage};
use super::visitor::Visitor;
use crate::admin::invitations;
use crate::directory::names;
use crate::directory::people::Member;
use crate::directory::roles::{Permission, Role};
use crate::model::Result;

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    v: &'a Visitor,
    members: &'a [Member],
    twins: Vec<Vec<&'a Member>>,
    /// Those whom the visitor may merge into someone, and those whom they may merge someone into.
    mergeable: [(&'static str, &'static str, Vec<&'a Member>); 2],
    invitations: u32,
}

impl PeoplePage<'_> {
    fn role_form(&self, member: &Member) -> FormView<'_> {
        self.v
            .form(format!("/people/{}/role", member.id))
            .showing(Fields::default().with("role", [member.role]))
    }
}

pub async fn page(v: Visitor) -> Result<Response> {
    let members = &v.principal.members().await?;
    let invitations = v.principal.open_invitations().await?;
    let below = |member: &&Member| v.principal.outranks(member.role);
    let mergeable = [
        ("from", "Merge", members.iter().filter(below).collect()),
        ("into", "into", members.iter().filter(|member| below(member) || member.id == v.me().id).collect()),
    ];
    Ok(v.show(
        "/people",
        "People",
        &PeoplePage { v: &v, members, twins: names::twins(members), mergeable, invitations },
    ))
}

pub async fn invite(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let (role, person) = (form.text("role").parse()?, view::optional(form.text("person"))?);
    let token = v.principal.invite(role, person).await?;
    let invitation = invitations::describe(&app.services, &token).await?;
    let whom = invitation.person.unwrap_or("one person".into());
    let page = SecretPage {
        heading: "Invitation link",
        explanation: &format!(
            "Send it to {whom}, to sign in to {} as an {}. It works once, for seven days, and is shown only now.",
            invitation.workspace, invitation.role
        ),
        secret: &v.site.url(&format!("/invite?token={token}")),
        snippets: Vec::new(),
        onward: v.href("/people"),
        onward_label: "Done",
    };
    Ok(v.show("/people", page.heading, &page))
}

pub async fn revoke_invitations(State(app): State<App>, v: Visitor) -> Result<Response> {
    v.principal.revoke_invitations().await?;
    Ok(v.confirm(&app.services, "/people", "All unused invitations are revoked.").await)
}

pub async fn set_role(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let seen = form.seen().map(|seen| seen.text("role").parse()).transpose()?;
    let member = v.principal.set_role(id.parse()?, form.text("role").parse()?, seen).await?;
    Ok(v.confirm(&app.services, "/people", format!("{} now has the role {}.", member.name, member.role))
        .await)
}

pub async fn merge(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let merged = v.principal.merge(form.text("from").parse()?, form.text("into").parse()?).await?;
    let sign_in =
        merged.email.map(|email| format!(" They sign in here as {email} alone.")).unwrap_or_default();
    let text =
        format!("They are now one person, {}, with both sets of chats and one vote.{sign_in}", merged.name);
    Ok(v.confirm_and_warn(&app.services, "/people", text, v.principal.rule_warnings().await?).await)
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let removed = v.principal.remove_member(id.parse()?).await?;
    let text = format!("{} is removed, and no longer counts in any quorum.", removed.name);
    Ok(v.confirm_and_warn(&app.services, "/people", text, v.principal.rule_warnings().await?).await)
}
