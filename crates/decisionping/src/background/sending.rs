//! The outbox worker: claims jobs, has their channel attempt them, and records what came of it.

use std::time::Duration;

use mcp_core::CancellationToken;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::Decisions;
use crate::chat::{Card, Channel};
use crate::store::chats::Chat;
use crate::store::outbox::{Attempt, Claim, Failure, Purpose, Target};
use crate::store::webhooks;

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
pub async fn run(decisions: &Decisions, shutdown: &CancellationToken) {
    let store = &decisions.store;
    let channels: Vec<_> =
        decisions.channels.iter().map(|channel| channel.name()).chain([webhooks::CHANNEL]).collect();
    let mut activity = store.db.subscriptions().activity();
    let (mut attempts, mut pauses) = (JoinSet::new(), JoinSet::new());
    loop {
        let draining = shutdown.is_cancelled();
        match store.claim_jobs(&channels, (MAX_IN_FLIGHT - attempts.len()) as u32, LEASE).await {
            Ok(claims) => {
                claims.into_iter().for_each(|claim| drop(attempts.spawn(attempt(decisions.clone(), claim))))
            }
            Err(error) => tracing::debug!(%error, "cannot read the outbox"),
        }
        if draining && attempts.is_empty() && !store.has_due_jobs(&channels).await.unwrap_or(false) {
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
async fn attempt(decisions: Decisions, claim: Claim) -> Duration {
    let (outcome, pace) = match &claim.target {
        Target::Webhook(webhook) => (decisions.webhooks.send(webhook, &claim).await, Duration::ZERO),
        Target::Chat(chat) => {
            match decisions.channels.iter().find(|channel| channel.name() == chat.channel) {
                None => (Err(Failure::transient("the bot's token is not set")), Duration::ZERO),
                Some(channel) => {
                    let sent = timeout(CHAT_TIMEOUT, send(&**channel, chat, &claim)).await;
                    (
                        sent.unwrap_or_else(|_| Err(Failure::transient("the chat service did not answer"))),
                        channel.pace(chat),
                    )
                }
            }
        }
    };
    if let Err(failure) = &outcome {
        tracing::warn!(request = %claim.job.request_id, purpose = %claim.job.purpose, %failure, "an attempt to send failed");
    }
    if let Err(error) = decisions.store.finish_job(claim, outcome.unwrap_or_else(Attempt::Failed), pace).await
    {
        tracing::warn!(%error, "cannot record an attempt, so it will be repeated");
    }
    pace
}

async fn send(channel: &dyn Channel, chat: &Chat, claim: &Claim) -> Result<Attempt, Failure> {
    let job = &claim.job;
    let code = job.code.as_deref().unwrap_or_default();
    let mut cards = Card::all(&claim.record.row, code, job.purpose == Purpose::Remind, channel.part_size());
    let index = if job.purpose == Purpose::Refresh {
        cards.len() - 1
    } else {
        (job.parts_sent as usize).min(cards.len() - 1)
    };
    let last = index + 1 == cards.len();
    let card = cards.swap_remove(index);
    match &job.message_id {
        Some(message_id) => channel.edit(chat, message_id, &card).await.map(|()| Attempt::Done),
        None => channel.post(chat, &card).await.map(|message_id| Attempt::Posted { message_id, last }),
    }
}
