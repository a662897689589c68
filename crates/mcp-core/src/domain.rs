//! A named group of tools and routes that one scope grants.

use std::sync::Arc;

use async_trait::async_trait;
use axum::Router;

use crate::alias::Alias;
use crate::http::{Refusal, RenderRefusal, RouteKind};
use crate::tool::{AnyTool, Tool, Typed};
use crate::{Counters, Histogram, Source};

/// Tools, and optionally HTTP routes, that a caller reaches if it has the domain's name as a scope.
pub struct Domain {
    pub(crate) name: &'static str,
    pub(crate) instructions: Option<String>,
    pub(crate) tools: Vec<Arc<dyn AnyTool>>,
    pub(crate) sources: Vec<Arc<dyn Source>>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) api: Option<Router>,
    pub(crate) max_api_body: Option<usize>,
    pub(crate) transfers: Option<Router>,
    pub(crate) render_refusal: RenderRefusal,
    pub(crate) pages: Option<Router>,
    pub(crate) not_found: Option<Router>,
    pub(crate) health: Option<Arc<dyn Health>>,
    pub(crate) counters: Vec<Counters>,
    pub(crate) histograms: Vec<Histogram>,
}

impl Domain {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            instructions: None,
            tools: Vec::new(),
            sources: Vec::new(),
            aliases: Vec::new(),
            api: None,
            max_api_body: None,
            transfers: None,
            render_refusal: Refusal::to_json,
            pages: None,
            not_found: None,
            health: None,
            counters: Vec::new(),
            histograms: Vec::new(),
        }
    }

    /// Text that tells a model how to use these tools together.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.instructions = Some(text.into());
        self
    }

    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(Arc::new(Typed::new(tool)));
        self
    }

    /// Resources, prompts, and tools that may change. A typed tool hides one of the source's that has its name.
    pub fn source(mut self, source: impl Source) -> Self {
        self.sources.push(Arc::new(source));
        self
    }

    /// Gives `tool` the second name `alias`, which anyone may call. A client whose own name starts with
    /// `client_prefix` is shown the alias in its place, in definitions and instructions alike.
    pub fn alias(mut self, tool: &'static str, alias: &'static str, client_prefix: &'static str) -> Self {
        self.aliases.push(Alias { tool, name: alias, client_prefix });
        self
    }

    /// Routes for programs. They sit behind authentication, this domain's scope and the call limits, and
    /// can extract `Extension<Caller>`.
    pub fn api(mut self, routes: Router) -> Self {
        self.api = Some(routes);
        self
    }

    /// Raises the limit of 1 MiB on a body for the [`api`](Self::api) routes, to 32 MiB at most.
    pub fn max_api_body(mut self, bytes: usize) -> Self {
        self.max_api_body = Some(bytes);
        self
    }

    /// Like [`api`](Self::api), for routes that stream a file in or out. The body is not read first and has no
    /// limit, so the handler must set one, and keep under 1 MiB of it in memory.
    pub fn transfers(mut self, routes: Router) -> Self {
        self.transfers = Some(routes);
        self
    }

    /// Replaces the JSON body with which requests to [`api`](Self::api) routes are refused.
    pub fn refusals(mut self, render: RenderRefusal) -> Self {
        self.render_refusal = render;
        self
    }

    /// Routes for people. They get the `Host`, `Origin` and size checks but do their own sign-in, and the
    /// call limits never lock them out.
    pub fn pages(mut self, routes: Router) -> Self {
        self.pages = Some(routes);
        self
    }

    /// The page for an unknown path, as a router's fallback; see
    /// [`answer_unknown_paths`](crate::http::HttpOptions::answer_unknown_paths).
    pub fn not_found(mut self, page: Router) -> Self {
        self.not_found = Some(page);
        self
    }

    pub(crate) fn routers(&self) -> impl Iterator<Item = (&Router, RouteKind)> {
        let routers = [
            (&self.api, RouteKind::Api(self.name)),
            (&self.transfers, RouteKind::Transfer(self.name)),
            (&self.pages, RouteKind::Page),
        ];
        routers
            .into_iter()
            .filter_map(|(routes, kind)| Some((routes.as_ref().filter(|routes| routes.has_routes())?, kind)))
    }

    /// Shown at `/metrics`.
    pub fn counters(mut self, counters: &Counters) -> Self {
        self.counters.push(counters.clone());
        self
    }

    /// Shown at `/metrics`.
    pub fn histogram(mut self, histogram: &Histogram) -> Self {
        self.histograms.push(histogram.clone());
        self
    }

    pub fn health(mut self, health: impl Health) -> Self {
        self.health = Some(Arc::new(health));
        self
    }
}

/// A domain's part in `/readyz` and `/metrics`.
#[async_trait]
pub trait Health: Send + Sync + 'static {
    async fn is_ready(&self) -> bool;

    /// Why it is not ready, in a few words that anyone may read; `None` if it is. `/readyz` asks this.
    async fn trouble(&self) -> Option<String> {
        (!self.is_ready().await).then(String::new)
    }

    async fn gauges(&self) -> Vec<Gauge> {
        Vec::new()
    }
}

/// One reading, taken when `/metrics` is scraped.
#[derive(Clone, Debug)]
pub struct Gauge {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    pub(crate) labels: Vec<(&'static str, String)>,
    pub(crate) value: i64,
}

impl Gauge {
    pub fn new(name: &'static str, help: &'static str, value: i64) -> Self {
        Self { name, help, labels: Vec::new(), value }
    }

    pub fn label(mut self, key: &'static str, value: impl Into<String>) -> Self {
        self.labels.push((key, value.into()));
        self
    }
}
