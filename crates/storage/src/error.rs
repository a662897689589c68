//! Why a database operation failed.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message is fit to show to a user, and holds no password.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A setting or a value that no database could take.
    #[error("{0}")]
    Invalid(String),
    /// A query that must find a row found none. It names what was looked for.
    #[error("There is no such {0}.")]
    NoRow(&'static str),
    /// A write may or may not have happened.
    #[error("The database did not answer in time.")]
    Timeout,
    #[error(
        "Another process holds the database's write lock. If it is stopped or frozen, resume it or end it."
    )]
    Locked,
    /// A write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// For work that has panicked.
    pub(crate) fn unexpected() -> Self {
        Self::Unavailable("The database's work failed unexpectedly.".into())
    }

    /// rusqlite's own message has the path, which is not for every caller to see.
    pub(crate) fn unopened() -> Self {
        Self::unavailable("unable to open database file")
    }

    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("The database is unavailable: {cause}"))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            _ if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => Self::Locked,
            _ if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) => {
                Self::unavailable(format!(
                    "{error}. To restore a backup, stop every process that uses the database, and first move it and its -wal and -shm files aside"
                ))
            }
            // Without the statement.
            rusqlite::Error::SqlInputError { msg, .. } => Self::unavailable(msg),
            error => Self::unavailable(error),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let cause = match &error {
            sqlx::Error::Database(error) => match error.code().as_deref() {
                // PostgreSQL's lock_not_available.
                Some("55P03") => return Self::Locked,
                // PostgreSQL's query_canceled.
                Some("57014") => return Self::Timeout,
                // A prepared statement is missing, or exists already.
                Some("26000" | "42P05") => format!(
                    "{}. A pooler such as PgBouncer causes this if mcpd has not detected it; use session pooling",
                    error.message()
                ),
                _ => error.message().to_owned(),
            },
            sqlx::Error::Io(error) if error.kind() == std::io::ErrorKind::NotFound => {
                "a file or socket that its URL names, as in sslrootcert, does not exist; give its full path"
                    .into()
            }
            error => error.to_string(),
        };
        Self::unavailable(cause)
    }
}
