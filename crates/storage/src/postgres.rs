//! Running a statement on PostgreSQL, directly or through a pooler.

use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Executor, PgConnection, Row, TypeInfo, ValueRef};

use crate::Cell;
use crate::conn::{Rows, Statement};
use crate::pool::{DEADLINE, statement_timeout};

pub(crate) struct Postgres {
    pub conn: PgConnection,
    /// A pooler may lend us a server's connection for one transaction at a time.
    pub is_pooled: bool,
}

impl Postgres {
    pub async fn execute(&mut self, statement: &Statement, in_transaction: bool) -> sqlx::Result<Rows> {
        let conn = &mut self.conn;
        let (text, values) = match statement {
            Statement::Bound(text, values) => (text.as_str(), values),
            Statement::Script(text) => {
                return read(conn.fetch_all(AssertSqlSafe(text.as_str())).await?.pop().as_slice());
            }
        };
        let query = values.iter().fold(sqlx::query(AssertSqlSafe(text)), |query, value| match value {
            Cell::Text(text) => query.bind(text.as_deref()),
            Cell::Int(number) => query.bind(*number),
            Cell::Bytes(bytes) => query.bind(bytes.as_deref()),
        });
        // Preparing and running are two exchanges, which only a transaction keeps on one of a pooler's connections.
        let needs_transaction = self.is_pooled && !in_transaction;
        if needs_transaction {
            conn.execute(AssertSqlSafe(format!("BEGIN; {}", statement_timeout("LOCAL", DEADLINE)))).await?;
        }
        // Statements with names would collide with those of the pooler's other clients.
        let rows = query.persistent(!self.is_pooled).fetch_all(&mut *conn).await?;
        if needs_transaction {
            conn.execute("COMMIT").await?;
        }
        read(&rows)
    }
}

/// Whether the connection is of no more use.
pub(crate) fn is_lost_by(error: &sqlx::Error) -> bool {
    // PostgreSQL's codes for a broken connection, and for one that the server has ended.
    let is_farewell = |code: &str| code.starts_with("08") || code.starts_with("57P") || code == "25P03";
    error.as_database_error().is_none_or(|error| error.code().is_some_and(|code| is_farewell(&code)))
}

fn read(rows: &[PgRow]) -> sqlx::Result<Rows> {
    rows.iter().map(|row| (0..row.len()).map(|column| cell(row, column)).collect()).collect()
}

fn cell(row: &PgRow, column: usize) -> sqlx::Result<Cell> {
    match row.try_get_raw(column)?.type_info().name() {
        "INT8" | "INT4" => row.try_get_unchecked(column).map(Cell::Int),
        "BYTEA" => row.try_get_unchecked(column).map(Cell::Bytes),
        _ => row.try_get_unchecked(column).map(Cell::Text),
    }
}
