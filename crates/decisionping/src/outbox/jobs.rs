//! Queueing messages and webhooks, in the transaction of the change that causes them.

use storage::{Json, NOW, ToCell, Tx, insert_rows, row, sql};

use super::Outbox;
use crate::directory::chats::Chat;
use crate::directory::keys::Key;
use crate::directory::tokens::random_text;
use crate::directory::webhooks::Webhook;
use crate::model::ids::named;
use crate::model::{ChatId, Delivery, DeliveryStatus, JobId, ProjectId, RequestId, Result, WebhookId};

/// The channel of webhook jobs.
pub const WEBHOOK_CHANNEL: &str = "webhook";

named! {
    pub enum Purpose {
        Deliver = "deliver",
        Remind = "remind",
        /// Edit a sent message to show where its request stands.
        Refresh = "refresh",
        Webhook = "webhook",
    }
}

pub struct NewJob {
    request: RequestId,
    destination: String,
    channel: String,
    purpose: Purpose,
    code: Option<String>,
    message_id: Option<String>,
    /// Why it has failed from the start.
    error: Option<String>,
}

impl NewJob {
    pub fn deliver(request: RequestId, chat: &Chat) -> Self {
        let job = Self::to_chat(request, chat.id, chat.channel.clone(), Purpose::Deliver, random_text(8));
        Self { error: chat.disabled_reason.clone(), ..job }
    }

    fn webhook(request: RequestId, webhook: WebhookId) -> Self {
        let (destination, channel) = (webhook.to_string(), WEBHOOK_CHANNEL.to_owned());
        Self {
            request,
            destination,
            channel,
            purpose: Purpose::Webhook,
            code: None,
            message_id: None,
            error: None,
        }
    }

    fn to_chat(request: RequestId, chat: ChatId, channel: String, purpose: Purpose, code: String) -> Self {
        Self {
            request,
            destination: chat.to_string(),
            channel,
            purpose,
            code: Some(code),
            message_id: None,
            error: None,
        }
    }

    pub fn delivery(&self, chat: &Chat) -> Delivery {
        Delivery {
            channel: self.channel.clone(),
            chat: chat.title.clone(),
            status: self.status(),
            error: self.error.clone(),
        }
    }

    fn status(&self) -> DeliveryStatus {
        if self.error.is_some() { DeliveryStatus::Failed } else { DeliveryStatus::Queued }
    }
}

row! {
    pub struct Job {
        id: JobId = "id",
        request_id: RequestId = "request_id",
        destination: String = "destination",
        purpose: Purpose = "purpose",
        code: Option<String> = "code",
        message_id: Option<String> = "message_id",
        attempts: u32 = "attempts",
        parts_sent: u32 = "parts_sent",
    }
}

pub async fn enqueue(tx: &mut Tx, jobs: Vec<NewJob>) -> Result<()> {
    let now = tx.now;
    for jobs in jobs.chunks(64) {
        tx.announce();
        let rows = jobs.iter().map(|job| {
            [
                ("id", JobId::generate().to_cell()),
                ("request_id", job.request.to_cell()),
                ("destination", job.destination.to_cell()),
                ("channel", job.channel.to_cell()),
                ("purpose", job.purpose.to_cell()),
                ("code", job.code.to_cell()),
                ("message_id", job.message_id.to_cell()),
                ("status", job.status().to_cell()),
                ("error", job.error.to_cell()),
                ("due_at", now.to_cell()),
            ]
        });
        insert_rows(tx, "dp_outbox", rows, "").run(tx).await?;
    }
    Ok(())
}

/// A settled request is not sent.
pub async fn skip_unsent(tx: &mut Tx, request: RequestId) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_outbox SET status = 'skipped', finished_at = $2
         WHERE request_id = $1 AND status = 'queued' AND purpose IN ('deliver', 'remind')",
        request,
        tx.now
    )
    .run(tx)
    .await?)
}

/// Ends all that is queued for a destination.
pub async fn abandon(tx: &mut Tx, destination: &str, status: DeliveryStatus, cause: &str) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_outbox SET status = $2, error = $3, finished_at = $4 WHERE destination = $1 AND status = 'queued'",
        destination,
        status,
        cause,
        tx.now
    )
    .run(tx)
    .await?)
}

