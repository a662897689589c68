//! SQLite and PostgreSQL behind one interface, so that each query is written once.

mod batch;
mod cell;
mod feed;
mod location;
mod migrate;
mod query;
mod writer;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::BoxFuture;

pub use self::batch::Batcher;
pub(crate) use self::cell::{Cell, Cells, FromCell, FromRow, Json, ToCell, row, stored_as_text};
pub use self::feed::Feed;
pub use self::location::Location;
pub(crate) use self::query::{Conn, NOW, Query, insert_rows, sql};
use self::query::{Engine, EngineConn};
pub use self::writer::Tx;
use self::writer::Writer;
use crate::error::Result;

/// An open, migrated database. Cheap to clone.
#[derive(Clone)]
pub struct Db {
    readers: Pool,
    writer: Writer,
    pub feed: Arc<Feed>,
    pub location: Arc<Location>,
}

#[derive(Clone)]
struct Pool {
    engine: Engine,
    queries: Arc<AtomicU64>,
}

impl Pool {
    async fn acquire(&self) -> Result<Conn> {
        let conn = match &self.engine {
            Engine::Sqlite(pool) => EngineConn::Sqlite(pool.acquire().await?),
            Engine::Postgres(pool) => EngineConn::Postgres(pool.acquire().await?),
        };
        Ok(Conn::new(conn, self.queries.clone()))
    }
}

impl Db {
    pub async fn open(location: Location) -> Result<Self> {
        let opening = async {
            let (readers, writers) = location.connect().await?;
            let queries = Arc::<AtomicU64>::default();
            let writers = Pool { engine: writers, queries: queries.clone() };
            migrate::run(&writers).await?;
            Result::Ok((Pool { engine: readers, queries }, writers))
        };
        let (readers, writers) = opening.await.map_err(|cause: crate::Error| {
            crate::Error::Unavailable(format!("Cannot open {location}. {cause}"))
        })?;
        let feed = Arc::new(Feed::default());
        Ok(Self { readers, writer: Writer::start(writers, feed.clone()), feed, location: Arc::new(location) })
    }

    /// A connection for reading. Hold it only across queries.
    pub async fn read(&self) -> Result<Conn> {
        self.readers.acquire().await
    }

    /// Runs `work` alone among all processes' writes, and returns once it is on disk. If `work` fails, it
    /// changes nothing. It runs to its end even if the returned future is dropped.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.writer.submit(work).await
    }

    pub fn queries_run(&self) -> u64 {
        self.readers.queries.load(Ordering::Relaxed)
    }
}

/// Shorthand for [`Db::write`]: `transact!(db, |tx| { ... })`.
macro_rules! transact {
    ($db:expr, |$tx:ident| $work:expr) => {
        $db.write(move |$tx| Box::pin(async move { $work })).await
    };
}

pub(crate) use transact;
