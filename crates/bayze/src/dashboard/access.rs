//! Signing in: the token is exchanged for a cookie, so that it stays out of URLs and scripts.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use askama::Template;
use axum::extract::{FromRequestParts, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use mcp_core::http::{Site, Token, bearer};
use mcp_core::{Caller, lock};
use runs::{Runs, Time};
use serde::Deserialize;
use web_ui::{Page, SessionCookie, is_cross_site};

use super::language::words_for;
use super::{App, HOME, bare_page, notice};
use crate::words::{Language, Phrase, Words, phrase};

const COOKIE: SessionCookie =
    SessionCookie { name: "bayze_session", path: HOME, lifetime_seconds: 12 * 3600 };
/// The page that was asked for, while its visitor signs in.
const NEXT: SessionCookie = SessionCookie { name: "bayze_next", path: "/ui/login", lifetime_seconds: 600 };
const MAX_ENDED: usize = 4096;

fn sections() -> [(Phrase, &'static str); 5] {
    [
        (phrase!("workflows"), HOME),
        (phrase!("playground"), "/ui/playground"),
        (phrase!("runs"), "/ui/runs"),
        (phrase!("spend"), "/ui/spend"),
        (phrase!("providers"), "/ui/providers"),
    ]
}

pub enum Door {
    Open,
    Token(Token),
    Shut,
}

/// A session is a cookie that the token has signed, so it holds on every replica, and a new token ends it.
pub struct Sessions {
    door: Door,
    /// Those that were signed out of here. `runs` tells other processes.
    ended: Mutex<VecDeque<String>>,
    runs: Option<Runs>,
}

impl Sessions {
    pub fn new(door: Door, runs: Option<Runs>) -> Self {
        Self { door, ended: Mutex::default(), runs }
    }

    fn holder(&self, credential: &str) -> Option<Caller> {
        let Door::Token(token) = &self.door else { return None };
        token.admit(credential.trim()).cloned()
    }

    async fn visitor(&self, headers: &HeaderMap) -> Option<Caller> {
        if matches!(self.door, Door::Open) {
            return Some(Caller::local());
        }
        if let Some(holder) = bearer(headers).and_then(|credential| self.holder(credential)) {
            return Some(holder);
        }
        let (caller, session) = self.session(headers)?;
        let has_ended = lock(&self.ended).contains(&session)
            || match &self.runs {
                // While the database is down, the pages must still open and say so.
                Some(runs) => matches!(runs.kept(caller, &session).await, Ok(Some(true))),
                None => false,
            };
        (!has_ended).then(|| caller.clone())
    }

    /// The holder and the name of a session whose cookie is genuine and has not expired.
    fn session(&self, headers: &HeaderMap) -> Option<(&Caller, String)> {
        let Door::Token(token) = &self.door else { return None };
        let (id, signature) = COOKIE.read(headers)?.rsplit_once('.')?;
        let expires: i64 = id.split_once('.')?.0.parse().ok()?;
        let caller =
            token.admit_signed(&session_name(id), signature).filter(|_| expires > Time::now().second())?;
        Some((caller, session_name(id)))
    }

    /// Leads to `page` with a new cookie, or to the form again.
    fn sign_in(&self, site: &Site, credential: &str, page: &str, words: Words) -> Response {
        let (Door::Token(token), Some(_)) = (&self.door, self.holder(credential)) else {
            return (StatusCode::UNAUTHORIZED, self.form(site, true, words)).into_response();
        };
        let id = format!(
            "{}.{:032x}",
            Time::now().second() + i64::from(COOKIE.lifetime_seconds),
            rand::random::<u128>()
        );
        let cookie = format!("{id}.{}", token.sign(&session_name(&id)));
        COOKIE.write(site, Some(&cookie), Redirect::to(&site.path(page)).into_response())
    }

    async fn sign_out(&self, headers: &HeaderMap) {
        let Some((caller, session)) = self.session(headers) else { return };
        {
            let mut ended = lock(&self.ended);
            ended.truncate(MAX_ENDED - 1);
            ended.push_front(session.clone());
        }
        if let Some(runs) = &self.runs
            && runs.keep(caller, session, &true, Duration::from_secs(COOKIE.lifetime_seconds.into())).is_ok()
        {
            let _ = runs.flush().await;
        }
    }

    fn form(&self, site: &Site, was_wrong: bool, words: Words) -> Response {
        let page = bare_page(site, &phrase!("sign-in"), words);
        match self.door {
            Door::Open => Redirect::to(&site.path(HOME)).into_response(),
            Door::Token(_) => page.respond(SignIn { site, was_wrong, words }.render()),
            Door::Shut => notice(page, phrase!("closed"), phrase!("closed-advice"), words),
        }
    }
}

fn session_name(id: &str) -> String {
    format!("dashboard:session:{id}")
}

/// One of the dashboard's pages, in characters that a cookie and a redirect both take.
fn is_page(address: &str) -> bool {
    address.starts_with("/ui/")
        && address.len() < 1000
        && address.chars().all(|c| c.is_ascii_alphanumeric() || "/?&=%+-_".contains(c))
}

/// Someone who may see the dashboard.
pub struct Visitor {
    pub caller: Caller,
    pub site: Site,
    pub words: Words,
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
        let words = words_for(&parts.headers);
        // bayze-mcp's links carry the token. They work, and the redirect takes it out of the address bar.
        if let Ok(Query(Credential { token })) = Query::try_from_uri(&parts.uri)
            && app.sessions.holder(&token).is_some()
        {
            let page = Some(parts.uri.path()).filter(|path| is_page(path));
            return Err(app.sessions.sign_in(&site, &token, page.unwrap_or(HOME), words));
        }
        if let Some(caller) = app.sessions.visitor(&parts.headers).await {
            return Ok(Self { caller, site, words });
        }
        let asked = parts.uri.path_and_query().map(|asked| asked.as_str());
        let asked =
            asked.filter(|asked| parts.method == Method::GET && is_page(asked) && !asked.contains("token="));
        Err(NEXT.write(&site, asked, Redirect::to(&site.path("/ui/login")).into_response()))
    }
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    site: &'a Site,
    was_wrong: bool,
    words: Words,
}

#[derive(Template)]
#[template(path = "menu.html")]
struct Menu<'a> {
    site: &'a Site,
    words: Words,
    can_sign_out: bool,
}

