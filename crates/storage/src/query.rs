//! Running one statement on either database.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, PgPool, Postgres, Row, Sqlite, SqlitePool, TypeInfo, ValueRef};

use crate::error::{Error, Result};
use crate::{Cell, FromRow, ToCell};

/// Stands, in a statement, for the database's clock in Unix milliseconds.
pub const NOW: &str = "db_now()";
/// Starts what stands for the values of a bound JSON array of strings, as in `WHERE id IN each($1)`.
const EACH: &str = "each($";

#[derive(Clone)]
pub(crate) enum Engine {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

pub(crate) enum EngineConn {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>),
}

pub struct Conn {
    pub(crate) engine: EngineConn,
    pub(crate) undo: Undo,
    /// A statement failed, so the transaction around it cannot be trusted.
    pub(crate) failure: Option<Error>,
    queries: Arc<AtomicU64>,
}

/// Work that shares a transaction gets a savepoint before its first change, so that it can be undone alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Undo {
    NotNeeded,
    Unmarked,
    Marked,
}

/// A statement with `$1` placeholders. Only program text may go into it; all values are bound.
#[must_use]
pub struct Query {
    text: Cow<'static, str>,
    values: Vec<Cell>,
}

/// `sql!("... $1 ... {CONSTANT}", value, ...)`: the text is formatted, the values are bound.
#[macro_export]
macro_rules! sql {
    ($text:literal $(, $value:expr)* $(,)?) => {
        $crate::Query::new(format!($text))$(.bind(&$value))*
    };
}

/// `INSERT INTO {table}` with all of `rows`, then `suffix`. There must be a row, and each must name the same
/// columns in the same order.
pub fn insert_rows<Row: IntoIterator<Item = (&'static str, Cell)>>(
    conn: &Conn,
    table: &str,
    rows: impl IntoIterator<Item = Row>,
    suffix: &str,
) -> Query {
    let (mut columns, mut tuples, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        let mut placeholders = Vec::new();
        columns.clear();
        for (column, value) in row {
            columns.push(column);
            values.push(value);
            // SQLite looks each numbered placeholder up among all the others.
            placeholders.push(if conn.is_sqlite() {
                Cow::Borrowed("?")
            } else {
                format!("${}", values.len()).into()
            });
        }
        tuples.push(placeholders.join(","));
    }
    let (columns, tuples) = (columns.join(","), tuples.join("),("));
    Query { text: format!("INSERT INTO {table} ({columns}) VALUES ({tuples}) {suffix}").into(), values }
}

impl Query {
    pub fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: text.into(), values: Vec::new() }
    }

    pub fn bind(mut self, value: &impl ToCell) -> Self {
        self.values.push(value.to_cell());
        self
    }

    /// Appends a clause in which `?` stands for `value`.
    pub fn and(mut self, clause: &str, value: &impl ToCell) -> Self {
        self.text
            .to_mut()
            .push_str(&format!(" {}", clause.replace('?', &format!("${}", self.values.len() + 1))));
        self.bind(value)
    }

    pub async fn run(self, conn: &mut Conn) -> Result<()> {
        conn.fetch(self).await.map(drop)
    }

    pub async fn all<T: FromRow>(self, conn: &mut Conn) -> Result<Vec<T>> {
        conn.fetch(self).await?.into_iter().map(|row| T::from_row(&mut row.into_iter())).collect()
    }

    pub async fn first<T: FromRow>(self, conn: &mut Conn) -> Result<Option<T>> {
        Ok(self.all(conn).await?.into_iter().next())
    }

    /// The first row; with none, there is no such `thing`.
    pub async fn one<T: FromRow>(self, conn: &mut Conn, thing: &'static str) -> Result<T> {
        self.first(conn).await?.ok_or(Error::NoRow(thing))
    }

    pub async fn has_rows(self, conn: &mut Conn) -> Result<bool> {
        Ok(!conn.fetch(self).await?.is_empty())
    }
}

