//! The work that goes on between calls.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use mcp_core::CancellationToken;
use tokio::time::sleep;

use crate::channels::{Channel, listening};
use crate::delivery::worker;
use crate::model::Result;
use crate::services::Services;
use crate::supervision::Pulse;

const PRUNE_EVERY: Duration = Duration::from_secs(600);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const DRAIN: Duration = Duration::from_secs(5);

pub async fn run(services: &Arc<Services>, channels: &[Channel], shutdown: &CancellationToken) {
    let Services { requests, directory, files, deliveries, outbox, supervisor, .. } = &**services;
    let prune = |pulse: Arc<Pulse>| async move {
        directory.prune(&pulse).await?;
        requests.prune(&pulse).await?;
        files.sweep(&pulse).await.map(|()| PRUNE_EVERY)
    };
    let housekeeping = async {
        tokio::join!(
            supervisor.run("changes", |pulse| async move { requests.follow_changes(&pulse).await }),
            supervisor.run("timers", |pulse| in_rounds(pulse, |_| requests.fire_timers())),
            supervisor.run("pruning", |pulse| in_rounds(pulse, prune)),
        )
    };
    let winding_down = async {
        let listeners = channels.iter().map(|channel| {
            supervisor.run(channel.name(), move |pulse| async move {
                listening::run(services, channel, &pulse, shutdown).await
            })
        });
        let sending = supervisor.run("outbox", |pulse| async move {
            let senders = channels.iter().map(|channel| channel.sender.clone()).collect();
            worker::run(deliveries, outbox, senders, &pulse, shutdown).await
        });
        tokio::join!(join_all(listeners), sending)
    };
    let out_of_time = async {
        shutdown.cancelled().await;
        sleep(DRAIN).await;
    };
    tokio::select! {
        _ = housekeeping => {}
        _ = winding_down => {}
        () = out_of_time => {}
    }
}

/// Each round gives the pause before the next.
async fn in_rounds<F: Future<Output = Result<Duration>>>(pulse: Arc<Pulse>, round: impl Fn(Arc<Pulse>) -> F) {
    loop {
        let pause = round(pulse.clone())
            .await
            .inspect(|pause| pulse.beat(*pause))
            .inspect_err(|error| pulse.failed(error));
        sleep(pause.unwrap_or(PAUSE_AFTER_FAILURE)).await;
    }
}
