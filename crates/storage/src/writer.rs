//! Group commit: writes that arrive together share one transaction and one flush to disk.
//!
//! Writes are serial across all processes, by SQLite's write lock or a PostgreSQL advisory lock. So work
//! may read, decide and write with no further locking, and behaves the same on both databases.
//!
//! People's writes are a group of their own. They wait for one other piece of work at most, which is why each
//! piece must be a few statements on a bounded number of rows.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use mcp_core::lock;
use tokio::sync::oneshot;

use crate::files::Files;
use crate::pool::Pool;
use crate::shared::Shared;
use crate::turns::{self, Entrance, Exit};
use crate::{Conn, Error, Result, Turn, Tx};

/// PostgreSQL slows down past 64 savepoints in a transaction.
const MAX_GROUP: usize = 48;
/// After this a group takes no more work, so that other processes get the lock.
const TIME_SLICE: Duration = Duration::from_millis(25);
/// It outlasts a frozen replica's hold on PostgreSQL's lock.
const LOCK_PATIENCE: Duration = Duration::from_secs(9);
/// Ends work that hangs on something other than a statement.
const WORK_DEADLINE: Duration = Duration::from_secs(30);

/// Says whether it has succeeded. Its types are erased, so that what is done around it is compiled once.
type Work = Box<dyn for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, bool> + Send>;
/// With the error that undid the work, if that was not its own.
type Reply = (oneshot::Sender<Result<()>>, Result<()>);

struct Submission {
    work: Work,
    committed: oneshot::Sender<Result<()>>,
}

pub(crate) struct Writer(Entrance<Submission>);

impl Writer {
    pub fn start(pool: Arc<Pool>, shared: Arc<Shared>, files: Option<Arc<Files>>) -> Self {
        let (entrance, queue) = turns::queue();
        tokio::spawn(Arc::new(Groups { pool, shared, files, queue }).write());
        Self(entrance)
    }

    pub async fn submit<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        turn: Turn,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T, E>> + Send + 'static,
    ) -> Result<T, E> {
        let (give, mut outcome) = oneshot::channel();
        let work: Work = Box::new(move |tx| {
            Box::pin(work(tx).map(|done| {
                let has_succeeded = done.is_ok();
                let _ = give.send(done);
                has_succeeded
            }))
        });
        let (committed, commit) = oneshot::channel();
        self.0.push(turn, Submission { work, committed })?;
        commit.await.map_err(|_| Error::unexpected())??;
        outcome.try_recv().map_err(|_| Error::unexpected())?
    }
}

struct Groups {
    pool: Arc<Pool>,
    shared: Arc<Shared>,
    files: Option<Arc<Files>>,
    queue: Exit<Submission>,
}

impl Groups {
    async fn write(self: Arc<Self>) {
        let mut is_for_people = false;
        while self.queue.has_at_least(1).await {
            // People never have two groups in a row while others wait.
            is_for_people = self.queue.has_people() && !(is_for_people && self.queue.has_parties());
            let replies = Arc::new(Mutex::default());
            let writing = async {
                let (groups, replies) = (self.clone(), replies.clone());
                let conn = self.pool.acquire().await?;
                conn.at_database(|conn| groups.write_group(conn, is_for_people, replies).boxed()).await?
            };
            let outcome = AssertUnwindSafe(writing).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| Err(Error::unexpected()));
            let mut replies = std::mem::take(&mut *lock(&replies));
            if let Err(error) = &outcome {
                tracing::warn!(%error, "a write failed");
                self.shared.failed_commits.fetch_add(1, Ordering::Relaxed);
                // It could not even begin. The others would each wait just as long, to be told the same.
                if replies.is_empty() {
                    replies.extend(self.queue.drain().map(|waiting| (waiting.committed, Ok(()))));
                }
            }
            replies.into_iter().for_each(|(reply, own)| drop(reply.send(outcome.clone().and(own))));
        }
    }

    async fn write_group(
        self: Arc<Self>,
        mut conn: Conn,
        is_for_people: bool,
        replies: Arc<Mutex<Vec<Reply>>>,
    ) -> Result<()> {
        let cutoff = Instant::now();
        if let Some(files) = &self.files {
            files.must_be_in_order(&mut conn).await?;
        }
        let mut tx = Tx::begin(conn, self.shared.clone(), LOCK_PATIENCE).await?;
        let started = Instant::now();
        let next =
            || if is_for_people { self.queue.next_person(cutoff) } else { self.queue.next_party(cutoff) };
        while let Some(Submission { work, committed }) = next() {
            lock(&replies).push((committed, Ok(())));
            // On SQLite's thread no statement waits, and so no timer could end a loop of them.
            let until = *tx.until.insert(tokio::time::Instant::now() + WORK_DEADLINE);
            let outcome = tokio::time::timeout_at(until, attempt(&mut tx, work))
                .await
                .map_err(|_| Error::Timeout)??;
            tx.until = None;
            let mut replies = lock(&replies);
            replies.last_mut().ok_or(Error::Timeout)?.1 = outcome;
            let must_give_way = !is_for_people && self.queue.has_people();
            if must_give_way || replies.len() == MAX_GROUP || started.elapsed() > TIME_SLICE {
                break;
            }
        }
        tx.commit().await.map(drop)
    }
}

/// The outer error means that the transaction is lost. The inner one is a panic, or a failure that the work ignored.
async fn attempt(tx: &mut Tx, work: Work) -> Result<Result<()>> {
    let mark = tx.mark().await?;
    let has_succeeded = AssertUnwindSafe(async { work(tx).await }).catch_unwind().await.ok();
    let outcome = has_succeeded.map(|has_succeeded| has_succeeded.then_some(()).ok_or(None));
    Ok(tx.keep_or_undo::<(), Option<Error>>(mark, outcome).await?.err().flatten().map_or(Ok(()), Err))
}
