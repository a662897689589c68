//! The outbox worker: claims jobs, has their channel attempt them, and records what came of it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use mcp_core::CancellationToken;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::attempts::Attempt;
use super::attempts::LONGEST_PAUSE;
use super::claiming::{Claim, Target};
use super::{Deliveries, DeliveryError, Message, Sender, Sent};
use crate::directory::chats::Chat;
use crate::outbox::Outbox;
use crate::outbox::jobs::{Purpose, WEBHOOK_CHANNEL};

/// Destinations served at once.
const MAX_IN_FLIGHT: usize = 256;
const CHAT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any attempt, so that only a dead process loses its lease.
const LEASE: Duration = Duration::from_secs(18);
/// Finds retries that have come due, and leases that have run out.
const TICK: Duration = Duration::from_millis(500);
/// A burst of changes costs one look at the outbox.
const SETTLE: Duration = Duration::from_millis(20);

/// After `shutdown`, returns once nothing is due.
pub async fn run(
    deliveries: &Arc<Deliveries>,
    outbox: &Outbox,
    senders: Arc<[Arc<dyn Sender>]>,
    shutdown: &CancellationToken,
) {
    let channels: Vec<_> = senders.iter().map(|sender| sender.channel()).chain([WEBHOOK_CHANNEL]).collect();
    let mut activity = deliveries.db.subscriptions().activity();
    let (mut attempts, mut pauses) = (JoinSet::new(), JoinSet::new());
    loop {
        let draining = shutdown.is_cancelled();
        match deliveries.claim_jobs(&channels, (MAX_IN_FLIGHT - attempts.len()) as u32, LEASE).await {
            Ok(claims) => claims
                .into_iter()
                .for_each(|claim| drop(attempts.spawn(attempt(deliveries.clone(), senders.clone(), claim)))),
            Err(error) => tracing::debug!(%error, "cannot read the outbox"),
        }
        if draining && attempts.is_empty() && !outbox.has_due_jobs(&channels).await.unwrap_or(false) {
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
    if let Err(failure) = &outcome {
        tracing::warn!(request = %claim.job.request_id, purpose = %claim.job.purpose, %failure, "an attempt to send failed");
    }
    if let Err(error) = deliveries.finish_job(claim, outcome.unwrap_or_else(Attempt::Failed), pause).await {
        tracing::warn!(%error, "cannot record an attempt, so it will be repeated");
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
