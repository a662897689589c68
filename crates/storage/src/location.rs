//! Which database `database_url` means, and connecting to it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_core::config::{KeyRef, Secrets, create_private_dir, data_dir, expand_home, private_file};
use secrecy::ExposeSecret;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};

use crate::pool::{Options, Pool};
use crate::pooler::Probe;
use crate::tx::LOCK_WAIT;
use crate::{Error, Result};

/// Inserts of each batch size are statements of their own.
const CACHED_STATEMENTS: usize = 400;
/// 16 MiB, which keeps the upper levels of every index in memory at millions of rows.
const READER_CACHE: &str = "-16384";
/// A long read lets the write-ahead log grow. It is cut back to this afterwards.
const KEPT_LOG_BYTES: &str = "8388608";
/// One of them follows other processes' changes.
const SQLITE_READERS: usize = 5;
const POSTGRES_READERS: usize = 7;

/// Displays without its password.
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl Location {
    /// Reads the `database_url` of the section `name`. Without one, it is `NAME.db` in the data folder.
    pub fn parse(name: &str, url: Option<&str>, secrets: &Secrets) -> Result<Self> {
        let Some(url) = url else {
            let dir = data_dir().map_err(|error| Error::Unavailable(error.to_string()))?;
            return Ok(Self::Sqlite(dir.join(format!("{name}.db"))));
        };
        Self::from_url(&format!("{name}.database_url"), url, secrets)
    }

    /// `setting` names where `url` was given, for errors.
    pub fn from_url(setting: &str, url: &str, secrets: &Secrets) -> Result<Self> {
        let invalid = |reason: &str| Error::Invalid(format!("{setting} {reason}"));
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

    /// Takes a relative path to be beside the `file` that names it. A database that exists only in the
    /// working folder, where the first release looked, is still used.
    pub async fn beside(self, file: &Path) -> Self {
        let Self::Sqlite(path) = self else { return self };
        let beside = file.with_file_name("").join(&path);
        let exists = async |path| tokio::fs::try_exists(path).await.unwrap_or(false);
        if exists(&beside).await || !exists(&path).await {
            return Self::Sqlite(beside);
        }
        tracing::warn!(
            "using {} in the working folder; move it to {}, or name it by a full path",
            path.display(),
            beside.display()
        );
        Self::Sqlite(path)
    }

    /// A pool for reading, and one for writing.
    pub(crate) async fn connect(&self) -> Result<(Arc<Pool>, Arc<Pool>)> {
        let (readers, writers) = match self {
            Self::Sqlite(path) => {
                let file = path.clone();
                blocking(move || create_private_file(&file)).await?;
                let options = sqlite_options(path);
                let reading = options.clone().pragma("query_only", "ON").pragma("cache_size", READER_CACHE);
                (Pool::new(Options::Sqlite(reading), SQLITE_READERS), Options::Sqlite(options))
            }
            Self::Postgres(options) => {
                // PgBouncer refuses this parameter, and no column is a float.
                let options = options.clone().extra_float_digits(None).disable_statement_logging();
                let options =
                    Options::Postgres(Probe::new(options.statement_cache_capacity(CACHED_STATEMENTS)));
                (Pool::new(options.clone(), POSTGRES_READERS), options)
            }
        };
        Ok((readers, Pool::new(writers, 1)))
    }
}

pub(crate) fn sqlite_options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .synchronous(SqliteSynchronous::Full)
        .pragma("fullfsync", "ON")
        .pragma("journal_size_limit", KEPT_LOG_BYTES)
        .busy_timeout(LOCK_WAIT)
        .statement_cache_capacity(CACHED_STATEMENTS)
        .disable_statement_logging()
}

/// Runs work on files off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    done.map_err(|error| Error::Unavailable(error.to_string()))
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

/// For PostgreSQL, the role, the password and every option count too.
impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Sqlite(one), Self::Sqlite(other)) => one == other,
            // sqlx has no comparison, and no getter for some of the options.
            (Self::Postgres(one), Self::Postgres(other)) => format!("{one:?}") == format!("{other:?}"),
            _ => false,
        }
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
