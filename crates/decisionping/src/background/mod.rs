//! The work that goes on between calls.

mod listening;
mod sending;

use std::time::Duration;

use futures::future::join_all;
use mcp_core::CancellationToken;

use crate::Decisions;
use crate::error::Result;

const TIMER_TICK: Duration = Duration::from_millis(500);
const PRUNE_TICK: Duration = Duration::from_secs(600);
const DRAIN: Duration = Duration::from_secs(5);

pub async fn run(decisions: &Decisions, shutdown: &CancellationToken) {
    let store = &decisions.store;
    let housekeeping = async {
        tokio::join!(
            store.follow_changes(),
            every(TIMER_TICK, "fire timers", || store.fire_timers()),
            every(PRUNE_TICK, "prune history", || store.prune()),
        )
    };
    let winding_down = async {
        let listeners = decisions.channels.iter().map(|channel| listening::run(store, &**channel, shutdown));
        tokio::join!(join_all(listeners), sending::run(decisions, shutdown))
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
