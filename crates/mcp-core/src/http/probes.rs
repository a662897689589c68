//! `/healthz`, `/readyz` and `/metrics`. They take any `Host`, since probes come by address.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::time::timeout;

use super::HttpSettings;
use super::admission::log_refused_credential;
use super::limits::Limits;
use super::{Refusal, Shutdown, Token, auth};
use crate::{Gauge, Server};

pub(super) const PATHS: [&str; 3] = ["/healthz", "/readyz", "/metrics"];
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

struct Probes {
    server: Server,
    settings: HttpSettings,
    limits: Arc<Limits>,
    metrics_token: Option<Token>,
    shutdown: Shutdown,
}

pub(super) fn routes(
    server: Server,
    settings: HttpSettings,
    limits: Arc<Limits>,
    metrics_token: Option<Token>,
    shutdown: Shutdown,
) -> Router {
    let [health_path, ready_path, metrics_path] = PATHS;
    Router::new()
        .route(health_path, get("ok\n"))
        .route(ready_path, get(ready))
        .route(metrics_path, get(metrics))
        .with_state(Arc::new(Probes { server, settings, limits, metrics_token, shutdown }))
}

async fn ready(State(probes): State<Arc<Probes>>) -> (StatusCode, String) {
    if probes.shutdown.0.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n".into());
    }
    for domain in &probes.server.0.domains {
        let Some(health) = &domain.health else { continue };
        if let Some(trouble) = timeout(PROBE_TIMEOUT, health.trouble()).await.unwrap_or(Some(String::new())) {
            let separator = if trouble.is_empty() { "" } else { ": " };
            return (
                StatusCode::SERVICE_UNAVAILABLE,
                format!("{} is not ready{separator}{trouble}\n", domain.name),
            );
        }
    }
    (StatusCode::OK, "ready\n".into())
}

async fn metrics(State(probes): State<Arc<Probes>>, request: Parts) -> Response {
    let token = probes.metrics_token.as_ref();
    if token
        .zip(auth::bearer(&request.headers))
        .and_then(|(token, credential)| token.admit(credential))
        .is_none()
    {
        log_refused_credential(&request, &probes.settings, "it is not the metrics token");
        return Refusal::unauthorized("Metrics need the token in MCPD_METRICS_TOKEN.")
            .respond(Refusal::to_json);
    }
    let in_flight = probes.limits.in_flight() as i64;
    let mut gauges = vec![Gauge::new("calls_in_flight", "Calls running over HTTP", in_flight)];
    for health in probes.server.0.domains.iter().filter_map(|domain| domain.health.as_ref()) {
        gauges.extend(timeout(PROBE_TIMEOUT, health.gauges()).await.unwrap_or_default());
    }
    match probes.server.0.metrics.encode(&probes.server.0.domains, gauges) {
        Ok(text) => {
            ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
                .into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
