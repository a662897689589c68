//! Knowing which processes are alive, and ending the runs of those that are not.

use std::time::Duration;

use mcp_core::lock;
use storage::{Db, Json, NOW, Turn, Tx, sql};

use crate::{Day, Result, Runs, Settings};

/// A process with runs under way that has written nothing for this long is suspected.
const SILENT_MS: u64 = 7000;
/// It is taken for dead after this much more. If the database was at fault, it has written by then.
const GRACE_MS: u64 = 3000;
/// The index of statuses leaves `succeeded` out, and is used only by a query that says so.
pub const IS_LIVE: &str = "status <> 'succeeded' AND status IN ('awaiting_approval', 'queued', 'running')";

/// A heartbeat also collects cancellations, which other replicas pass on if results are kept.
pub fn heartbeat_interval(settings: &Settings) -> Duration {
    Duration::from_millis(if settings.results_kept_for().is_some() { 500 } else { 2000 })
}

impl Runs {
    pub(crate) async fn heartbeat(&self, tx: &mut Tx) -> Result<()> {
        let (process, now) = (&self.0.process, tx.now);
        if !sql!(
            "UPDATE runs_processes SET seen_at = $2, suspected_at = NULL WHERE id = $1 RETURNING id",
            process,
            now
        )
        .has_rows(tx)
        .await?
        {
            sql!("INSERT INTO runs_processes VALUES ($1, $2, NULL)", process, now).run(tx).await?;
            // It may have been taken for dead while it was frozen or cut off.
            let pending = &mut *lock(&self.0.pending);
            pending.ledger.rewrite();
            pending.records.rewrite();
        }
        end_the_dead(tx).await?;
        let cancelled: Vec<String> = sql!(
            "SELECT id FROM runs_records WHERE {IS_LIVE} AND process = $1 AND is_cancelled = 1",
            process
        )
        .all(tx)
        .await?;
        cancelled.iter().for_each(|id| _ = self.cancel_here(id));
        Ok(())
    }
}

/// For a reader, so that no dead process's run is shown as under way.
pub async fn notice_the_dead(db: &Db) -> Result<()> {
    let any_silent_for = async |milliseconds: u64| {
        let any = sql!(
            "SELECT 1 FROM runs_processes WHERE seen_at < {NOW} - {milliseconds}
             AND id IN (SELECT process FROM runs_records WHERE {IS_LIVE}) LIMIT 1"
        );
        any.has_rows(&mut db.read_for_agent().await?).await
    };
    let judge = || db.write(Turn::apart(), |tx| Box::pin(end_the_dead(tx)));
    if !any_silent_for(SILENT_MS).await? {
        return Ok(());
    }
    judge().await?;
    if any_silent_for(SILENT_MS + GRACE_MS).await? {
        tokio::time::sleep(Duration::from_millis(GRACE_MS)).await;
        judge().await?;
    }
    Ok(())
}

/// What a dead process had reserved or leased may all have been billed.
async fn end_the_dead(tx: &mut Tx) -> Result<()> {
    let now = tx.now;
    sql!("UPDATE runs_processes SET suspected_at = $1 WHERE seen_at < $1 - {SILENT_MS} AND suspected_at IS NULL", now)
        .run(tx)
        .await?;
    let dead: Vec<String> =
        sql!("DELETE FROM runs_processes WHERE suspected_at <= $1 - {GRACE_MS} RETURNING id", now)
            .all(tx)
            .await?;
    if dead.is_empty() {
        return Ok(());
    }
    sql!("UPDATE runs_records SET status = 'failed' WHERE {IS_LIVE} AND process IN each($1)", Json(&dead))
        .run(tx)
        .await?;
    sql!(
        "UPDATE runs_spending SET spent = spent + reserved + leased, reserved = 0, leased = 0
         WHERE day >= $2 AND reserved + leased > 0 AND process IN each($1)",
        Json(&dead),
        Day::today().plus(-1)
    )
    .run(tx)
    .await
}
