//! One process at a time listens to each bot, under a lease. A channel that only sends holds the lease too,
//! since that is how other processes know that somebody serves it.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::CancellationToken;
use tokio::time::{sleep, timeout};

use super::{Channel, Conversation};
use crate::directory::tokens;
use crate::model::Result;
use crate::services::Services;
use crate::supervision::Pulse;

const TERM: Duration = Duration::from_secs(12);
const RENEW_EVERY: Duration = Duration::from_secs(4);
const BID_EVERY: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);

pub async fn run(services: &Arc<Services>, channel: &Channel, pulse: &Pulse, shutdown: &CancellationToken) {
    let (name, holder) = (channel.name(), tokens::random_text(16));
    let report = |outcome: Result<bool>| {
        outcome.inspect(|_| pulse.beat(RENEW_EVERY)).inspect_err(|error| pulse.failed(error)).unwrap_or(false)
    };
    let hold = async |term| {
        let held = timeout(RENEW_EVERY, services.outbox.hold_lease(name, holder.clone(), term)).await;
        report(held.unwrap_or(Err(storage::Error::Timeout.into())))
    };
    while !shutdown.is_cancelled() {
        let is_free = report(services.outbox.lease(name).await.map(|held| held.is_none()));
        if !is_free || !hold(TERM).await {
            shutdown.run_until_cancelled(sleep(BID_EVERY)).await;
            continue;
        }
        let lost = async {
            sleep(RENEW_EVERY).await;
            while hold(TERM).await {
                sleep(RENEW_EVERY).await;
            }
        };
        tokio::select! {
            () = listen(services, channel, shutdown) => {}
            () = lost => tracing::warn!(channel = name, "lost the lease on the bot"),
        }
        hold(Duration::ZERO).await;
    }
}

async fn listen(services: &Arc<Services>, channel: &Channel, shutdown: &CancellationToken) {
    let Some(listener) = &channel.listener else { return shutdown.cancelled().await };
    let conversation = Conversation::new(services.clone(), channel.name());
    let mut backoff = Duration::ZERO;
    while let Err(failure) = listener.listen(&conversation, shutdown).await {
        let was_healthy = conversation.report(Some(failure.cause())).await;
        let shortest = Duration::from_millis(500);
        backoff = if was_healthy { shortest } else { (backoff * 2).clamp(shortest, LONGEST_BACKOFF) };
        let pause = failure.retry_after().unwrap_or_default().max(backoff);
        if shutdown.run_until_cancelled(sleep(pause)).await.is_none() {
            return;
        }
    }
}
