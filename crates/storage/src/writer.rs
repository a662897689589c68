//! Group commit: writes that arrive together share one transaction and one flush to disk.
//!
//! Writes are serial across all processes, by SQLite's write lock or a PostgreSQL advisory lock. So work
//! may read, decide and write with no further locking, and behaves the same on both databases.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::error::{Error, Result};
use crate::query::Undo;
use crate::{Conn, NOW, Pool, Schema, Subscriptions, sql};

/// PostgreSQL slows down past 64 savepoints in a transaction.
const MAX_GROUP: usize = 48;
const QUEUE: usize = 1024;
/// Ends a group whose connection has gone silent.
const GROUP_TIMEOUT: Duration = Duration::from_secs(30);

/// The transaction that a piece of work runs in.
pub struct Tx {
    conn: Conn,
    /// The database's clock, read after the lock was taken and after this work was submitted.
    pub now: Timestamp,
    announced: bool,
    changed_rows: Vec<Uuid>,
}

impl Tx {
    /// Once committed, signals [`Changes`](crate::Changes) in every process, and activity in this one.
    pub fn announce(&mut self) {
        self.announced = true;
    }

    /// Once committed, wakes this process's subscribers to `row`, without the detour through the database.
    pub fn announce_row(&mut self, row: Uuid) {
        self.changed_rows.push(row);
    }
}

impl std::ops::Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl std::ops::DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}

/// Gives whether it succeeded.
type Work = Box<dyn for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, bool> + Send>;

struct Submission {
    work: Work,
    committed: oneshot::Sender<Result<()>>,
}

#[derive(Clone)]
pub(crate) struct Writer(mpsc::Sender<Submission>);

impl Writer {
    pub fn start(pool: Pool, schema: &'static Schema, subscriptions: Arc<Subscriptions>) -> Self {
        let (sender, queue) = mpsc::channel(QUEUE);
        tokio::spawn(write_groups(pool, schema, subscriptions, queue));
        Self(sender)
    }

    pub async fn submit<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T, E>> + Send + 'static,
    ) -> Result<T, E> {
        let (give, outcome) = oneshot::channel();
        let (committed, commit) = oneshot::channel();
        let work: Work = Box::new(move |tx| {
            let report = |outcome: Result<T, E>| {
                let succeeded = outcome.is_ok();
                let _ = give.send(outcome);
                succeeded
            };
            work(tx).map(report).boxed()
        });
        let stopped = || Error::Unavailable("The database has been closed.".into());
        self.0.send(Submission { work, committed }).await.map_err(|_| stopped())?;
        commit.await.map_err(|_| stopped())??;
        // Work that panicked gave no outcome.
        outcome.await.map_err(|_| Error::Unavailable("The change failed unexpectedly.".into()))?
    }
}

pub(crate) async fn begin(conn: &mut Conn, Schema { name, .. }: &Schema) -> Result<()> {
    conn.failure = None;
    if conn.is_sqlite() {
        return conn.script("BEGIN IMMEDIATE").await;
    }
    // The time-outs keep a frozen replica that holds the lock from freezing the others.
    conn.script(format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '10s';
        SELECT pg_advisory_xact_lock(hashtext('{name}'), hashtext(current_schema()))"
    ))
    .await
}

async fn write_groups(
    pool: Pool,
    schema: &Schema,
    subscriptions: Arc<Subscriptions>,
    mut queue: mpsc::Receiver<Submission>,
) {
    let (mut kept, mut group) = (None, Vec::new());
    while queue.recv_many(&mut group, MAX_GROUP).await > 0 {
        let (works, replies): (Vec<_>, Vec<_>) = group.drain(..).map(|one| (one.work, one.committed)).unzip();
        let outcome = match open_transaction(&pool, schema, kept.take()).await {
            Err(error) => Err(error),
            Ok(conn) => {
                let mut tx =
                    Tx { conn, now: Timestamp::UNIX_EPOCH, announced: false, changed_rows: Vec::new() };
                let outcome = within_timeout(run_group(&mut tx, schema, works)).await;
                if outcome.is_ok() {
                    subscriptions.wake(tx.changed_rows);
                    if tx.announced {
                        subscriptions.report_activity();
                    }
                    kept = Some(tx.conn);
                } else {
                    tx.conn.discard();
                }
                outcome
            }
        };
        if let Err(error) = &outcome {
            tracing::warn!(%error, "a write failed");
        }
        for reply in replies {
            let _ = reply.send(outcome.clone());
        }
    }
}

/// A kept PostgreSQL connection may have died while idle, so it gets a second try on a new one.
async fn open_transaction(pool: &Pool, schema: &Schema, mut kept: Option<Conn>) -> Result<Conn> {
    loop {
        let may_be_stale = kept.as_ref().is_some_and(|conn| !conn.is_sqlite());
        let mut conn = match kept.take() {
            Some(conn) => conn,
            None => pool.acquire().await?,
        };
        let Err(error) = within_timeout(begin(&mut conn, schema)).await else { return Ok(conn) };
        conn.discard();
        if !may_be_stale {
            return Err(error);
        }
    }
}

async fn within_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Err(Error::Timeout);
    tokio::time::timeout(GROUP_TIMEOUT, work).await.unwrap_or_else(silent)
}

async fn run_group(tx: &mut Tx, schema: &Schema, works: Vec<Work>) -> Result<()> {
    tx.now = sql!("SELECT {NOW}").one(tx, "time").await?;
    for work in works {
        tx.conn.undo = Undo::Unmarked;
        let succeeded = AssertUnwindSafe(work(tx)).catch_unwind().await.unwrap_or(false);
        let undo = std::mem::replace(&mut tx.conn.undo, Undo::NotNeeded);
        if let Some(failure) = tx.conn.failure.take() {
            return Err(failure);
        }
        if !succeeded && undo == Undo::Marked {
            tx.script("ROLLBACK TO SAVEPOINT work").await?;
        }
    }
    if tx.announced && !tx.is_sqlite() {
        return tx.script(format!("NOTIFY {}; COMMIT", schema.name)).await;
    }
    tx.script("COMMIT").await
}
