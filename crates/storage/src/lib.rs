//! SQLite and PostgreSQL behind one interface, so that each query is written once.
//!
//! This crate knows no table. Its user describes a [`Schema`], reads with [`Db::read`] and [`sql!`], and
//! writes with [`Db::write`].

mod backup;
mod batch;
mod cell;
mod changes;
mod conn;
mod copy;
mod error;
mod files;
mod fingerprint;
mod hold;
mod location;
mod logs;
mod migrate;
mod pairing;
mod pool;
mod pooler;
mod postgres;
mod query;
mod shared;
mod sqlite;
mod subscriptions;
mod turns;
mod tx;
mod writer;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
pub use sqlx::Error as DriverError;

pub use self::backup::back_up;
pub use self::batch::{Batcher, Outputs};
pub use self::cell::{Cell, Cells, FromCell, FromRow, Json, ToCell};
pub use self::changes::Changes;
pub use self::conn::Conn;
pub use self::error::{Error, Result};
use self::files::Files;
pub use self::location::Location;
pub use self::migrate::{Migration, Schema};
use self::pool::Pool;
pub use self::query::{NOW, Query, insert_rows};
use self::shared::Shared;
pub use self::subscriptions::{Subscription, Subscriptions};
pub use self::turns::Turn;
pub use self::tx::Tx;
use self::writer::Writer;

/// A process that is ending waits no longer for SQLite's log to be emptied, or for its connections to close.
const LEAVING: Duration = Duration::from_secs(2);

/// An open, migrated database. Cheap to clone.
#[derive(Clone)]
pub struct Db {
    readers: Arc<Pool>,
    writers: Arc<Pool>,
    writer: Arc<Writer>,
    shared: Arc<Shared>,
    /// None for PostgreSQL.
    files: Option<Arc<Files>>,
}

impl Db {
    pub fn open(location: Location, schema: &'static Schema) -> BoxFuture<'static, Result<Self>> {
        Box::pin(async move {
            let shared = Shared::new(location, schema);
            let opening = async {
                let (readers, writers) = shared.location.connect().await?;
                migrate::run(&writers, &shared).await?;
                let Location::Sqlite(path) = &shared.location else { return Ok((readers, writers, None)) };
                let path = path.clone();
                let looking = |mut conn| async move { Files::of(&path, &mut conn).await }.boxed();
                let files = writers.acquire().await?.at_database(looking).await??;
                Ok((readers, writers, Some(Arc::new(files))))
            };
            let (readers, writers, files) = opening.await.map_err(|cause: Error| {
                Error::Unavailable(format!("Cannot open {}. {cause}", shared.location))
            })?;
            let writer = Writer::start(writers.clone(), shared.clone(), files.clone()).into();
            Ok(Self { readers, writers, writer, shared, files })
        })
    }

    pub fn location(&self) -> &Location {
        &self.shared.location
    }

    /// Those in this process who wait for a change.
    pub fn subscriptions(&self) -> &Subscriptions {
        &self.shared.subscriptions
    }

    /// This database's one value of type `T`, such as its user's metrics, which work in a transaction can reach.
    pub fn companion<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.companion()
    }

    /// A connection for reading. Hold it only across queries.
    pub async fn read(&self) -> Result<Conn> {
        self.readers.acquire().await
    }

    /// The same, for what a program can ask for without end. Half of the connections are kept from those.
    pub async fn read_for_agent(&self) -> Result<Conn> {
        self.readers.acquire_for_agent().await
    }

    /// Runs `work` alone among all processes' writes, and returns once it is on disk. If `work` fails, it
    /// changes nothing. It runs to its end even if the returned future is dropped.
    pub async fn write<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        turn: Turn,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T, E>> + Send + 'static,
    ) -> Result<T, E> {
        self.writer.submit(turn, work).await
    }

    /// Empties SQLite's write-ahead log, which holds earlier versions of rows. False if a reader was in the way.
    pub async fn empty_log(&self) -> Result<bool> {
        let Some(files) = self.files.clone() else { return Ok(true) };
        // All writes wait while this does.
        let emptying = |mut writer: Conn| async move {
            files.must_allow_a_checkpoint(&mut writer).await?;
            let usual = tx::LOCK_WAIT.as_millis();
            let briefly = format!(
                "PRAGMA busy_timeout = 50; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = {usual}"
            );
            writer.script(&briefly).await?;
            let (_, frames): (i64, i64) =
                Query::new("PRAGMA wal_checkpoint(PASSIVE)").one(&mut writer, "log").await?;
            Ok(frames == 0)
        };
        self.writers.acquire().await?.at_database(|writer| emptying(writer).boxed()).await?
    }

    /// Leaves all of a SQLite database in its one file, unless another process is busy with it. Call it before the
    /// program ends, which may be before SQLite's threads have closed their connections.
    pub async fn leave_whole(&self) {
        let Some(files) = &self.files else { return };
        let outcome = tokio::time::timeout(LEAVING, self.empty_log()).await.unwrap_or(Ok(false));
        let fault = match (outcome, files.size_of_log().await) {
            (Ok(true), _) => {
                // An empty log that stayed would still count as this file's, after another had taken its place.
                let closing = self.readers.close_idle().then(|()| self.writers.close_idle());
                return tokio::time::timeout(LEAVING, closing).await.unwrap_or_default();
            }
            (Ok(false), Some(0)) => return,
            (Err(fault), Some(0)) => return tracing::warn!("{}: {fault}", self.location()),
            (Ok(false), Some(_)) => {
                return tracing::info!("{} is busy, and is not whole without its -wal file", self.location());
            }
            (Ok(false), None) => {
                "Its -wal file has been deleted, and another process is in the way of saving them.".into()
            }
            (Err(fault), _) => fault.to_string(),
        };
        tracing::warn!("{} may lack its latest writes. {fault}", self.location());
    }

    pub fn queries_run(&self) -> u64 {
        self.readers.queries.load(Ordering::Relaxed) + self.writers.queries.load(Ordering::Relaxed)
    }

    /// How often a write, or a group of them, has failed in the database.
    pub fn failed_commits(&self) -> u64 {
        self.shared.failed_commits.load(Ordering::Relaxed)
    }
}
