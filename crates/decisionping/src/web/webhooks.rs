//! A project's webhooks and their log.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use serde::Deserialize;

use super::view::{self, SecretPage};
use super::visitor::Visitor;
use super::{App, projects};
use crate::Error;
use crate::error::Result;
use crate::store::webhooks::{LogEntry, Webhook};

#[derive(Deserialize)]
pub struct NewWebhook {
    url: String,
}

pub async fn add(
    State(app): State<App>,
    v: Visitor,
    Path(id): Path<String>,
    Form(form): Form<NewWebhook>,
) -> Result<Response> {
    let project = projects::load(&app, &v, &id).await?;
    let webhook = app.store.add_webhook(project, app.decisions.webhooks.vet(&form.url)?, v.actor()).await?;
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

pub async fn page(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = ours(&v, app.store.webhook(id.parse()?).await?)?;
    let log = app.store.webhook_log(webhook.id).await?;
    Ok(v.show("/projects", "Webhook", &WebhookPage { v: &v, webhook, log }))
}

pub async fn remove(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let webhook = ours(&v, app.store.webhook(id.parse()?).await?)?;
    let project = format!("/projects/{}", webhook.project_id);
    app.store.remove_webhook(webhook, v.actor()).await?;
    Ok(v.confirm(&app.store, &project, "The webhook is removed.").await)
}

pub async fn resend(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let delivery = id.parse()?;
    let webhook = ours(&v, app.store.webhook_of_delivery(delivery).await?)?;
    let log = format!("/webhooks/{}", webhook.id);
    app.store.resend(webhook, delivery, v.actor()).await?;
    Ok(v.confirm(&app.store, &log, "The delivery is queued to be sent again.").await)
}

fn ours(v: &Visitor, webhook: Webhook) -> Result<Webhook> {
    Some(webhook)
        .filter(|webhook| webhook.workspace_id == v.workspace.id)
        .ok_or_else(|| Error::no_such("webhook"))
}
