//! Copying every row into another database, of either kind.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use crate::shared::Shared;
use crate::{Cell, Conn, Db, Error, Location, Query, Result, Tx, insert_rows, migrate, sql};

const PAGE: usize = 200;
/// For a table with a column of bytes, whose rows are large.
const SHORT_PAGE: usize = 16;

impl Db {
    /// Copies the rows as they are at one moment into `target`, which must hold none. It reads them back, and
    /// commits only if they are the same. Gives each table's number of rows.
    pub async fn copy_to(&self, target: Location) -> Result<Vec<(&'static str, u64)>> {
        let shared = Shared::new(target, self.shared.schema);
        let copying = async {
            let (_, writers) = shared.location.connect().await?;
            migrate::run(&writers, &shared).await?;
            let mut writer = writers.acquire().await?;
            writer.be_patient().await?;
            let mut target = Tx::begin(writer, shared.clone(), Duration::ZERO).await?;
            let counts = copy_tables(&mut self.snapshot().await?, &mut target, shared.schema.tables).await?;
            target.commit().await?.close().await.map(|()| counts)
        };
        copying
            .await
            .map_err(|cause| Error::Unavailable(format!("Cannot copy to {}. {cause}", shared.location)))
    }

    async fn snapshot(&self) -> Result<Conn> {
        let mut conn = self.read().await?;
        conn.script(if conn.is_sqlite() { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ" }).await?;
        conn.in_transaction = true;
        conn.be_patient().await?;
        Ok(conn)
    }
}

async fn copy_tables(
    source: &mut Conn,
    target: &mut Conn,
    tables: &[&'static str],
) -> Result<Vec<(&'static str, u64)>> {
    for table in tables {
        if sql!("SELECT 1 FROM {table} LIMIT 1").has_rows(target).await? {
            return Err(Error::Invalid(format!(
                "It is not empty: {table} has rows. Nothing has been copied. Name a database that mcpd has never opened: even `doctor` puts first rows in."
            )));
        }
    }
    let mut counts = Vec::new();
    for &name in tables {
        let table = Table::describe(target, name).await?;
        let mut reading = Reading::start(source, &table).await?;
        while let Some(rows) = reading.next(source).await? {
            table.insert(target, rows).await?;
        }
        table.continue_numbering(target).await?;

        let mut checking = Reading::start(target, &table).await?;
        while checking.next(target).await?.is_some() {}
        if (checking.count, checking.digest) != (reading.count, reading.digest) {
            return Err(Error::Unavailable(format!(
                "The rows of {name} read back differently. Nothing has been copied."
            )));
        }
        counts.push((name, reading.count));
    }
    Ok(counts)
}

struct Table {
    name: &'static str,
    /// Each with its type, and with whether PostgreSQL numbers it.
    columns: Vec<(String, String, String)>,
}

impl Table {
    async fn describe(conn: &mut Conn, name: &'static str) -> Result<Self> {
        let columns = match conn.is_sqlite() {
            true => sql!("SELECT name, lower(type), 'NO' FROM pragma_table_info($1)", name),
            false => sql!(
                "SELECT attname::text, atttypid::regtype::text, CASE attidentity WHEN '' THEN 'NO' ELSE 'YES' END
                 FROM pg_attribute WHERE attrelid = '{name}'::regclass AND attnum > 0 AND NOT attisdropped"
            ),
        };
        Ok(Self { name, columns: columns.all(conn).await? })
    }

    async fn insert(&self, conn: &mut Conn, rows: Vec<Vec<Cell>>) -> Result<()> {
        let names: Vec<_> = self.columns.iter().map(|(name, ..)| name.as_str()).collect();
        let rows: Vec<Vec<_>> =
            rows.into_iter().map(|row| names.iter().copied().zip(row).collect()).collect();
        let mut insert = insert_rows(conn, self.name, rows, "");
        if !conn.is_sqlite() {
            insert.text = insert.text.replacen(") VALUES (", ") OVERRIDING SYSTEM VALUE VALUES (", 1).into();
        }
        insert.run(conn).await
    }

    async fn continue_numbering(&self, conn: &mut Conn) -> Result<()> {
        let table = self.name;
        for (column, ..) in self.columns.iter().filter(|(.., is_numbered)| is_numbered == "YES") {
            sql!("SELECT setval(pg_get_serial_sequence('{table}', '{column}'), MAX({column})) FROM {table}")
                .run(conn)
                .await?;
        }
        Ok(())
    }
}

/// Goes through a table a page at a time.
struct Reading<'t> {
    table: &'t Table,
    columns: String,
    /// SQLite's number of the last row that was read.
    position: i64,
    count: u64,
    /// A sum, since the two databases give their rows in different orders.
    digest: u64,
}

impl<'t> Reading<'t> {
    async fn start(conn: &mut Conn, table: &'t Table) -> Result<Self> {
        let columns = table.columns.iter().map(|(name, ..)| name.as_str()).collect::<Vec<_>>().join(", ");
        if !conn.is_sqlite() {
            conn.script(&format!("DECLARE all_{0} CURSOR FOR SELECT {columns} FROM {0}", table.name)).await?;
        }
        Ok(Self { table, columns, position: i64::MIN, count: 0, digest: 0 })
    }

    async fn next(&mut self, conn: &mut Conn) -> Result<Option<Vec<Vec<Cell>>>> {
        let (table, columns) = (self.table.name, &self.columns);
        let has_bytes = self.table.columns.iter().any(|(_, kind, _)| kind == "blob" || kind == "bytea");
        let size = if has_bytes { SHORT_PAGE } else { PAGE };
        let page = match conn.is_sqlite() {
            true => sql!(
                "SELECT {columns}, rowid FROM {table} WHERE rowid > $1 ORDER BY rowid LIMIT {size}",
                self.position
            ),
            false => Query::new(format!("FETCH {size} FROM all_{table}")),
        };
        let mut rows = conn.fetch(page).await?;
        for row in &mut rows {
            if let Some(Cell::Int(Some(position))) = row.split_off(self.table.columns.len()).pop() {
                self.position = position;
            }
            for (cell, (_, kind, _)) in row.iter_mut().zip(&self.table.columns) {
                // SQLite's null has no type.
                if *cell == Cell::Text(None) && kind != "text" {
                    *cell = Cell::Int(None);
                }
            }
            let mut hasher = DefaultHasher::new();
            row.hash(&mut hasher);
            (self.count, self.digest) = (self.count + 1, self.digest.wrapping_add(hasher.finish()));
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}
