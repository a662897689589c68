//! Finding out whether a pooler, such as PgBouncer, stands before PostgreSQL.

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, Row};

/// A pooler opens its own connections to the server, and passes on a client's name only afterwards, by `SET`. Its
/// mode cannot be told for certain, so every pooler is taken to share connections.
pub(crate) async fn shares_connections(options: &PgConnectOptions) -> sqlx::Result<bool> {
    let name = format!("mcpd-probe-{:016x}", rand::random::<u64>());
    let mut conn = options.clone().application_name(&name).connect().await?;
    let opened_as =
        conn.fetch_one("SELECT reset_val FROM pg_settings WHERE name = 'application_name'").await?;
    conn.close().await?;
    Ok(opened_as.try_get::<&str, _>(0)? != name)
}
