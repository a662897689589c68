//! Which database `database_url` means, and connecting to it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_core::config::{KeyRef, Secrets, create_private_dir, data_dir, expand_home, private_file};
use percent_encoding::percent_decode_str;
use secrecy::ExposeSecret;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

use crate::pool::{Options, Pool};
use crate::pooler::Probe;
use crate::sqlite::{self, CACHED_STATEMENTS};
use crate::{Error, Result, logs};

/// A cache of 16 MiB keeps the upper levels of every index in memory at millions of rows.
const READER_PRAGMAS: &str = "PRAGMA query_only = ON; PRAGMA cache_size = -16384";
/// What undoes a savepoint would else go to a new file in most transactions.
pub(crate) const WRITER_PRAGMAS: &str = "PRAGMA temp_store = MEMORY";
/// They are allowed in a URL, and have no effect.
const SQLITE_PARAMETERS: [&str; 9] = [
    "",
    "mode=rw",
    "mode=rwc",
    "cache=private",
    "cache=shared",
    "immutable=0",
    "immutable=1",
    "immutable=false",
    "immutable=true",
];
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
        let rest = url.trim_start_matches("sqlite://").trim_start_matches("sqlite:");
        let (path, parameters) = rest.split_once('?').unwrap_or((rest, ""));
        let is_known = |pair: &str| SQLITE_PARAMETERS.contains(&pair) || pair.starts_with("vfs=");
        if let Some(pair) = parameters.split('&').find(|pair| !is_known(pair)) {
            // Its value may be a secret.
            let name = pair.split_once('=').map_or(pair, |(name, _)| name);
            return Err(invalid(&format!(
                "has the parameter {name}, which mcpd sets itself or does not know; remove it"
            )));
        }
        match percent_decode_str(path).decode_utf8() {
            Ok(path) if path.is_empty() => Err(invalid("names no file")),
            Ok(path) => Ok(Self::Sqlite(expand_home(&path))),
            Err(_) => Err(invalid("has a path that is not UTF-8 once its % escapes are read")),
        }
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
                logs::prepare(path).await?;
                blocking(move || create_private_file(&file)).await?;
                let opened = Arc::default();
                let with = |pragmas| {
                    Options::Sqlite(sqlite::Options {
                        path: path.clone(),
                        pragmas,
                        file: Arc::clone(&opened),
                    })
                };
                (Pool::new(with(READER_PRAGMAS), SQLITE_READERS), with(WRITER_PRAGMAS))
            }
            Self::Postgres(options) => {
                // PgBouncer refuses this parameter, and no column is a float.
                let options = options.clone().extra_float_digits(None).disable_statement_logging();
                let options =
                    Options::Postgres(Probe::new(options.statement_cache_capacity(CACHED_STATEMENTS)).into());
                (Pool::new(options.clone(), POSTGRES_READERS), options)
            }
        };
        Ok((readers, Pool::new(writers, 1)))
    }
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
