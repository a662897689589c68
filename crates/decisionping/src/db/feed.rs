//! Wakes those who wait for a change, whichever process made it.
//!
//! A signal (`NOTIFY`, or SQLite's `data_version`) only says that something happened. What happened is read
//! from the audit trail, from where this process left off, so a missed signal loses nothing.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use mcp_core::lock;
use sqlx::postgres::PgListener;
use tokio::sync::watch;

use super::query::Engine;
use super::{Conn, Db, sql};
use crate::RequestId;
use crate::error::Result;

const SQLITE_POLL: Duration = Duration::from_millis(25);
/// Covers a `LISTEN` connection that has died in silence, or a pooler that does not carry notifications.
const POSTGRES_BACKSTOP: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Feed {
    waiters: Mutex<HashMap<RequestId, watch::Sender<()>>>,
    activity: watch::Sender<()>,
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

    pub fn awaited_requests(&self) -> usize {
        lock(&self.waiters).len()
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
        let settled: Vec<RequestId> = match *seen {
            Some(seen) if seen == latest => return Ok(()),
            Some(seen) if seen < latest => {
                let settling = "action IN ('answered', 'expired', 'cancelled')";
                sql!(
                    "SELECT request_id FROM dp_events WHERE id > $1 AND id <= $2 AND {settling}",
                    seen,
                    latest
                )
                .all(conn)
                .await?
            }
            // The first look, or a database that went back in time: every waiter reads again.
            _ => lock(&self.feed.waiters).keys().copied().collect(),
        };
        self.feed.publish(&settled, true);
        *seen = Some(latest);
        Ok(())
    }
}
