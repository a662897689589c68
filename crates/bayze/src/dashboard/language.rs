//! The dashboard has no people, so a language is set for a browser.

use axum::Extension;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use mcp_core::http::Site;
use web_ui::SessionCookie;

use super::HOME;
use crate::words::{Language, Words};

const COOKIE: SessionCookie =
    SessionCookie { name: "bayze_language", path: HOME, lifetime_seconds: 365 * 86_400 };

pub fn words_for(headers: &HeaderMap) -> Words {
    let set = COOKIE.read(headers).and_then(|tag| tag.parse().ok());
    Words::new(set.or_else(|| web_ui::browser_language(headers)).unwrap_or_default())
}

/// A tag that names no language leaves it to the browser again.
pub async fn set(Extension(site): Extension<Site>, Path(tag): Path<String>) -> Response {
    COOKIE.write(&site, tag.parse().ok().map(Language::tag), Redirect::to(&site.path(HOME)).into_response())
}
