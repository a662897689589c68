//! The web app manifest, by which a phone adds the inbox to its home screen.

use axum::Extension;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use mcp_core::http::Site;
use serde_json::json;

pub async fn show(Extension(site): Extension<Site>) -> Response {
    let icon = |size: u32| {
        let source = site.path(&format!("/assets/icon-{size}.png"));
        json!({"src": source, "sizes": format!("{size}x{size}"), "type": "image/png", "purpose": "any maskable"})
    };
    let manifest = json!({
        "name": "DecisionPing",
        "start_url": site.path("/inbox"),
        "scope": site.path("/"),
        "display": "standalone",
        "theme_color": "#4353d9",
        "background_color": "#f5f6fa",
        "icons": [icon(192), icon(512)],
    });
    ([(header::CONTENT_TYPE, "application/manifest+json")], manifest.to_string()).into_response()
}
