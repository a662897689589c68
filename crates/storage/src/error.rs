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
    /// A write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let cause = match &error {
            sqlx::Error::Database(error) => error.message().to_owned(),
            sqlx::Error::PoolTimedOut => "no connection to it came in time".to_owned(),
            error => error.to_string(),
        };
        Self::Unavailable(format!("The database is unavailable: {cause}"))
    }
}
