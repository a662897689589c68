//! Brings the schema up to date, under the write lock, so that processes may start together.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::location::WRITER_PRAGMAS;
use crate::pool::Pool;
use crate::shared::Shared;
use crate::{Conn, Error, Result, Tx, sql};

/// A set of tables. Several can share one database, each with its own migrations and its own write lock.
pub struct Schema {
    /// Names its PostgreSQL lock and notifications. Lower-case letters only.
    pub name: &'static str,
    /// What the names of its tables start with, such as `dp_`.
    pub prefix: &'static str,
    /// All of its tables, each after those that it refers to.
    pub tables: &'static [&'static str],
    /// Oldest first.
    pub migrations: &'static [Migration],
}

pub struct Migration {
    pub version: i64,
    pub description: &'static str,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

/// Another process may be migrating.
const LOCK_PATIENCE: Duration = Duration::from_secs(21);

pub(crate) async fn run(pool: &Arc<Pool>, shared: &Arc<Shared>) -> Result<()> {
    // A migration may change or sort more than memory holds.
    let pragmas = "PRAGMA temp_store = FILE;";
    let mut tx = Tx::begin_with(pragmas, pool.acquire().await?, shared.clone(), LOCK_PATIENCE).await?;
    apply_missing(&mut tx, shared.schema).await?;
    let mut conn = tx.commit().await?;
    if conn.is_sqlite() {
        conn.script(WRITER_PRAGMAS).await?;
        use_write_ahead_log(&mut conn).await?;
    }
    Ok(())
}

async fn apply_missing(conn: &mut Conn, schema: &Schema) -> Result<()> {
    let Schema { prefix, migrations, .. } = schema;

    // PostgreSQL asks for the right to create a table even if it exists, and a server's role may lack that.
    let is_set_up = !conn.is_sqlite()
        && sql!("SELECT 1 WHERE to_regclass(quote_ident(current_schema()) || '.{prefix}migration_checksums') IS NOT NULL")
            .has_rows(conn)
            .await?;
    if !is_set_up {
        // The checksums have a table of their own, since release 0.1.0 made the first one without them.
        conn.script(&format!(
            "CREATE TABLE IF NOT EXISTS {prefix}migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL);
             CREATE TABLE IF NOT EXISTS {prefix}migration_checksums (version BIGINT PRIMARY KEY, checksum TEXT NOT NULL)"
        ))
        .await?;
    }
    // Changes nothing, but finds out now that a database is read-only.
    sql!("DELETE FROM {prefix}migrations WHERE version < 0").run(conn).await?;
    let stored: i64 =
        sql!("SELECT COALESCE(MAX(version), 0) FROM {prefix}migrations").one(conn, "version").await?;
    let known = migrations.last().map_or(0, |migration| migration.version);
    if stored > known {
        return Err(Error::Unavailable(format!(
            "It was written by a newer release (schema {stored}; this one knows {known}) and has not been touched. Upgrade mcpd."
        )));
    }
    let checksums: Vec<(i64, String)> =
        sql!("SELECT version, checksum FROM {prefix}migration_checksums").all(conn).await?;
    for Migration { version, description, sqlite, postgres } in *migrations {
        let script = if conn.is_sqlite() { *sqlite } else { *postgres };
        if *version > stored {
            conn.be_patient().await?;
            conn.script(script).await?;
            sql!("INSERT INTO {prefix}migrations VALUES ($1, $2)", version, description).run(conn).await?;
        }
        let checksum = checksum(script);
        match checksums.iter().find(|(applied, _)| applied == version) {
            Some((_, recorded)) if *recorded == checksum => {}
            Some(_) => {
                return Err(Error::Unavailable(format!(
                    "Its migration {version} ({description}) differs from this build's, so another build wrote it. It has not been touched."
                )));
            }
            None => {
                sql!("INSERT INTO {prefix}migration_checksums VALUES ($1, $2)", version, checksum)
                    .run(conn)
                    .await?
            }
        }
    }
    Ok(())
}

/// Line endings do not count, since git may change them in a checkout on Windows.
fn checksum(script: &str) -> String {
    Sha256::digest(script.replace("\r\n", "\n")).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Changing the journal mode does not wait for other processes' locks, so it is tried again.
async fn use_write_ahead_log(conn: &mut Conn) -> Result<()> {
    let mut attempts = 0;
    loop {
        match conn.script("PRAGMA journal_mode = WAL").await {
            Err(Error::Locked) if attempts < 200 => {
                tokio::time::sleep(Duration::from_millis(rand::random_range(5..45))).await
            }
            result => return result.map(drop),
        }
        attempts += 1;
    }
}
