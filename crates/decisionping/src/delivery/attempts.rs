//! Recording what came of an attempt, and when the next one is due.

use std::time::Duration;

use storage::Json;
use storage::{Tx, sql};

use super::claiming::{Claim, Target};
use super::digests::Digest;
use super::{Deliveries, reachability, webhooks};
use crate::audit::{self, Action, Actor};
use crate::db::{after, milliseconds, transact};
use crate::delivery::DeliveryError;
use crate::model::{DeliveryStatus, Result};
use crate::outbox::jobs::SentFiles;
use crate::outbox::jobs::{self, IS_QUEUED, Purpose};
use crate::outbox::messages::{self, MessageRole};
use crate::outbox::queues::Lane;
use crate::outbox::topics;
use crate::outbox::{digests, leases};
use crate::requests::record::RequestRow;
use crate::words::{Phrase, phrase};

/// Seconds until each further attempt: about two hours for a chat, three days for a webhook.
const CHAT_RETRIES: &[u64] = &[1, 2, 5, 15, 60, 300, 900, 1800, 3600];
const WEBHOOK_RETRIES: &[u64] = &[5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(86_400);

/// What came of one attempt.
#[derive(Clone)]
pub enum Attempt {
    /// A message went out; `last` unless more parts follow.
    Posted {
        message_id: Option<String>,
        last: bool,
    },
    /// A file went out, or was given up because of `failure`.
    Enclosed {
        message_id: Option<String>,
        files: SentFiles,
        failure: Option<Phrase>,
    },
    Done,
    /// The outcome went out as a message of its own, which must not be repeated.
    Concluded,
    /// The channel does not show this change.
    NotNeeded,
    Failed(DeliveryError),
}

impl Deliveries {
    /// Records the attempt, and frees the destination after `pace`.
    pub async fn finish_job(
        &self,
        claim: Claim,
        digest: Digest,
        attempt: Attempt,
        pace: Duration,
    ) -> Result<()> {
        transact!(self.db, self.recording, |tx| {
            let failure = if let Attempt::Failed(failure) = &attempt { Some(failure) } else { None };
            let asked_for =
                failure.and_then(DeliveryError::retry_after).unwrap_or_default().min(LONGEST_PAUSE);
            leases::rest(tx, &claim.job.destination, &claim.holder, pace.max(asked_for)).await?;
            // A chat that is gone or has moved says nothing about its service.
            if let Target::Chat(chat) = &claim.target
                && !matches!(attempt, Attempt::Enclosed { failure: Some(_), .. } | Attempt::NotNeeded)
                && !matches!(failure, Some(DeliveryError::Gone(_) | DeliveryError::Moved(_)))
            {
                leases::count_send(tx, &chat.channel, failure.is_none()).await?;
            }
            if let Some(longest) = digest.interval.filter(|_| failure.is_none()) {
                digests::pause(tx, &claim.job.destination, longest).await?;
            }
            for other in &digest.others {
                record(tx, other, attempt.clone(), asked_for).await?;
            }
            record(tx, &claim, attempt, asked_for).await
        })
    }
}

async fn record(tx: &mut Tx, claim: &Claim, attempt: Attempt, asked_for: Duration) -> Result<()> {
    // The request may have been settled, or even pruned, while the attempt was under way.
    let current = RequestRow::select().and("WHERE r.id = ?", &claim.job.request_id).first(tx).await?;
    let Some(row) = &current else { return Ok(()) };
    match attempt {
        Attempt::Done | Attempt::NotNeeded => mark_sent(tx, claim, row).await,
        Attempt::Concluded => {
            messages::close(tx, claim.job.destination.parse()?, row.id).await?;
            mark_sent(tx, claim, row).await
        }
        Attempt::Posted { message_id, last } => record_post(tx, claim, row, message_id, last).await,
        Attempt::Enclosed { message_id, files, failure } => {
            record_enclosure(tx, claim, row, message_id, files, failure).await
        }
        Attempt::Failed(failure) => record_failure(tx, claim, row, failure, asked_for).await,
    }
}

async fn record_enclosure(
    tx: &mut Tx,
    Claim { job, target, .. }: &Claim,
    row: &RequestRow,
    message_id: Option<String>,
    files: SentFiles,
    failure: Option<Phrase>,
) -> Result<()> {
    if let Some((message_id, code)) = message_id.zip(job.code.as_deref()) {
        messages::remember(tx, job.destination.parse()?, &message_id, row.id, code, MessageRole::Part)
            .await?;
    }
    if let Some(failure) = &failure {
        let detail = phrase!("event-file-not-sent", chat = target.describe(), failure);
        audit::record(tx, row.ids(), Action::DeliveryFailed, &Actor::system(), Some(detail)).await?;
    }
    // The message follows at once, or people would take another request's file for its own.
    let attempts = if failure.is_some() { job.attempts } else { 0 };
    Ok(sql!(
        "UPDATE dp_outbox SET files = $2, attempts = $3, lane = $4 WHERE id = $1",
        job.id,
        Json(files),
        attempts,
        Lane::Continuation
    )
    .run(tx)
    .await?)
}

async fn record_post(
    tx: &mut Tx,
    claim: &Claim,
    row: &RequestRow,
    message_id: Option<String>,
    last: bool,
) -> Result<()> {
    let Claim { job, record: sent, .. } = claim;
    let role = if last && row.content.takes_an_answer() { MessageRole::Buttons } else { MessageRole::Part };
    let code = job.code.as_deref().unwrap_or_default();
    if let Some(message_id) = message_id {
        messages::remember(tx, job.destination.parse()?, &message_id, row.id, code, role).await?;
        if let Some(topic) = row.content.details.topic.as_ref().filter(|_| last) {
            topics::remember(tx, job.destination.parse()?, row.ids(), topic, &message_id).await?;
        }
    }
    if !last {
        let progress = sql!(
            "UPDATE dp_outbox SET parts_sent = $2, attempts = 0, error = NULL, lane = $3 WHERE id = $1",
            job.id,
            job.parts_sent + 1,
            Lane::Continuation
        );
        return Ok(progress.run(tx).await?);
    }
    let shown = |row: &RequestRow| {
        (row.status, row.votes.clone(), row.revision(), row.key_revoked_at, row.audience())
    };
    if shown(row) != shown(&sent.row) {
        jobs::refresh_messages(tx, &[row.ids()], Lane::Receipt).await?;
    }
    mark_sent(tx, claim, row).await
}

async fn mark_sent(tx: &mut Tx, claim: &Claim, row: &RequestRow) -> Result<()> {
    sql!("UPDATE dp_outbox SET status = 'sent', attempts = attempts + 1, error = NULL, finished_at = $2 WHERE id = $1", claim.job.id, tx.now)
        .run(tx)
        .await?;
    if matches!(claim.job.purpose, Purpose::Deliver | Purpose::Webhook) {
        audit::record(tx, row.ids(), Action::Delivered, &Actor::system(), Some(claim.target.describe()))
            .await?;
    }
    match &claim.target {
        // Only a test message is sent to a disabled chat.
        Target::Chat(chat) if chat.disabled_reason.is_some() => reachability::enable(tx, chat).await,
        _ => Ok(()),
    }
}

async fn record_failure(
    tx: &mut Tx,
    claim: &Claim,
    row: &RequestRow,
    failure: DeliveryError,
    asked_for: Duration,
) -> Result<()> {
    let Claim { job, target, .. } = claim;
    let cause = failure.cause();
    if let DeliveryError::Throttled { .. } = failure {
        // It keeps its place, since the whole chat rests.
        return Ok(sql!(
            "UPDATE dp_outbox SET error = $2, error_phrase = $3 WHERE id = $1 AND {IS_QUEUED}",
            job.id,
            cause.english,
            cause.data()
        )
        .run(tx)
        .await?);
    }
    // The trouble was the chat's and not the files', so they get another try with the message.
    if let Some(mut files) = job.files.clone().filter(|_| claim.is_unbegun()) {
        files.0.forget_failures();
        sql!("UPDATE dp_outbox SET files = $2 WHERE id = $1", job.id, files).run(tx).await?;
    }
    let schedule = if job.purpose == Purpose::Webhook { WEBHOOK_RETRIES } else { CHAT_RETRIES };
    let backoff = schedule
        .get(job.attempts as usize)
        .map(|&s| Duration::from_secs(s).mul_f64(rand::random_range(1.0..1.25)));
    let retry_in = match (&failure, target) {
        (DeliveryError::Transient { .. }, _) => backoff.map(|backoff| backoff.max(asked_for)),
        (DeliveryError::Moved(address), Target::Chat(chat)) => {
            reachability::move_chat(tx, &chat.channel, &chat.address, address).await?;
            backoff.map(|_| Duration::ZERO)
        }
        _ => None,
    };
    let status = if retry_in.is_some() { DeliveryStatus::Queued } else { DeliveryStatus::Failed };
    let was_queued = sql!(
        "UPDATE dp_outbox SET status = $2, attempts = attempts + 1, error = $3, due_at = $4, finished_at = $5,
         wait_ms = $6, error_phrase = $7 WHERE id = $1 AND {IS_QUEUED} RETURNING id",
        job.id,
        status,
        cause.english,
        after(tx.now, retry_in.unwrap_or_default()),
        retry_in.is_none().then_some(tx.now), milliseconds(retry_in.unwrap_or_default()), cause.data()
    );
    if was_queued.has_rows(tx).await? && retry_in.is_none() && job.purpose != Purpose::Refresh {
        audit::record(
            tx,
            row.ids(),
            Action::DeliveryFailed,
            &Actor::system(),
            Some(phrase!("event-with", event = target.describe(), more = cause)),
        )
        .await?;
    }
    match (failure, target) {
        (DeliveryError::Gone(_), Target::Chat(chat)) => reachability::disable(tx, chat, &cause).await,
        (DeliveryError::Gone(_), Target::Webhook(webhook)) => webhooks::disable(tx, webhook, &cause).await,
        (_, Target::Webhook(webhook)) => webhooks::give_up_on_backlog(tx, webhook).await,
        _ => Ok(()),
    }
}
