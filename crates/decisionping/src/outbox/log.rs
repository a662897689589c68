//! A webhook's deliveries, as its admins see them.

use jiff::Timestamp;
use storage::{row, sql};

use super::{CAUSE, Outbox, leases};
use crate::directory::webhooks::Webhook;
use crate::model::{DeliveryStatus, JobId, RequestId, Result, WebhookId};
use crate::words::Cause;

row! {
    pub struct LogEntry {
        id: JobId = "id",
        request_id: RequestId = "request_id",
        status: DeliveryStatus = "status",
        attempts: u32 = "attempts",
        error: Option<Cause> = "COALESCE(error_phrase, '') || '\n' || error",
        /// When it finished, or when it is next tried.
        at: Timestamp = "COALESCE(finished_at, due_at)",
    }
}

impl Outbox {
    /// The latest deliveries, newest first.
    pub async fn webhook_log(&self, webhook: WebhookId) -> Result<Vec<LogEntry>> {
        let (columns, held, conn) = (LogEntry::COLUMNS, leases::is_held(), &mut self.db.read().await?);
        let log = sql!(
            "SELECT {columns} FROM dp_outbox WHERE destination = $1 ORDER BY id DESC LIMIT 100",
            webhook
        );
        let mut log: Vec<LogEntry> = log.readable(conn).await?;
        // The receiver may have asked for a pause, which holds for all of its deliveries.
        let rest =
            sql!("SELECT expires_at FROM dp_leases WHERE name = $1 AND holder = '' AND {held}", webhook);
        if let Some(end) = rest.first(conn).await? {
            let queued = log.iter_mut().filter(|entry| entry.status == DeliveryStatus::Queued);
            queued.for_each(|entry| entry.at = entry.at.max(end));
        }
        Ok(log)
    }

    /// Why the webhook is disabled, or why its latest attempt failed.
    pub async fn webhook_trouble(&self, webhook: &Webhook) -> Result<Option<Cause>> {
        let latest = sql!(
            "SELECT {CAUSE} FROM dp_outbox WHERE destination = $1 AND attempts > 0 ORDER BY id DESC LIMIT 1",
            webhook.id
        );
        let error: Option<Option<Cause>> = latest.first(&mut self.db.read().await?).await?;
        Ok(webhook.disabled_reason.clone().or(error.flatten()))
    }

    pub async fn webhook_of_delivery(&self, delivery: JobId) -> Result<WebhookId> {
        let webhook = sql!(
            "SELECT h.id FROM dp_webhooks h JOIN dp_outbox o ON o.destination = h.id WHERE o.id = $1",
            delivery
        );
        Ok(webhook.one(&mut self.db.read().await?, "delivery").await?)
    }
}
