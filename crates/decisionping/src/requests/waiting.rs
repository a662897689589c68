//! Reading a request, and waiting for it without a connection or a query.

use std::time::Duration;

use storage::sql;
use tokio::time::Instant;

use super::record::Record;
use super::{Requests, settling};
use crate::db::transact;
use crate::directory::authentication::Asker;
use crate::model::{Error, ProjectId, Request, RequestId, Result};

/// How soon a wait tries again when it was woken but could not read.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

impl Requests {
    pub async fn record(&self, id: RequestId) -> Result<Record> {
        let record = self.lookups.call(id).await?;
        if !record.row.is_overdue(record.row.read_at) {
            return Ok(record);
        }
        // An answer given just in time may be about to commit, so only a write may say "expired".
        transact!(self.db, |tx| settling::load_current(tx, id).await?.with_deliveries(tx).await)
    }

    pub async fn get(&self, project: ProjectId, id: RequestId) -> Result<Record> {
        Some(self.record(id).await?)
            .filter(|r| r.row.project_id == project)
            .ok_or_else(|| Error::no_such("request"))
    }

    pub async fn find(&self, project: ProjectId, external_id: &str) -> Result<Record> {
        let id = sql!(
            "SELECT id FROM dp_requests WHERE project_id = $1 AND external_id = $2",
            project,
            external_id
        )
        .one(&mut self.db.read().await?, "request")
        .await?;
        self.record(id).await
    }

    /// A wait can outlast its key, so the key is checked at each look.
    async fn look(&self, asker: &Asker, id: RequestId) -> Result<Record> {
        let record = self.get(asker.project, id).await?;
        let is_revoked = match &asker.key {
            None => false,
            Some(key) if record.row.key_id == Some(key.id) => record.row.key_revoked_at.is_some(),
            Some(key) => {
                let revoked = sql!("SELECT 1 FROM dp_keys WHERE id = $1 AND revoked_at IS NOT NULL", key.id);
                revoked.has_rows(&mut self.db.read().await?).await?
            }
        };
        if is_revoked { Err(Error::Unauthorized("The key has been revoked.".into())) } else { Ok(record) }
    }

    pub async fn wait(&self, asker: Asker, id: RequestId, timeout: Duration) -> Result<Request> {
        let started = Instant::now();
        let mut subscription = self.db.subscriptions().subscribe(id.into());
        let mut found = false;
        loop {
            // Boxed, so that a parked wait does not keep the memory that reading needs.
            let read = Box::pin(self.look(&asker, id)).await;
            let left = timeout.saturating_sub(started.elapsed());
            let pause = match read {
                Ok(record) if !record.row.is_pending() || left.is_zero() => return Ok(record.into_request()),
                Ok(Record { row, .. }) => {
                    row.expires_at.map_or(left, |expiry| row.read_at.duration_until(expiry).unsigned_abs())
                }
                Err(error) if found && error.is_transient() && !left.is_zero() => RETRY_PAUSE,
                Err(error) => return Err(error),
            };
            found = true;
            let _ = tokio::time::timeout(pause.min(left), subscription.woken()).await;
        }
    }
}
