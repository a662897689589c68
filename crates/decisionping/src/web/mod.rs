//! The web app: set-up, sign-in, the inbox and administration. Server-rendered; scripts are optional.

mod access;
mod account;
mod answering;
mod attachments;
mod attempts;
mod audit;
mod card;
mod chats;
mod download;
mod escape;
mod export;
mod forms;
mod history;
mod inbox;
mod listing;
mod live;
mod manifest;
mod people;
mod policy;
mod projects;
mod prose;
mod refusals;
mod replays;
mod resets;
mod scripts;
mod sign_in;
mod snippets;
mod view;
mod visitor;
mod webhooks;
mod workspace;

use std::sync::Arc;

use axum::Router;
use axum::http::HeaderMap;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{MethodRouter, get, post};
use tokio::sync::Semaphore;

use self::access::Guard;
use self::attempts::Attempts;
pub use self::escape::Visible;
use self::replays::Replays;
use crate::admin::letters::Letters;
use crate::decisions::Decisions;
use crate::directory::roles::Permission;
use crate::directory::roles::Permission::{
    Answer, ExportHistory, ManagePeople, ManageProjects, ManageWorkspace, ReadSettings, SetRoles,
};
use crate::model::Result;
use crate::services::Services;
use crate::words::Words;

const ANYONE: Option<Permission> = None;
const MAX_LIVE_INBOXES: usize = 2000;
/// Each holds a whole file in memory.
const MAX_LISTINGS_AT_ONCE: usize = 2;
const MAX_RESETS_AT_ONCE: usize = 16;

#[derive(Clone)]
struct App {
    decisions: Decisions,
    services: Arc<Services>,
    attempts: Arc<Attempts>,
    replays: Replays,
    live_inboxes: Arc<Semaphore>,
    listings: Arc<Semaphore>,
    resets: Arc<Semaphore>,
}

impl App {
    /// For a page that needs no sign-in.
    async fn words_for(&self, headers: &HeaderMap) -> Words {
        Words::new(self.services.directory.language_of_stranger(web_ui::browser_language(headers)).await)
    }

    fn letters(&self) -> Result<Letters> {
        Letters::among(&self.decisions.channels)
    }
}

/// Every page, with the permission that it needs.
fn pages() -> Vec<(&'static str, Option<Permission>, MethodRouter<App>)> {
    vec![
        ("/", ANYONE, get(inbox::home)),
        ("/setup", ANYONE, get(sign_in::setup_form)),
        ("/login", ANYONE, get(sign_in::form)),
        ("/invite", ANYONE, get(sign_in::invitation_form)),
        ("/forgot", ANYONE, get(resets::request_form)),
        ("/reset", ANYONE, get(resets::form)),
        ("/assets/manifest.webmanifest", ANYONE, get(manifest::show)),
        ("/account", Some(Answer), get(account::page)),
        ("/inbox", Some(Answer), get(inbox::page)),
        ("/inbox/events", Some(Answer), get(live::events)),
        ("/requests/{id}", Some(Answer), get(history::request)),
        ("/requests/{id}/attachments/{index}", Some(Answer), get(attachments::page)),
        ("/requests/{id}/attachments/{index}/raw", Some(Answer), get(attachments::raw)),
        ("/history", Some(Answer), get(history::page)),
        ("/history/export.csv", Some(ExportHistory), get(export::csv)),
        ("/history/export.json", Some(ExportHistory), get(export::json)),
        ("/chats", Some(Answer), get(chats::page)),
        ("/projects", Some(ManageProjects), get(projects::list)),
        ("/projects/{id}", Some(ManageProjects), get(projects::page)),
        ("/webhooks/{id}", Some(ManageProjects), get(webhooks::page)),
        ("/people", Some(ManagePeople), get(people::page)),
        ("/workspace", Some(ReadSettings), get(workspace::page)),
        ("/audit", Some(ReadSettings), get(audit::page)),
        ("/audit/export.csv", Some(ExportHistory), get(audit::csv)),
        ("/audit/export.json", Some(ExportHistory), get(audit::json)),
    ]
}

