//! The pages at `/ui`.

mod access;
mod bars;
mod cause;
mod language;
mod overview;
mod playground;
mod result;
mod runs;
mod spend;

use std::sync::Arc;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use mcp_core::http::{Site, Token};
use web_ui::Page;

use self::access::{Door, Sessions, Visitor};
use crate::words::{Phrase, Words, phrase};
use crate::{Amount, Engine};

const HOME: &str = "/ui";
const ASSETS: &str = "/ui/assets";

/// Who may see the dashboard. Whoever does sees every caller's runs, and can start runs.
pub struct Dashboard {
    door: Door,
    is_home: bool,
}

impl Dashboard {
    /// For the holder of `token`. With none, the pages say that there is no way in.
    pub fn behind(token: Option<Token>) -> Self {
        Self { door: token.map_or(Door::Shut, Door::Token), is_home: false }
    }

    /// For whoever reaches it: on loopback, or behind a sign-in of your own.
    pub fn open() -> Self {
        Self { door: Door::Open, is_home: false }
    }

    /// Makes `/` lead to it.
    pub fn as_home(self) -> Self {
        Self { is_home: true, ..self }
    }
}

#[derive(Clone)]
struct App {
    engine: Engine,
    sessions: Arc<Sessions>,
}

pub fn routes(engine: Engine, Dashboard { door, is_home }: Dashboard) -> Router {
    let router = Router::new()
        .route(HOME, get(overview::workflows))
        .route("/ui/", get(access::go_home))
        .route("/ui/providers", get(overview::providers))
        .route("/ui/playground", get(playground::form).post(playground::run))
        .route("/ui/runs", get(runs::list))
        .route("/ui/runs/{id}", get(runs::one))
        .route("/ui/runs/{id}/cancel", post(runs::cancel))
        .route("/ui/spend", get(spend::show))
        .route("/ui/language/{tag}", get(language::set))
        .route("/ui/login", get(access::form).post(access::sign_in))
        .route("/ui/logout", post(access::sign_out))
        .route("/ui/assets/dashboard.css", web_ui::stylesheet(include_str!("../../assets/dashboard.css")))
        .route("/ui/assets/playground.js", web_ui::script(include_str!("../../assets/playground.js")))
        .merge(web_ui::assets(ASSETS));
    let router = if is_home { router.route("/", get(access::go_home)) } else { router };
    let app = App { sessions: Sessions::new(door, engine.0.runs.clone()).into(), engine };
    router.layer(middleware::map_response(web_ui::security_headers)).with_state(app)
}

fn bare_page(site: &Site, title: &Phrase, words: Words) -> Page {
    Page::new("Bayze", words.say(title), site.path(ASSETS))
        .language(words.language)
        .stylesheet("dashboard.css")
}

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice {
    words: Words,
    heading: Phrase,
    text: Phrase,
}

fn notice(page: Page, heading: Phrase, text: Phrase, words: Words) -> Response {
    page.respond(Notice { words, heading, text }.render())
}

fn dollars(amount: Option<Amount>) -> String {
    amount.map_or("–".into(), Amount::dollars)
}

fn cost(amount: Option<Amount>, is_worst_case: bool) -> Phrase {
    if is_worst_case { phrase!("at-most", amount = dollars(amount)) } else { dollars(amount).into() }
}

/// Of a run or a step.
fn status(status: &str) -> Phrase {
    phrase!("status", status)
}

fn unavailable(visitor: &Visitor, section: &str, error: impl ToString) -> Response {
    let page = notice(visitor.page(section), phrase!("unavailable"), error.to_string().into(), visitor.words);
    (StatusCode::SERVICE_UNAVAILABLE, page).into_response()
}

impl App {
    /// Where a person answers a question.
    fn approval_page(&self, site: &Site, request_id: &str) -> Option<String> {
        let page = self.engine.approver()?.page_of(request_id)?;
        Some(if page.starts_with('/') { site.path(&page) } else { page })
    }
}

fn duration(ms: u64) -> Phrase {
    match ms {
        ..1000 => phrase!("milliseconds", count = ms),
        1000..120_000 => phrase!("seconds", whole = ms / 1000, tenths = ms % 1000 / 100),
        _ => phrase!("minutes-and-seconds", minutes = ms / 60_000, seconds = ms % 60_000 / 1000),
    }
}
