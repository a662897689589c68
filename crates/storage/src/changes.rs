//! Learning that some process has committed: by PostgreSQL's `NOTIFY`, or SQLite's `data_version`.

use std::time::Duration;

use sqlx::postgres::PgListener;

use crate::error::{Error, Result};
use crate::query::Engine;
use crate::{Conn, Db, sql};

const SQLITE_POLL: Duration = Duration::from_millis(25);
/// Covers a `LISTEN` connection that has died in silence, or a pooler that does not carry notifications.
const POSTGRES_BACKSTOP: Duration = Duration::from_secs(2);

/// Says only that something may have changed. Its user reads what did, from where it left off, so a missed
/// signal loses nothing.
pub struct Changes(Source);

enum Source {
    Sqlite { conn: Conn, version: Option<i64> },
    Postgres(Box<PgListener>),
}

impl Db {
    pub async fn changes(&self) -> Result<Changes> {
        Ok(Changes(match &self.readers.engine {
            Engine::Sqlite(_) => {
                let mut conn = self.read().await?;
                Source::Sqlite { version: data_version(&mut conn).await?, conn }
            }
            Engine::Postgres(pool) => {
                let mut listener = PgListener::connect_with(pool).await?;
                listener.listen(self.schema.name).await?;
                Source::Postgres(listener.into())
            }
        }))
    }
}

impl Changes {
    /// Returns when there may have been a commit since the last call. After an error, get a new `Changes`.
    pub async fn next(&mut self) -> Result<()> {
        match &mut self.0 {
            Source::Sqlite { conn, version } => loop {
                tokio::time::sleep(SQLITE_POLL).await;
                let latest = data_version(conn).await?;
                if std::mem::replace(version, latest) != latest {
                    return Ok(());
                }
            },
            Source::Postgres(listener) => {
                if let Ok(signal) = tokio::time::timeout(POSTGRES_BACKSTOP, listener.try_recv()).await
                    && signal?.is_none()
                {
                    return Err(Error::Unavailable("The connection was closed.".into()));
                }
                while listener.next_buffered().is_some() {}
                Ok(())
            }
        }
    }
}

async fn data_version(conn: &mut Conn) -> Result<Option<i64>> {
    sql!("PRAGMA data_version").first(conn).await
}
