//! Queueing messages and webhooks, in the transaction of the change that causes them.

use std::collections::BTreeMap;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use storage::{Json, ToCell, Tx, insert_rows, row, sql};

use super::queues::{Lane, Lengths, MAX_QUEUED};
use crate::audit::RequestIds;
use crate::directory::chats::Chat;
use crate::directory::keys::Key;
use crate::directory::tokens::random_text;
use crate::directory::webhooks::Event;
use crate::directory::webhooks::Webhook;
use crate::model::ids::named;
use crate::model::{ChatId, Delivery, DeliveryStatus, JobId, RequestId, Result};
use crate::words::{Cause, phrase};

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
    request: RequestIds,
    destination: String,
    channel: String,
    purpose: Purpose,
    lane: Lane,
    code: Option<String>,
    message_id: Option<String>,
    event: Option<Event>,
    topic: Option<String>,
    /// Why it has failed from the start.
    error: Option<Cause>,
}

impl NewJob {
    pub fn deliver(request: RequestIds, chat: &Chat, lane: Lane) -> Self {
        Self {
            error: chat.disabled_reason.clone(),
            ..Self::to_chat(request, chat, Purpose::Deliver, lane, random_text(8))
        }
    }

    /// The same for a new request, which fails at once if its project's queue for that chat is full.
    pub fn deliver_new(
        request: RequestIds,
        chat: &Chat,
        lane: Lane,
        topic: Option<String>,
        lengths: &mut Lengths,
    ) -> Self {
        let mut job = Self { topic, ..Self::deliver(request, chat, lane) };
        if job.error.is_none() && !lengths.admit(chat.id, lane) {
            job.error = Some(phrase!("delivery-queue-full", max_queued = MAX_QUEUED).into());
        }
        job
    }

    /// A disabled webhook gets a failed delivery, which can be sent again.
    fn webhook(request: RequestIds, webhook: &Webhook, event: Event) -> Self {
        Self {
            request,
            destination: webhook.id.to_string(),
            channel: WEBHOOK_CHANNEL.to_owned(),
            purpose: Purpose::Webhook,
            lane: Lane::Notification,
            code: None,
            message_id: None,
            event: Some(event),
            topic: None,
            error: webhook
                .disabled_reason
                .as_ref()
                .map(|reason| phrase!("delivery-webhook-disabled", reason).into()),
        }
    }

    fn to_chat(request: RequestIds, chat: &Chat, purpose: Purpose, lane: Lane, code: String) -> Self {
        let (destination, channel) = (chat.id.to_string(), chat.channel.clone());
        Self {
            request,
            destination,
            channel,
            purpose,
            lane,
            code: Some(code),
            message_id: None,
            event: None,
            topic: None,
            error: None,
        }
    }

    pub fn delivery(&self, chat: &Chat) -> Delivery {
        Delivery {
            channel: self.channel.clone(),
            chat: chat.title.clone(),
            status: self.status(),
            error: self.error.as_ref().map(Cause::to_string),
            cause: self.error.clone(),
        }
    }

    fn status(&self) -> DeliveryStatus {
        if self.error.is_some() { DeliveryStatus::Failed } else { DeliveryStatus::Queued }
    }
}

/// Whether each of a request's files has reached a chat, as far as they have been tried.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SentFiles {
    /// By index.
    pub attachments: BTreeMap<usize, bool>,
    /// A long message goes as a file too.
    pub message: Option<bool>,
}

impl SentFiles {
    /// Has those that were given up tried again.
    pub fn forget_failures(&mut self) {
        self.attachments.retain(|_, was_sent| *was_sent);
        self.message.take_if(|was_sent| !*was_sent);
    }
}

row! {
    pub struct Job {
        id: JobId = "id",
        request_id: RequestId = "request_id",
        destination: String = "destination",
        purpose: Purpose = "purpose",
        lane: i64 = "lane",
        code: Option<String> = "code",
        message_id: Option<String> = "message_id",
        attempts: u32 = "attempts",
        parts_sent: u32 = "parts_sent",
        event: Option<Event> = "event",
        /// Edits and reminders say the same of the files as the first message did.
        files: Option<Json<SentFiles>> = "(SELECT d.files FROM dp_outbox d WHERE d.request_id = dp_outbox.request_id
            AND d.destination || '' = dp_outbox.destination AND d.purpose = 'deliver' LIMIT 1)",
    }
}

pub async fn enqueue(tx: &mut Tx, jobs: Vec<NewJob>) -> Result<()> {
    let now = tx.now;
    for jobs in jobs.chunks(200) {
        tx.announce();
        let rows = jobs.iter().map(|job| {
            [
                ("id", JobId::generate().to_cell()),
                ("request_id", job.request.request.to_cell()),
                ("project_id", job.request.project.to_cell()),
                ("lane", job.lane.to_cell()),
                ("destination", job.destination.to_cell()),
                ("channel", job.channel.to_cell()),
                ("purpose", job.purpose.to_cell()),
                ("code", job.code.to_cell()),
                ("message_id", job.message_id.to_cell()),
                ("event", job.event.to_cell()),
                ("topic", job.topic.to_cell()),
                ("status", job.status().to_cell()),
                ("error", job.error.as_ref().map(|cause| &cause.english).to_cell()),
                ("error_phrase", job.error.as_ref().and_then(Cause::data).to_cell()),
                ("due_at", now.to_cell()),
            ]
        });
        insert_rows(tx, "dp_outbox", rows, "").run(tx).await?;
    }
    Ok(())
}

/// SQL for "this job is queued", in a query that starts from ids. Put plainly, it tempts PostgreSQL to scan the
/// index of all that is queued.
pub const IS_QUEUED: &str = "status || '' = 'queued'";

