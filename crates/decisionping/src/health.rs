//! DecisionPing's part in `/readyz` and `/metrics`.

use std::time::Duration;
use std::time::Instant;

use mcp_core::{Gauge, Health, async_trait, lock};

use crate::db::transact;
use crate::decisions::Decisions;
use crate::model::{DEFAULT, Result};
use crate::outbox::leases;

/// Under the time that a probe gives us, so that there is always something to say.
const PATIENCE: Duration = Duration::from_millis(1500);

const PROBE_STANDS: Duration = Duration::from_millis(500);

impl Decisions {
    /// Anyone may read these words, so the cause itself goes to the log.
    async fn database_trouble(&self) -> Option<&'static str> {
        let services = &self.services;

        match tokio::join!(in_time(services.directory.workspace(DEFAULT)), in_time(self.write_probe())) {
            (None, _) => Some("its database does not answer"),
            (_, None) => Some("its database takes no writes: it is locked, read-only, full or gone"),
            _ => None,
        }
    }

    /// Writes a row, unless that has just worked: anyone can ask for `/readyz`.
    async fn write_probe(&self) -> Result<()> {
        let mut written = self.probe_written.lock().await;
        if written.is_none_or(|at| at.elapsed() > PROBE_STANDS) {
            transact!(self.services.db, self.probe_turn, |tx| leases::hold(
                tx,
                &["/readyz"],
                "",
                Duration::ZERO
            )
            .await)?;
            *written = Some(Instant::now());
        }
        Ok(())
    }

    /// The last that could be read. Before the first there are none, since 0 would say that nothing waits.
    async fn counts(&self) -> Vec<Gauge> {
        let services = &self.services;
        let counts = in_time(async {
            tokio::try_join!(services.requests.pending_overall(), services.outbox.count_queued_jobs())
        })
        .await;
        let mut last = lock(&self.last_counts);
        *last = counts.map(|((pending, oldest), queued)| [pending, oldest, queued]).or(*last);
        let Some([pending, oldest, queued]) = *last else { return Vec::new() };
        vec![
            Gauge::new("decisionping_pending_requests", "Requests that wait for an answer", pending),
            Gauge::new("decisionping_oldest_pending_seconds", "Age of the oldest of those", oldest),
            Gauge::new("decisionping_outbox_queued", "Messages and webhooks yet to be sent", queued),
        ]
    }

    async fn bots(&self) -> Vec<Gauge> {
        let readings = self.channels.iter().map(|channel| async {
            let held = in_time(self.services.outbox.lease(channel.name())).await.flatten();
            let is_up = held.is_some_and(|held| held.trouble.is_none() && held.can_send);
            let help = "Whether some process serves the channel, and its messages go out";
            Gauge::new("decisionping_bot_up", help, is_up.into()).label("channel", channel.name())
        });
        futures::future::join_all(readings.collect::<Vec<_>>()).await
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, work).await.ok()?.ok()
}

#[async_trait]
impl Health for Decisions {
    async fn is_ready(&self) -> bool {
        self.trouble().await.is_none()
    }

    async fn trouble(&self) -> Option<String> {
        let stuck = self.services.supervisor.loops().into_iter().find(|(_, is_up)| !is_up);
        self.database_trouble()
            .await
            .map(Into::into)
            .or(stuck.map(|(name, _)| format!("its loop \"{name}\" is stuck")))
    }

    async fn gauges(&self) -> Vec<Gauge> {
        let (trouble, counts, bots) = tokio::join!(self.database_trouble(), self.counts(), self.bots());
        let (db, loops) = (&self.services.db, self.services.supervisor.loops());
        let gauges = [
            Gauge::new(
                "decisionping_database_up",
                "Whether the database reads and takes writes",
                trouble.is_none().into(),
            ),
            Gauge::new(
                "decisionping_failed_commits",
                "Failures of writes since start",
                db.failed_commits() as i64,
            ),
            Gauge::new("decisionping_queries", "Queries run since start", db.queries_run() as i64),
            Gauge::new(
                "decisionping_awaited_requests",
                "Requests waited for here",
                db.subscriptions().count() as i64,
            ),
        ];
        let loop_gauge = |(name, is_up): (_, bool)| {
            Gauge::new("decisionping_loop_up", "Whether a background loop does its work", is_up.into())
                .label("loop", name)
        };
        gauges.into_iter().chain(counts).chain(bots).chain(loops.into_iter().map(loop_gauge)).collect()
    }
}
