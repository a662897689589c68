//! A person's own account.

use askama::Template;
use axum::Form;
use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::App;
use super::access::COOKIE;
use super::forms::Fields;
use super::visitor::Visitor;
use crate::directory::languages;
use crate::model::{Problem, Result};
use crate::words::{Language, phrase};

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    v: &'a Visitor,
    changed: bool,
}

pub async fn page(v: Visitor, RawQuery(query): RawQuery) -> Response {
    v.show(
        "",
        phrase!("account"),
        &AccountPage { v: &v, changed: query.is_some_and(|query| query.starts_with("changed")) },
    )
}

#[derive(Deserialize)]
pub struct PasswordChange {
    current: String,
    password: String,
}

pub async fn change_password(
    State(app): State<App>,
    v: Visitor,
    headers: HeaderMap,
    Form(form): Form<PasswordChange>,
) -> Result<Response> {
    let email = v.me().email.as_deref().unwrap_or_default();
    app.count_attempt(&v.site, &headers, email).await?;
    if app.services.directory.verify(email, &form.current).await?.is_none() {
        tracing::info!(client = v.site.client.map(tracing::field::display), "refused a change of password");
        return Err(Problem::invalid(phrase!("wrong-current-password")));
    }
    app.services.directory.set_password(email, &form.password, v.principal.actor()).await?;
    let session = app.services.directory.start_session(v.session.home, v.me().id).await?;
    let response = COOKIE.write(&v.site, Some(&session), v.go_to("/account?changed"));
    Ok(app.remember_device(&v.site, email, response).await)
}

pub async fn set_language(v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    v.principal.set_language_of(v.me().id, languages::parse_setting(form.text("language"))?).await?;
    Ok(v.go_to("/account"))
}

#[derive(Deserialize)]
pub struct Switch {
    workspace: String,
}

/// Changes where the session's pages open when they name no workspace.
pub async fn switch_workspace(
    State(app): State<App>,
    v: Visitor,
    Form(form): Form<Switch>,
) -> Result<Response> {
    app.services.directory.switch_workspace(v.token.clone(), v.me().id, form.workspace.parse()?).await?;
    Ok(Redirect::to(&v.site.path("/inbox")).into_response())
}

pub async fn sign_out(State(app): State<App>, v: Visitor) -> Result<Response> {
    app.services.directory.sign_out(v.token.clone()).await?;
    Ok(COOKIE.write(&v.site, None, Redirect::to(&v.site.path("/login")).into_response()))
}
