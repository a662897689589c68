//! A webhook's deliveries, as its admins see them.

use jiff::Timestamp;
use storage::{row, sql};

use super::Outbox;
use crate::model::{DeliveryStatus, JobId, RequestId, Result, WebhookId};

row! {
    pub struct LogEntry {
        id: JobId = "id",
        request_id: RequestId = "request_id",
        status: DeliveryStatus = "status",
        attempts: u32 = "attempts",
        error: Option<String> = "error",
        /// When it finished, or when it is next tried.
        at: Timestamp = "COALESCE(finished_at, due_at)",
    }
}

impl Outbox {
    /// The latest deliveries, newest first.
    pub async fn webhook_log(&self, webhook: WebhookId) -> Result<Vec<LogEntry>> {
        let columns = LogEntry::COLUMNS;
        Ok(sql!("SELECT {columns} FROM dp_outbox WHERE destination = $1 ORDER BY id DESC LIMIT 100", webhook)
            .all(&mut self.db.read().await?)
            .await?)
    }

    pub async fn webhook_of_delivery(&self, delivery: JobId) -> Result<WebhookId> {
        let webhook = sql!(
            "SELECT h.id FROM dp_webhooks h JOIN dp_outbox o ON o.destination = h.id WHERE o.id = $1",
            delivery
        );
        Ok(webhook.one(&mut self.db.read().await?, "delivery").await?)
    }
}
