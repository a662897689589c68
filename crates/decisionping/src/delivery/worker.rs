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
use crate::outbox::Outbox;
use crate::outbox::jobs::{Purpose, WEBHOOK_CHANNEL};
use crate::supervision::Pulse;
use crate::telemetry::{self, Meters};

/// Destinations served at once.
const MAX_IN_FLIGHT: usize = 256;
const CHAT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any attempt, so that only a dead process loses its lease.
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
            Some(sender) => send(&**sender, chat, &claim).await,
        },
    };
    let (span, purpose, to) =
        (telemetry::span(claim.job.request_id), claim.job.purpose, &claim.job.destination);
    let channel = if let Target::Chat(chat) = &claim.target { &chat.channel } else { WEBHOOK_CHANNEL };
    match &outcome {
        Ok(_) => tracing::info!(parent: &span, channel, to, %purpose, "delivered"),
        Err(failure) => {
            tracing::warn!(parent: &span, channel, to, %purpose, %failure, "an attempt to send failed")
        }
    }
    deliveries.db.companion::<Meters>().attempts.add(if outcome.is_ok() { "sent" } else { "failed" });
    if let Err(error) = deliveries.finish_job(claim, outcome.unwrap_or_else(Attempt::Failed), pause).await {
        tracing::warn!(parent: &span, %error, "cannot record an attempt, so it will be repeated");
    }
    pause
}

async fn send(
    sender: &dyn Sender,
    chat: &Chat,
    Claim { job, record, .. }: &Claim,
) -> (Result<Attempt, DeliveryError>, Duration) {
    let message = Message {
        chat: chat.clone(),
        record: record.clone(),
        code: job.code.clone().unwrap_or_default(),
        parts_sent: job.parts_sent as usize,
        is_reminder: job.purpose == Purpose::Remind,
    };
    let mut pause = Duration::ZERO;
    let sending = async {
        pause = sender.pause_after(&message).min(LONGEST_PAUSE);
        if let Some(message_id) = &job.message_id {
            return sender.edit(&message, message_id).await.map(|()| Attempt::Done);
        }
        let Sent { message_id, more_follows } = sender.send(&message).await?;
        Ok(Attempt::Posted { message_id, last: !more_follows })
    };
    let outcome = match timeout(CHAT_TIMEOUT, AssertUnwindSafe(sending).catch_unwind()).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(DeliveryError::transient("the sender failed unexpectedly")),
        Err(_) => Err(DeliveryError::transient("the chat service did not answer")),
    };
    (outcome, pause)
}