/// Queues an edit of every copy of the request's message.
pub async fn refresh_messages(tx: &mut Tx, request: RequestId) -> Result<()> {
    let copies: Vec<(ChatId, String, String, String)> = sql!(
        "SELECT c.id, c.channel, m.code, m.message_id FROM dp_messages m JOIN dp_chats c ON c.id = m.chat_id
         WHERE m.request_id = $1 AND m.role = 'buttons' AND c.unlinked_at IS NULL AND c.disabled_reason IS NULL",
        request
    )
    .all(tx)
    .await?;
    if !copies.is_empty() {
        // An edit in flight may show the older state, so it is replaced rather than relied on.
        sql!("DELETE FROM dp_outbox WHERE request_id = $1 AND purpose = 'refresh'", request).run(tx).await?;
    }
    let job = |(chat, channel, code, message_id)| NewJob {
        message_id: Some(message_id),
        ..NewJob::to_chat(request, chat, channel, Purpose::Refresh, code)
    };
    enqueue(tx, copies.into_iter().map(job).collect()).await
}

/// Has the chats show that the key of a pending question is revoked.
pub async fn refresh_questions_of(tx: &mut Tx, key: &Key) -> Result<()> {
    const MAX_MARKED: u32 = 1000;
    let shown = sql!(
        "SELECT id FROM dp_requests r WHERE project_id = $1 AND status = 'pending' AND key_id = $2
         AND EXISTS (SELECT 1 FROM dp_messages WHERE request_id = r.id) ORDER BY id DESC LIMIT {MAX_MARKED}",
        key.project_id,
        key.id
    );
    for request in shown.all(tx).await? {
        refresh_messages(tx, request).await?;
    }
    Ok(())
}

pub async fn chats_reached(tx: &mut Tx, request: RequestId) -> Result<Vec<ChatId>> {
    Ok(sql!("SELECT destination FROM dp_outbox WHERE request_id = $1 AND purpose = 'deliver'", request)
        .all(tx)
        .await?)
}

/// Queues the request's outcome for each of its project's webhooks.
pub async fn enqueue_webhooks(tx: &mut Tx, project: ProjectId, request: RequestId) -> Result<()> {
    let webhooks = Webhook::of_project(tx, project).await?;
    let active = webhooks.iter().filter(|webhook| webhook.disabled_reason.is_none());
    let jobs = active.map(|webhook| NewJob::webhook(request, webhook.id)).collect();
    enqueue(tx, jobs).await
}

/// Sends the request again to each `wanted` chat that has it and has nothing of it queued. Returns whether
/// there was one.
pub async fn enqueue_reminders(
    tx: &mut Tx,
    request: RequestId,
    wanted: impl Fn(&Chat) -> bool,
) -> Result<bool> {
    let columns = Chat::COLUMNS;
    let mut chats: Vec<(String, Chat)> = sql!(
        "SELECT o.code, {columns} FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id = $1 AND o.purpose = 'deliver' AND o.status = 'sent'
         AND c.unlinked_at IS NULL AND c.disabled_reason IS NULL AND NOT EXISTS (SELECT 1 FROM dp_outbox q
             WHERE q.request_id = $1 AND q.destination = c.id AND q.purpose = 'remind' AND q.status = 'queued')",
        request
    )
    .all(tx)
    .await?;
    chats.retain(|(_, chat)| wanted(chat));
    let any = !chats.is_empty();
    let job =
        |(code, chat): (_, Chat)| NewJob::to_chat(request, chat.id, chat.channel, Purpose::Remind, code);
    enqueue(tx, chats.into_iter().map(job).collect()).await?;
    Ok(any)
}

impl Outbox {
    /// Whether anything is due on these channels, including what waits for its destination's lease.
    pub async fn has_due_jobs(&self, channels: &[&'static str]) -> Result<bool> {
        Ok(sql!("SELECT 1 FROM dp_outbox WHERE status = 'queued' AND due_at <= {NOW} AND channel IN each($1) LIMIT 1", Json(channels))
            .has_rows(&mut self.db.read().await?)
            .await?)
    }

    pub async fn count_queued_jobs(&self) -> Result<i64> {
        Ok(sql!("SELECT COUNT(*) FROM dp_outbox WHERE status = 'queued'")
            .one(&mut self.db.read().await?, "count")
            .await?)
    }
}
