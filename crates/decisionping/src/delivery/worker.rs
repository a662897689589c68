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
use super::rota::Rota;
use super::{Deliveries, DeliveryError, Message, Sender, Sent};
use crate::directory::chats::Chat;
use crate::model::Error;
use crate::outbox::Outbox;
use crate::outbox::jobs::{Purpose, WEBHOOK_CHANNEL};
use crate::outbox::topics;
use crate::supervision::Pulse;
use crate::telemetry::{self, Meters};

/// Destinations served at once.
const MAX_IN_FLIGHT: usize = 256;
const CHAT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any attempt but a file's, which renews it. So only a dead process loses its lease.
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
            let heads = outbox.due_heads(&channels).await?;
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
    let (outcome, pause) = match &claim.target {
        Target::Webhook(webhook) => (deliveries.webhook_client.send(webhook, &claim).await, Duration::ZERO),
        Target::Chat(chat) => match senders.iter().find(|sender| sender.channel() == chat.channel) {
            None => (Err(DeliveryError::transient("the bot's token is not set")), Duration::ZERO),
            Some(sender) => send(&deliveries, &**sender, chat, &claim).await,
        },
    };
    let (span, purpose, to) =
        (telemetry::span(claim.job.request_id), claim.job.purpose, &claim.job.destination);
    let channel = if let Target::Chat(chat) = &claim.target { &chat.channel } else { WEBHOOK_CHANNEL };
    match &outcome {
        Ok(Attempt::Enclosed { failure: Some(_), .. }) => {
            tracing::warn!(parent: &span, channel, to, "gave up on a file")
        }
        Ok(Attempt::Enclosed { .. }) => tracing::info!(parent: &span, channel, to, "sent a file"),
        Ok(_) => tracing::info!(parent: &span, channel, to, %purpose, "delivered"),
        Err(failure) => {
            tracing::warn!(parent: &span, channel, to, %purpose, %failure, "an attempt to send failed")
        }
    }
    let has_failed = matches!(outcome, Err(_) | Ok(Attempt::Enclosed { failure: Some(_), .. }));
    deliveries.db.companion::<Meters>().attempts.add(if has_failed { "failed" } else { "sent" });
    if let Err(error) = deliveries.finish_job(claim, outcome.unwrap_or_else(Attempt::Failed), pause).await {
        tracing::warn!(parent: &span, %error, "cannot record an attempt, so it will be repeated");
    }
    pause
}

async fn send(
    deliveries: &Deliveries,
    sender: &dyn Sender,
    chat: &Chat,
    claim: &Claim,
) -> (Result<Attempt, DeliveryError>, Duration) {
    let Claim { job, record, .. } = claim;
    let mut message = Message {
        chat: chat.clone(),
        record: record.clone(),
        code: job.code.clone().unwrap_or_default(),
        parts_sent: job.parts_sent as usize,
        is_reminder: job.purpose == Purpose::Remind,
        files: job.files.clone().unwrap_or_default().0,
        page_url: None,
    };
    message.page_url = deliveries
        .public_url
        .as_ref()
        .map(|url| url.as_str().trim_end_matches('/').to_owned() + &message.page_path());
    let mut pause = Duration::ZERO;
    let sending = async {
        pause = sender.pause_after(&message).min(LONGEST_PAUSE);
        if let Some(message_id) = &job.message_id {
            return in_time(CHAT_TIMEOUT, sender.edit(&message, message_id)).await.map(|()| Attempt::Done);
        }
        let unavailable = |error: Error| DeliveryError::transient(error.to_string());
        if sender.takes_files()
            && let Some(enclosure) =
                deliveries.next_enclosure(claim, &message.files).await.map_err(unavailable)?
        {
            let sent = tokio::select! {
                sent = in_time(CHAT_TIMEOUT + enclosure.extra_time(), sender.send_file(&message, &enclosure.file)) => sent,
                never = deliveries.keep(claim, LEASE) => match never {},
            };
            return enclosure.conclude(sent, &message, job.attempts);
        }
        let posting = match deliveries.replaced_by(&message).await.map_err(unavailable)? {
            Some(earlier) => in_time(CHAT_TIMEOUT, sender.replace(&message, &earlier)).await,
            None => in_time(CHAT_TIMEOUT, sender.send(&message)).await,
        };
        posting.map(|Sent { message_id, more_follows }| Attempt::Posted { message_id, last: !more_follows })
    };
    let outcome = AssertUnwindSafe(sending).catch_unwind().await;
    (outcome.unwrap_or_else(|_| Err(DeliveryError::transient("the sender failed unexpectedly"))), pause)
}

async fn in_time<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, DeliveryError>>,
) -> Result<T, DeliveryError> {
    timeout(limit, call)
        .await
        .unwrap_or_else(|_| Err(DeliveryError::transient("the chat service did not answer")))
}

impl Deliveries {
    /// The id of the message that had this one's topic before.
    async fn replaced_by(&self, message: &Message) -> Result<Option<String>, Error> {
        let request = &message.record.row;
        match &request.content.details.topic {
            Some(topic) if message.parts_sent == 0 => {
                topics::message(&mut self.db.read().await?, message.chat.id, request.ids(), topic).await
            }
            _ => Ok(None),
        }
    }
}
