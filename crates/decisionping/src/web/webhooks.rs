//! A project's webhooks and their log.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::forms::Fields;
use super::view::SecretPage;
use super::visitor::Visitor;
use crate::directory::webhooks::Event;
use crate::directory::webhooks::Webhook;
use crate::model::Problem;
use crate::model::Result;
use crate::outbox::log::LogEntry;
use crate::words::phrase;

/// What the form for a new webhook starts with.
pub fn defaults() -> Fields {
    Fields::default().with("event", Event::ALL.into_iter().filter(|event| event.is_default()))
}

pub async fn add(v: Visitor, Path(id): Path<String>, Form(form): Form<Fields>) -> Result<Response> {
    let events = form.all("event").into_iter().map(str::parse).collect::<Result<Vec<Event>, _>>()?;
    if events.is_empty() && form.seen().is_some() {
        return Err(Problem::invalid(phrase!("choose-an-event")));
    }
    let webhook = v.principal.add_webhook(id.parse()?, form.text("url"), events).await?;
    let onward = v.href(format!("/webhooks/{}", webhook.id));
    let page = SecretPage::new(
        phrase!("signing-secret"),
        phrase!("signing-secret-explanation"),
        &webhook.secret,
        onward,
        v.words,
    );
    Ok(v.show("/projects", &page.heading, &page))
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
    Ok(v.show("/projects", phrase!("webhook"), &WebhookPage { v: &v, webhook, log }))
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = v.principal.remove_webhook(id.parse()?).await?;
    let project = format!("/projects/{}", webhook.project_id);
    Ok(v.confirm(&app.services, &project, phrase!("webhook-is-removed")).await)
}

pub async fn resend(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = v.principal.resend(id.parse()?).await?;
    let log = format!("/webhooks/{}", webhook.id);
    Ok(v.confirm(&app.services, &log, phrase!("delivery-is-queued")).await)
}