impl Visitor {
    /// `section` is the path of one of the main menu's pages.
    pub fn page(&self, section: &str) -> Page {
        let Self { site, words, .. } = self;
        let title = sections().into_iter().find(|(_, path)| *path == section).unwrap_or_default().0;
        let link = |page: Page, (label, path)| page.link(words.say(label), site.path(path), path == section);
        let menu = Menu { site, words: *words, can_sign_out: !self.caller.is_local() };
        sections()
            .into_iter()
            .fold(bare_page(site, &title, *words), link)
            .account(menu.render().unwrap_or_default())
    }
}

pub async fn go_home(Visitor { site, .. }: Visitor) -> Redirect {
    Redirect::to(&site.path(HOME))
}

pub async fn form(State(app): State<App>, Extension(site): Extension<Site>, headers: HeaderMap) -> Response {
    app.sessions.form(&site, false, words_for(&headers))
}

pub async fn sign_in(
    State(app): State<App>,
    Extension(site): Extension<Site>,
    headers: HeaderMap,
    Form(form): Form<Credential>,
) -> Response {
    app.sessions.sign_in(
        &site,
        &form.token,
        NEXT.read(&headers).filter(|page| is_page(page)).unwrap_or(HOME),
        words_for(&headers),
    )
}

pub async fn sign_out(State(app): State<App>, Visitor { site, .. }: Visitor, headers: HeaderMap) -> Response {
    app.sessions.sign_out(&headers).await;
    COOKIE.write(&site, None, Redirect::to(&site.path("/ui/login")).into_response())
}
