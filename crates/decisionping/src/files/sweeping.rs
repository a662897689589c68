//! Deleting the files that no request has.

use std::time::Duration;

use storage::{Json, NOW, Tx, sql};

use super::Files;
use crate::db::transact;
use crate::model::{FileId, ProjectId, RequestId, Result};
use crate::supervision::Pulse;

/// How many chunks one write deletes.
const BATCH: u32 = 8;

impl Files {
    pub async fn sweep(&self, pulse: &Pulse) -> Result<()> {
        loop {
            let due = sql!("SELECT id FROM dp_files WHERE sweep_at <= {NOW} ORDER BY sweep_at LIMIT 100");
            let due: Vec<FileId> = due.all(&mut self.db.read().await?).await?;
            if due.is_empty() {
                return Ok(());
            }
            for id in transact!(self.db, self.sweeping, |tx| condemn(tx, &due).await)? {
                self.delete_unfinished(id).await?;
                pulse.beat(Duration::ZERO);
            }
            pulse.beat(Duration::ZERO);
        }
    }

    /// Leaves alone a file that a request could attach.
    pub(super) async fn delete_unfinished(&self, id: FileId) -> Result<()> {
        while self.paced(async { transact!(self.db, self.sweeping, |tx| delete_some(tx, id).await) }).await? {
        }
        Ok(())
    }
}

/// Has the sweep look at the files of requests that are about to be deleted.
pub async fn release(tx: &mut Tx, requests: &[RequestId]) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_files SET sweep_at = COALESCE(sweep_at, $2)
         WHERE id IN (SELECT file_id FROM dp_attachments WHERE request_id IN each($1))",
        Json(requests),
        tx.now
    )
    .run(tx)
    .await?)
}

/// Gives those of `due` that no request has, and that none can attach from now on.
async fn condemn(tx: &mut Tx, due: &[FileId]) -> Result<Vec<FileId>> {
    const DUE: &str = "id IN each($1) AND sweep_at <= $2";
    let is_used = "EXISTS (SELECT 1 FROM dp_attachments WHERE file_id = dp_files.id)";
    sql!("UPDATE dp_files SET sweep_at = NULL WHERE {DUE} AND {is_used}", Json(due), tx.now).run(tx).await?;
    Ok(sql!("UPDATE dp_files SET sha256 = NULL WHERE {DUE} RETURNING id", Json(due), tx.now).all(tx).await?)
}

/// Returns whether any of it is left.
async fn delete_some(tx: &mut Tx, id: FileId) -> Result<bool> {
    let owner = sql!("SELECT project_id FROM dp_files WHERE id = $1 AND sha256 IS NULL", id);
    let Some(project) = owner.first::<ProjectId>(tx).await? else { return Ok(false) };
    let sizes = sql!(
        "DELETE FROM dp_file_chunks WHERE file_id = $1
         AND number IN (SELECT number FROM dp_file_chunks WHERE file_id = $1 LIMIT {BATCH}) RETURNING size",
        id
    );
    let sizes: Vec<i64> = sizes.all(tx).await?;
    sql!(
        "UPDATE dp_projects SET file_bytes = file_bytes - $2 WHERE id = $1",
        project,
        sizes.iter().sum::<i64>()
    )
    .run(tx)
    .await?;
    let is_gone = sizes.len() < BATCH as usize;
    if is_gone {
        sql!("DELETE FROM dp_files WHERE id = $1", id).run(tx).await?;
    }
    Ok(!is_gone)
}
