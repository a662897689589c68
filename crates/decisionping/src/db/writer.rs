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

use super::query::Undo;
use super::{Conn, Feed, NOW, Pool, sql};
use crate::error::Result;
use crate::{Error, RequestId};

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
    settled: Vec<RequestId>,
}

impl Tx {
    /// Once committed, wakes the outbox and the inboxes of every process.
    pub fn announce(&mut self) {
        self.announced = true;
    }

    /// Once committed, wakes this process's waiters without the detour through the database.
    pub fn announce_settled(&mut self, id: RequestId) {
        self.settled.push(id);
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

type Work = Box<dyn for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<()>> + Send>;

struct Submission {
    work: Work,
    committed: oneshot::Sender<Result<()>>,
}

#[derive(Clone)]
pub(super) struct Writer(mpsc::Sender<Submission>);

impl Writer {
    pub fn start(pool: Pool, feed: Arc<Feed>) -> Self {
        let (sender, queue) = mpsc::channel(QUEUE);
        tokio::spawn(write_groups(pool, feed, queue));
        Self(sender)
    }

    pub async fn submit<T: Send + 'static>(
        &self,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T>> + Send + 'static,
    ) -> Result<T> {
        let ((give, value), (committed, commit)) = (oneshot::channel(), oneshot::channel());
        let work: Work =
            Box::new(move |tx| work(tx).map(|done| done.map(|value| drop(give.send(value)))).boxed());
        let stopped = || Error::Unavailable("The database has been closed.".into());
        self.0.send(Submission { work, committed }).await.map_err(|_| stopped())?;
        commit.await.map_err(|_| stopped())??;
        value.await.map_err(|_| stopped())
    }
}

pub(super) async fn begin(conn: &mut Conn) -> Result<()> {
    // The time-outs keep a frozen replica that holds the lock from freezing the others.
    const POSTGRES: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '10s';
        SELECT pg_advisory_xact_lock(hashtext('decisionping'), hashtext(current_schema()))";
    conn.failed = false;
    conn.script(if conn.is_sqlite() { "BEGIN IMMEDIATE" } else { POSTGRES }).await
}

async fn write_groups(pool: Pool, feed: Arc<Feed>, mut queue: mpsc::Receiver<Submission>) {
    let (mut kept, mut group) = (None, Vec::new());
    while queue.recv_many(&mut group, MAX_GROUP).await > 0 {
        let (works, replies): (Vec<_>, Vec<_>) = group.drain(..).map(|one| (one.work, one.committed)).unzip();
        let outcomes = match open_transaction(&pool, kept.take()).await {
            Err(error) => Err(error),
            Ok(conn) => {
                let mut tx = Tx { conn, now: Timestamp::UNIX_EPOCH, announced: false, settled: Vec::new() };
                let outcomes = within_timeout(run_group(&mut tx, works)).await;
                if outcomes.is_ok() {
                    feed.publish(&tx.settled, tx.announced);
                    kept = Some(tx.conn);
                } else {
                    tx.conn.discard();
                }
                outcomes
            }
        };
        let outcomes = outcomes.unwrap_or_else(|error| {
            tracing::warn!(%error, "a write failed");
            vec![Err(error); replies.len()]
        });
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            let _ = reply.send(outcome);
        }
    }
}

/// A kept PostgreSQL connection may have died while idle, so it gets a second try on a new one.
async fn open_transaction(pool: &Pool, mut kept: Option<Conn>) -> Result<Conn> {
    loop {
        let may_be_stale = kept.as_ref().is_some_and(|conn| !conn.is_sqlite());
        let mut conn = match kept.take() {
            Some(conn) => conn,
            None => pool.acquire().await?,
        };
        let Err(error) = within_timeout(begin(&mut conn)).await else { return Ok(conn) };
        conn.discard();
        if !may_be_stale {
            return Err(error);
        }
    }
}

async fn within_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Err(Error::Unavailable("The database did not answer in time.".into()));
    tokio::time::timeout(GROUP_TIMEOUT, work).await.unwrap_or_else(silent)
}

async fn run_group(tx: &mut Tx, works: Vec<Work>) -> Result<Vec<Result<()>>> {
    tx.now = sql!("SELECT {NOW}").one(tx, "time").await?;
    let mut outcomes = Vec::with_capacity(works.len());
    for work in works {
        tx.conn.undo = Undo::Unmarked;
        let panicked = |_| Err(Error::Unavailable("The change failed unexpectedly.".into()));
        let outcome = AssertUnwindSafe(work(tx)).catch_unwind().await.unwrap_or_else(panicked);
        let undo = std::mem::replace(&mut tx.conn.undo, Undo::NotNeeded);
        if tx.conn.failed {
            return Err(outcome.err().unwrap_or(Error::Unavailable("A database statement failed.".into())));
        }
        if outcome.is_err() && undo == Undo::Marked {
            tx.script("ROLLBACK TO SAVEPOINT work").await?;
        }
        outcomes.push(outcome);
    }
    let notifies = tx.announced && !tx.is_sqlite();
    tx.script(if notifies { "NOTIFY decisionping; COMMIT" } else { "COMMIT" }).await?;
    Ok(outcomes)
}
