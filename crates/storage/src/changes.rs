//! Learning that some process has committed: by PostgreSQL's `NOTIFY`, or by looking.

use std::time::Duration;

use sqlx::Executor;
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::pool::{Options, in_time};
use crate::{Conn, Db, Error, Result, Subscriptions, sql};

/// How often SQLite is asked while somebody waits for a row, and while nobody does.
const SQLITE_POLLS: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(500)];
/// The same behind a pooler, which does not carry notifications.
const POOLER_POLLS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];
/// A `LISTEN` connection that has been quiet for this long is checked.
const QUIET: Duration = Duration::from_secs(2);

/// Says only that something may have changed. Its user reads what did, from where it left off, so a missed
/// signal loses nothing.
pub struct Changes {
    source: Source,
    subscriptions: Subscriptions,
    activity: watch::Receiver<()>,
}

enum Source {
    Sqlite { conn: Box<Conn>, version: Option<i64> },
    Postgres(Box<PgListener>),
    Pooler,
}

impl Db {
    pub async fn changes(&self) -> Result<Changes> {
        let source = match &self.readers.options {
            Options::Sqlite(_) => {
                let mut conn = Box::new(self.read().await?);
                Source::Sqlite { version: data_version(&mut conn).await?, conn }
            }
            Options::Postgres(probe) => {
                let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(probe.options.clone());
                let mut listener = in_time(PgListener::connect_with(&pool)).await?;
                listener.eager_reconnect(false);
                if in_time(probe.finds_pooler(&mut listener)).await? {
                    Source::Pooler
                } else {
                    in_time(listener.listen(self.shared.schema.name)).await?;
                    Source::Postgres(listener.into())
                }
            }
        };
        Ok(Changes {
            source,
            subscriptions: self.subscriptions().clone(),
            activity: self.subscriptions().activity(),
        })
    }
}

impl Changes {
    /// Whether there may have been a commit since the last call. It returns within seconds either way. After
    /// an error, get a new `Changes`.
    pub async fn next(&mut self) -> Result<bool> {
        let Self { source, subscriptions, activity } = self;
        let mut pause = async |[eager, idle]: [Duration; 2]| {
            tokio::select! {
                () = subscriptions.someone_waits() => sleep(eager).await,
                _ = activity.changed() => sleep(eager).await,
                () = sleep(idle) => {}
            }
        };
        match source {
            Source::Sqlite { conn, version } => {
                pause(SQLITE_POLLS).await;
                let latest = data_version(conn).await?;
                return Ok(std::mem::replace(version, latest) != latest);
            }
            Source::Pooler => pause(POOLER_POLLS).await,
            Source::Postgres(listener) => {
                match timeout(QUIET, listener.try_recv()).await {
                    Ok(signal) => {
                        drop(signal?.ok_or(Error::Unavailable("The connection was closed.".into()))?)
                    }
                    Err(_) => in_time(listener.execute("SELECT 1")).await.map(drop)?,
                }
                while listener.next_buffered().is_some() {}
            }
        }
        Ok(true)
    }
}

async fn data_version(conn: &mut Conn) -> Result<Option<i64>> {
    sql!("PRAGMA data_version").first(conn).await
}
