//! What has yet to be sent.
//!
//! A job is claimed with a lease on its destination, sent outside any transaction, and then recorded. The
//! same lease, held a little longer, paces the destination. So every job is sent at least once, and one
//! destination never waits for another.

use std::time::Duration;

use storage::{Json, NOW, ToCell, Tx, insert_rows, row, sql};

use super::audit::{self, Action, Actor};
use super::chat_answers::{self, MessageRole};
use super::chats::{self, Chat};
use super::record::{Record, RequestRow};
use super::tokens::random_text;
use super::webhooks::{self, Webhook};
use super::{ChatId, JobId, Store, WebhookId, leases, settling, text};
use crate::db::{after, transact};
use crate::error::Result;
use crate::ids::named;
use crate::{Delivery, DeliveryStatus, Kind, RequestId};

/// Seconds until each further attempt: about two hours for a chat, three days for a webhook.
const CHAT_RETRIES: &[u64] = &[1, 2, 5, 15, 60, 300, 900, 1800, 3600];
const WEBHOOK_RETRIES: &[u64] = &[5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const LONGEST_PAUSE: Duration = Duration::from_secs(86_400);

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

    pub fn webhook(request: RequestId, webhook: WebhookId) -> Self {
        let (destination, channel) = (webhook.to_string(), webhooks::CHANNEL.to_owned());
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

/// A job that this process may now attempt.
#[derive(Clone)]
pub struct Claim {
    pub job: Job,
    pub record: Record,
    pub target: Target,
    holder: String,
}

#[derive(Clone)]
pub enum Target {
    Chat(Chat),
    Webhook(Webhook),
}

/// What came of one attempt.
#[derive(Debug)]
pub enum Attempt {
    /// A message went out; `last` unless more parts follow.
    Posted {
        message_id: String,
        last: bool,
    },
    Done,
    Failed(Failure),
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{cause}")]
    Transient { cause: String, retry_after: Option<Duration> },
    /// Sending the same again cannot help.
    #[error("{0}")]
    Permanent(String),
    /// The destination takes nothing any more.
    #[error("{0}")]
    Gone(String),
    #[error("the chat has a new address")]
    Moved(String),
}

impl Failure {
    pub fn transient(cause: impl Into<String>) -> Self {
        Self::Transient { cause: cause.into(), retry_after: None }
    }
}

pub async fn enqueue(tx: &mut Tx, jobs: Vec<NewJob>) -> Result<()> {
    let now = tx.now;
    for jobs in jobs.chunks(64) {
        tx.announce();
        let rows = jobs.iter().map(|job| {
            [
                JobId::generate().to_cell(),
                job.request.to_cell(),
                job.destination.to_cell(),
                job.channel.to_cell(),
                job.purpose.to_cell(),
                job.code.to_cell(),
                job.message_id.to_cell(),
                job.status().to_cell(),
                job.error.to_cell(),
                now.to_cell(),
            ]
        });
        let target = "dp_outbox (id, request_id, destination, channel, purpose, code, message_id, status, error, due_at)";
        insert_rows(tx, target, rows, "").run(tx).await?;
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

pub async fn chats_reached(tx: &mut Tx, request: RequestId) -> Result<Vec<ChatId>> {
    Ok(sql!("SELECT destination FROM dp_outbox WHERE request_id = $1 AND purpose = 'deliver'", request)
        .all(tx)
        .await?)
}

/// Sends the request again to each chat that has it and has nothing of it queued. Returns whether there was one.
pub async fn enqueue_reminders(tx: &mut Tx, request: &RequestRow) -> Result<bool> {
    let columns = Chat::COLUMNS;
    let mut chats: Vec<(String, Chat)> = sql!(
        "SELECT o.code, {columns} FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id = $1 AND o.purpose = 'deliver' AND o.status = 'sent'
         AND c.unlinked_at IS NULL AND c.disabled_reason IS NULL AND NOT EXISTS (SELECT 1 FROM dp_outbox q
             WHERE q.request_id = $1 AND q.destination = c.id AND q.purpose = 'remind' AND q.status = 'queued')",
        request.id
    )
    .all(tx)
    .await?;
    chats.retain(|(_, chat)| request.policy.may_reach(chat, &request.approvers));
    let any = !chats.is_empty();
    let job =
        |(code, chat): (_, Chat)| NewJob::to_chat(request.id, chat.id, chat.channel, Purpose::Remind, code);
    enqueue(tx, chats.into_iter().map(job).collect()).await?;
    Ok(any)
}

impl Store {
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

    /// The next job of up to `limit` free destinations, each leased for `term`.
    pub async fn claim_jobs(
        &self,
        channels: &[&'static str],
        limit: u32,
        term: Duration,
    ) -> Result<Vec<Claim>> {
        let free: Vec<String> = sql!(
            "SELECT destination FROM dp_outbox o WHERE status = 'queued' AND due_at <= {NOW} AND channel IN each($1)
             GROUP BY destination
             HAVING NOT EXISTS (SELECT 1 FROM dp_leases WHERE name = o.destination AND expires_at > {NOW})
             ORDER BY MIN(due_at) LIMIT $2",
            Json(channels),
            limit
        )
        .all(&mut self.db.read().await?)
        .await?;
        if free.is_empty() {
            return Ok(Vec::new());
        }
        transact!(self.db, |tx| {
            let mut claims = Vec::new();
            for destination in free {
                claims.extend(claim_next(tx, destination, term).await?);
            }
            Ok(claims)
        })
    }

    /// Records the attempt, and frees the destination after `pace`.
    pub async fn finish_job(&self, claim: Claim, attempt: Attempt, mut pace: Duration) -> Result<()> {
        transact!(self.db, |tx| {
            // The request may have been settled, or even pruned, while the attempt was under way.
            let current = RequestRow::select().and("WHERE r.id = ?", &claim.job.request_id).first(tx).await?;
            match (attempt, current) {
                (_, None) => {}
                (Attempt::Done, Some(row)) => mark_sent(tx, &claim, &row).await?,
                (Attempt::Posted { message_id, last }, Some(row)) => {
                    record_post(tx, &claim, &row, &message_id, last).await?
                }
                (Attempt::Failed(failure), Some(row)) => {
                    if let Failure::Transient { retry_after: Some(wait), .. } = failure {
                        pace = pace.max(wait.min(LONGEST_PAUSE));
                    }
                    record_failure(tx, &claim, &row, failure, pace).await?;
                }
            }
            leases::hold(tx, &claim.job.destination, &claim.holder, pace).await.map(drop)
        })
    }
}

async fn claim_next(tx: &mut Tx, destination: String, term: Duration) -> Result<Option<Claim>> {
    let columns = Job::COLUMNS;
    let next = sql!(
        "SELECT {columns} FROM dp_outbox WHERE destination = $1 AND status = 'queued' AND due_at <= $2
         ORDER BY CASE purpose WHEN 'refresh' THEN 0 ELSE 1 END, id LIMIT 1",
        destination,
        tx.now
    );
    let Some(job) = next.first::<Job>(tx).await? else { return Ok(None) };
    let row = settling::load_current(tx, job.request_id).await?;
    let is_moot = matches!(job.purpose, Purpose::Deliver | Purpose::Remind) && row.resolved_at.is_some();
    if is_moot {
        return skip_unsent(tx, row.id).await.map(|()| None);
    }
    let holder = random_text(16);
    if !leases::hold(tx, &destination, &holder, term).await? {
        return Ok(None);
    }
    let target = match job.purpose {
        Purpose::Webhook => Target::Webhook(Webhook::load(tx, destination.parse()?).await?),
        _ => Target::Chat(Chat::load(tx, destination.parse()?).await?),
    };
    Ok(Some(Claim { job, record: row.with_deliveries(tx).await?, target, holder }))
}

async fn record_post(
    tx: &mut Tx,
    claim: &Claim,
    row: &RequestRow,
    message_id: &str,
    last: bool,
) -> Result<()> {
    let Claim { job, record: sent, .. } = claim;
    let role = if last && row.kind != Kind::Notification { MessageRole::Buttons } else { MessageRole::Part };
    let code = job.code.as_deref().unwrap_or_default();
    chat_answers::remember_message(tx, job.destination.parse()?, message_id, row.id, code, role).await?;
    if !last {
        let progress = sql!(
            "UPDATE dp_outbox SET parts_sent = $2, attempts = 0, error = NULL WHERE id = $1",
            job.id,
            job.parts_sent + 1
        );
        return Ok(progress.run(tx).await?);
    }
    if (row.status, &row.votes, row.key_revoked_at)
        != (sent.row.status, &sent.row.votes, sent.row.key_revoked_at)
    {
        refresh_messages(tx, row.id).await?;
    }
    mark_sent(tx, claim, row).await
}

async fn mark_sent(tx: &mut Tx, claim: &Claim, row: &RequestRow) -> Result<()> {
    sql!("UPDATE dp_outbox SET status = 'sent', attempts = attempts + 1, error = NULL, finished_at = $2 WHERE id = $1", claim.job.id, tx.now)
        .run(tx)
        .await?;
    if matches!(claim.job.purpose, Purpose::Deliver | Purpose::Webhook) {
        audit::record(tx, row, Action::Delivered, &Actor::system(), Some(claim.target.describe())).await?;
    }
    match &claim.target {
        // Only a test message is sent to a disabled chat.
        Target::Chat(chat) if chat.disabled_reason.is_some() => chats::enable(tx, chat).await,
        _ => Ok(()),
    }
}

async fn record_failure(
    tx: &mut Tx,
    claim: &Claim,
    row: &RequestRow,
    failure: Failure,
    pace: Duration,
) -> Result<()> {
    let Claim { job, target, .. } = claim;
    let cause = text::excerpt(&failure.to_string(), 300);
    let schedule = if job.purpose == Purpose::Webhook { WEBHOOK_RETRIES } else { CHAT_RETRIES };
    let backoff = schedule
        .get(job.attempts as usize)
        .map(|&s| Duration::from_secs(s).mul_f64(rand::random_range(1.0..1.25)));
    let retry_in = match (&failure, target) {
        (Failure::Transient { retry_after: Some(_), .. }, _) => backoff.map(|_| pace),
        (Failure::Transient { .. }, _) => backoff,
        (Failure::Moved(address), Target::Chat(chat)) => {
            chats::move_chat(tx, &chat.channel, &chat.address, address).await?;
            backoff.map(|_| Duration::ZERO)
        }
        _ => None,
    };
    let status = if retry_in.is_some() { DeliveryStatus::Queued } else { DeliveryStatus::Failed };
    let was_queued = sql!(
        "UPDATE dp_outbox SET status = $2, attempts = attempts + 1, error = $3, due_at = $4, finished_at = $5
         WHERE id = $1 AND status = 'queued' RETURNING id",
        job.id,
        status,
        cause,
        after(tx.now, retry_in.unwrap_or_default()),
        retry_in.is_none().then_some(tx.now)
    );
    if was_queued.has_rows(tx).await? && retry_in.is_none() && job.purpose != Purpose::Refresh {
        audit::record(
            tx,
            row,
            Action::DeliveryFailed,
            &Actor::system(),
            Some(format!("{}: {cause}", target.describe())),
        )
        .await?;
    }
    match (failure, target) {
        (Failure::Gone(_), Target::Chat(chat)) => chats::disable(tx, chat, &cause).await,
        (Failure::Gone(_), Target::Webhook(webhook)) => webhooks::disable(tx, webhook, &cause).await,
        _ => Ok(()),
    }
}

impl Target {
    fn describe(&self) -> String {
        match self {
            Self::Chat(chat) => chat.describe(),
            Self::Webhook(webhook) => format!("webhook at {}", webhook.host()),
        }
    }
}
