//! Wakes those who wait for a change, whichever process made it.
//!
//! The database only signals that something happened. What happened is read from the audit trail, from where
//! this process left off.

use std::convert::Infallible;
use std::time::Duration;

use storage::{Conn, Subscription, Subscriptions, sql};

use super::Requests;
use crate::model::{RequestId, Result, WorkspaceId};
use crate::supervision::Pulse;

const MAX_RELAYED: i64 = 50_000;
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);

impl Requests {
    /// Is woken by each change in `workspace`, while [`Self::follow_changes`] runs.
    pub fn watch_workspace(&self, workspace: WorkspaceId) -> Subscription {
        self.inboxes.subscribe(workspace.into())
    }

    /// Relays other processes' changes to this one, for ever.
    pub async fn follow_changes(&self, pulse: &Pulse) {
        let mut seen = None;
        loop {
            let Err(error) = self.follow(&mut seen, pulse).await;
            pulse.failed(&error);
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn follow(&self, seen: &mut Option<i64>, pulse: &Pulse) -> Result<Infallible> {
        let mut changes = self.db.changes().await?;
        let mut has_changed = true;
        loop {
            if has_changed {
                self.catch_up(&mut self.db.read().await?, seen).await?;
            }
            pulse.beat(Duration::ZERO);
            has_changed = changes.next().await?;
        }
    }

    async fn catch_up(&self, conn: &mut Conn, seen: &mut Option<i64>) -> Result<()> {
        let latest: i64 = sql!("SELECT COALESCE(MAX(id), 0) FROM dp_events").one(conn, "event").await?;
        match *seen {
            Some(seen) if seen == latest => return Ok(()),
            Some(seen) if (seen..seen + MAX_RELAYED).contains(&latest) => {
                self.relay(conn, seen, latest).await?
            }
            // The first look, a long absence, or a database that went back in time.
            _ => [self.db.subscriptions(), &self.inboxes].into_iter().for_each(Subscriptions::wake_all),
        }
        self.db.subscriptions().report_activity();
        *seen = Some(latest);
        Ok(())
    }

    async fn relay(&self, conn: &mut Conn, seen: i64, latest: i64) -> Result<()> {
        if self.db.subscriptions().count() + self.inboxes.count() == 0 {
            return Ok(());
        }
        let ending = "action IN ('answered', 'expired', 'cancelled', 'key_revoked')";
        let changes: Vec<(WorkspaceId, bool, Option<RequestId>)> = sql!(
            "SELECT DISTINCT workspace_id, CASE WHEN {ending} THEN 1 ELSE 0 END, CASE WHEN {ending} THEN request_id END
             FROM dp_events WHERE id > $1 AND id <= $2", seen, latest).all(conn).await?;
        let ended = changes.iter().filter(|(_, is_ending, _)| *is_ending).map(|(.., request)| *request);
        match ended.collect::<Option<Vec<_>>>() {
            Some(settled) => self.db.subscriptions().wake(settled.into_iter().map(Into::into)),
            // A revoked key names no request, and any wait may be using it.
            None => self.db.subscriptions().wake_all(),
        }
        self.inboxes.wake(changes.into_iter().map(|(workspace, ..)| workspace.into()));
        Ok(())
    }
}
