//! Running a statement, within a deadline.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::BoxFuture;
use mcp_core::lock;
use sqlx::Connection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Executor, Row, TypeInfo, ValueRef};
use tokio::sync::OwnedSemaphorePermit;

use crate::pool::{DEADLINE, Driver, Options, Pool};
use crate::pool::{in_time, statement_timeout};
use crate::query::in_dialect;
use crate::{Cell, Error, Query, Result};

type Places = (OwnedSemaphorePermit, Option<OwnedSemaphorePermit>);
type Rows = Vec<Vec<Cell>>;

pub struct Conn {
    pool: Arc<Pool>,
    /// Taken out while a statement runs, so that one which is dropped halfway closes its connection.
    driver: Option<Driver>,
    pub(crate) deadline: Duration,
    pub(crate) in_transaction: bool,
    /// Since the latest savepoint.
    pub(crate) has_changes: bool,
    /// A statement of the transaction has failed, and none runs until that is undone.
    pub(crate) failure: Option<Error>,
    _places: Places,
}

#[derive(Clone, Copy)]
enum Statement<'s> {
    Bound(&'s str, &'s [Cell]),
    /// Several, with no values. It gives the last one's last row.
    Script(&'s str),
}

impl Conn {
    pub(crate) fn new(pool: Arc<Pool>, driver: Option<Driver>, _places: Places) -> Self {
        Self {
            pool,
            driver,
            deadline: DEADLINE,
            in_transaction: false,
            has_changes: false,
            failure: None,
            _places,
        }
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.pool.options, Options::Sqlite(_))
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
            Some(Driver::Postgres(conn) | Driver::Pooler(conn)) => in_time(conn.close()).await,
            None => Ok(()),
        }
    }

    pub(crate) fn script<'a>(&'a mut self, text: &'a str) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(async move { Ok(self.run(Statement::Script(text)).await?.pop().unwrap_or_default()) })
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
            self.run(Statement::Bound(&in_dialect(&text, self.is_sqlite()), &values)).await
        })
    }

    async fn run(&mut self, statement: Statement<'_>) -> Result<Rows> {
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

    async fn attempt(&mut self, mut driver: Driver, statement: Statement<'_>) -> Result<Rows, (Error, Link)> {
        let running = Box::pin(execute(&mut driver, statement, self.in_transaction));
        let outcome =
            tokio::time::timeout(self.deadline, running).await.map_err(|_| (Error::Timeout, Link::Lost))?;
        let link = outcome.as_ref().err().map_or(Link::Working, Link::after);
        // A script that fails halfway may have left a transaction open.
        if link == Link::Working && (outcome.is_ok() || self.in_transaction) {
            self.driver = Some(driver);
        }
        outcome.map_err(|error| (error.into(), link))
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

impl Link {
    fn after(error: &sqlx::Error) -> Self {
        // PostgreSQL's codes for a broken connection, and for one that the server has ended.
        let is_farewell = |code: &str| code.starts_with("08") || code.starts_with("57P") || code == "25P03";
        match error.as_database_error() {
            Some(error) if !error.code().is_some_and(|code| is_farewell(&code)) => Self::Working,
            _ => Self::Lost,
        }
    }
}

async fn execute(driver: &mut Driver, statement: Statement<'_>, in_transaction: bool) -> sqlx::Result<Rows> {
    macro_rules! bound {
        ($text:expr, $values:expr) => {
            $values.iter().fold(sqlx::query(AssertSqlSafe($text)), |query, value| match value {
                Cell::Text(text) => query.bind(text.as_deref()),
                Cell::Int(number) => query.bind(*number),
                Cell::Bytes(bytes) => query.bind(bytes.as_deref()),
            })
        };
    }
    match (driver, statement) {
        (Driver::Sqlite(conn), Statement::Bound(text, values)) => {
            read(&bound!(text, values).fetch_all(conn).await?, sqlite_cell)
        }
        (Driver::Sqlite(conn), Statement::Script(text)) => {
            read(&sqlx::query(AssertSqlSafe(text)).fetch_all(conn).await?, sqlite_cell)
        }
        (Driver::Pooler(conn), Statement::Bound(text, values)) => {
            // Preparing and running are two exchanges, which only a transaction keeps on one of a pooler's connections.
            if !in_transaction {
                conn.execute(AssertSqlSafe(format!("BEGIN; {}", statement_timeout("LOCAL", DEADLINE))))
                    .await?;
            }
            // Statements with names would collide with those of the pooler's other clients.
            let rows = bound!(text, values).persistent(false).fetch_all(&mut *conn).await?;
            if !in_transaction {
                conn.execute("COMMIT").await?;
            }
            read(&rows, postgres_cell)
        }
        (Driver::Postgres(conn), Statement::Bound(text, values)) => {
            read(&bound!(text, values).fetch_all(conn).await?, postgres_cell)
        }
        (Driver::Postgres(conn) | Driver::Pooler(conn), Statement::Script(text)) => {
            read(conn.fetch_all(AssertSqlSafe(text)).await?.pop().as_slice(), postgres_cell)
        }
    }
}

fn read<R: Row>(rows: &[R], cell: fn(&R, usize) -> sqlx::Result<Cell>) -> sqlx::Result<Rows> {
    rows.iter().map(|row| (0..row.len()).map(|column| cell(row, column)).collect()).collect()
}

fn sqlite_cell(row: &SqliteRow, column: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(column)?;
    match value.type_info().name() {
        _ if value.is_null() => Ok(Cell::Text(None)),
        "INTEGER" => row.try_get_unchecked(column).map(Cell::Int),
        "BLOB" => row.try_get_unchecked(column).map(Cell::Bytes),
        _ => row.try_get_unchecked(column).map(Cell::Text),
    }
}

fn postgres_cell(row: &PgRow, column: usize) -> sqlx::Result<Cell> {
    match row.try_get_raw(column)?.type_info().name() {
        "INT8" | "INT4" => row.try_get_unchecked(column).map(Cell::Int),
        "BYTEA" => row.try_get_unchecked(column).map(Cell::Bytes),
        _ => row.try_get_unchecked(column).map(Cell::Text),
    }
}
