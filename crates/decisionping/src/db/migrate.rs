//! Brings the schema up to date, under the write lock, so that processes may start together.

use std::time::Duration;

use decisionping_migrations::MIGRATIONS;

use super::{Conn, Pool, sql, writer};
use crate::Error;
use crate::error::Result;

pub(super) async fn run(pool: &Pool) -> Result<()> {
    let mut conn = pool.acquire().await?;
    let migrated = apply_missing(&mut conn).await;
    if migrated.is_err() {
        conn.discard();
        return migrated;
    }
    if conn.is_sqlite() { use_write_ahead_log(&mut conn).await } else { Ok(()) }
}

async fn apply_missing(conn: &mut Conn) -> Result<()> {
    writer::begin(conn).await?;
    conn.script(
        "CREATE TABLE IF NOT EXISTS dp_migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL)",
    )
    .await?;
    // Changes nothing, but finds out now that a database is read-only.
    sql!("DELETE FROM dp_migrations WHERE version < 0").run(conn).await?;
    let stored: i64 =
        sql!("SELECT COALESCE(MAX(version), 0) FROM dp_migrations").one(conn, "version").await?;
    let known = MIGRATIONS.last().map_or(0, |migration| migration.version);
    if stored > known {
        return Err(Error::Unavailable(format!(
            "It was written by a newer release (schema {stored}; this one knows {known}) and has not been touched. Upgrade mcpd."
        )));
    }
    for migration in MIGRATIONS.iter().filter(|migration| migration.version > stored) {
        conn.script(if conn.is_sqlite() { migration.sqlite } else { migration.postgres }).await?;
        sql!("INSERT INTO dp_migrations VALUES ($1, $2)", migration.version, migration.description)
            .run(conn)
            .await?;
    }
    conn.script("COMMIT").await
}

/// Changing the journal mode does not wait for other processes' locks, so it is tried again.
async fn use_write_ahead_log(conn: &mut Conn) -> Result<()> {
    let mut attempts = 0;
    loop {
        match conn.script("PRAGMA journal_mode = WAL").await {
            Err(_) if attempts < 200 => {
                tokio::time::sleep(Duration::from_millis(rand::random_range(5..45))).await
            }
            result => return result,
        }
        attempts += 1;
    }
}
