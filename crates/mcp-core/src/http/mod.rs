//! MCP and the domains' routes over HTTP.

mod admission;
mod auth;
mod body;
mod cancellation;
mod endpoint;
mod limits;
mod listen;
mod long_wait;
pub(crate) mod overlap;
mod plain_call;
mod probes;
mod refusal;
mod session;
mod settings;
mod site;
mod subscriptions;
mod transfer;
mod unknown;

use std::sync::Arc;

use axum::Router;
use axum::routing::post;
use tokio_util::sync::CancellationToken;

pub(crate) use self::admission::RouteKind;
use self::admission::{Admission, RouteGuard};
pub use self::auth::{AuthUnavailable, Authenticator, Token, bearer};
use self::endpoint::Endpoint;
pub(crate) use self::limits::{Limits, WorkPermit};
pub use self::listen::{serve, serve_on};
pub use self::refusal::{Refusal, RenderRefusal};
pub use self::settings::HttpSettings;
pub use self::site::{Site, is_loopback_host};
use crate::Server;

const MCP_PATHS: [&str; 2] = ["/mcp", "/mcp/"];

/// How [`Server::router`] admits requests. With no authenticator, every call is refused.
#[derive(Default)]
pub struct HttpOptions {
    settings: HttpSettings,
    authenticators: Vec<Box<dyn Authenticator>>,
    everyone_is_local: bool,
    metrics_token: Option<Token>,
    answers_unknown_paths: bool,
}

/// The server's shutdown token, as an `Extension` of every route, for handlers that wait or stream.
#[derive(Clone)]
pub struct Shutdown(CancellationToken);

impl Shutdown {
    pub async fn begun(&self) {
        self.0.cancelled().await;
    }

    /// Completes a second before open requests are dropped.
    pub async fn grace_ending(&self) {
        crate::dispatch::grace_ending(&self.0).await;
    }
}

impl HttpOptions {
    pub fn new(settings: HttpSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Adds a source of callers. The first one that knows a credential decides.
    pub fn authenticator(mut self, authenticator: impl Authenticator) -> Self {
        self.authenticators.push(Box::new(authenticator));
        self
    }

    /// Makes every caller the local user. Only for a listener on loopback with no proxy before it.
    pub fn without_authentication(mut self) -> Self {
        self.everyone_is_local = true;
        self
    }

    /// Gives the router a fallback, which forgives spare slashes and otherwise says "not found". For a router
    /// that is a whole server: axum cannot merge two that have one.
    pub fn answer_unknown_paths(mut self) -> Self {
        self.answers_unknown_paths = true;
        self
    }

    /// Opens `/metrics` to the holder of this token.
    pub fn metrics_token(mut self, token: Token) -> Self {
        self.metrics_token = Some(token);
        self
    }
}

impl Server {
    /// `/mcp`, the probes and every domain's routes. The router can be nested under any path.
    ///
    /// When `shutdown` is cancelled, waits return and other calls get three seconds.
    pub fn router(&self, options: HttpOptions, shutdown: CancellationToken) -> Router {
        let HttpOptions { settings, authenticators, everyone_is_local, metrics_token, answers_unknown_paths } =
            options;
        let limits = Arc::new(Limits::new(&settings));
        let admission = Arc::new(Admission {
            server: self.clone(),
            settings,
            authenticators,
            everyone_is_local,
            limits: limits.clone(),
            shutdown: Shutdown(shutdown.clone()),
        });
        let behind = |routes: Router, kind, render, max_body: Option<usize>| {
            let max_body = max_body.map_or(body::MAX_BODY_BYTES, |bytes| bytes.min(body::BYTES_PER_CALLER));
            let guard = RouteGuard { admission: admission.clone(), kind, render, max_body };
            routes.route_layer(guard)
        };
        let endpoint = Arc::new(Endpoint::new(self, limits.clone(), shutdown.clone()));
        let mut methods = post(endpoint::handle);
        if self.can_change(&crate::Caller::local()) {
            methods = methods.get(endpoint::announce);
        }
        let mcp =
            MCP_PATHS.into_iter().fold(Router::new(), |router, path| router.route(path, methods.clone()));
        let mcp = mcp.with_state(endpoint);
        let mut router = behind(mcp, RouteKind::Mcp, Refusal::to_json, None);

        for domain in &self.0.domains {
            for (routes, kind) in domain.routers() {
                let max_body = domain.max_api_body.filter(|_| matches!(kind, RouteKind::Api(_)));
                router = router.merge(behind(routes.clone(), kind, domain.render_refusal, max_body));
            }
        }
        let router = router.merge(probes::routes(
            self.clone(),
            admission.settings.clone(),
            limits,
            metrics_token,
            Shutdown(shutdown),
        ));
        if !answers_unknown_paths {
            return router;
        }
        let guard = RouteGuard {
            admission,
            kind: RouteKind::Page,
            render: Refusal::to_json,
            max_body: body::MAX_BODY_BYTES,
        };
        let page = self.0.domains.iter().find_map(|domain| domain.not_found.clone());
        unknown::answer(router, page.map(|page| page.layer(guard)))
    }
}
