//! How an error reaches a person: in the form that caused it, with what they typed, or else on a page.

use std::sync::Arc;

use askama::Template;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use mcp_core::http::Site;
use tower::ServiceExt;

use super::access::{Visit, is_from_script};
use super::forms::Notice;
use super::view::bare_page;
use super::visitor::{Visitor, in_workspace};
use crate::model::Error;

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    heading: &'a str,
    cause: &'a str,
    typed: &'a str,
    inbox: String,
}

/// Handlers return an [`Error`], which `present` then finds as plain text.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.http_status()).unwrap_or(StatusCode::BAD_REQUEST), self.to_string())
            .into_response()
    }
}

/// Leaves any response but a bare error as it is. `pages` serves the page of the form that was sent.
pub async fn present(response: Response, visit: Visit, pages: Option<Router>) -> Response {
    let (status, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if is_page || status.as_u16() < 400 || is_from_script(&visit.parts.headers) {
        return response;
    }
    let cause = to_bytes(response.into_body(), 64 << 10).await.unwrap_or_default();
    let cause = String::from_utf8_lossy(&cause);
    if let Some((pages, request)) = pages.zip(request_for_the_forms_page(&visit, &cause)) {
        let Ok(page) = pages.oneshot(request).await;
        if page.status().is_success() {
            return (status, page).into_response();
        }
    }
    error_page(&visit.site, visit.visitor.as_ref(), status, &cause, visit.fields.text("text"))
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
        .extension(visit.site.clone())
        .extension(Arc::new(notice))
        .body(Body::empty())
        .ok()
}

fn error_page(
    site: &Site,
    visitor: Option<&Visitor>,
    status: StatusCode,
    cause: &str,
    typed: &str,
) -> Response {
    let heading = status.canonical_reason().unwrap_or("Error");
    let inbox = visitor.map_or(site.path("/inbox"), |visitor| visitor.href("/inbox"));
    let page = visitor.map_or_else(|| bare_page(site, heading), |visitor| visitor.page("", heading));
    (status, page.respond(ErrorPage { heading, cause, typed, inbox }.render())).into_response()
}

pub async fn no_such_page(Extension(site): Extension<Site>) -> Response {
    web_ui::security_headers(error_page(&site, None, StatusCode::NOT_FOUND, "There is no such page.", ""))
        .await
}

pub async fn wrong_method(site: Option<Extension<Site>>) -> Response {
    let Some(Extension(site)) = site else { return StatusCode::METHOD_NOT_ALLOWED.into_response() };
    let cause = "This address does not take that kind of request. MCP is at /mcp.";
    web_ui::security_headers(error_page(&site, None, StatusCode::METHOD_NOT_ALLOWED, cause, "")).await
}
