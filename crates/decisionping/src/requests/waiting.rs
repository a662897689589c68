//! Reading a request, and waiting for it without a connection or a query.

use std::time::Duration;

use storage::{Turn, sql};
use tokio::time::Instant;

use super::Requests;
use super::record::Record;
use super::settling::Ending;
use crate::directory::authentication::Asker;
use crate::model::{Problem, ProjectId, Request, RequestId, Result};

/// How soon a wait tries again when it was woken but could not read.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

impl Requests {
    /// For a person.
    pub async fn record(&self, id: RequestId) -> Result<Record> {
        self.current(Turn::Person, self.lookups.call(Turn::Person, id).await?).await
    }

    pub async fn get(&self, project: ProjectId, id: RequestId) -> Result<Record> {
        let record = self.lookups.call(project.into(), id).await?;
        if record.row.project_id != project {
            return Err(Problem::no_such("request"));
        }
        self.current(project.into(), record).await
    }

    /// An answer given just in time may be about to commit, so only a write may say "expired".
    pub(super) async fn current(&self, turn: Turn, record: Record) -> Result<Record> {
        match record.row.is_overdue(record.row.read_at) {
            true => self.endings.call(turn, Ending::ExpireIfOverdue(record.row.id)).await,
            false => Ok(record),
        }
    }

    pub async fn find(&self, project: ProjectId, external_id: &str) -> Result<Record> {
        let id = sql!(
            "SELECT id FROM dp_requests WHERE project_id = $1 AND external_id = $2",
            project,
            external_id
        )
        .one(&mut self.db.read_for_agent().await?, "request")
        .await?;
        self.get(project, id).await
    }

    /// A wait can outlast its key, so the key is checked at each look.
    async fn look(&self, asker: &Asker, id: RequestId) -> Result<Record> {
        let record = self.get(asker.project, id).await?;
        if asker.key_expiry().is_some_and(|expiry| expiry <= record.row.read_at) {
            return Err(Problem::unauthorized("The key has expired."));
        }
        let is_revoked = match &asker.key {
            None => false,
            Some(key) if record.row.key_id == Some(key.id) => record.row.key_revoked_at.is_some(),
            Some(key) => {
                let revoked = sql!("SELECT 1 FROM dp_keys WHERE id = $1 AND revoked_at IS NOT NULL", key.id);
                revoked.has_rows(&mut self.db.read_for_agent().await?).await?
            }
        };
        if is_revoked { Err(Problem::unauthorized("The key has been revoked.")) } else { Ok(record) }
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
                Ok(Record { row, .. }) => row
                    .expires_at
                    .into_iter()
                    .chain(asker.key_expiry())
                    .min()
                    .map_or(left, |expiry| row.read_at.duration_until(expiry).unsigned_abs()),
                Err(error) if found && error.error.is_transient() && !left.is_zero() => RETRY_PAUSE,
                Err(error) => return Err(error),
            };
            found = true;
            let _ = tokio::time::timeout(pause.min(left), subscription.woken()).await;
        }
    }
}
