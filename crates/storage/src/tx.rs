//! The transaction that a group of writes shares, in which each can be undone alone.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::pool::statement_timeout;
use crate::query::SQLITE_NOW;
use crate::shared::Shared;
use crate::{Conn, Error, FromRow, Result, Schema};

/// The transaction that a piece of work runs in.
pub struct Tx {
    conn: Conn,
    /// The database's clock, read after the lock was taken and after this work was submitted.
    pub now: Timestamp,
    shared: Arc<Shared>,
    is_announced: bool,
    after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

/// Where a piece of work began.
pub(crate) struct Mark(usize);

impl Tx {
    /// Once committed, signals [`Changes`](crate::Changes) in every process, and activity in this one.
    pub fn announce(&mut self) {
        self.is_announced = true;
    }

    /// Once committed, wakes this process's subscribers to `rows`, without the detour through the database.
    pub fn announce_rows(&mut self, rows: Vec<uuid::Uuid>) {
        let subscriptions = self.shared.subscriptions.clone();
        self.after_commit(move || subscriptions.wake(rows));
    }

    /// From now on SQLite overwrites with zeros what this process deletes or moves. See [`Db::empty_log`](crate::Db::empty_log).
    pub async fn overwrite_deleted(&mut self) -> Result<()> {
        if self.conn.is_sqlite() {
            self.conn.script("PRAGMA secure_delete = ON").await.map(drop)
        } else {
            Ok(())
        }
    }

    /// `effect` happens if this work is committed, and must not block.
    pub fn after_commit(&mut self, effect: impl FnOnce() + Send + 'static) {
        self.after_commit.push(Box::new(effect));
    }

    /// As [`Db::companion`](crate::Db::companion).
    pub fn companion<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.companion()
    }

    /// Takes the write lock of `schema`, and waits for it for about `patience`.
    pub(crate) async fn begin(conn: Conn, shared: Arc<Shared>, patience: Duration) -> Result<Self> {
        Self::begin_with("", conn, shared, patience).await
    }

    /// The same, after SQLite's `pragmas`. They belong to each attempt, since a failed one loses its connection.
    pub(crate) async fn begin_with(
        pragmas: &str,
        mut conn: Conn,
        shared: Arc<Shared>,
        patience: Duration,
    ) -> Result<Self> {
        let Schema { name, .. } = shared.schema;
        let script = match conn.is_sqlite() {
            true => format!("{pragmas}BEGIN IMMEDIATE; SAVEPOINT work; SELECT {SQLITE_NOW}"),
            // The server ends a transaction that falls silent, so a frozen replica does not freeze the others.
            false => format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED;
                 {}; SET LOCAL lock_timeout = {}; SET LOCAL idle_in_transaction_session_timeout = {};
                 SELECT pg_advisory_xact_lock(hashtext('{name}'), hashtext(current_schema()));
                 SAVEPOINT work; SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
                statement_timeout("LOCAL", conn.deadline),
                LOCK_WAIT.as_millis(),
                conn.deadline.as_millis()
            ),
        };
        let started = Instant::now();
        let time = loop {
            match conn.script(&script).await {
                Err(Error::Locked) if started.elapsed() + LOCK_WAIT < patience => {
                    tokio::time::sleep(Duration::from_millis(10)).await
                }
                outcome => break outcome?,
            }
        };
        (conn.in_transaction, conn.has_changes) = (true, false);
        let now = Timestamp::from_row(&mut time.into_iter())?;
        Ok(Self { conn, now, shared, is_announced: false, after_commit: Vec::new() })
    }

    pub(crate) async fn commit(mut self) -> Result<Conn> {
        let notifies = self.is_announced && !self.conn.is_sqlite();
        let notice = if notifies { format!("NOTIFY {}; ", self.shared.schema.name) } else { String::new() };
        self.conn.script(&format!("{notice}COMMIT")).await?;
        self.conn.in_transaction = false;
        self.after_commit.into_iter().for_each(|effect| effect());
        if self.is_announced {
            self.shared.subscriptions.report_activity();
        }
        Ok(self.conn)
    }

    pub(crate) async fn mark(&mut self) -> Result<Mark> {
        if std::mem::take(&mut self.conn.has_changes) {
            self.conn.script("SAVEPOINT work").await?;
        }
        Ok(Mark(self.after_commit.len()))
    }

    /// Undoes the work since `mark` unless it has succeeded; `None` is a panic. The outer error means that
    /// the whole transaction is lost.
    pub(crate) async fn keep_or_undo<T, E: From<Error>>(
        &mut self,
        mark: Mark,
        outcome: Option<Result<T, E>>,
    ) -> Result<Result<T, E>> {
        let failure = self.conn.failure.take();
        let error = match outcome {
            Some(Ok(done)) if failure.is_none() => return Ok(Ok(done)),
            Some(Err(error)) => error,
            _ => failure.clone().unwrap_or_else(Error::unexpected).into(),
        };
        self.after_commit.truncate(mark.0);
        if (std::mem::take(&mut self.conn.has_changes) || failure.is_some())
            && let Err(lost) = self.conn.script("ROLLBACK TO SAVEPOINT work").await
        {
            return Err(self.conn.failure.insert(failure.unwrap_or(lost)).clone());
        }
        if let Some(error) = failure {
            tracing::warn!(%error, "a statement failed");
            self.shared.failed_commits.fetch_add(1, Ordering::Relaxed);
        }
        Ok(Err(error))
    }
}

/// One wait for the write lock. It is under a statement's deadline, so that the cause can be named.
pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(4);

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
