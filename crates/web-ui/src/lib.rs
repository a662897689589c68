//! What mcpd's web apps share: the page shell, the stylesheet and the security headers.
//!
//! ```
//! let page = web_ui::Page::new("My app", "Home", "/assets").link("Home", "/", true);
//! assert!(page.respond(Ok("<h1>Hello</h1>".to_owned())).status().is_success());
//! ```

mod markdown;
mod words;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use askama::Template;
use axum::Router;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use languages::{Language, Messages, Phrase};
use mcp_core::http::Site;
use serde_json::{Map, Value};

pub use self::markdown::markdown;
use self::words::Words;
pub use self::words::{browser_language, with_code};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The frame around a page's content.
pub struct Page {
    product: &'static str,
    title: String,
    assets: String,
    links: Vec<Link>,
    account: String,
    script: Option<&'static str>,
    stylesheet: Option<&'static str>,
    manifest: Option<String>,
    language: Language,
    /// By id.
    script_words: Map<String, Value>,
}

struct Link {
    label: String,
    href: String,
    current: bool,
}

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell {
    page: Page,
    content: String,
    words: Words,
    script_words: Value,
}

impl Page {
    /// `assets` is the path at which the browser finds [`assets`].
    pub fn new(product: &'static str, title: impl Into<String>, assets: impl Into<String>) -> Self {
        Self {
            product,
            title: title.into(),
            assets: assets.into(),
            links: Vec::new(),
            account: String::new(),
            script: None,
            stylesheet: None,
            manifest: None,
            language: Language::default(),
            script_words: Map::new(),
        }
    }

    pub fn link(mut self, label: impl Into<String>, href: impl Into<String>, current: bool) -> Self {
        self.links.push(Link { label: label.into(), href: href.into(), current });
        self
    }

    /// English, unless this says otherwise.
    pub fn language(mut self, language: Language) -> Self {
        self.language = language;
        self
    }

    /// Messages for the page's scripts, in the language that has been set. An argument that a script fills in is
    /// given as its own name in braces.
    pub fn script_words<M: Messages>(mut self, phrases: impl IntoIterator<Item = Phrase<M>>) -> Self {
        let word = |phrase: Phrase<M>| Some((phrase.id()?.to_owned(), phrase.say(self.language).into()));
        self.script_words.extend(phrases.into_iter().filter_map(word));
        self
    }

    /// The address of a web app manifest, by which the app can be added to a home screen.
    pub fn manifest(mut self, href: String) -> Self {
        self.manifest = Some(href);
        self
    }

    /// Rendered HTML for the end of the header.
    pub fn account(mut self, html: String) -> Self {
        self.account = html;
        self
    }

    /// A script of the app's own, served beside the shared assets.
    pub fn script(mut self, file: &'static str) -> Self {
        self.script = Some(file);
        self
    }

    /// A stylesheet of the app's own, served beside the shared assets.
    pub fn stylesheet(mut self, file: &'static str) -> Self {
        self.stylesheet = Some(file);
        self
    }

    /// `content` is a rendered template, so its text is escaped already.
    pub fn respond(self, content: askama::Result<String>) -> Response {
        let mut page = self.script_words(words::for_scripts());
        let (words, script_words) =
            (Words::new(page.language), std::mem::take(&mut page.script_words).into());
        match content.and_then(|content| Shell { page, content, words, script_words }.render()) {
            Ok(html) => Html(html).into_response(),
            Err(error) => {
                tracing::error!(%error, "cannot render a page");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

/// The shared stylesheet, script and icon, under `prefix`.
pub fn assets<S: Clone + Send + Sync + 'static>(prefix: &str) -> Router<S> {
    Router::new()
        .route(&format!("{prefix}/app.css"), stylesheet(include_str!("../assets/app.css")))
        .route(&format!("{prefix}/app.js"), script(include_str!("../assets/app.js")))
        .route(&format!("{prefix}/words.js"), script(include_str!("../assets/words.js")))
        .route(
            &format!("{prefix}/icon.svg"),
            asset("image/svg+xml; charset=utf-8", include_bytes!("../assets/icon.svg")),
        )
        .route(
            &format!("{prefix}/icon-192.png"),
            asset("image/png", include_bytes!("../assets/icon-192.png")),
        )
        .route(
            &format!("{prefix}/icon-512.png"),
            asset("image/png", include_bytes!("../assets/icon-512.png")),
        )
}

pub fn script<S: Clone + Send + Sync + 'static>(source: &'static str) -> MethodRouter<S> {
    asset("text/javascript; charset=utf-8", source.as_bytes())
}

pub fn stylesheet<S: Clone + Send + Sync + 'static>(source: &'static str) -> MethodRouter<S> {
    asset("text/css; charset=utf-8", source.as_bytes())
}

/// A browser asks each time whether it has changed, so that an upgrade never pairs new pages with old scripts.
fn asset<S: Clone + Send + Sync + 'static>(media_type: &str, source: &'static [u8]) -> MethodRouter<S> {
    let tag = format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(source));
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CACHE_CONTROL, "no-cache".into()),
        (header::ETAG, tag.clone()),
    ];
    get(async move |request: HeaderMap| match request.get(header::IF_NONE_MATCH) {
        Some(known) if *known == tag => (StatusCode::NOT_MODIFIED, headers).into_response(),
        _ => (headers, source).into_response(),
    })
}

/// For `axum::middleware::map_response`, on every route of a web app.
pub async fn security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers
        .entry(header::CONTENT_SECURITY_POLICY)
        .or_insert(HeaderValue::from_static(CONTENT_SECURITY_POLICY));
    for (name, value) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        // Not `no-referrer`, under which a form's Origin would be null.
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Whether the browser says that another site made this request.
pub fn is_cross_site(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none")
}

/// A session cookie: HttpOnly, SameSite, and Secure behind HTTPS.
pub struct SessionCookie {
    pub name: &'static str,
    /// Within the site.
    pub path: &'static str,
    pub lifetime_seconds: u32,
}

impl SessionCookie {
    pub fn read<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        let lists = headers.get_all(header::COOKIE).into_iter().filter_map(|list| list.to_str().ok());
        lists
            .flat_map(|list| list.split(';'))
            .find_map(|pair| pair.trim().strip_prefix(self.name)?.strip_prefix('='))
    }

    /// Sets the cookie on `response`; `None` removes it.
    pub fn write(&self, site: &Site, value: Option<&str>, mut response: Response) -> Response {
        let Self { name, .. } = self;
        let path = site.path(self.path);
        let path = if path.is_empty() { "/" } else { &path };
        let (age, secure) =
            (value.map_or(0, |_| self.lifetime_seconds), if site.is_https() { "; Secure" } else { "" });
        let cookie = format!(
            "{name}={}; Path={path}; Max-Age={age}; HttpOnly; SameSite=Lax{secure}",
            value.unwrap_or_default()
        );
        if let Ok(cookie) = cookie.parse() {
            response.headers_mut().append(header::SET_COOKIE, cookie);
        }
        response
    }
}
