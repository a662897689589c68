//! `webhook`.

use clap::Subcommand;
use serde_json::json;

use super::accounts::without_nulls;
use super::{Context, InProject};
use crate::Decisions;
use crate::error::Result;
use crate::store::audit::Actor;

#[derive(Subcommand)]
pub enum WebhookCommand {
    /// Post answered, expired and cancelled requests to a URL; shows the signing secret once
    Add {
        url: String,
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
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let store = &decisions.store;
        match self {
            Self::Add { url, to } => {
                let webhook = store
                    .add_webhook(to.load(store).await?, decisions.webhooks.vet(&url)?, Actor::operator())
                    .await?;
                context.console.note(format!("Webhook {}; its signing secret is shown once:", webhook.id));
                context.report(json!({"id": webhook.id, "secret": webhook.secret}), &webhook.secret);
            }
            Self::List(of) => {
                let webhooks = store.webhooks(of.load(store).await?.id).await?;
                let entries = webhooks.iter().map(|hook| {
                    let line = format!(
                        "{}  {}  {}",
                        hook.id,
                        hook.url,
                        hook.disabled_reason.as_deref().unwrap_or("ok")
                    );
                    (
                        without_nulls(json!({"id": hook.id, "url": hook.url, "error": hook.disabled_reason})),
                        line,
                    )
                });
                context.report_all(entries, "There are no webhooks.");
            }
            Self::Remove { id } => {
                store.remove_webhook(store.webhook(id.parse()?).await?, Actor::operator()).await?;
                context.report(json!({"id": id}), "Removed.");
            }
            Self::Log { id } => {
                let log = store.webhook_log(store.webhook(id.parse()?).await?.id).await?;
                let entries = log.iter().map(|entry| {
                    let line = format!("{}  {:.0}  {:7}  {}", entry.id, entry.at, entry.status, entry.error.as_deref().unwrap_or_default());
                    let json = json!({
                        "id": entry.id, "requestId": entry.request_id, "status": entry.status, "attempts": entry.attempts,
                        "at": entry.at, "error": entry.error,
                    });
                    (without_nulls(json), line)
                });
                context.report_all(entries, "Nothing has been sent yet.");
            }
            Self::Resend { delivery } => {
                let id = delivery.parse()?;
                store.resend(store.webhook_of_delivery(id).await?, id, Actor::operator()).await?;
                context.report(json!({"id": id}), "Queued.");
            }
        }
        Ok(())
    }
}
