//! The outbox worker: claims jobs, has their channel attempt them, and records what came of it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use mcp_core::CancellationToken;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::attempts::{Attempt, LONGEST_PAUSE};
use super::claiming::{Claim, Target};
use super::digests::Digest;
use super::rota::Rota;
use super::{Deliveries, DeliveryError, Message, Sender, Sent, link};
use crate::directory::chats::Chat;
use crate::directory::languages;
use crate::model::Problem;
use crate::outbox::Outbox;
use crate::outbox::jobs::{Purpose, WEBHOOK_CHANNEL};
use crate::outbox::topics;
use crate::supervision::Pulse;
use crate::telemetry::{self, Meters};
use crate::words::{Words, phrase};

/// Destinations served at once.
const MAX_IN_FLIGHT: usize = 256;
const LONGEST_ATTEMPT: Duration = Duration::from_secs(600);
/// An attempt that takes longer renews it, so only a dead process loses its lease.
const LEASE: Duration = Duration::from_secs(18);
/// Finds retries that have come due, and leases that have run out.
const TICK: Duration = Duration::from_secs(1);
/// A burst of changes costs one look at the outbox.
const SETTLE: Duration = Duration::from_millis(20);

/// After `shutdown`, returns once nothing is due.
pub async fn run(
    deliveries: &Arc<Deliveries>,
    outbox: &Outbox,
    senders: Arc<[Arc<dyn Sender>]>,
    pulse: &Pulse,
    shutdown: &CancellationToken,
) {
    let channels: Vec<_> = senders.iter().map(|sender| sender.channel()).chain([WEBHOOK_CHANNEL]).collect();
    let mut activity = deliveries.db.subscriptions().activity();
    let (mut attempts, mut pauses) = (JoinSet::new(), JoinSet::new());
    let mut rota = Rota::default();
    loop {
        let draining = shutdown.is_cancelled();
        let mut is_anything_due = false;
        let claiming = async {
            let heads = outbox.due_heads(&channels, draining).await?;
            is_anything_due = !heads.is_empty();
            let chosen = rota.choose(heads, MAX_IN_FLIGHT - attempts.len(), Instant::now());
            deliveries.claim(chosen.iter().map(|head| head.id).collect(), LEASE).await
        };
        match claiming.await {
            Ok(claims) => {
                pulse.beat(TICK);
                for claim in claims {
                    attempts.spawn(attempt(deliveries.clone(), senders.clone(), claim));
                }
            }
            Err(error) => pulse.failed(&error),
        }
        if draining && attempts.is_empty() && !is_anything_due {
            return;
        }
        tokio::select! {
            Some(Ok(pace)) = attempts.join_next() => drop(pauses.spawn(sleep(pace + Duration::from_millis(2)))),
            Some(_) = pauses.join_next() => {}
            _ = activity.changed() => sleep(SETTLE).await,
            () = shutdown.cancelled(), if !draining => {}
            () = sleep(TICK) => {}
        }
    }
}

/// Returns how long the destination now rests.
async fn attempt(deliveries: Arc<Deliveries>, senders: Arc<[Arc<dyn Sender>]>, claim: Claim) -> Duration {
    let mut digest = Digest::default();
    let (outcome, pause) = match &claim.target {
        Target::Webhook(webhook) => (deliveries.webhook_client.send(webhook, &claim).await, Duration::ZERO),
        Target::Chat(chat) => match senders.iter().find(|sender| sender.channel() == chat.channel) {
            None => (Err(DeliveryError::transient(phrase!("delivery-no-token"))), Duration::ZERO),
            Some(sender) => send(&deliveries, &**sender, chat, &claim, &mut digest).await,
        },
    };
    let (span, purpose, to) =
        (telemetry::span(claim.job.request_id), claim.job.purpose, &claim.job.destination);
    let channel = if let Target::Chat(chat) = &claim.target { &chat.channel } else { WEBHOOK_CHANNEL };
    match &outcome {
        Ok(Attempt::Enclosed { failure: Some(_), .. }) => {
            tracing::warn!(parent: &span, channel, to, "gave up on a file")
        }
        Ok(Attempt::NotNeeded) => {}
        Ok(Attempt::Enclosed { .. }) => tracing::info!(parent: &span, channel, to, "sent a file"),
        Ok(_) => tracing::info!(parent: &span, channel, to, %purpose, "delivered"),
        Err(failure) => {
            tracing::warn!(parent: &span, channel, to, %purpose, %failure, "an attempt to send failed")
        }
    }
    let has_failed = matches!(outcome, Err(_) | Ok(Attempt::Enclosed { failure: Some(_), .. }));
    deliveries.db.companion::<Meters>().attempts.add(if has_failed { "failed" } else { "sent" });
    if let Err(error) =
        deliveries.finish_job(claim, digest, outcome.unwrap_or_else(Attempt::Failed), pause).await
    {
        tracing::warn!(parent: &span, %error, "cannot record an attempt, so it will be repeated");
    }
    pause
}

