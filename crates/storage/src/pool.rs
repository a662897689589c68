//! Connections that are kept for use again.
//!
//! sqlx's own pool pings each connection on its way back, with no deadline, so a silent one keeps its place
//! for good. It also costs each read two round trips.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_core::lock;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::pooler::Probe;
use crate::postgres::Postgres;
use crate::sqlite::{self, Sqlite};
use crate::{Conn, Error, Result};

/// For one statement, or for connecting. A connection that takes longer is given up.
pub(crate) const DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) enum Options {
    Sqlite(sqlite::Options),
    Postgres(Box<Probe>),
}

pub(crate) enum Driver {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

pub(crate) struct Pool {
    pub options: Options,
    pub idle: Mutex<Vec<Driver>>,
    pub queries: AtomicU64,
    places: Arc<Semaphore>,
    places_for_agents: Arc<Semaphore>,
}

impl Pool {
    pub fn new(options: Options, size: usize) -> Arc<Self> {
        let (places, places_for_agents) = (Semaphore::new(size).into(), Semaphore::new(size / 2).into());
        Arc::new(Self {
            options,
            idle: Mutex::default(),
            queries: AtomicU64::new(0),
            places,
            places_for_agents,
        })
    }

    pub async fn acquire(self: &Arc<Self>) -> Result<Conn> {
        Ok(self.lend(take(&self.places).await?, None))
    }

    pub async fn acquire_for_agent(self: &Arc<Self>) -> Result<Conn> {
        let share = take(&self.places_for_agents).await?;
        Ok(self.lend(take(&self.places).await?, Some(share)))
    }

    fn lend(self: &Arc<Self>, place: OwnedSemaphorePermit, share: Option<OwnedSemaphorePermit>) -> Conn {
        let is_of_use = |driver: &Driver| !matches!(driver, Driver::Sqlite(conn) if conn.is_abandoned());
        Conn::new(self.clone(), lock(&self.idle).pop().filter(is_of_use), (place, share))
    }

    /// Closes SQLite's idle connections, in turn: only one that finds itself alone deletes the log.
    pub async fn close_idle(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        for driver in idle {
            if let Driver::Sqlite(conn) = driver {
                let _ = conn.close().await;
            }
        }
    }

    pub async fn connect(&self) -> Result<Driver> {
        Ok(match &self.options {
            Options::Sqlite(options) => Driver::Sqlite(in_time(options.connect()).await?),
            Options::Postgres(probe) => {
                let mut conn = in_time(probe.options.connect()).await?;
                let is_pooled = in_time(probe.finds_pooler(&mut conn)).await?;
                // Behind a pooler the timeout would stay for its other clients, so each transaction sets it.
                if !is_pooled {
                    in_time(conn.execute(AssertSqlSafe(statement_timeout("SESSION", DEADLINE)))).await?;
                }
                Driver::Postgres(Postgres { conn, is_pooled })
            }
        })
    }
}

/// It outlasts a holder whose connection has gone silent.
async fn take(places: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let place = tokio::time::timeout(2 * DEADLINE, places.clone().acquire_owned()).await;
    place.ok().and_then(|place| place.ok()).ok_or(Error::Timeout)
}

/// Has PostgreSQL give up just before we do. It would else go on with a statement that nobody waits for.
pub(crate) fn statement_timeout(scope: &str, deadline: Duration) -> String {
    format!("SET {scope} statement_timeout = {}", deadline.as_millis() - 250)
}

pub(crate) async fn in_time<T, E: Into<Error>>(call: impl Future<Output = Result<T, E>>) -> Result<T> {
    tokio::time::timeout(DEADLINE, call).await.map_err(|_| Error::Timeout)?.map_err(Into::into)
}