/// Every form, with the permission that it needs and the page that shows its errors.
fn forms() -> Vec<(&'static str, Option<Permission>, MethodRouter<App>, &'static str)> {
    vec![
        ("/setup", ANYONE, post(sign_in::set_up), "/setup"),
        ("/login", ANYONE, post(sign_in::sign_in), "/login"),
        ("/invite", ANYONE, post(sign_in::accept_invitation), "/invite"),
        ("/forgot", ANYONE, post(resets::request), "/forgot"),
        ("/reset", ANYONE, post(resets::set_password), "/reset"),
        ("/logout", Some(Answer), post(account::sign_out), "/inbox"),
        ("/account/password", Some(Answer), post(account::change_password), "/account"),
        ("/account/language", Some(Answer), post(account::set_language), "/account"),
        ("/account/workspace", Some(Answer), post(account::switch_workspace), "/inbox"),
        ("/requests/{id}/answer", Some(Answer), post(answering::answer), "/requests/{id}"),
        ("/chats/code", Some(Answer), post(chats::link_code), "/chats"),
        ("/chats/add", Some(Answer), post(chats::add), "/chats"),
        ("/chats/{id}/test", Some(Answer), post(chats::send_test), "/chats"),
        ("/chats/{id}/unlink", Some(Answer), post(chats::unlink), "/chats"),
        ("/projects", Some(ManageProjects), post(projects::create), "/projects"),
        ("/projects/{id}/rename", Some(ManageProjects), post(projects::rename), "/projects/{id}"),
        ("/projects/{id}/archive", Some(ManageProjects), post(projects::archive), "/projects/{id}"),
        ("/projects/{id}/policy", Some(ManageProjects), post(policy::save), "/projects/{id}"),
        ("/projects/{id}/keys", Some(ManageProjects), post(projects::create_key), "/projects/{id}"),
        ("/keys/{id}/revoke", Some(ManageProjects), post(projects::revoke_key), "/projects"),
        ("/projects/{id}/webhooks", Some(ManageProjects), post(webhooks::add), "/projects/{id}"),
        ("/webhooks/{id}/remove", Some(ManageProjects), post(webhooks::remove), "/projects"),
        ("/deliveries/{id}/resend", Some(ManageProjects), post(webhooks::resend), "/projects"),
        ("/people/invite", Some(ManagePeople), post(people::invite), "/people"),
        ("/people/invitations/revoke", Some(ManagePeople), post(people::revoke_invitations), "/people"),
        ("/people/merge", Some(ManagePeople), post(people::merge), "/people"),
        ("/people/{id}/remove", Some(ManagePeople), post(people::remove), "/people"),
        ("/people/{id}/role", Some(SetRoles), post(people::set_role), "/people"),
        ("/workspace/retention", Some(ManageWorkspace), post(workspace::set_retention), "/workspace"),
        ("/workspace/language", Some(ManageWorkspace), post(workspace::set_language), "/workspace"),
        ("/workspaces", Some(ManageWorkspace), post(workspace::create), "/workspace"),
    ]
}

pub fn routes(decisions: Decisions) -> Router {
    let app = App {
        services: decisions.services.clone(),
        decisions,
        attempts: Arc::default(),
        replays: Replays::default(),
        live_inboxes: Semaphore::new(MAX_LIVE_INBOXES).into(),
        listings: Semaphore::new(MAX_LISTINGS_AT_ONCE).into(),
        resets: Semaphore::new(MAX_RESETS_AT_ONCE).into(),
    };
    let add = |router: Router<App>, path, permission, handler: MethodRouter<App>, page| {
        let guard = Guard { app: app.clone(), permission, page };
        router.route(path, handler.route_layer(from_fn_with_state(guard, access::guard)))
    };
    let assets = scripts::FILES.into_iter().fold(web_ui::assets("/assets"), |router, (file, source)| {
        router.route(&format!("/assets/{file}"), web_ui::script(source))
    });
    let reading = pages()
        .into_iter()
        .fold(assets, |router, (path, permission, handler)| add(router, path, permission, handler, None));
    let pages = reading.clone().with_state(app.clone());
    let all = forms().into_iter().fold(reading, |router, (path, permission, handler, page)| {
        add(router, path, permission, handler, Some((page, pages.clone())))
    });
    all.route_layer(map_response(web_ui::security_headers))
        .method_not_allowed_fallback(refusals::wrong_method)
        .with_state(app)
}

pub fn not_found() -> Router {
    Router::new().fallback(refusals::no_such_page)
}
