//! The web app: set-up, sign-in, the inbox and administration. Server-rendered; scripts are optional.

mod access;
mod account;
mod answering;
mod chats;
mod escape;
mod export;
mod forms;
mod history;
mod inbox;
mod live;
mod people;
mod policy;
mod projects;
mod refusals;
mod replays;
mod sign_in;
mod snippets;
mod view;
mod visitor;
mod webhooks;
mod workspace;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{MethodRouter, get, post};
use tokio::sync::Semaphore;

use self::access::Guard;
pub use self::escape::Visible;
use self::replays::Replays;
use self::sign_in::Attempts;
use crate::Decisions;
use crate::store::Store;
use crate::store::people::Role;

const ANYONE: Option<Role> = None;
const APPROVER: Option<Role> = Some(Role::Approver);
const ADMIN: Option<Role> = Some(Role::Admin);
const OWNER: Option<Role> = Some(Role::Owner);
const MAX_LIVE_INBOXES: usize = 2000;
const SCRIPTS: [(&str, &str); 4] = [
    ("inbox.js", include_str!("../../assets/inbox.js")),
    ("card.js", include_str!("../../assets/card.js")),
    ("drafts.js", include_str!("../../assets/drafts.js")),
    ("live.js", include_str!("../../assets/live.js")),
];

#[derive(Clone)]
struct App {
    decisions: Decisions,
    store: Arc<Store>,
    attempts: Arc<Attempts>,
    replays: Replays,
    live_inboxes: Arc<Semaphore>,
}

/// Every page, with the least role that it needs.
fn pages() -> Vec<(&'static str, Option<Role>, MethodRouter<App>)> {
    vec![
        ("/", ANYONE, get(inbox::home)),
        ("/setup", ANYONE, get(sign_in::setup_form)),
        ("/login", ANYONE, get(sign_in::form)),
        ("/invite", ANYONE, get(sign_in::invitation_form)),
        ("/account", APPROVER, get(account::page)),
        ("/inbox", APPROVER, get(inbox::page)),
        ("/inbox/events", APPROVER, get(live::events)),
        ("/requests/{id}", APPROVER, get(history::request)),
        ("/history", APPROVER, get(history::page)),
        ("/history/export.csv", ADMIN, get(export::csv)),
        ("/history/export.json", ADMIN, get(export::json)),
        ("/chats", APPROVER, get(chats::page)),
        ("/projects", ADMIN, get(projects::list)),
        ("/projects/{id}", ADMIN, get(projects::page)),
        ("/webhooks/{id}", ADMIN, get(webhooks::page)),
        ("/people", ADMIN, get(people::page)),
        ("/workspace", ADMIN, get(workspace::page)),
    ]
}

/// Every form, with the least role that it needs and the page that shows its errors.
fn forms() -> Vec<(&'static str, Option<Role>, MethodRouter<App>, &'static str)> {
    vec![
        ("/setup", ANYONE, post(sign_in::set_up), "/setup"),
        ("/login", ANYONE, post(sign_in::sign_in), "/login"),
        ("/invite", ANYONE, post(sign_in::accept_invitation), "/invite"),
        ("/logout", APPROVER, post(account::sign_out), "/inbox"),
        ("/account/password", APPROVER, post(account::change_password), "/account"),
        ("/account/workspace", APPROVER, post(account::switch_workspace), "/inbox"),
        ("/requests/{id}/answer", APPROVER, post(answering::answer), "/requests/{id}"),
        ("/chats/code", APPROVER, post(chats::link_code), "/chats"),
        ("/chats/{id}/test", APPROVER, post(chats::send_test), "/chats"),
        ("/chats/{id}/unlink", APPROVER, post(chats::unlink), "/chats"),
        ("/projects", ADMIN, post(projects::create), "/projects"),
        ("/projects/{id}/rename", ADMIN, post(projects::rename), "/projects/{id}"),
        ("/projects/{id}/archive", ADMIN, post(projects::archive), "/projects/{id}"),
        ("/projects/{id}/policy", ADMIN, post(policy::save), "/projects/{id}"),
        ("/projects/{id}/keys", ADMIN, post(projects::create_key), "/projects/{id}"),
        ("/keys/{id}/revoke", ADMIN, post(projects::revoke_key), "/projects"),
        ("/projects/{id}/webhooks", ADMIN, post(webhooks::add), "/projects/{id}"),
        ("/webhooks/{id}/remove", ADMIN, post(webhooks::remove), "/projects"),
        ("/deliveries/{id}/resend", ADMIN, post(webhooks::resend), "/projects"),
        ("/people/invite", ADMIN, post(people::invite), "/people"),
        ("/people/invitations/revoke", ADMIN, post(people::revoke_invitations), "/people"),
        ("/people/merge", ADMIN, post(people::merge), "/people"),
        ("/people/{id}/remove", ADMIN, post(people::remove), "/people"),
        ("/people/{id}/role", OWNER, post(people::set_role), "/people"),
        ("/workspace/retention", OWNER, post(workspace::set_retention), "/workspace"),
        ("/workspaces", OWNER, post(workspace::create), "/workspace"),
    ]
}

pub fn routes(decisions: Decisions) -> Router {
    let app = App {
        store: decisions.store.clone(),
        decisions,
        attempts: Arc::default(),
        replays: Replays::default(),
        live_inboxes: Semaphore::new(MAX_LIVE_INBOXES).into(),
    };
    let add = |router: Router<App>, path, role, handler: MethodRouter<App>, page| {
        let guard = Guard { app: app.clone(), role, page };
        router.route(path, handler.route_layer(from_fn_with_state(guard, access::guard)))
    };
    let assets = SCRIPTS.into_iter().fold(web_ui::assets("/assets"), |router, (file, source)| {
        router.route(&format!("/assets/{file}"), web_ui::script(source))
    });
    let reading = pages()
        .into_iter()
        .fold(assets, |router, (path, role, handler)| add(router, path, role, handler, None));
    let pages = reading.clone().with_state(app.clone());
    let all = forms().into_iter().fold(reading, |router, (path, role, handler, page)| {
        add(router, path, role, handler, Some((page, pages.clone())))
    });
    all.route_layer(map_response(web_ui::security_headers))
        .method_not_allowed_fallback(refusals::wrong_method)
        .with_state(app)
}

pub fn not_found() -> Router {
    Router::new().fallback(refusals::no_such_page)
}
