//! Wakes those who wait for a change, whichever process made it.
//!
//! The database only signals that something happened. What happened is read from the audit trail, from where
//! this process left off.

use std::convert::Infallible;
use std::time::Duration;

use storage::{Conn, sql};
use tokio::sync::broadcast;

use super::Requests;
use crate::model::{RequestId, Result, WorkspaceId};

/// A receiver that falls further behind is told that it has missed some.
pub const CHANGES_KEPT: usize = 256;
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);

impl Requests {
    /// Names each workspace in which something changes, while [`Self::follow_changes`] runs.
    pub fn changed_workspaces(&self) -> broadcast::Receiver<WorkspaceId> {
        self.changed_workspaces.subscribe()
    }

    /// Relays other processes' changes to this one, for ever.
    pub async fn follow_changes(&self) {
        let mut seen = None;
        loop {
            let Err(error) = self.follow(&mut seen).await;
            tracing::debug!(%error, "lost the change feed; reconnecting");
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn follow(&self, seen: &mut Option<i64>) -> Result<Infallible> {
        let mut changes = self.db.changes().await?;
        loop {
            self.catch_up(&mut self.db.read().await?, seen).await?;
            changes.next().await?;
        }
    }

    async fn catch_up(&self, conn: &mut Conn, seen: &mut Option<i64>) -> Result<()> {
        let latest: i64 = sql!("SELECT COALESCE(MAX(id), 0) FROM dp_events").one(conn, "event").await?;
        match *seen {
            Some(seen) if seen == latest => return Ok(()),
            Some(seen) if seen < latest => self.relay(conn, seen, latest).await?,
            // The first look, or a database that went back in time.
            _ => self.db.subscriptions().wake_all(),
        }
        self.db.subscriptions().report_activity();
        *seen = Some(latest);
        Ok(())
    }

    async fn relay(&self, conn: &mut Conn, seen: i64, latest: i64) -> Result<()> {
        let new = "FROM dp_events WHERE id > $1 AND id <= $2";
        let ending = "action IN ('answered', 'expired', 'cancelled', 'key_revoked')";
        let ended: Vec<Option<RequestId>> =
            sql!("SELECT request_id {new} AND {ending}", seen, latest).all(conn).await?;
        match ended.into_iter().collect::<Option<Vec<_>>>() {
            Some(settled) => self.db.subscriptions().wake(settled.into_iter().map(Into::into)),
            // A revoked key names no request, and any wait may be using it.
            None => self.db.subscriptions().wake_all(),
        }
        if self.changed_workspaces.receiver_count() > 0 {
            for workspace in sql!("SELECT DISTINCT workspace_id {new}", seen, latest).all(conn).await? {
                let _ = self.changed_workspaces.send(workspace);
            }
        }
        Ok(())
    }
}
