//! MCP and the domains' routes over HTTP.

mod admission;
mod auth;
mod cancellation;
mod endpoint;
mod limits;
mod listen;
mod probes;
mod refusal;
mod session;
mod settings;
mod site;
mod unknown;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::post;
use tokio_util::sync::CancellationToken;

use self::admission::{Admission, Door, Entry};
pub use self::auth::{AuthUnavailable, Authenticator, Token, bearer};
use self::endpoint::Endpoint;
pub(crate) use self::limits::{Limits, WorkPermit};
pub use self::listen::serve;
pub use self::refusal::{Refusal, RenderRefusal};
pub use self::settings::HttpSettings;
pub use self::site::{Site, is_loopback_host};
use crate::Server;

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
        let behind = |routes: Router, entry, render| {
            let door = Door { admission: admission.clone(), entry, render };
            routes.route_layer(from_fn_with_state(door, admission::admit))
        };
        let endpoint = Arc::new(Endpoint::new(self, limits.clone(), shutdown.clone()));
        let mcp = Router::new()
            .route("/mcp", post(endpoint::handle))
            .route("/mcp/", post(endpoint::handle))
            .with_state(endpoint);
        let mut router = behind(mcp, Entry::Mcp, Refusal::to_json);

        for domain in &self.0.domains {
            for (routes, entry) in [(&domain.api, Entry::Api(domain.name)), (&domain.pages, Entry::Page)] {
                if let Some(routes) = routes.clone().filter(Router::has_routes) {
                    router = router.merge(behind(routes, entry, domain.render_refusal));
                }
            }
        }
        let router = router.merge(probes::routes(self.clone(), limits, metrics_token, Shutdown(shutdown)));
        if !answers_unknown_paths {
            return router;
        }
        let door = Door { admission, entry: Entry::Page, render: Refusal::to_json };
        let page = self.0.domains.iter().find_map(|domain| domain.not_found.clone());
        unknown::answer(router, page.map(|page| page.layer(from_fn_with_state(door, admission::admit))))
    }
}
