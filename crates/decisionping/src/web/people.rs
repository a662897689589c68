//! A workspace's people.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::forms::{Fields, FormView};
use super::view::{self, SecretPage};
use super::visitor::Visitor;
use crate::admin::invitations::{self, Invitation};
use crate::channels::email;
use crate::directory::names;
use crate::directory::people::Member;
use crate::directory::roles::{Permission, Role};
use crate::model::Result;
use crate::words::{Phrase, lines, phrase, sentences};

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    v: &'a Visitor,
    members: &'a [Member],
    twins: Vec<Vec<&'a Member>>,
    /// Those whom the visitor may merge into someone, and those whom they may merge someone into.
    mergeable: [(&'static str, Phrase, Vec<&'a Member>); 2],
    invitations: u32,
    sends_email: bool,
}

impl PeoplePage<'_> {
    fn role_form(&self, member: &Member) -> FormView<'_> {
        self.v
            .form(format!("/people/{}/role", member.id))
            .showing(Fields::default().with("role", [member.role]))
    }
}

pub async fn page(State(app): State<App>, v: Visitor) -> Result<Response> {
    let members = &v.principal.members().await?;
    let invitations = v.principal.open_invitations().await?;
    let below = |member: &&Member| v.principal.outranks(member.role);
    let mergeable = [
        ("from", phrase!("merge-whom"), members.iter().filter(below).collect()),
        (
            "into",
            phrase!("merge-into"),
            members.iter().filter(|member| below(member) || member.id == v.me().id).collect(),
        ),
    ];
    Ok(v.show(
        "/people",
        phrase!("people"),
        &PeoplePage {
            v: &v,
            members,
            twins: names::twins(members),
            mergeable,
            invitations,
            sends_email: app.letters().is_ok(),
        },
    ))
}

pub async fn invite(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let (role, person) = (form.text("role").parse()?, view::optional(form.text("person"))?);
    let typed = Some(form.text("email")).filter(|typed| !typed.trim().is_empty());
    let by_email =
        typed.map(|typed| Result::<_>::Ok((email::address(typed)?, app.letters()?))).transpose()?;
    let token = v.principal.invite(role, person).await?;
    let invitation = invitations::describe(&app.services, &token).await?;
    let link = v.site.url(&format!("/invite?token={token}"));
    let Invitation { workspace, role, person, language, .. } = &invitation;
    let by_hand = match person {
        Some(person) => phrase!("send-invitation-to", person, workspace, role),
        None => phrase!("send-invitation-to-one", workspace, role),
    };
    let advice = match by_email {
        None => by_hand,
        Some((to, letters)) => match letters
            .send_invitation(&to, &invitation, link.clone(), language.unwrap_or(v.words.language))
            .await
        {
            Ok(()) => phrase!("invitation-sent", email = to),
            Err(problem) => lines([problem.phrase, by_hand]),
        },
    };
    let explanation = sentences([advice, phrase!("invitation-shown-once")]);
    let page = SecretPage::new(phrase!("invitation-heading"), explanation, &link, v.href("/people"), v.words);
    Ok(v.show("/people", &page.heading, &page))
}

pub async fn revoke_invitations(State(app): State<App>, v: Visitor) -> Result<Response> {
    v.principal.revoke_invitations().await?;
    Ok(v.confirm(&app.services, "/people", phrase!("invitations-are-revoked")).await)
}

pub async fn set_role(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<Fields>,
) -> Result<Response> {
    let seen = form.seen().map(|seen| seen.text("role").parse()).transpose()?;
    let member = v.principal.set_role(id.parse()?, form.text("role").parse()?, seen).await?;
    Ok(v.confirm(&app.services, "/people", phrase!("role-is-set", name = member.name, role = member.role))
        .await)
}

pub async fn merge(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let merged = v.principal.merge(form.text("from").parse()?, form.text("into").parse()?).await?;
    let sign_in = merged.email.map(|email| phrase!("merged-sign-in", email));
    let text = sentences([phrase!("merged", name = merged.name)].into_iter().chain(sign_in));
    Ok(v.confirm_and_warn(&app.services, "/people", text, v.principal.rule_warnings().await?).await)
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let removed = v.principal.remove_member(id.parse()?).await?;
    let text = phrase!("person-is-removed", name = removed.name);
    Ok(v.confirm_and_warn(&app.services, "/people", text, v.principal.rule_warnings().await?).await)
}
