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
use crate::model::{Error, Result};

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
    heading: &'static str,
    introduction: &'static str,
    submit: &'static str,
}

const SET_UP: Wording = Wording {
    path: "/setup",
    heading: "Set up DecisionPing",
    introduction: "Choose how you, the owner, sign in. Next you get a key for your agents.",
    submit: "Create account and key",
};
const JOIN: Wording = Wording {
    path: "/invite",
    heading: "You are invited",
    introduction: "Choose how you sign in. If you have an account here already, enter its address and password.",
    submit: "Join",
};
const SIGN_IN: Wording = Wording { path: "/login", heading: "Sign in", introduction: "", submit: "Sign in" };
const NOT_SET_UP: Wording = Wording {
    introduction: "Not set up yet? Open the link that the server printed when it started.",
    ..SIGN_IN
};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct FormPage<'a> {
    site: &'a Site,
    wording: &'a Wording,
    fields: &'a Fields,
    invitation: Option<&'a Invitation>,
    error: Option<&'a Error>,
}

/// After an error the form comes back with what was typed, but for the password.
fn show(
    site: &Site,
    wording: &Wording,
    fields: &Fields,
    invitation: Option<&Invitation>,
    error: Option<Error>,
) -> Response {
    let page = bare_page(site, wording.heading)
        .respond(FormPage { site, wording, fields, invitation, error: error.as_ref() }.render());
    match error {
        Some(error) => (error.into_response().status(), page).into_response(),
        None => page,
    }
}

pub async fn form(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    Ok(show(
        &site,
        if app.services.directory.needs_setup().await? { &NOT_SET_UP } else { &SIGN_IN },
        &Fields { draft: String::new(), ..fields },
        None,
        None,
    ))
}

/// Signing in leads to the request at `next`, with `draft` back in its form.
pub fn form_with_draft(site: &Site, next: String, draft: String) -> Response {
    let ended = Error::Unauthorized(
        "Your sign-in had ended, so nothing was sent. Sign in, and your text is still there.".into(),
    );
    show(site, &SIGN_IN, &Fields { next, draft, ..Fields::default() }, None, Some(ended))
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
                leave_notice(&app.services, &session, &unsent_answer(&fields)).await;
            }
            app.remember_device(&site, &fields.email, enter(&site, &session, &fields.next)).await
        }
        Err(error) => {
            tracing::info!(
                client = site.client.map(tracing::field::display),
                reason = error.code(),
                "refused a sign-in"
            );
            show(&site, &SIGN_IN, &fields, None, Some(error))
        }
    }
}

fn unsent_answer(Fields { next, draft, .. }: &Fields) -> Notice {
    let page = next.split('?').next().unwrap_or_default();
    Notice {
        page: page.into(),
        form: format!("{page}/answer"),
        text: "Your answer has not been sent yet.".into(),
        refused: Some(forms::Fields::default().with("text", [draft])),
        ..Notice::default()
    }
}

pub async fn setup_form(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    app.services.directory.check_setup_link(&fields.token).await?;
    Ok(show(&site, &SET_UP, &fields, None, None))
}

pub async fn set_up(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    Form(fields): Form<Fields>,
) -> Result<Response> {
    app.services.directory.check_setup_link(&fields.token).await?;
    let (owner, key) =
        match app.services.directory.set_up_owner(Some(fields.token.clone()), fields.sign_up()).await {
            Ok(created) => created,
            Err(error) => return Ok(show(&site, &SET_UP, &fields, None, Some(error))),
        };
    let session = app.services.directory.start_session(owner.workspace_id, owner.id).await?;
    let page =
        SecretPage { onward_label: "Go to the inbox", ..snippets::key_page(&site, &key.secret, "/inbox") };
    let response = COOKIE.write(&site, Some(&session), bare_page(&site, page.heading).respond(page.render()));
    Ok(app.remember_device(&site, &fields.email, response).await)
}

pub async fn invitation_form(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    Query(fields): Query<Fields>,
) -> Result<Response> {
    let invitation = invitations::describe(&app.services, &fields.token).await?;
    Ok(show(&site, &JOIN, &fields, Some(&invitation), None))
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
        Err(error) => show(&site, &JOIN, &fields, Some(&invitation), Some(error)),
    })
}

fn enter(site: &Site, session: &str, next: &str) -> Response {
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
