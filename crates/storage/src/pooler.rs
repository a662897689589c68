//! Finding out whether a pooler, such as PgBouncer in transaction mode, stands before PostgreSQL.

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, Row};

/// A pooler's other clients can hide it for a round by chance.
const ROUNDS: usize = 5;

/// Whether two clients can be served by one of the server's processes, or one client by two.
pub(crate) async fn shares_connections(options: &PgConnectOptions) -> sqlx::Result<bool> {
    let (mut first, mut second) = tokio::try_join!(options.connect(), options.connect())?;
    let is_shared = !keep_their_processes(&mut first, &mut second).await?;
    tokio::try_join!(first.close(), second.close())?;
    Ok(is_shared)
}

/// A pooler that lends the connection it got back last gives both clients the same one. One that lends them in turn
/// gives a client another when it asks twice running.
async fn keep_their_processes(first: &mut PgConnection, second: &mut PgConnection) -> sqlx::Result<bool> {
    let (one, other) = (process(first).await?, process(second).await?);
    for _ in 0..ROUNDS {
        if one == other
            || process(second).await? != other
            || process(first).await? != one
            || process(second).await? != other
        {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn process(conn: &mut PgConnection) -> sqlx::Result<i32> {
    conn.fetch_one("SELECT pg_backend_pid()").await?.try_get(0)
}
