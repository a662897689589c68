//! Setting a lost password anew, by a link in an e-mail.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form};
use mcp_core::http::Site;
use serde::Deserialize;

use super::forms::Notice;
use super::view::bare_page;
use super::visitor::leave_notice;
use super::{App, sign_in};
use crate::admin::recovery;
use crate::audit::Actor;
use crate::model::{Problem, Result, text};
use crate::words::{Words, phrase};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    email: String,
    token: String,
    password: String,
}

#[derive(Template)]
#[template(path = "reset.html")]
struct ResetPage<'a> {
    site: &'a Site,
    words: Words,
    stage: Stage<'a>,
    error: Option<Problem>,
}

enum Stage<'a> {
    Asking,
    Asked,
    Setting { email: String, token: &'a str },
}

async fn show(
    app: &App,
    site: &Site,
    headers: &HeaderMap,
    stage: Stage<'_>,
    error: Option<Problem>,
) -> Response {
    let (words, status) =
        (app.words_for(headers).await, error.clone().map(|error| error.into_response().status()));
    let page = bare_page(site, phrase!("reset-link"), words)
        .respond(ResetPage { site, words, stage, error }.render());
    (status.unwrap_or(page.status()), page).into_response()
}

pub async fn request_form(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    headers: HeaderMap,
) -> Result<Response> {
    app.letters()?;
    Ok(show(&app, &site, &headers, Stage::Asking, None).await)
}

/// The response is the same, and as quick, whether or not the address is known.
pub async fn request(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    headers: HeaderMap,
    Form(Fields { email, .. }): Form<Fields>,
) -> Result<Response> {
    let (letters, services, browser) =
        (app.letters()?, app.services.clone(), web_ui::browser_language(&headers));
    let admission = async {
        app.count_attempt(&site, &headers, &text::email(&email)?).await?;
        app.resets
            .clone()
            .try_acquire_owned()
            .map_err(|_| Problem::rate_limited(phrase!("too-many-attempts")))
    };
    let permit = match admission.await {
        Ok(permit) => permit,
        Err(error) => return Ok(show(&app, &site, &headers, Stage::Asking, Some(error)).await),
    };
    tokio::spawn(async move {
        let sending = async {
            let Some(reset) = services.directory.issue_reset(&email, Actor::system()).await? else {
                return Ok(());
            };
            letters.send_reset(&services, reset, browser).await
        };
        if let Err(error) = sending.await {
            tracing::warn!(%error, "cannot send a link for a new password");
        }
        drop(permit);
    });
    Ok(show(&app, &site, &headers, Stage::Asked, None).await)
}

pub async fn form(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    headers: HeaderMap,
    Query(Fields { token, .. }): Query<Fields>,
) -> Result<Response> {
    let email = app.services.directory.holder_of_reset(&token).await?.email.unwrap_or_default();
    Ok(show(&app, &site, &headers, Stage::Setting { email, token: &token }, None).await)
}

pub async fn set_password(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    headers: HeaderMap,
    Form(Fields { token, password, .. }): Form<Fields>,
) -> Result<Response> {
    let directory = &app.services.directory;
    let email = directory.holder_of_reset(&token).await?.email.unwrap_or_default();
    Ok(match directory.reset_password(token.clone(), &password).await {
        Ok(member) => {
            let had_topics = recovery::unlink_topics(&app.services, &email, member.actor()).await?;
            let session = directory.start_session(member.workspace_id, member.id).await?;
            if had_topics {
                let text = app.words_for(&headers).await.t("topic-was-unlinked").to_string();
                leave_notice(
                    &app.services,
                    &session,
                    &Notice { page: "/chats".into(), text, ..Notice::default() },
                )
                .await;
            }
            let response = sign_in::enter(&site, &session, if had_topics { "/chats" } else { "" });
            app.remember_device(&site, &email, response).await
        }
        Err(error) => show(&app, &site, &headers, Stage::Setting { email, token: &token }, Some(error)).await,
    })
}