impl Conn {
    pub(crate) fn new(engine: EngineConn, queries: Arc<AtomicU64>) -> Self {
        Self { engine, undo: Undo::NotNeeded, failure: None, queries }
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.engine, EngineConn::Sqlite(_))
    }

    /// Runs statements that take no values.
    pub(crate) async fn script(&mut self, text: impl Into<Cow<'static, str>>) -> Result<()> {
        let text = AssertSqlSafe(text.into());
        let result = match &mut self.engine {
            EngineConn::Sqlite(conn) => sqlx::query(text).execute(&mut **conn).await.map(drop),
            EngineConn::Postgres(conn) => sqlx::Executor::execute(&mut **conn, text).await.map(drop),
        };
        self.remember_failure(result)
    }

    fn remember_failure<T>(&mut self, result: sqlx::Result<T>) -> Result<T> {
        result.map_err(|error| self.failure.insert(error.into()).clone())
    }

    /// Closes the connection instead of returning it, which also rolls back what it left open.
    pub(crate) fn discard(mut self) {
        match &mut self.engine {
            EngineConn::Sqlite(conn) => conn.close_on_drop(),
            EngineConn::Postgres(conn) => conn.close_on_drop(),
        }
    }

    async fn fetch(&mut self, Query { text, values }: Query) -> Result<Vec<Vec<Cell>>> {
        // PostgreSQL refuses NUL and SQLite stores it; both must give the same answer.
        if values.iter().any(|value| matches!(value, Cell::Text(Some(text)) if text.contains('\0'))) {
            return Err(Error::Invalid("Text must not contain NUL characters.".into()));
        }
        if self.undo == Undo::Unmarked && !text.starts_with("SELECT") {
            self.script("SAVEPOINT work").await?;
            self.undo = Undo::Marked;
        }
        self.queries.fetch_add(1, Ordering::Relaxed);
        macro_rules! fetch {
            ($conn:expr, $now:literal, $each:literal, $read:expr) => {{
                let query = sqlx::query(AssertSqlSafe(expand_each(text.replace(NOW, $now), $each)));
                let query = values.into_iter().fold(query, |query, value| match value {
                    Cell::Text(text) => query.bind(text),
                    Cell::Int(number) => query.bind(number),
                });
                let rows = query.fetch_all(&mut **$conn).await;
                rows.and_then(|rows| {
                    rows.iter().map(|row| (0..row.len()).map(|at| $read(row, at)).collect()).collect()
                })
            }};
        }
        let rows: sqlx::Result<_> = match &mut self.engine {
            EngineConn::Sqlite(conn) => fetch!(
                conn,
                "CAST(round(unixepoch('subsec') * 1000) AS INTEGER)",
                "(SELECT value FROM json_each(?))",
                sqlite_cell
            ),
            EngineConn::Postgres(conn) => fetch!(
                conn,
                "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
                "(SELECT json_array_elements_text(?::json))",
                postgres_cell
            ),
        };
        self.remember_failure(rows)
    }
}

/// Puts `subquery` in the place of each [`EACH`], with that one's placeholder for its `?`.
fn expand_each(text: String, subquery: &str) -> String {
    let Some((before, (number, after))) =
        text.split_once(EACH).and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
    else {
        return text;
    };
    let after = expand_each(after.to_owned(), subquery);
    format!("{before}{}{after}", subquery.replace('?', &format!("${number}")))
}

fn sqlite_cell(row: &SqliteRow, column: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(column)?;
    match value.type_info().name() {
        _ if value.is_null() => Ok(Cell::Text(None)),
        "INTEGER" => row.try_get_unchecked(column).map(Cell::Int),
        _ => row.try_get_unchecked(column).map(Cell::Text),
    }
}

fn postgres_cell(row: &PgRow, column: usize) -> sqlx::Result<Cell> {
    match row.try_get_raw(column)?.type_info().name() {
        "INT8" | "INT4" => row.try_get_unchecked(column).map(Cell::Int),
        _ => row.try_get_unchecked(column).map(Cell::Text),
    }
}
