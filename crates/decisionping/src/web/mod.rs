//! The web app: set-up, sign-in, the inbox and administration. Server-rendered; scripts are optional.

mod access;
mod account;
mod chats;
mod export;
mod history;
mod inbox;
mod people;
mod projects;
mod sign_in;
mod snippets;
mod view;
mod webhooks;
mod workspace;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{MethodRouter, get, post};
use tokio::sync::Semaphore;

use self::access::Guard;
use self::sign_in::Attempts;
use crate::Decisions;
use crate::store::Store;
use crate::store::people::Role;

const ANYONE: Option<Role> = None;
const APPROVER: Option<Role> = Some(Role::Approver);
const ADMIN: Option<Role> = Some(Role::Admin);
const OWNER: Option<Role> = Some(Role::Owner);
const MAX_LIVE_INBOXES: usize = 2000;

#[derive(Clone)]
struct App {
    decisions: Decisions,
    store: Arc<Store>,
    attempts: Arc<Attempts>,
    live_inboxes: Arc<Semaphore>,
}

/// Every route, with the least role that it needs.
fn table() -> Vec<(&'static str, Option<Role>, MethodRouter<App>)> {
    vec![
        ("/", ANYONE, get(inbox::home)),
        ("/setup", ANYONE, get(sign_in::setup_form)),
        ("/setup", ANYONE, post(sign_in::set_up)),
        ("/login", ANYONE, get(sign_in::form)),
        ("/login", ANYONE, post(sign_in::sign_in)),
        ("/invite", ANYONE, get(sign_in::invitation_form)),
        ("/invite", ANYONE, post(sign_in::accept_invitation)),
        ("/logout", APPROVER, post(account::sign_out)),
        ("/account", APPROVER, get(account::page)),
        ("/account/password", APPROVER, post(account::change_password)),
        ("/account/workspace", APPROVER, post(account::switch_workspace)),
        ("/inbox", APPROVER, get(inbox::page)),
        ("/inbox/events", APPROVER, get(inbox::events)),
        ("/requests/{id}", APPROVER, get(history::request)),
        ("/requests/{id}/answer", APPROVER, post(inbox::answer)),
        ("/history", APPROVER, get(history::page)),
        ("/history/export.csv", ADMIN, get(export::csv)),
        ("/history/export.json", ADMIN, get(export::json)),
        ("/chats", APPROVER, get(chats::page)),
        ("/chats/code", APPROVER, post(chats::link_code)),
        ("/chats/{id}/test", APPROVER, post(chats::send_test)),
        ("/chats/{id}/unlink", APPROVER, post(chats::unlink)),
        ("/projects", ADMIN, get(projects::list)),
        ("/projects", ADMIN, post(projects::create)),
        ("/projects/{id}", ADMIN, get(projects::page)),
        ("/projects/{id}/rename", ADMIN, post(projects::rename)),
        ("/projects/{id}/archive", ADMIN, post(projects::archive)),
        ("/projects/{id}/policy", ADMIN, post(projects::set_policy)),
        ("/projects/{id}/keys", ADMIN, post(projects::create_key)),
        ("/keys/{id}/revoke", ADMIN, post(projects::revoke_key)),
        ("/projects/{id}/webhooks", ADMIN, post(webhooks::add)),
        ("/webhooks/{id}", ADMIN, get(webhooks::page)),
        ("/webhooks/{id}/remove", ADMIN, post(webhooks::remove)),
        ("/deliveries/{id}/resend", ADMIN, post(webhooks::resend)),
        ("/people", ADMIN, get(people::page)),
        ("/people/invite", ADMIN, post(people::invite)),
        ("/people/invitations/revoke", ADMIN, post(people::revoke_invitations)),
        ("/people/{id}/remove", ADMIN, post(people::remove)),
        ("/people/{id}/role", OWNER, post(people::set_role)),
        ("/workspace", ADMIN, get(workspace::page)),
        ("/workspace/retention", OWNER, post(workspace::set_retention)),
        ("/workspaces", OWNER, post(workspace::create)),
    ]
}

pub fn routes(decisions: Decisions) -> Router {
    let store = decisions.store.clone();
    let assets = web_ui::assets("/assets")
        .route("/assets/inbox.js", web_ui::script(include_str!("../../assets/inbox.js")));
    let guarded = table().into_iter().fold(assets, |router, (path, role, handler)| {
        router.route(
            path,
            handler.route_layer(from_fn_with_state(Guard { store: store.clone(), role }, access::guard)),
        )
    });
    let app = App {
        decisions,
        store,
        attempts: Arc::default(),
        live_inboxes: Semaphore::new(MAX_LIVE_INBOXES).into(),
    };
    guarded.route_layer(map_response(web_ui::security_headers)).with_state(app)
}
