//! Who may use a route. Only a session cookie signs anyone in: an API key means nothing here.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Router};
use mcp_core::http::Site;
use web_ui::SessionCookie;

use super::forms::{Fields, Notice};
use super::visitor::{Visitor, csrf_token};
use super::{App, Permission, refusals, sign_in, view};
use crate::directory::sessions::Session;
use crate::directory::tokens::{Purpose, hash};
use crate::model::{Problem, Result};
use crate::words::phrase;

pub const COOKIE: SessionCookie = SessionCookie {
    name: "decisionping_session",
    path: "",
    lifetime_seconds: Purpose::Session.lifetime_seconds(),
};

/// Marks the requests of the inbox's script, which want no page and use up no notice.
const SCRIPT_HEADER: &str = "decisionping-script";

#[derive(Clone)]
pub struct Guard {
    pub app: App,
    /// None for a route that needs no sign-in. `admin` checks it again when the handler acts.
    pub permission: Option<Permission>,
    /// For a form: the route of the page that it is on, and the router that serves that.
    pub page: Option<(&'static str, Router)>,
}

/// A request that has been read whole.
pub struct Visit {
    pub site: Site,
    pub parts: Parts,
    pub fields: Fields,
    /// The path of the page that the form is on.
    pub page: Option<String>,
    pub visitor: Option<Visitor>,
    body: Bytes,
}

pub fn is_from_script(headers: &axum::http::HeaderMap) -> bool {
    headers.contains_key(SCRIPT_HEADER)
}

pub async fn guard(
    State(guard): State<Guard>,
    Extension(site): Extension<Site>,
    request: Request,
    next: Next,
) -> Response {
    let (parts, body) = request.into_parts();
    // Admission has read the body already, within its limit.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let id = parts.uri.path().split('/').nth(2).unwrap_or_default();
    let page = guard.page.as_ref().map(|(route, _)| route.replace("{id}", id));
    let mut visit = Visit { site, fields: Fields::parse(&body), page, visitor: None, parts, body };
    let response = guard.admit(&mut visit, next).await.into_response();
    refusals::present(&guard.app, response, visit, guard.page.map(|(_, pages)| pages)).await
}

impl Guard {
    async fn admit(&self, visit: &mut Visit, next: Next) -> Result<Response> {
        let changes = !visit.parts.method.is_safe();
        if changes && web_ui::is_cross_site(&visit.parts.headers) {
            return Err(Problem::forbidden(phrase!("cross-site-form")));
        }
        let mut request = Request::from_parts(visit.parts.clone(), Body::from(visit.body.clone()));
        if let Some(permission) = self.permission {
            let token = COOKIE.read(&visit.parts.headers).unwrap_or_default().to_owned();
            let Some(session) = self.app.services.directory.session(&token).await? else {
                return Ok(ask_to_sign_in(&self.app, visit).await);
            };
            let visitor = self.identify(visit, session, token).await?;
            let visitor = visit.visitor.insert(visitor);
            visitor.principal.require(permission)?;
            if changes && hash(visit.fields.text("csrf")) != hash(&visitor.csrf) {
                return Err(Problem::forbidden(phrase!("stale-form")));
            }
            request.extensions_mut().insert(visitor.clone());
        }
        if !changes || visit.fields.get("once").is_none() {
            return Ok(next.run(request).await);
        }
        let session = visit.visitor.as_ref().map_or("", |visitor| &visitor.token);
        let submission =
            hash(&format!("{session} {} {}", visit.parts.uri.path(), String::from_utf8_lossy(&visit.body)));
        let services = &self.app.services;
        // Strangers must not cause writes. Their forms spend a one-time link, or only sign in.
        let claim_in = visit.visitor.as_ref().map(|_| services.clone());
        match (self.app.replays.run_once(claim_in, submission, next.run(request)).await?, &visit.visitor) {
            (Some(response), _) => Ok(response),
            (None, Some(visitor)) => {
                let page = visit.page.as_deref().unwrap_or("/inbox");
                Ok(visitor.confirm(services, page, phrase!("done-already")).await)
            }
            (None, None) => Ok(Redirect::to(&visit.site.path("/login")).into_response()),
        }
    }

    async fn identify(&self, visit: &Visit, session: Session, token: String) -> Result<Visitor> {
        let Visit { site, parts, fields, .. } = visit;
        let mut workspaces = session.workspaces.iter().map(|workspace| workspace.id);
        let of_form = workspaces.find(|id| hash(fields.text("csrf")) == hash(&csrf_token(&token, *id)));
        let named = view::optional(
            Fields::parse(parts.uri.query().unwrap_or_default().as_bytes()).text("workspace"),
        )?;
        let workspace = of_form.or(named).unwrap_or(session.home);
        let path = parts.uri.path().to_owned();
        let is_due = |notice: &Notice| {
            notice.page == path && parts.method.is_safe() && !is_from_script(&parts.headers)
        };
        let left =
            session.notice.as_deref().and_then(|notice| serde_json::from_str(notice).ok()).filter(is_due);
        if left.is_some() {
            // Pages must still be shown when nothing can be written.
            let _ = self.app.services.directory.leave_notice(&token, None).await;
        }
        let notice = parts.extensions.get::<Arc<Notice>>().cloned().or(left.map(Arc::new));
        let visitor = Visitor::new(
            &self.app.services,
            site.clone(),
            session.into(),
            token,
            workspace,
            web_ui::browser_language(&parts.headers),
        )
        .await?;
        Ok(Visitor { path, notice, ..visitor })
    }
}

async fn ask_to_sign_in(app: &App, Visit { site, parts, fields, page, .. }: &Visit) -> Response {
    let uri = &parts.uri;
    // Back to the page that the person was on, if the form came from one.
    let next = match page {
        Some(_) if fields.text("csrf").is_empty() => "/inbox".into(),
        Some(page) => uri.query().map_or(page.clone(), |query| format!("{page}?{query}")),
        None => uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
    };
    let draft = fields.text("text");
    if page.is_some() && !draft.is_empty() && !is_from_script(&parts.headers) {
        return sign_in::form_with_draft(app, site, &parts.headers, next, draft.to_owned()).await;
    }
    let query =
        if next == "/inbox" { String::new() } else { format!("?{}", view::query([("next", next.as_str())])) };
    Redirect::to(&site.path(&format!("/login{query}"))).into_response()
}
