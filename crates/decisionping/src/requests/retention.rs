//! Deleting what a workspace no longer keeps.

use std::time::Duration;

use jiff::Timestamp;
use storage::{Json, Tx, sql};

use super::Requests;
use super::settling::BATCH;
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::files;
use crate::model::{RequestId, Result, WorkspaceId};
use crate::outbox::jobs::IS_QUEUED;
use crate::supervision::Pulse;
use crate::words::phrase;

impl Requests {
    /// Deletes settled requests older than their workspace keeps them.
    pub async fn prune(&self, pulse: &Pulse) -> Result<()> {
        let limited = sql!("SELECT id FROM dp_workspaces WHERE retention_days IS NOT NULL");
        let workspaces: Vec<WorkspaceId> = limited.all(&mut self.db.read().await?).await?;
        for id in workspaces {
            let mut pruned = 0;
            while let deleted @ 1.. = transact!(self.db, self.housekeeping, |tx| prune_batch(tx, id).await)? {
                pulse.beat(Duration::ZERO);
                pruned += deleted;
            }
            if pruned > 0 {
                let subject = phrase!("event-requests", pruned);
                transact!(self.db, self.housekeeping, |tx| audit::record_admin(
                    tx,
                    id,
                    Action::HistoryPruned,
                    &Actor::system(),
                    &subject
                )
                .await)?;
            }
        }
        Ok(())
    }
}

/// A request stays until its webhooks have been sent or have failed.
async fn prune_batch(tx: &mut Tx, workspace: WorkspaceId) -> Result<usize> {
    let setting = sql!("SELECT retention_days FROM dp_workspaces WHERE id = $1", workspace);
    let Some(days) = setting.one::<Option<i64>>(tx, "workspace").await? else { return Ok(0) };
    let cutoff = tx.now.as_millisecond() - days * 86_400_000;
    let first_young_id = RequestId::first_at(Timestamp::from_millisecond(cutoff).unwrap_or_default());
    let old: Vec<RequestId> = sql!(
        "SELECT id FROM dp_requests r WHERE workspace_id = $1 AND status IN ('answered', 'expired', 'cancelled', 'notified')
         AND id < $2 AND COALESCE(resolved_at, created_at) < $3
         AND NOT EXISTS (SELECT 1 FROM dp_outbox WHERE request_id = r.id AND purpose = 'webhook' AND {IS_QUEUED}) LIMIT {BATCH}",
        workspace,
        first_young_id,
        cutoff
    )
    .all(tx)
    .await?;
    files::release(tx, &old).await?;
    sql!("DELETE FROM dp_requests WHERE id IN each($1)", Json(&old)).run(tx).await?;
    Ok(old.len())
}
