//! Finding out whether a pooler, such as PgBouncer in transaction mode, stands before PostgreSQL.

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, Row};

/// A busy pooler may happen to give a client the same connection twice.
const ROUNDS: usize = 3;

/// Whether two clients can be served by one of the server's processes, or one client by two.
pub(crate) async fn shares_connections(options: &PgConnectOptions) -> sqlx::Result<bool> {
    let (mut first, mut second) = tokio::try_join!(options.connect(), options.connect())?;
    let own = process(&mut first, "").await?;
    let mut is_shared = false;
    for _ in 0..ROUNDS {
        // The second client holds what it is given, which a pooler then cannot give to the first.
        is_shared = process(&mut second, "BEGIN;").await? == own || process(&mut first, "").await? != own;
        second.execute("ROLLBACK").await?;
        if is_shared {
            break;
        }
    }
    tokio::try_join!(first.close(), second.close())?;
    Ok(is_shared)
}

async fn process(conn: &mut PgConnection, before: &str) -> sqlx::Result<i32> {
    conn.fetch_one(sqlx::AssertSqlSafe(format!("{before} SELECT pg_backend_pid()"))).await?.try_get(0)
}
