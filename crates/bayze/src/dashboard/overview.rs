//! What is configured: each workflow as its steps, and the providers.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::http::Site;

use super::access::Visitor;
use super::{App, dollars, duration};
use crate::settings::{RunIf, Seat, StepPlan, Strategy, Workflow};
use crate::{Settings, VERSION, listing, word};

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
    /// Stages follow one another; the nodes of a stage run at once.
    stages: Vec<Vec<Node<'a>>>,
}

struct Node<'a> {
    name: &'a str,
    seat: &'a Seat,
    note: String,
    is_conditional: bool,
}

pub async fn workflows(State(app): State<App>, visitor: Visitor) -> Response {
    let settings = app.engine.settings();
    let workflows = settings.document.workflows.iter().map(|(id, workflow)| draw(id, workflow)).collect();
    let content =
        Workflows { site: &visitor.site, workflows, warnings: settings.warnings(), version: VERSION };
    visitor.page("Workflows").respond(content.render())
}

fn draw<'a>(id: &'a str, workflow: &'a Workflow) -> Drawing<'a> {
    let nodes = workflow.steps.iter().enumerate().map(|(index, step)| node(workflow, index, step));
    let (mut stages, name, note): (Vec<Vec<_>>, _, _) = match workflow.strategy {
        Strategy::Waterfall => {
            (nodes.map(|node| vec![node]).collect(), "escalate", "if revisions run out".into())
        }
        Strategy::Parallel => (vec![nodes.collect()], "judge", "picks one".into()),
        Strategy::Moa => (vec![nodes.collect()], "aggregate", "merges them".into()),
        Strategy::Debate => {
            (vec![nodes.collect()], "arbiter", format!("rules; rounds of rebuttal: {}", workflow.rounds))
        }
    };
    let is_conditional = workflow.strategy == Strategy::Waterfall;
    stages.extend(
        workflow.closing_role().map(|role| vec![Node { name, seat: &role.seat, note, is_conditional }]),
    );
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
            .unwrap_or(listing::usage_hint(workflow)),
        limits: limits.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        stages,
    }
}

fn node<'a>(workflow: &Workflow, index: usize, step: &'a StepPlan) -> Node<'a> {
    let condition = match step.run_if {
        Some(RunIf::OnCheckFailure) => Some("if that failed"),
        Some(RunIf::ReviewVerdictIsRevise) => Some("if told to revise"),
        Some(RunIf::Always) | None => None,
    };
    let stance = workflow.stances.as_ref().and_then(|stances| stances.get(index)).map(String::as_str);
    let notes = [
        condition,
        step.gate.map(|_| "accept or revise"),
        step.web_search.then_some("searches the web"),
        stance,
    ];
    let note = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    Node { name: &step.name, seat: &step.seat, note, is_conditional: condition.is_some() }
}

#[derive(Template)]
#[template(path = "providers.html")]
struct Providers<'a> {
    settings: &'a Settings,
}

impl Providers<'_> {
    fn price(&self, provider: &str, model: &str) -> String {
        match self.settings.price(&Seat { provider: provider.into(), model: model.into() }) {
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
