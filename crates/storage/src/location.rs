//! Which database `database_url` means, and connecting to it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mcp_core::config::{KeyRef, Secrets, create_private_dir, data_dir, expand_home, private_file};
use secrecy::ExposeSecret;
use sqlx::pool::PoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Database};

use crate::error::{Error, Result};
use crate::query::Engine;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Inserts of each batch size are statements of their own.
const CACHED_STATEMENTS: usize = 400;
/// 16 MiB, which keeps the upper levels of every index in memory at millions of rows.
const READER_CACHE: &str = "-16384";

/// Displays without its password.
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl Location {
    /// Reads the `database_url` of the section `name`. Without one, it is `NAME.db` in the data folder.
    pub fn parse(name: &str, url: Option<&str>, secrets: &Secrets) -> Result<Self> {
        let invalid = |reason: &str| Error::Invalid(format!("{name}.database_url {reason}"));
        let Some(url) = url else {
            let dir = data_dir().map_err(|error| Error::Unavailable(error.to_string()))?;
            return Ok(Self::Sqlite(dir.join(format!("{name}.db"))));
        };
        let resolved = match KeyRef::try_from(url.to_owned()) {
            Ok(key) => secrets
                .get(key.variable())
                .ok_or_else(|| invalid(&format!("names {}, which is not set", key.variable())))?,
            Err(_) => url.trim().into(),
        };
        let url = resolved.expose_secret();
        if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            let options = url.parse().map_err(|_| invalid("is not a valid PostgreSQL URL"))?;
            return Ok(Self::Postgres(Box::new(options)));
        }
        if !url.starts_with("sqlite:") {
            return Err(invalid("must start with postgres://, sqlite:// or env:"));
        }
        if url.contains(":memory:") || url.contains("mode=memory") || url.contains("mode=ro") {
            return Err(invalid(
                "must be a file that can be written: an in-memory or read-only database cannot keep answers",
            ));
        }
        let options: SqliteConnectOptions = url.parse().map_err(|_| invalid("is not a valid SQLite URL"))?;
        Ok(Self::Sqlite(expand_home(&options.get_filename().to_string_lossy())))
    }

    /// A pool for reading, and one with the single connection that writes.
    pub(crate) async fn connect(&self) -> Result<(Engine, Engine)> {
        match self {
            Self::Sqlite(path) => {
                let file = path.clone();
                let created = tokio::task::spawn_blocking(move || create_private_file(&file)).await;
                created
                    .unwrap_or_else(|e| Err(e.into()))
                    .map_err(|error| Error::Unavailable(error.to_string()))?;
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .synchronous(SqliteSynchronous::Full)
                    .pragma("fullfsync", "ON")
                    .busy_timeout(Duration::from_secs(10))
                    .statement_cache_capacity(CACHED_STATEMENTS)
                    .disable_statement_logging();
                let readers = pool(4).test_before_acquire(false).connect_lazy_with(
                    options.clone().pragma("query_only", "ON").pragma("cache_size", READER_CACHE),
                );
                Ok((Engine::Sqlite(readers), Engine::Sqlite(pool(1).connect_lazy_with(options))))
            }
            Self::Postgres(options) => {
                let options =
                    options.clone().statement_cache_capacity(CACHED_STATEMENTS).disable_statement_logging();
                // A pool would retry in silence and hide the cause.
                let probe = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await;
                probe.unwrap_or(Err(sqlx::Error::PoolTimedOut))?.close().await?;
                let readers = pool(8).connect_lazy_with(options.clone());
                Ok((Engine::Postgres(readers), Engine::Postgres(pool(1).connect_lazy_with(options))))
            }
        }
    }
}

fn pool<D: Database>(size: u32) -> PoolOptions<D> {
    PoolOptions::new().max_connections(size).acquire_timeout(CONNECT_TIMEOUT)
}

/// SQLite gives its journal files the mode of the database file.
fn create_private_file(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), create_private_dir)?;

    // An existing file is not opened: closing it would drop this process's SQLite locks.
    match private_file().write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "SQLite database {}", path.display()),
            Self::Postgres(options) => {
                let name = options.get_database().unwrap_or(options.get_username());
                write!(f, "PostgreSQL database {name} at {}:{}", options.get_host(), options.get_port())
            }
        }
    }
}
