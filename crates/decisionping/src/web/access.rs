//! Who may use a route. Only a session cookie signs anyone in: an API key means nothing here.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use mcp_core::http::Site;
use web_ui::SessionCookie;

use super::view::{self, Visitor};
use crate::Error;
use crate::error::Result;
use crate::store::Store;
use crate::store::people::Role;
use crate::store::tokens::{Purpose, hash};

pub const COOKIE: SessionCookie = SessionCookie {
    name: "decisionping_session",
    path: "",
    lifetime_seconds: Purpose::Session.lifetime_seconds(),
};

#[derive(Clone)]
pub struct Guard {
    pub store: Arc<Store>,
    pub role: Option<Role>,
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    heading: &'a str,
    cause: &'a str,
    inbox: String,
}

/// Handlers return an [`Error`]; the guard makes a page of it.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.http_status()).unwrap_or(StatusCode::BAD_REQUEST), self.to_string())
            .into_response()
    }
}

pub async fn guard(
    State(guard): State<Guard>,
    Extension(site): Extension<Site>,
    request: Request,
    next: Next,
) -> Response {
    let mut visitor = None;
    let response = guard.admit(&site, request, next, &mut visitor).await.into_response();
    let status = response.status();
    let is_page = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if is_page || status.as_u16() < 400 {
        return response;
    }
    let cause = to_bytes(response.into_body(), 8192).await.unwrap_or_default();
    let heading = status.canonical_reason().unwrap_or("Error");
    let page = ErrorPage { heading, cause: &String::from_utf8_lossy(&cause), inbox: site.path("/inbox") };
    let page = match &visitor {
        Some(visitor) => visitor.show("", heading, &page),
        None => view::bare_page(&site, heading).respond(page.render()),
    };
    (status, page).into_response()
}

impl Guard {
    async fn admit(
        &self,
        site: &Site,
        request: Request,
        next: Next,
        known: &mut Option<Visitor>,
    ) -> Result<Response> {
        let changes = !request.method().is_safe();
        if changes && web_ui::is_cross_site(request.headers()) {
            return Err(Error::Forbidden("Another site sent this form, so nothing was done.".into()));
        }
        let Some(role) = self.role else { return Ok(next.run(request).await) };
        let (mut parts, body) = request.into_parts();
        let token = COOKIE.read(&parts.headers).unwrap_or_default().to_owned();
        let Some(session) = self.store.session(&token).await? else {
            let wanted = parts
                .uri
                .path_and_query()
                .map(|path| path.as_str())
                .filter(|path| !changes && *path != "/inbox");
            let query = wanted.map(|path| format!("?{}", view::query([("next", path)]))).unwrap_or_default();
            return Ok(Redirect::to(&site.path(&format!("/login{query}"))).into_response());
        };
        // Bound to the workspace too, so that a form left open in another tab cannot act on the wrong one.
        let csrf = hash(&format!("form:{token}:{}", session.workspace.id));
        let visitor = known.insert(Visitor::new(site.clone(), session, token, csrf));
        if visitor.me.role < role {
            return Err(Error::Forbidden(format!(
                "This needs the role {role}, and yours is {}.",
                visitor.me.role
            )));
        }
        // Admission has read the body already, within its limit.
        let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
        let is_ours = || {
            url::form_urlencoded::parse(&body)
                .any(|(key, value)| key == "csrf" && hash(&value) == hash(&visitor.csrf))
        };
        if changes && !is_ours() {
            return Err(Error::Forbidden(
                "This form is out of date, so nothing was done. Reload its page and try again.".into(),
            ));
        }
        parts.extensions.insert(visitor.clone());
        Ok(next.run(Request::from_parts(parts, Body::from(body))).await)
    }
}
