//! How an error reaches a person: in the form that caused it, with what they typed, or else on a page.

use std::sync::Arc;

use askama::Template;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use mcp_core::http::Site;
use tower::ServiceExt;

use super::App;
use super::access::{Visit, is_from_script};
use super::forms::Notice;
use super::view::bare_page;
use super::visitor::{Visitor, in_workspace};
use crate::model::{Error, Problem};
use crate::words::{Phrase, Words, phrase};

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    words: Words,
    heading: &'a Phrase,
    cause: Phrase,
    typed: &'a str,
    inbox: String,
}

/// Handlers return a [`Problem`], which `present` then puts into the visitor's language.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.error.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        (status, Extension(self.phrase), self.error.to_string()).into_response()
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        Problem::from(self).into_response()
    }
}

/// Leaves any response but a bare error as it is. `pages` serves the page of the form that was sent.
pub async fn present(app: &App, mut response: Response, visit: Visit, pages: Option<Router>) -> Response {
    let (status, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    if status.as_u16() < 400 || kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html")) {
        return response;
    }
    let cause: Phrase = match response.extensions_mut().remove() {
        Some(phrase) => phrase,
        None => String::from_utf8_lossy(&to_bytes(response.into_body(), 64 << 10).await.unwrap_or_default())
            .as_ref()
            .into(),
    };
    let words = match &visit.visitor {
        Some(visitor) => visitor.words,
        None => app.words_for(&visit.parts.headers).await,
    };
    if is_from_script(&visit.parts.headers) {
        return (status, words.say(cause)).into_response();
    }
    if let Some((pages, request)) = pages.zip(request_for_the_forms_page(&visit, &words.say(&cause))) {
        let Ok(page) = pages.oneshot(request).await;
        if page.status().is_success() {
            return (status, page).into_response();
        }
    }
    error_page(&visit.site, visit.visitor.as_ref(), words, status, cause, visit.fields.text("text"))
}

fn request_for_the_forms_page(visit: &Visit, cause: &str) -> Option<Request> {
    let (visitor, page) = (visit.visitor.as_ref()?, visit.page.as_ref()?);
    let notice = Notice {
        form: visitor.path.clone(),
        text: cause.into(),
        refused: Some(visit.fields.clone()),
        ..Notice::default()
    };
    Request::get(in_workspace(page, visitor.workspace.id))
        .header(header::COOKIE, format!("{}={}", super::access::COOKIE.name, visitor.token))
        .header(header::ACCEPT_LANGUAGE, visitor.words.language.tag())
        .extension(visit.site.clone())
        .extension(Arc::new(notice))
        .body(Body::empty())
        .ok()
}

fn error_page(
    site: &Site,
    visitor: Option<&Visitor>,
    words: Words,
    status: StatusCode,
    cause: Phrase,
    typed: &str,
) -> Response {
    let heading = &phrase!(
        "http-status",
        status = status.as_u16(),
        reason = status.canonical_reason().unwrap_or("Error")
    );
    let inbox = visitor.map_or(site.path("/inbox"), |visitor| visitor.href("/inbox"));
    let page = visitor.map_or_else(|| bare_page(site, heading, words), |visitor| visitor.page("", heading));
    (status, page.respond(ErrorPage { words, heading, cause, typed, inbox }.render())).into_response()
}

/// For a request that reaches no route, and so no database.
async fn unrouted(site: &Site, headers: &HeaderMap, status: StatusCode, cause: Phrase) -> Response {
    let words = Words::new(web_ui::browser_language(headers).unwrap_or_default());
    web_ui::security_headers(error_page(site, None, words, status, cause, "")).await
}

pub async fn no_such_page(Extension(site): Extension<Site>, headers: HeaderMap) -> Response {
    unrouted(&site, &headers, StatusCode::NOT_FOUND, phrase!("no-such-page")).await
}

pub async fn wrong_method(site: Option<Extension<Site>>, headers: HeaderMap) -> Response {
    let Some(Extension(site)) = site else { return StatusCode::METHOD_NOT_ALLOWED.into_response() };
    unrouted(&site, &headers, StatusCode::METHOD_NOT_ALLOWED, phrase!("wrong-method")).await
}
