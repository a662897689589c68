//! SQLite and PostgreSQL behind one interface, so that each query is written once.
//!
//! This crate knows no table. Its user describes a [`Schema`], reads with [`Db::read`] and [`sql!`], and
//! writes with [`Db::write`].

mod batch;
mod cell;
mod changes;
mod error;
mod location;
mod migrate;
mod query;
mod subscriptions;
mod writer;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::BoxFuture;

pub use sqlx::Error as DriverError;

pub use self::batch::Batcher;
pub use self::cell::{Cell, Cells, FromCell, FromRow, Json, ToCell};
pub use self::changes::Changes;
pub use self::error::{Error, Result};
pub use self::location::Location;
pub use self::migrate::{Migration, Schema};
pub use self::query::{Conn, NOW, Query, insert_rows};
use self::query::{Engine, EngineConn};
pub use self::subscriptions::{Subscription, Subscriptions};
pub use self::writer::Tx;
use self::writer::Writer;

/// An open, migrated database. Cheap to clone.
#[derive(Clone)]
pub struct Db {
    readers: Pool,
    writer: Writer,
    schema: &'static Schema,
    subscriptions: Arc<Subscriptions>,
    location: Arc<Location>,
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
    pub async fn open(location: Location, schema: &'static Schema) -> Result<Self> {
        let opening = async {
            let (readers, writers) = location.connect().await?;
            let queries = Arc::<AtomicU64>::default();
            let writers = Pool { engine: writers, queries: queries.clone() };
            migrate::run(&writers, schema).await?;
            Ok::<_, Error>((Pool { engine: readers, queries }, writers))
        };
        let (readers, writers) =
            opening.await.map_err(|cause| Error::Unavailable(format!("Cannot open {location}. {cause}")))?;
        let subscriptions = Arc::<Subscriptions>::default();
        let writer = Writer::start(writers, schema, subscriptions.clone());
        Ok(Self { readers, writer, schema, subscriptions, location: Arc::new(location) })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Those in this process who wait for a change.
    pub fn subscriptions(&self) -> &Subscriptions {
        &self.subscriptions
    }

    /// A connection for reading. Hold it only across queries.
    pub async fn read(&self) -> Result<Conn> {
        self.readers.acquire().await
    }

    /// Runs `work` alone among all processes' writes, and returns once it is on disk. If `work` fails, it
    /// changes nothing. It runs to its end even if the returned future is dropped.
    pub async fn write<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl for<'t> FnOnce(&'t mut Tx) -> BoxFuture<'t, Result<T, E>> + Send + 'static,
    ) -> Result<T, E> {
        self.writer.submit(work).await
    }

    pub fn queries_run(&self) -> u64 {
        self.readers.queries.load(Ordering::Relaxed)
    }
}
