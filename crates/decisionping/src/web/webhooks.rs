//! A project's webhooks and their log.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::forms::Fields;
use super::view::{self, SecretPage};
use super::visitor::Visitor;
use crate::directory::webhooks::Event;
use crate::directory::webhooks::Webhook;
use crate::model::Error;
use crate::model::Result;
use crate::outbox::log::LogEntry;

/// What the form for a new webhook starts with.
pub fn defaults() -> Fields {
    Fields::default().with("event", Event::ALL.into_iter().filter(|event| event.is_default()))
}

pub async fn add(v: Visitor, Path(id): Path<String>, Form(form): Form<Fields>) -> Result<Response> {
    let events = form.all("event").into_iter().map(str::parse).collect::<Result<Vec<Event>>>()?;
    if events.is_empty() && form.seen().is_some() {
        return Err(Error::invalid("Choose at least one event."));
    }
    let webhook = v.principal.add_webhook(id.parse()?, form.text("url"), events).await?;
    let page = SecretPage {
        heading: "The webhook's signing secret",
        explanation: "It is shown only now. Verify each delivery with it, using any Standard Webhooks library.",
        secret: &webhook.secret,
        snippets: Vec::new(),
        onward: v.href(format!("/webhooks/{}", webhook.id)),
        onward_label: "Done",
    };
    Ok(v.show("/projects", page.heading, &page))
}

#[derive(Template)]
#[template(path = "webhook.html")]
struct WebhookPage<'a> {
    v: &'a Visitor,
    webhook: Webhook,
    log: Vec<LogEntry>,
}

pub async fn page(v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = v.principal.webhook(id.parse()?).await?;
    let log = v.principal.webhook_log(webhook.id).await?;
    Ok(v.show("/projects", "Webhook", &WebhookPage { v: &v, webhook, log }))
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = v.principal.remove_webhook(id.parse()?).await?;
    let project = format!("/projects/{}", webhook.project_id);
    Ok(v.confirm(&app.services, &project, "The webhook is removed.").await)
}

pub async fn resend(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = v.principal.resend(id.parse()?).await?;
    let log = format!("/webhooks/{}", webhook.id);
    Ok(v.confirm(&app.services, &log, "The delivery is queued to be sent again.").await)
}