async fn send(
    deliveries: &Deliveries,
    sender: &dyn Sender,
    chat: &Chat,
    claim: &Claim,
    digest: &mut Digest,
) -> (Result<Attempt, DeliveryError>, Duration) {
    let (job, limit, mut pause) = (&claim.job, sender.timeout().min(LONGEST_ATTEMPT), Duration::ZERO);
    let unavailable = |problem: Problem| DeliveryError::transient(problem.phrase);
    let sending = async {
        let language = async { languages::of_chat(&mut deliveries.db.read().await?, chat.id).await };
        let words = Words::new(language.await.map_err(unavailable)?);
        let message = deliveries.message(claim, chat, words);
        pause = sender.pause_after(&message).min(LONGEST_PAUSE);
        if let Some(message_id) = &job.message_id {
            let done = match (sender.edits_in_place(), claim.record.row.is_pending()) {
                (true, _) => Attempt::Done,
                (false, true) => return Ok(Attempt::NotNeeded),
                (false, false) => Attempt::Concluded,
            };
            return in_time(limit, sender.edit(&message, message_id)).await.map(|()| done);
        }
        *digest = deliveries.digest_with(claim, sender).await.map_err(unavailable)?;
        if !digest.others.is_empty() {
            let others = digest.others.iter().map(|other| deliveries.message(other, chat, words));
            let mut messages: Vec<_> = others.chain([deliveries.message(claim, chat, words)]).collect();
            messages.sort_by_key(|message| message.record.row.id);
            match in_time(limit, sender.send_digest(&messages)).await {
                // Another of them may be what is refused, so this one goes alone and the rest stay queued.
                Err(DeliveryError::Permanent(_)) => *digest = Digest::default(),
                sent => return sent.map(|()| Attempt::Done),
            }
        }
        if sender.takes_files()
            && let Some(enclosure) =
                deliveries.next_enclosure(claim, &message.files).await.map_err(unavailable)?
        {
            let sent =
                in_time(limit + enclosure.extra_time(), sender.send_file(&message, &enclosure.file)).await;
            return enclosure.conclude(sent, &message, job.attempts);
        }
        let posting = match deliveries.replaced_by(&message).await.map_err(unavailable)? {
            Some(earlier) => in_time(limit, sender.replace(&message, &earlier)).await,
            None => in_time(limit, sender.send(&message)).await,
        };
        posting.map(|Sent { message_id, more_follows }| Attempt::Posted { message_id, last: !more_follows })
    };
    let outcome = tokio::select! {
        outcome = AssertUnwindSafe(sending).catch_unwind() => outcome,
        never = deliveries.keep(claim, LEASE) => match never {},
    };
    (outcome.unwrap_or_else(|_| Err(DeliveryError::transient(phrase!("delivery-sender-failed")))), pause)
}

async fn in_time<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, DeliveryError>>,
) -> Result<T, DeliveryError> {
    timeout(limit, call)
        .await
        .unwrap_or_else(|_| Err(DeliveryError::transient(phrase!("delivery-no-answer"))))
}

impl Deliveries {
    fn message(&self, Claim { job, record, .. }: &Claim, chat: &Chat, words: Words) -> Message {
        let mut message = Message {
            chat: chat.clone(),
            record: record.clone(),
            code: job.code.clone().unwrap_or_default(),
            parts_sent: job.parts_sent as usize,
            is_reminder: job.purpose == Purpose::Remind,
            files: job.files.clone().unwrap_or_default().0,
            page_url: None,
            link: None,
            words,
        };
        message.page_url = link(&self.public_url, &message.page_path());
        message.link = link(&self.site_url, &message.page_path());
        message
    }

    /// The id of the message that had this one's topic before.
    async fn replaced_by(&self, message: &Message) -> Result<Option<String>, Problem> {
        let request = &message.record.row;
        match &request.content.details.topic {
            Some(topic) if message.parts_sent == 0 => {
                topics::message(&mut self.db.read().await?, message.chat.id, request.ids(), topic).await
            }
            _ => Ok(None),
        }
    }
}
