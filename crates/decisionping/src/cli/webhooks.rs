//! `webhook`.

use std::sync::Arc;

use clap::Subcommand;
use mcp_core::console::without_nulls;
use serde_json::json;

use super::{Context, InProject};
use crate::admin::Principal;
use crate::directory::webhooks::Event;
use crate::model::{Result, WebhookId};
use crate::services::Services;

#[derive(Subcommand)]
pub enum WebhookCommand {
    /// Post the news of requests to a URL; shows the signing secret once
    Add {
        url: String,
        /// request.created, request.answered, request.expired or request.cancelled. Repeatable. Default: the last three
        #[arg(long, value_parser = str::parse::<Event>)]
        event: Vec<Event>,
        #[command(flatten)]
        to: InProject,
    },
    /// List a project's webhooks
    List(InProject),
    /// Remove a webhook
    Remove { id: String },
    /// Show a webhook's latest deliveries
    Log { id: String },
    /// Send a delivery from the log again
    Resend { delivery: String },
}

impl WebhookCommand {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Add { url, event, to } => {
                let (operator, project) = to.load(services).await?;
                let webhook = operator.add_webhook(project, &url, event).await?;
                context.console.note(format!("Webhook {}; its signing secret is shown once:", webhook.id));
                context.report(json!({"id": webhook.id, "secret": webhook.secret}), &webhook.secret);
            }
            Self::List(of) => {
                let (operator, project) = of.load(services).await?;
                let webhooks = operator.webhooks(project).await?;
                let entries = webhooks.iter().map(|(hook, trouble)| {
                    let trouble = trouble.as_ref().map(ToString::to_string);
                    let line = format!("{}  {}  {}  ({})", hook.id, hook.url, trouble.as_deref().unwrap_or("ok"), hook.events().join(", "));
                    (without_nulls(json!({"id": hook.id, "url": hook.url, "events": hook.events(), "error": trouble})), line)
                });
                context.report_all(entries, "There are no webhooks.");
            }
            Self::Remove { id } => {
                let id = id.parse()?;
                operator_of(services, id).await?.remove_webhook(id).await?;
                context.report(json!({"id": id}), "Removed.");
            }
            Self::Log { id } => {
                let id = id.parse()?;
                let log = operator_of(services, id).await?.webhook_log(id).await?;
                let entries = log.iter().map(|entry| {
                    let error = entry.error.as_ref().map(ToString::to_string);
                    let line = format!("{}  {:.0}  {:7}  {}", entry.id, entry.at, entry.status, error.as_deref().unwrap_or_default());
                    let json = json!({
                        "id": entry.id, "requestId": entry.request_id, "status": entry.status, "attempts": entry.attempts,
                        "at": entry.at, "error": error,
                    });
                    (without_nulls(json), line)
                });
                context.report_all(entries, "Nothing has been sent yet.");
            }
            Self::Resend { delivery } => {
                let id = delivery.parse()?;
                operator_of(services, services.outbox.webhook_of_delivery(id).await?)
                    .await?
                    .resend(id)
                    .await?;
                context.report(json!({"id": id}), "Queued.");
            }
        }
        Ok(())
    }
}

/// The operator, in the webhook's workspace.
async fn operator_of(services: &Arc<Services>, webhook: WebhookId) -> Result<Principal> {
    Principal::operator(services, services.directory.webhook(webhook).await?.workspace_id).await
}
