//! Finding out whether a pooler, such as PgBouncer, stands before PostgreSQL.
//!
//! Each connection is checked, since a pooler may take over the database's address while we run.

use std::sync::{Arc, Once};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Executor, Postgres, Row};

#[derive(Clone)]
pub(crate) struct Probe {
    /// To connect with. Their `application_name` is random, so it is no role's or pooler's default.
    pub options: PgConnectOptions,
    /// What a connection is called once it has been checked.
    name: String,
    first_found: Arc<Once>,
}

impl Probe {
    pub fn new(options: PgConnectOptions) -> Self {
        let name = options.get_application_name().unwrap_or("mcpd").into();
        let options = options.application_name(&format!("mcpd_probe_{:016x}", rand::random::<u64>()));
        Self { options, name, first_found: Once::new().into() }
    }

    /// A pooler opens its own connections to the server, and passes on a client's name only afterwards, by `SET`. Its
    /// mode cannot be told for certain, so every pooler is taken to share connections.
    pub async fn finds_pooler(&self, conn: impl Executor<'_, Database = Postgres>) -> sqlx::Result<bool> {
        let (unique, name) = (self.options.get_application_name().unwrap_or_default(), &self.name);
        // Unlike `pg_settings`, these need no right that an operator could have revoked.
        // The name is dollar-quoted with a random tag, so no character in it can end the string.
        let script = format!(
            "RESET application_name; SHOW application_name; SET application_name = ${unique}${name}${unique}$"
        );
        let rows = conn.fetch_all(AssertSqlSafe(script)).await?;
        let is_found = rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get::<&str, _>(0)? != unique;
        if is_found {
            let (host, port) = (self.options.get_host(), self.options.get_port());
            self.first_found.call_once(|| {
                tracing::info!("PostgreSQL at {host}:{port} is behind a pooler, so changes are polled for")
            });
        }
        Ok(is_found)
    }
}
