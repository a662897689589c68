//! What is configured: each workflow as its steps, and the providers.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::http::Site;

use super::access::Visitor;
use super::{App, HOME, dollars, duration};
use crate::settings::{ModelRef, Workflow};
use crate::strategies::drawing::Stages;
use crate::words::{Phrase, Words, phrase};
use crate::{Settings, VERSION, word};

#[derive(Template)]
#[template(path = "workflows.html")]
struct Workflows<'a> {
    site: &'a Site,
    words: Words,
    workflows: Vec<Drawing<'a>>,
    warnings: Vec<String>,
    version: &'static str,
}

struct Drawing<'a> {
    id: &'a str,
    badges: Vec<String>,
    description: Phrase,
    limits: Vec<Phrase>,
    stages: Stages<'a>,
}

pub async fn workflows(State(app): State<App>, visitor: Visitor) -> Response {
    let settings = app.engine.settings();
    let workflows = settings.document.workflows.iter().map(|(id, workflow)| draw(id, workflow)).collect();
    let content = Workflows {
        site: &visitor.site,
        words: visitor.words,
        workflows,
        warnings: settings.warnings(),
        version: VERSION,
    };
    visitor.page(HOME).respond(content.render())
}

fn draw<'a>(id: &'a str, workflow: &'a Workflow) -> Drawing<'a> {
    let strategy = workflow.strategy.get();
    let (limits, profile) = (&workflow.limits, workflow.profile.as_ref());
    let limits = [
        Some(phrase!("limit-time", duration = duration(limits.total_timeout_ms))),
        limits.max_cost_usd.map(|limit| phrase!("limit-budget", amount = limit.dollars())),
        limits
            .approval_threshold_usd
            .map(|threshold| phrase!("limit-approval", amount = threshold.dollars())),
    ];
    Drawing {
        id,
        badges: [word(&workflow.strategy)]
            .into_iter()
            .chain(profile.map(|profile| word(&profile.quality_tier)))
            .collect(),
        description: workflow.description(),
        limits: limits.into_iter().flatten().collect(),
        stages: strategy.draw(workflow),
    }
}

#[derive(Template)]
#[template(path = "providers.html")]
struct Providers<'a> {
    settings: &'a Settings,
    words: Words,
}

impl Providers<'_> {
    fn price(&self, provider: &str, model: &str) -> Phrase {
        match self.settings.price(&ModelRef { provider: provider.into(), model: model.into() }) {
            Some(price) => {
                phrase!(
                    "price",
                    input = dollars(Some(price.rates.input)),
                    output = dollars(Some(price.rates.output))
                )
            }
            None => phrase!("price-unknown"),
        }
    }
}

pub async fn providers(State(app): State<App>, visitor: Visitor) -> Response {
    visitor
        .page("/ui/providers")
        .respond(Providers { settings: &app.engine.settings(), words: visitor.words }.render())
}
