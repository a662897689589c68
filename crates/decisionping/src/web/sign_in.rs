//! The pages that lead to a session: set-up, sign-in and invitations.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use mcp_core::http::Site;
use serde::Deserialize;

use super::access::COOKIE;
use super::escape::exact;
use super::forms::{self, Notice};
use super::view::{SecretPage, bare_page};
use super::visitor::leave_notice;
use super::{App, snippets};
use crate::admin::invitations::{self, Invitation};
use crate::directory::accounts::SignUp;
use crate::directory::tokens::random_text;
use crate::model::{Problem, Result};
use crate::words::{Phrase, Words, phrase};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    token: String,
    next: String,
    name: String,
    email: String,
    password: String,
    /// An answer that was typed under a sign-in that had ended.
    draft: String,
}

impl Fields {
    fn sign_up(&self) -> SignUp<'_> {
        SignUp { name: &self.name, email: &self.email, password: &self.password }
    }
}

struct Wording {
    path: &'static str,
    heading: Phrase,
    introduction: Option<Phrase>,
    submit: Phrase,
}

impl Wording {
    fn set_up() -> Self {
        let introduction = Some(phrase!("set-up-introduction"));
        Self {
            path: "/setup",
            heading: phrase!("set-up-heading"),
            introduction,
            submit: phrase!("set-up-button"),
        }
    }

    fn join() -> Self {
        let introduction = Some(phrase!("join-introduction"));
        Self {
            path: "/invite",
            heading: phrase!("join-heading"),
            introduction,
            submit: phrase!("join-button"),
        }
    }

    fn sign_in() -> Self {
        Self {
            path: "/login",
            heading: phrase!("sign-in-heading"),
            introduction: None,
            submit: phrase!("sign-in"),
        }
    }
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct FormPage<'a> {
    site: &'a Site,
    words: Words,
    wording: Wording,
    fields: &'a Fields,
    invitation: Option<&'a Invitation>,
    error: Option<Problem>,
    sends_email: bool,
}

impl<'a> FormPage<'a> {
    async fn new(
        app: &App,
        site: &'a Site,
        headers: &HeaderMap,
        wording: Wording,
        fields: &'a Fields,
    ) -> Self {
        let (words, sends_email) = (app.words_for(headers).await, app.letters().is_ok());
        Self { site, words, wording, fields, invitation: None, error: None, sends_email }
    }

    fn with_invitation(self, invitation: &'a Invitation, headers: &HeaderMap) -> Self {
        let words = web_ui::browser_language(headers).or(invitation.language).map_or(self.words, Words::new);
        Self { invitation: Some(invitation), words, ..self }
    }

    fn show(self) -> Response {
        bare_page(self.site, &self.wording.heading, self.words).respond(self.render())
    }

    /// The form comes back with what was typed, but for the password.
    fn refuse(self, error: Problem) -> Response {
        (error.clone().into_response().status(), Self { error: Some(error), ..self }.show()).into_response()
    }
}

pub async fn form(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    let introduction = app.services.directory.needs_setup().await?.then(|| phrase!("not-set-up"));
    let (wording, fields) =
        (Wording { introduction, ..Wording::sign_in() }, Fields { draft: String::new(), ..fields });
    Ok(FormPage::new(&app, &site, &headers, wording, &fields).await.show())
}

/// Signing in leads to the request at `next`, with `draft` back in its form.
pub async fn form_with_draft(
    app: &App,
    site: &Site,
    headers: &HeaderMap,
    next: String,
    draft: String,
) -> Response {
    let fields = Fields { next, draft, ..Fields::default() };
    FormPage::new(app, site, headers, Wording::sign_in(), &fields)
        .await
        .refuse(Problem::unauthorized(phrase!("sign-in-had-ended")))
}

pub async fn sign_in(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Form(fields): Form<Fields>,
) -> Response {
    let attempt = async {
        app.count_attempt(&site, &headers, &fields.email).await?;
        app.services.directory.sign_in(&fields.email, &fields.password).await
    };
    match attempt.await {
        Ok(session) => {
            if !fields.draft.is_empty() {
                leave_notice(&app.services, &session, &unsent_answer(&fields, app.words_for(&headers).await))
                    .await;
            }
            app.remember_device(&site, &fields.email, enter(&site, &session, &fields.next)).await
        }
        Err(error) => {
            tracing::info!(
                client = site.client.map(tracing::field::display),
                reason = error.error.code(),
                "refused a sign-in"
            );
            FormPage::new(&app, &site, &headers, Wording::sign_in(), &fields).await.refuse(error)
        }
    }
}

fn unsent_answer(Fields { next, draft, .. }: &Fields, words: Words) -> Notice {
    let page = next.split('?').next().unwrap_or_default();
    Notice {
        page: page.into(),
        form: format!("{page}/answer"),
        text: words.say(phrase!("answer-not-sent-yet")),
        refused: Some(forms::Fields::default().with("text", [draft])),
        ..Notice::default()
    }
}

pub async fn setup_form(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    app.services.directory.check_setup_link(&fields.token).await?;
    Ok(FormPage::new(&app, &site, &headers, Wording::set_up(), &fields).await.show())
}

pub async fn set_up(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Form(fields): Form<Fields>,
) -> Result<Response> {
    app.services.directory.check_setup_link(&fields.token).await?;
    let form = FormPage::new(&app, &site, &headers, Wording::set_up(), &fields).await;
    let (owner, key) =
        match app.services.directory.set_up_owner(Some(fields.token.clone()), fields.sign_up()).await {
            Ok(created) => created,
            Err(error) => return Ok(form.refuse(error)),
        };
    let session = app.services.directory.start_session(owner.workspace_id, owner.id).await?;
    let page = SecretPage {
        onward_label: phrase!("go-to-the-inbox"),
        ..snippets::key_page(&site, &key.secret, site.path("/inbox"), form.words)
    };
    let response = COOKIE.write(
        &site,
        Some(&session),
        bare_page(&site, &page.heading, page.words).respond(page.render()),
    );
    Ok(app.remember_device(&site, &fields.email, response).await)
}

pub async fn invitation_form(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    let invitation = invitations::describe(&app.services, &fields.token).await?;
    Ok(FormPage::new(&app, &site, &headers, Wording::join(), &fields)
        .await
        .with_invitation(&invitation, &headers)
        .show())
}

pub async fn accept_invitation(
    State(app): State<App>,
    headers: HeaderMap,
    Extension(site): Extension<Site>,
    Form(fields): Form<Fields>,
) -> Result<Response> {
    let invitation = invitations::describe(&app.services, &fields.token).await?;
    let attempt = async {
        app.count_attempt(&site, &headers, &fields.email).await?;
        let member = invitations::accept(&app.services, fields.token.clone(), fields.sign_up()).await?;
        app.services.directory.start_session(member.workspace_id, member.id).await
    };
    Ok(match attempt.await {
        Ok(session) => app.remember_device(&site, &fields.email, enter(&site, &session, "")).await,
        Err(error) => FormPage::new(&app, &site, &headers, Wording::join(), &fields)
            .await
            .with_invitation(&invitation, &headers)
            .refuse(error),
    })
}

pub fn enter(site: &Site, session: &str, next: &str) -> Response {
    // Anything but a plain path could lead to another site.
    let is_ours =
        next.strip_prefix('/').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
            && next.chars().all(|c| c.is_ascii_graphic());
    COOKIE.write(
        site,
        Some(session),
        Redirect::to(&site.path(if is_ours { next } else { "/inbox" })).into_response(),
    )
}
