//! A signed-in person in one of their workspaces, and the frame of their pages.
//!
//! The workspace belongs to the tab, not to the session: links carry it, and a form's token is bound to it.

use std::sync::Arc;

use ::languages::Worded;
use askama::Template;
use askama::filters::Safe;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use mcp_core::http::Site;
use web_ui::Page;

use super::Permission;
use super::forms::Notice;
use super::view::bare_page;
use crate::admin::Principal;
use crate::directory::languages;
use crate::directory::people::Member;
use crate::directory::sessions::Session;
use crate::directory::tokens::hash;
use crate::directory::workspaces::Workspace;
use crate::model::RequestId;
use crate::model::{Problem, Result, WorkspaceId};
use crate::services::Services;
use crate::words::{Argument, Language, Messages, Phrase, Words, phrase};

fn sections() -> [(Phrase, &'static str, Permission); 6] {
    [
        (phrase!("inbox"), "/inbox", Permission::Answer),
        (phrase!("history"), "/history", Permission::Answer),
        (phrase!("chats"), "/chats", Permission::Answer),
        (phrase!("projects"), "/projects", Permission::ManageProjects),
        (phrase!("people"), "/people", Permission::ManagePeople),
        (phrase!("settings"), "/workspace", Permission::ReadSettings),
    ]
}

#[derive(Clone)]
pub struct Visitor {
    pub site: Site,
    pub principal: Principal,
    pub workspace: Workspace,
    pub session: Arc<Session>,
    pub token: String,
    pub csrf: String,
    /// The path that was asked for.
    pub path: String,
    pub notice: Option<Arc<Notice>>,
    pub words: Words,
    /// What the browser asks for.
    pub browser_language: Option<Language>,
}

#[derive(Template)]
#[template(path = "menu.html")]
struct Menu<'a> {
    v: &'a Visitor,
}

/// What a session's forms carry in one workspace.
pub fn csrf_token(session: &str, workspace: WorkspaceId) -> String {
    hash(&format!("form:{session}:{workspace}"))
}

impl Visitor {
    pub async fn new(
        services: &Arc<Services>,
        site: Site,
        session: Arc<Session>,
        token: String,
        workspace: WorkspaceId,
        browser_language: Option<Language>,
    ) -> Result<Self> {
        let workspace = session.workspaces.iter().find(|own| own.id == workspace).cloned();
        let workspace = workspace.ok_or_else(|| Problem::not_found(phrase!("not-in-workspace")))?;
        let principal = Principal::person(services, workspace.id, session.person).await?;
        let csrf = csrf_token(&token, workspace.id);
        let words = Words::new(languages::choose(
            principal.member().language.clone(),
            browser_language,
            workspace.language.clone(),
        ));
        Ok(Self {
            site,
            principal,
            workspace,
            session,
            token,
            csrf,
            path: String::new(),
            notice: None,
            words,
            browser_language,
        })
    }

    /// The same visit, in whichever of the person's workspaces the request is. So a link to one always opens.
    pub async fn moved_to_request(self, services: &Arc<Services>, id: RequestId) -> Result<Self> {
        let workspace = services.requests.record(id).await?.row.workspace_id;
        if self.session.workspaces.iter().all(|own| own.id != workspace) {
            return Err(Problem::no_such("request"));
        }
        if workspace == self.workspace.id {
            return Ok(self);
        }
        let Self { site, session, token, path, notice, browser_language, .. } = self;
        Ok(Self {
            path,
            notice,
            ..Self::new(services, site, session, token, workspace, browser_language).await?
        })
    }

    /// The message `id`, in the visitor's language.
    pub fn t(&self, id: &'static str) -> Worded<Messages> {
        self.words.t(id)
    }

    pub fn say(&self, phrase: impl Argument) -> String {
        self.words.say(phrase)
    }

    /// In UTC, until the browser's script shows it in local time.
    pub fn time(&self, at: &Timestamp) -> Safe<String> {
        Safe(format!(r#"<time datetime="{at}">{}</time>"#, self.moment(at)))
    }

    pub fn moment(&self, at: &Timestamp) -> String {
        self.words.language.moment(*at, "%H:%M")
    }

    pub fn me(&self) -> &Member {
        self.principal.member()
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.principal.may(permission)
    }

    /// A link that stays in this workspace.
    pub fn href(&self, path: impl AsRef<str>) -> String {
        if self.session.workspaces.len() > 1 { self.bound(path) } else { self.site.path(path.as_ref()) }
    }

    /// A link that names this workspace, even while it is the person's only one.
    pub fn bound(&self, path: impl AsRef<str>) -> String {
        self.site.path(&in_workspace(path.as_ref(), self.workspace.id))
    }

    /// Keeps a form that is sent by GET in this workspace.
    pub fn workspace_field(&self) -> Safe<String> {
        Safe(format!(r#"<input type="hidden" name="workspace" value="{}">"#, self.workspace.id))
    }

    pub fn page(&self, section: &str, title: impl Argument) -> Page {
        let allowed = sections().into_iter().filter(|(.., permission)| self.may(*permission));
        let page =
            bare_page(&self.site, title, self.words).account(Menu { v: self }.render().unwrap_or_default());
        allowed
            .fold(page, |page, (label, path, _)| page.link(self.say(label), self.href(path), path == section))
    }

    /// `content`, after the notice if none of its forms has shown that.
    pub fn render(&self, content: &impl Template) -> askama::Result<String> {
        let content = content.render()?;
        Ok(self.notice.as_deref().map(Notice::show_once).unwrap_or_default() + &content)
    }

    pub fn show(&self, section: &str, title: impl Argument, content: &impl Template) -> Response {
        self.page(section, title).respond(self.render(content))
    }

    pub fn go_to(&self, path: &str) -> Response {
        let is_home = self.workspace.id == self.session.home;
        Redirect::to(&if is_home { self.site.path(path) } else { self.bound(path) }).into_response()
    }

    /// Goes to `page`, which says that the form did its work.
    pub async fn confirm(&self, services: &Arc<Services>, page: &str, text: Phrase) -> Response {
        self.confirm_and_warn(services, page, text, Vec::new()).await
    }

    pub async fn confirm_and_warn(
        &self,
        services: &Arc<Services>,
        page: &str,
        text: Phrase,
        warnings: Vec<Phrase>,
    ) -> Response {
        let notice = Notice {
            page: page.into(),
            form: self.path.clone(),
            text: self.say(text),
            warnings: warnings.iter().map(|warning| self.say(warning)).collect(),
            ..Notice::default()
        };
        leave_notice(services, &self.token, &notice).await;
        self.go_to(page)
    }
}

/// A notice that cannot be kept is no reason to report a failure for what has worked.
pub async fn leave_notice(services: &Arc<Services>, session: &str, notice: &Notice) {
    if let Err(error) = services.directory.leave_notice(session, serde_json::to_string(notice).ok()).await {
        tracing::warn!(%error, "cannot keep a notice");
    }
}

pub fn in_workspace(path: &str, workspace: WorkspaceId) -> String {
    let path = path.trim_end_matches(['?', '&']);
    format!("{path}{}workspace={workspace}", if path.contains('?') { '&' } else { '?' })
}

impl<S: Sync> FromRequestParts<S> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.remove().ok_or(Problem::unauthorized("Sign in first."))
    }
}
