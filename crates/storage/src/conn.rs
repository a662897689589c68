//! Running a statement, within a deadline.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::BoxFuture;
use mcp_core::lock;
use sqlx::Connection;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use crate::pool::{DEADLINE, Driver, Options, Pool};
use crate::pool::{in_time, statement_timeout};
use crate::query::in_dialect;
use crate::{Cell, Error, Query, Result, postgres};

type Places = (OwnedSemaphorePermit, Option<OwnedSemaphorePermit>);
pub(crate) type Rows = Vec<Vec<Cell>>;

pub struct Conn {
    pool: Arc<Pool>,
    /// Taken out while a statement runs, so that one which is dropped halfway closes its connection.
    driver: Option<Driver>,
    pub(crate) deadline: Duration,
    /// No statement starts after this.
    pub(crate) until: Option<Instant>,
    pub(crate) in_transaction: bool,
    /// Since the latest savepoint.
    pub(crate) has_changes: bool,
    /// A statement of the transaction has failed, and none runs until that is undone.
    pub(crate) failure: Option<Error>,
    _places: Places,
}

pub(crate) enum Statement {
    Bound(String, Vec<Cell>),
    /// Several, with no values. It gives the last one's last row.
    Script(String),
}

impl Conn {
    pub(crate) fn new(pool: Arc<Pool>, driver: Option<Driver>, _places: Places) -> Self {
        Self {
            pool,
            driver,
            deadline: DEADLINE,
            until: None,
            in_transaction: false,
            has_changes: false,
            failure: None,
            _places,
        }
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.pool.options, Options::Sqlite(_))
    }

    /// Runs `work` on SQLite's thread, where its statements need no trip each. On PostgreSQL it just runs.
    pub async fn at_database<T: Send + 'static>(
        mut self,
        work: impl FnOnce(Self) -> BoxFuture<'static, T> + Send,
    ) -> Result<T> {
        if self.is_sqlite() && self.driver.is_none() {
            self.driver = Some(Box::pin(self.pool.connect()).await?);
        }
        match &self.driver {
            Some(Driver::Sqlite(conn)) => conn.thread.clone().run(self.deadline, work(self)).await,
            _ => Ok(work(self).await),
        }
    }

    /// For migrations and copies, whose statements take as long as the data is large.
    pub(crate) async fn be_patient(&mut self) -> Result<()> {
        self.deadline = Duration::from_secs(3600);
        if self.in_transaction && !self.is_sqlite() {
            self.script(&statement_timeout("LOCAL", self.deadline)).await?;
        }
        Ok(())
    }

    /// Leaves all of a SQLite database in its one file, which can then be moved.
    pub(crate) async fn close(mut self) -> Result<()> {
        if self.is_sqlite() {
            self.script("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        match self.driver.take() {
            Some(Driver::Sqlite(conn)) => in_time(conn.close()).await,
            Some(Driver::Postgres(driver)) => in_time(driver.conn.close()).await,
            None => Ok(()),
        }
    }

    pub(crate) fn script<'a>(&'a mut self, text: &'a str) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(async move { Ok(self.run(Statement::Script(text.into())).await?.pop().unwrap_or_default()) })
    }

    /// Boxed, like `script`: an `async fn` would be compiled anew, with both drivers, in each crate that awaits it.
    pub(crate) fn fetch(&mut self, Query { text, values }: Query) -> BoxFuture<'_, Result<Rows>> {
        Box::pin(async move {
            // PostgreSQL refuses NUL and SQLite stores it; both must give the same answer.
            if values.iter().any(|value| matches!(value, Cell::Text(Some(text)) if text.contains('\0'))) {
                return Err(Error::Invalid("Text must not contain NUL characters.".into()));
            }
            self.has_changes |= !text.starts_with("SELECT");
            self.pool.queries.fetch_add(1, Ordering::Relaxed);
            self.run(Statement::Bound(in_dialect(text.into_owned(), self.is_sqlite()), values)).await
        })
    }

    async fn run(&mut self, statement: Statement) -> Result<Rows> {
        if self.until.is_some_and(|until| until <= Instant::now()) {
            return Err(self.failure.insert(Error::Timeout).clone());
        }
        let statement = &Arc::new(statement);
        if self.in_transaction {
            self.failure.clone().map_or(Ok(()), Err)?;
            let driver = self.driver.take().ok_or_else(Error::unexpected);
            let rows = async { self.attempt(driver?, statement).await.map_err(|(error, _)| error) }.await;
            return rows.inspect_err(|error| self.failure = Some(error.clone()));
        }
        if let Some(kept) = self.driver.take() {
            match self.attempt(kept, statement).await {
                // It died while it was idle, and so will the others have. Nothing has been changed yet.
                Err((_, Link::Lost)) if !self.is_sqlite() => lock(&self.pool.idle).clear(),
                outcome => return outcome.map_err(|(error, _)| error),
            }
        }
        let fresh = Box::pin(self.pool.connect()).await?;
        self.attempt(fresh, statement).await.map_err(|(error, _)| error)
    }

    async fn attempt(
        &mut self,
        mut driver: Driver,
        statement: &Arc<Statement>,
    ) -> Result<Rows, (Error, Link)> {
        // On SQLite's own thread nothing waits, so there it is `at_database` that keeps the deadline.
        let running = execute(&mut driver, statement, self.in_transaction);
        let outcome =
            tokio::time::timeout(self.deadline, running).await.map_err(|_| (Error::Timeout, Link::Lost))?;
        // A script that fails halfway may have left a transaction open.
        if outcome.as_ref().err().is_none_or(|(_, link)| *link == Link::Working && self.in_transaction) {
            self.driver = Some(driver);
        }
        outcome
    }
}

/// Closing a connection rolls back what it left open.
impl Drop for Conn {
    fn drop(&mut self) {
        lock(&self.pool.idle).extend(self.driver.take().filter(|_| !self.in_transaction));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Working,
    Lost,
}

async fn execute(
    driver: &mut Driver,
    statement: &Arc<Statement>,
    in_transaction: bool,
) -> Result<Rows, (Error, Link)> {
    match driver {
        Driver::Sqlite(conn) => {
            let outcome = conn.execute(statement).await;
            outcome.ok_or_else(|| (Error::unexpected(), Link::Lost))?.map_err(|error| (error, Link::Working))
        }
        Driver::Postgres(conn) => Box::pin(conn.execute(statement, in_transaction)).await.map_err(|error| {
            let link = if postgres::is_lost_by(&error) { Link::Lost } else { Link::Working };
            (error.into(), link)
        }),
    }
}
