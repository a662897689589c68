//! Paths that no route has.

use axum::Router;
use axum::extract::{OriginalUri, Request};
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use tower::ServiceExt;

use super::Refusal;

/// Serves a path with a slash too many as the path that was meant. For any other, a browser gets `page` and
/// a program gets JSON.
pub(super) fn answer(routes: Router, page: Option<Router>) -> Router {
    let not_found = async move |request: Request| {
        let accepted = request.headers().get(header::ACCEPT).and_then(|accepted| accepted.to_str().ok());
        let is_program = accepted.is_some_and(|accepted| accepted.contains("json"))
            || request.uri().path().starts_with("/api/");
        match page.filter(|_| !is_program) {
            Some(page) => page.oneshot(request).await.into_response(),
            None => {
                Refusal::new(StatusCode::NOT_FOUND, "not_found", "There is no such path. MCP is at /mcp.")
                    .respond(Refusal::to_json)
            }
        }
    };
    let tidy_routes = routes.clone().fallback(not_found).with_state(());
    routes.fallback(async move |mut request: Request| {
        if let Some(tidy) = without_spare_slashes(request.uri()) {
            *request.uri_mut() = tidy;
            request.extensions_mut().remove::<OriginalUri>();
        }
        tidy_routes.oneshot(request).await
    })
}

fn without_spare_slashes(uri: &Uri) -> Option<Uri> {
    let segments: Vec<_> = uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("/{}{query}", segments.join("/")).parse().ok()
}