/// A settled request is not sent.
pub async fn skip_unsent(tx: &mut Tx, requests: &[RequestId]) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_outbox SET status = 'skipped', finished_at = $2
         WHERE request_id IN each($1) AND {IS_QUEUED} AND purpose IN ('deliver', 'remind')",
        Json(requests),
        tx.now
    )
    .run(tx)
    .await?)
}

/// Ends all that is queued for a destination.
pub async fn abandon(tx: &mut Tx, destination: &str, status: DeliveryStatus, cause: &Cause) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_outbox SET status = $2, error = $3, error_phrase = $5, finished_at = $4
         WHERE destination = $1 AND status = 'queued'",
        destination,
        status,
        cause.english,
        tx.now,
        cause.data()
    )
    .run(tx)
    .await?)
}

/// Queues an edit of every copy of these requests' messages.
pub async fn refresh_messages(tx: &mut Tx, requests: &[RequestIds], lane: Lane) -> Result<()> {
    let (columns, by_id) = (Chat::COLUMNS, by_id(requests));
    let ids = Json(by_id.keys().collect::<Vec<_>>());
    let copies: Vec<(RequestId, String, String, Chat)> = sql!(
        "SELECT m.request_id, m.code, m.message_id, {columns} FROM dp_messages m JOIN dp_chats c ON c.id = m.chat_id
         WHERE m.request_id IN each($1) AND m.role = 'buttons' AND c.unlinked_at IS NULL AND c.disabled_reason IS NULL",
        ids
    ).all(tx).await?;
    if !copies.is_empty() {
        // An edit in flight may show the older state, so it is replaced rather than relied on.
        sql!("DELETE FROM dp_outbox WHERE request_id IN each($1) AND purpose = 'refresh'", ids)
            .run(tx)
            .await?;
    }
    let job = |(request, code, message_id, chat)| {
        let job = NewJob::to_chat(*by_id.get(&request)?, &chat, Purpose::Refresh, lane, code);
        Some(NewJob { message_id: Some(message_id), ..job })
    };
    enqueue(tx, copies.into_iter().filter_map(job).collect()).await
}

/// Has the chats show that the key of a pending question is revoked.
pub async fn refresh_questions_of(tx: &mut Tx, key: &Key) -> Result<()> {
    const MAX_MARKED: u32 = 1000;
    let columns = RequestIds::COLUMNS;
    let shown = sql!(
        "SELECT {columns} FROM dp_requests r WHERE project_id = $1 AND status = 'pending' AND key_id = $2
         AND EXISTS (SELECT 1 FROM dp_messages WHERE request_id = r.id) ORDER BY id DESC LIMIT {MAX_MARKED}",
        key.project_id,
        key.id
    );
    let shown = shown.all(tx).await?;
    refresh_messages(tx, &shown, Lane::Edit).await
}

/// Each of these requests with each chat that it has been queued for.
pub async fn chats_reached(tx: &mut Tx, requests: &[RequestId]) -> Result<HashSet<(RequestId, ChatId)>> {
    let reached = sql!(
        "SELECT request_id, destination FROM dp_outbox WHERE request_id IN each($1) AND purpose = 'deliver'",
        Json(requests)
    );
    Ok(reached.all(tx).await?.into_iter().collect())
}

/// Queues each event for those of its project's webhooks that want it.
pub async fn enqueue_webhooks(tx: &mut Tx, events: &[(RequestIds, Event)]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let projects: HashSet<_> = events.iter().map(|(request, _)| request.project).collect();
    let webhooks: Vec<Webhook> =
        Webhook::select().and("WHERE h.project_id IN each(?)", &Json(projects)).all(tx).await?;
    let mut jobs = Vec::new();
    for (request, event) in events {
        let own =
            webhooks.iter().filter(|webhook| webhook.project_id == request.project && webhook.wants(*event));
        jobs.extend(own.map(|webhook| NewJob::webhook(*request, webhook, *event)));
    }
    enqueue(tx, jobs).await
}

/// Sends each request again to each `wanted` chat that has it and has no reminder of it queued. Gives the
/// requests that had such a chat.
pub async fn enqueue_reminders(
    tx: &mut Tx,
    requests: &[RequestIds],
    wanted: impl Fn(RequestId, &Chat) -> bool,
) -> Result<HashSet<RequestId>> {
    let (columns, by_id) = (Chat::COLUMNS, by_id(requests));
    let rows: Vec<(RequestId, Purpose, String, Chat)> = sql!(
        "SELECT o.request_id, o.purpose, o.code, {columns} FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id IN each($1) AND o.purpose || ' ' || o.status IN ('deliver sent', 'remind queued')
         AND c.unlinked_at IS NULL AND c.disabled_reason IS NULL",
        Json(by_id.keys().collect::<Vec<_>>())
    ).all(tx).await?;
    let (queued, mut sent): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.1 == Purpose::Remind);
    let queued: HashSet<_> = queued.into_iter().map(|(request, .., chat)| (request, chat.id)).collect();
    sent.retain(|(request, .., chat)| wanted(*request, chat) && !queued.contains(&(*request, chat.id)));
    let reminded = sent.iter().map(|(request, ..)| *request).collect();
    let job = |(request, _, code, chat)| {
        Some(NewJob::to_chat(*by_id.get(&request)?, &chat, Purpose::Remind, Lane::Repeat, code))
    };
    enqueue(tx, sent.into_iter().filter_map(job).collect()).await?;
    Ok(reminded)
}

fn by_id(requests: &[RequestIds]) -> HashMap<RequestId, RequestIds> {
    requests.iter().map(|ids| (ids.request, *ids)).collect()
}
