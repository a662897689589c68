//! Wakes those who wait for a change, whichever process made it.
//!
//! A signal (`NOTIFY`, or SQLite's `data_version`) only says that something happened. What happened is read
//! from the audit trail, from where this process left off, so a missed signal loses nothing.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use mcp_core::lock;
use sqlx::postgres::PgListener;
use tokio::sync::{broadcast, watch};

use super::query::Engine;
use super::{Conn, Db, sql};
use crate::RequestId;
use crate::error::Result;
use crate::store::WorkspaceId;

const SQLITE_POLL: Duration = Duration::from_millis(25);
/// Covers a `LISTEN` connection that has died in silence, or a pooler that does not carry notifications.
const POSTGRES_BACKSTOP: Duration = Duration::from_secs(2);
/// A listener that falls further behind is told that it has missed some.
const CHANGES_KEPT: usize = 256;
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);

pub struct Feed {
    waiters: Mutex<HashMap<RequestId, watch::Sender<()>>>,
    activity: watch::Sender<()>,
    workspaces: broadcast::Sender<WorkspaceId>,
}

impl Default for Feed {
    fn default() -> Self {
        let workspaces = broadcast::Sender::new(CHANGES_KEPT);
        Self { waiters: Mutex::default(), activity: watch::Sender::default(), workspaces }
    }
}

pub struct Subscription<'a> {
    feed: &'a Feed,
    id: RequestId,
    signal: watch::Receiver<()>,
}

impl Feed {
    /// Subscribe first and read second, and no change can fall between the two.
    pub fn subscribe(&self, id: RequestId) -> Subscription<'_> {
        Subscription { feed: self, id, signal: lock(&self.waiters).entry(id).or_default().subscribe() }
    }

    /// Changes whenever anything does.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.activity.subscribe()
    }

    /// Names each workspace in which something changes, while [`Db::follow_changes`] runs.
    pub fn changed_workspaces(&self) -> broadcast::Receiver<WorkspaceId> {
        self.workspaces.subscribe()
    }

    pub fn awaited_requests(&self) -> usize {
        lock(&self.waiters).len()
    }

    /// Has every wait read again.
    pub fn wake_all(&self) {
        lock(&self.waiters).values().for_each(|waiter| waiter.send_replace(()));
    }

    pub(super) fn publish(&self, settled: &[RequestId], any_change: bool) {
        let waiters = lock(&self.waiters);
        settled.iter().filter_map(|id| waiters.get(id)).for_each(|waiter| waiter.send_replace(()));
        if any_change {
            self.activity.send_replace(());
        }
    }
}

impl Subscription<'_> {
    pub async fn woken(&mut self) {
        let _ = self.signal.changed().await;
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut waiters = lock(&self.feed.waiters);
        // Released under the lock, or two last waiters could each leave the entry to the other.
        self.signal = self.feed.activity();
        if waiters.get(&self.id).is_some_and(|waiter| waiter.receiver_count() == 0) {
            waiters.remove(&self.id);
        }
    }
}

impl Db {
    /// Relays other processes' changes to this one's feed, for ever.
    pub async fn follow_changes(&self) {
        let mut seen = None;
        loop {
            let Err(error) = match &self.readers.engine {
                Engine::Sqlite(_) => self.watch_sqlite(&mut seen).await,
                Engine::Postgres(pool) => self.listen_postgres(pool, &mut seen).await,
            };
            tracing::debug!(%error, "lost the change feed; reconnecting");
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn watch_sqlite(&self, seen: &mut Option<i64>) -> Result<std::convert::Infallible> {
        let (mut conn, mut known) = (self.read().await?, None::<i64>);
        loop {
            let version = sql!("PRAGMA data_version").first(&mut conn).await?;
            if version != known {
                self.catch_up(&mut conn, seen).await?;
                known = version;
            }
            tokio::time::sleep(SQLITE_POLL).await;
        }
    }

    async fn listen_postgres(
        &self,
        pool: &sqlx::PgPool,
        seen: &mut Option<i64>,
    ) -> Result<std::convert::Infallible> {
        let mut listener = PgListener::connect_with(pool).await?;
        listener.listen("decisionping").await?;
        loop {
            self.catch_up(&mut self.read().await?, seen).await?;
            if let Ok(signal) = tokio::time::timeout(POSTGRES_BACKSTOP, listener.try_recv()).await
                && signal?.is_none()
            {
                return Err(crate::Error::Unavailable("The connection was closed.".into()));
            }
            while listener.next_buffered().is_some() {}
        }
    }

    async fn catch_up(&self, conn: &mut Conn, seen: &mut Option<i64>) -> Result<()> {
        let latest: i64 = sql!("SELECT COALESCE(MAX(id), 0) FROM dp_events").one(conn, "event").await?;
        match *seen {
            Some(seen) if seen == latest => return Ok(()),
            Some(seen) if seen < latest => self.relay(conn, seen, latest).await?,
            // The first look, or a database that went back in time.
            _ => self.feed.wake_all(),
        }
        self.feed.publish(&[], true);
        *seen = Some(latest);
        Ok(())
    }

    async fn relay(&self, conn: &mut Conn, seen: i64, latest: i64) -> Result<()> {
        let new = "FROM dp_events WHERE id > $1 AND id <= $2";
        let ending = "action IN ('answered', 'expired', 'cancelled', 'key_revoked')";
        let ended: Vec<Option<RequestId>> =
            sql!("SELECT request_id {new} AND {ending}", seen, latest).all(conn).await?;
        match ended.into_iter().collect::<Option<Vec<_>>>() {
            Some(settled) => self.feed.publish(&settled, false),
            // A revoked key names no request, and any wait may be using it.
            None => self.feed.wake_all(),
        }
        if self.feed.workspaces.receiver_count() > 0 {
            for workspace in sql!("SELECT DISTINCT workspace_id {new}", seen, latest).all(conn).await? {
                let _ = self.feed.workspaces.send(workspace);
            }
        }
        Ok(())
    }
}
