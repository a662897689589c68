//! Deleting what a workspace no longer keeps.

use storage::{Json, NOW, Tx, sql};

use super::Requests;
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{RequestId, Result, WorkspaceId};

impl Requests {
    /// Deletes dead tokens and submissions, and settled requests older than their workspace keeps them.
    pub async fn prune(&self) -> Result<()> {
        for table in ["dp_tokens", "dp_submissions"] {
            let dead = format!("FROM {table} WHERE expires_at < {NOW}");
            if sql!("SELECT 1 {dead} LIMIT 1").has_rows(&mut self.db.read().await?).await? {
                transact!(self.db, |tx| Ok(sql!("DELETE {dead}").run(tx).await?))?;
            }
        }
        let limited = sql!("SELECT id FROM dp_workspaces WHERE retention_days IS NOT NULL");
        let workspaces: Vec<WorkspaceId> = limited.all(&mut self.db.read().await?).await?;
        for id in workspaces {
            let mut pruned = 0;
            while let deleted @ 1.. = transact!(self.db, |tx| prune_batch(tx, id).await)? {
                pruned += deleted;
            }
            if pruned > 0 {
                let subject = format!("{pruned} requests");
                transact!(self.db, |tx| audit::record_admin(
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

async fn prune_batch(tx: &mut Tx, workspace: WorkspaceId) -> Result<usize> {
    let setting = sql!("SELECT retention_days FROM dp_workspaces WHERE id = $1", workspace);
    let Some(days) = setting.one::<Option<i64>>(tx, "workspace").await? else { return Ok(0) };
    let cutoff = tx.now.as_millisecond() - days * 86_400_000;
    // An id starts with its time in hexadecimal milliseconds, which bounds the index range.
    let first_young_id = format!("{:08x}", cutoff.max(0) >> 16);
    let old: Vec<RequestId> = sql!(
        "SELECT id FROM dp_requests WHERE workspace_id = $1 AND status IN ('answered', 'expired', 'cancelled', 'notified')
         AND id < $2 AND COALESCE(resolved_at, created_at) < $3 LIMIT 500",
        workspace,
        first_young_id,
        cutoff
    )
    .all(tx)
    .await?;
    sql!("DELETE FROM dp_requests WHERE id IN each($1)", Json(&old)).run(tx).await?;
    Ok(old.len())
}
