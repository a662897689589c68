//! The pages at `/ui`.

mod access;
mod bars;
mod overview;
mod playground;
mod runs;

use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Router, middleware};
use mcp_core::http::{Site, Token};
use web_ui::Page;

use self::access::{Door, Sessions};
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
        .route("/ui/login", get(access::form).post(access::sign_in))
        .route("/ui/logout", post(access::sign_out))
        .route("/ui/assets/dashboard.css", web_ui::stylesheet(include_str!("../../assets/dashboard.css")))
        .route("/ui/assets/playground.js", web_ui::script(include_str!("../../assets/playground.js")))
        .merge(web_ui::assets(ASSETS));
    let router = if is_home { router.route("/", get(access::go_home)) } else { router };
    let app = App { engine, sessions: Sessions::new(door).into() };
    router.layer(middleware::map_response(web_ui::security_headers)).with_state(app)
}

fn bare_page(site: &Site, title: &str) -> Page {
    Page::new("Bayze", title, site.path(ASSETS)).stylesheet("dashboard.css")
}

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    heading: &'a str,
    text: &'a str,
}

fn notice(page: Page, heading: &str, text: &str) -> Response {
    page.respond(Notice { heading, text }.render())
}

fn dollars(amount: Option<Amount>) -> String {
    amount.map_or("–".into(), |amount| format!("${}", amount.rounded()))
}

fn duration(ms: u64) -> String {
    if ms < 1000 { format!("{ms} ms") } else { format!("{}.{} s", ms / 1000, ms % 1000 / 100) }
}
