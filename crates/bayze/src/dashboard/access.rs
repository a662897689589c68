//! Signing in: the token is exchanged for a cookie, so that it stays out of URLs and scripts.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use askama::Template;
use axum::extract::{FromRequestParts, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use mcp_core::http::{Site, Token, bearer};
use mcp_core::{Caller, lock};
use serde::Deserialize;
use web_ui::{Page, SessionCookie, is_cross_site};

use super::{App, HOME, bare_page, notice};

const COOKIE: SessionCookie =
    SessionCookie { name: "bayze_session", path: HOME, lifetime_seconds: 12 * 3600 };
const MAX_SESSIONS: usize = 256;
const SECTIONS: [(&str, &str); 4] = [
    ("Workflows", HOME),
    ("Playground", "/ui/playground"),
    ("Runs", "/ui/runs"),
    ("Providers", "/ui/providers"),
];

pub enum Door {
    Open,
    Token(Token),
    Shut,
}

/// In memory, so a restart, and with it a new token, signs everyone out.
pub struct Sessions {
    door: Door,
    open: Mutex<VecDeque<Session>>,
}

struct Session {
    secret: Token,
    caller: Caller,
    began: Instant,
}

impl Sessions {
    pub fn new(door: Door) -> Self {
        Self { door, open: Mutex::default() }
    }

    fn holder(&self, credential: &str) -> Option<Caller> {
        let Door::Token(token) = &self.door else { return None };
        token.admit(credential.trim()).cloned()
    }

    fn visitor(&self, headers: &HeaderMap) -> Option<Caller> {
        if matches!(self.door, Door::Open) {
            return Some(Caller::local());
        }
        let by_cookie = || {
            let (secret, lifetime) =
                (COOKIE.read(headers)?, Duration::from_secs(COOKIE.lifetime_seconds.into()));
            let is_it = |session: &&Session| {
                session.began.elapsed() < lifetime && session.secret.admit(secret).is_some()
            };
            Some(lock(&self.open).iter().find(is_it)?.caller.clone())
        };
        bearer(headers).and_then(|credential| self.holder(credential)).or_else(by_cookie)
    }

    /// Leads home with a new cookie, or to the form again.
    fn sign_in(&self, site: &Site, credential: &str) -> Response {
        let Some(caller) = self.holder(credential) else {
            return (StatusCode::UNAUTHORIZED, self.form(site, true)).into_response();
        };
        let secret = format!("{:032x}", rand::random::<u128>());
        let mut open = lock(&self.open);
        open.truncate(MAX_SESSIONS - 1);
        open.push_front(Session { secret: Token::new(&secret, &[]), caller, began: Instant::now() });
        COOKIE.write(site, Some(&secret), Redirect::to(&site.path(HOME)).into_response())
    }

    fn form(&self, site: &Site, was_wrong: bool) -> Response {
        let page = bare_page(site, "Sign in");
        match self.door {
            Door::Open => Redirect::to(&site.path(HOME)).into_response(),
            Door::Token(_) => page.respond(SignIn { site, was_wrong }.render()),
            Door::Shut => notice(
                page,
                "The dashboard is closed",
                "Start the server with MCPD_TOKEN set, then sign in with it.",
            ),
        }
    }
}

/// Someone who may see the dashboard.
pub struct Visitor {
    pub caller: Caller,
    pub site: Site,
}

#[derive(Deserialize)]
pub struct Credential {
    token: String,
}

impl FromRequestParts<App> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let Extension(site) =
            Extension::<Site>::from_request_parts(parts, app).await.map_err(IntoResponse::into_response)?;
        if parts.method != Method::GET && is_cross_site(&parts.headers) {
            return Err((StatusCode::FORBIDDEN, "Another site made this request.").into_response());
        }
        // bayze-mcp's links carry the token. They work, and the redirect takes it out of the address bar.
        if let Ok(Query(Credential { token })) = Query::try_from_uri(&parts.uri)
            && app.sessions.holder(&token).is_some()
        {
            return Err(app.sessions.sign_in(&site, &token));
        }
        match app.sessions.visitor(&parts.headers) {
            Some(caller) => Ok(Self { caller, site }),
            None => Err(Redirect::to(&site.path("/ui/login")).into_response()),
        }
    }
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    site: &'a Site,
    was_wrong: bool,
}

#[derive(Template)]
#[template(path = "sign_out.html")]
struct SignOut<'a> {
    site: &'a Site,
}

impl Visitor {
    pub fn page(&self, section: &str) -> Page {
        let link = |page: Page, (label, path)| page.link(label, self.site.path(path), label == section);
        let page = SECTIONS.into_iter().fold(bare_page(&self.site, section), link);
        match self.caller.is_local() {
            true => page,
            false => page.account(SignOut { site: &self.site }.render().unwrap_or_default()),
        }
    }
}

pub async fn go_home(Visitor { site, .. }: Visitor) -> Redirect {
    Redirect::to(&site.path(HOME))
}

pub async fn form(State(app): State<App>, Extension(site): Extension<Site>) -> Response {
    app.sessions.form(&site, false)
}

pub async fn sign_in(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    Form(form): Form<Credential>,
) -> Response {
    app.sessions.sign_in(&site, &form.token)
}

pub async fn sign_out(State(app): State<App>, Visitor { site, .. }: Visitor, headers: HeaderMap) -> Response {
    let secret = COOKIE.read(&headers).unwrap_or_default();
    lock(&app.sessions.open).retain(|session| session.secret.admit(secret).is_none());
    COOKIE.write(&site, None, Redirect::to(&site.path("/ui/login")).into_response())
}
