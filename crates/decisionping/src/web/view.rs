//! What every page is given, and the frame around it.

use askama::Template;
use askama::filters::Safe;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use mcp_core::http::Site;
use web_ui::Page;

use crate::Error;
use crate::error::Result;
use crate::store::accounts::Session;
use crate::store::audit::Actor;
use crate::store::people::{Member, Role};
use crate::store::workspaces::Workspace;

const SECTIONS: [(&str, &str, Role); 6] = [
    ("Inbox", "/inbox", Role::Approver),
    ("History", "/history", Role::Approver),
    ("Chats", "/chats", Role::Approver),
    ("Projects", "/projects", Role::Admin),
    ("People", "/people", Role::Admin),
    ("Settings", "/workspace", Role::Admin),
];

/// A signed-in person, in their current workspace.
#[derive(Clone)]
pub struct Visitor {
    pub site: Site,
    pub me: Member,
    pub workspace: Workspace,
    pub workspaces: Vec<Workspace>,
    pub token: String,
    pub csrf: String,
}

#[derive(Template)]
#[template(path = "menu.html")]
struct Menu<'a> {
    v: &'a Visitor,
}

/// Shows a secret, the one time that it can be.
#[derive(Template)]
#[template(path = "secret.html")]
pub struct SecretPage<'a> {
    pub heading: &'a str,
    pub explanation: &'a str,
    pub secret: &'a str,
    pub snippets: Vec<super::snippets::Snippet>,
    pub onward: String,
    pub onward_label: &'a str,
}

impl Visitor {
    pub fn new(site: Site, session: Session, token: String, csrf: String) -> Self {
        let Session { member, workspace, workspaces } = session;
        Self { site, me: member, workspace, workspaces, token, csrf }
    }

    pub fn actor(&self) -> Actor {
        Actor::person(&self.me)
    }

    pub fn is_admin(&self) -> bool {
        self.me.role >= Role::Admin
    }

    pub fn is_owner(&self) -> bool {
        self.me.role == Role::Owner
    }

    /// The hidden field that every form carries.
    pub fn csrf_field(&self) -> Safe<String> {
        Safe(format!(r#"<input type="hidden" name="csrf" value="{}">"#, self.csrf))
    }

    pub fn page(&self, section: &str, title: &str) -> Page {
        let allowed = SECTIONS.into_iter().filter(|(.., role)| self.me.role >= *role);
        let page = bare_page(&self.site, title).account(Menu { v: self }.render().unwrap_or_default());
        allowed.fold(page, |page, (label, path, _)| page.link(label, self.site.path(path), path == section))
    }

    pub fn show(&self, section: &str, title: &str, content: &impl Template) -> Response {
        self.page(section, title).respond(content.render())
    }

    pub fn go_to(&self, path: &str) -> Response {
        Redirect::to(&self.site.path(path)).into_response()
    }
}

impl<S: Sync> FromRequestParts<S> for Visitor {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.remove().ok_or(Error::Unauthorized("Sign in first.".into()))
    }
}

pub fn bare_page(site: &Site, title: &str) -> Page {
    Page::new("DecisionPing", title, site.path("/assets"))
}

/// In UTC, until the browser's script shows it in local time.
pub fn time(at: &Timestamp) -> Safe<String> {
    Safe(format!(r#"<time datetime="{at}">{}</time>"#, at.strftime("%Y-%m-%d %H:%M UTC")))
}

pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
}

/// A form field that may be left blank.
pub fn optional<T: std::str::FromStr<Err = Error>>(text: &str) -> Result<Option<T>> {
    (!text.trim().is_empty()).then(|| text.parse()).transpose()
}

/// A whole number from a form; blank is none.
pub fn number(label: &str, text: &str) -> Result<Option<u32>> {
    let parsed = (!text.trim().is_empty()).then(|| text.trim().parse()).transpose();
    parsed.map_err(|_| Error::invalid(format!("{label} must be a whole number.")))
}
