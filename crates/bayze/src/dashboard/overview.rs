//! What is configured: each workflow as its steps, and the providers.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::http::Site;

use super::access::Visitor;
use super::{App, dollars, duration};
use crate::settings::{ModelRef, Workflow};
use crate::strategies::drawing::Stages;
use crate::{Settings, VERSION, word};

#[derive(Template)]
#[template(path = "workflows.html")]
struct Workflows<'a> {
    site: &'a Site,
    workflows: Vec<Drawing<'a>>,
    warnings: Vec<String>,
    version: &'static str,
}

struct Drawing<'a> {
    id: &'a str,
    badges: Vec<String>,
    description: &'a str,
    limits: String,
    stages: Stages<'a>,
}

pub async fn workflows(State(app): State<App>, visitor: Visitor) -> Response {
    let settings = app.engine.settings();
    let workflows = settings.document.workflows.iter().map(|(id, workflow)| draw(id, workflow)).collect();
    let content =
        Workflows { site: &visitor.site, workflows, warnings: settings.warnings(), version: VERSION };
    visitor.page("Workflows").respond(content.render())
}

fn draw<'a>(id: &'a str, workflow: &'a Workflow) -> Drawing<'a> {
    let strategy = workflow.strategy.get();
    let (limits, profile) = (&workflow.limits, workflow.profile.as_ref());
    let limits = [
        Some(format!("{} at most", duration(limits.total_timeout_ms))),
        limits.max_cost_usd.map(|limit| format!("budget ${limit}")),
        limits.approval_threshold_usd.map(|threshold| format!("approval from ${threshold}")),
    ];
    Drawing {
        id,
        badges: [word(&workflow.strategy)]
            .into_iter()
            .chain(profile.map(|profile| word(&profile.quality_tier)))
            .collect(),
        description: profile
            .and_then(|profile| profile.description.as_deref())
            .unwrap_or(strategy.usage_hint(workflow)),
        limits: limits.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        stages: strategy.draw(workflow),
    }
}

#[derive(Template)]
#[template(path = "providers.html")]
struct Providers<'a> {
    settings: &'a Settings,
}

impl Providers<'_> {
    fn price(&self, provider: &str, model: &str) -> String {
        match self.settings.price(&ModelRef { provider: provider.into(), model: model.into() }) {
            Some(price) => {
                format!("{} in, {} out", dollars(Some(price.rates.input)), dollars(Some(price.rates.output)))
            }
            None => "unknown".into(),
        }
    }
}

pub async fn providers(State(app): State<App>, visitor: Visitor) -> Response {
    visitor.page("Providers").respond(Providers { settings: app.engine.settings() }.render())
}
