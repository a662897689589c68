//! The work that goes on between calls.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use mcp_core::CancellationToken;

use crate::channels::{Channel, listening};
use crate::delivery::worker;
use crate::model::Result;
use crate::services::Services;

const TIMER_TICK: Duration = Duration::from_millis(500);
const PRUNE_TICK: Duration = Duration::from_secs(600);
const DRAIN: Duration = Duration::from_secs(5);

pub async fn run(services: &Arc<Services>, channels: &[Channel], shutdown: &CancellationToken) {
    let requests = &services.requests;
    let housekeeping = async {
        tokio::join!(
            requests.follow_changes(),
            every(TIMER_TICK, "fire timers", || requests.fire_timers()),
            every(PRUNE_TICK, "prune history", || requests.prune()),
        )
    };
    let winding_down = async {
        let listeners = channels.iter().map(|channel| listening::run(services, channel, shutdown));
        let senders = channels.iter().map(|channel| channel.sender.clone()).collect();
        tokio::join!(
            join_all(listeners),
            worker::run(&services.deliveries, &services.outbox, senders, shutdown)
        )
    };
    let out_of_time = async {
        shutdown.cancelled().await;
        tokio::time::sleep(DRAIN).await;
    };
    tokio::select! {
        _ = housekeeping => {}
        _ = winding_down => {}
        () = out_of_time => {}
    }
}

async fn every<F: Future<Output = Result<()>>>(tick: Duration, what: &str, work: impl Fn() -> F) {
    let mut was_failing = false;
    loop {
        let outcome = work().await;
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::warn!(%error, "cannot {what}; will keep trying");
        }
        was_failing = outcome.is_err();
        tokio::time::sleep(tick).await;
    }
}
