//! A statement that is written once, for both databases.

use std::borrow::Cow;

use crate::{Cell, Conn, Error, FromRow, Result, ToCell};

/// Stands, in a statement, for the database's clock in Unix milliseconds.
pub const NOW: &str = "db_now()";
/// Starts what stands for the values of a bound JSON array of strings, as in `WHERE id IN each($1)`.
const EACH: &str = "each($";

/// The same for an array of arrays, whose items are `value ->> 0` and so on.
const TUPLES: &str = "tuples($";
pub(crate) const SQLITE_NOW: &str = "CAST(round(unixepoch('subsec') * 1000) AS INTEGER)";

/// A statement with `$1` placeholders. Only program text may go into it; all values are bound.
#[must_use]
pub struct Query {
    pub(crate) text: Cow<'static, str>,
    pub(crate) values: Vec<Cell>,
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
pub fn insert_rows<'c, Row: IntoIterator<Item = (&'c str, Cell)>>(
    conn: &Conn,
    table: &str,
    rows: impl IntoIterator<Item = Row>,
    suffix: &str,
) -> Query {
    let (mut columns, mut tuples, mut values) = (Vec::new(), String::new(), Vec::new());
    for row in rows {
        columns.clear();
        tuples += if values.is_empty() { "(" } else { "),(" };
        for (column, value) in row {
            tuples += if columns.is_empty() { "" } else { "," };
            columns.push(column);
            values.push(value);
            // SQLite looks each numbered placeholder up among all the others.
            match conn.is_sqlite() {
                true => tuples.push('?'),
                false => tuples += &format!("${}", values.len()),
            }
        }
    }
    let columns = columns.join(",");
    Query { text: format!("INSERT INTO {table} ({columns}) VALUES {tuples}) {suffix}").into(), values }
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

    /// The same, if there is a value.
    pub fn and_if(self, clause: &str, value: &Option<impl ToCell>) -> Self {
        if value.is_some() { self.and(clause, value) } else { self }
    }

    pub async fn run(self, conn: &mut Conn) -> Result<()> {
        conn.fetch(self).await.map(drop)
    }

    pub async fn all<T: FromRow>(self, conn: &mut Conn) -> Result<Vec<T>> {
        conn.fetch(self).await?.into_iter().map(|row| T::from_row(&mut row.into_iter())).collect()
    }

    /// Like [`all`](Self::all), but passes over the rows that this build cannot read.
    pub async fn readable<T: FromRow>(self, conn: &mut Conn) -> Result<Vec<T>> {
        Ok(self.all::<Result<T>>(conn).await?.into_iter().flatten().collect())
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

/// The statement in one database's own words.
pub(crate) fn in_dialect(text: String, is_sqlite: bool) -> String {
    let (now, each, tuples) = match is_sqlite {
        true => (SQLITE_NOW, "(SELECT value FROM json_each(?))", "(SELECT value FROM json_each(?))"),
        false => (
            "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint",
            "(SELECT json_array_elements_text(?::json) AS value)",
            "(SELECT jsonb_array_elements(?::jsonb) AS value)",
        ),
    };
    let text = if text.contains(NOW) { text.replace(NOW, now) } else { text };
    expand(expand(text, EACH, each), TUPLES, tuples)
}

/// Puts `subquery` in the place of each `call`, with that one's placeholder for its `?`.
fn expand(text: String, call: &str, subquery: &str) -> String {
    // `contains` is many times faster than `split_once`, and most statements have no call.
    let parts = text.contains(call).then(|| text.split_once(call)).flatten();
    let Some((before, (number, after))) =
        parts.and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
    else {
        return text;
    };
    let after = expand(after.to_owned(), call, subquery);
    format!("{before}{}{after}", subquery.replace('?', &format!("${number}")))
}
