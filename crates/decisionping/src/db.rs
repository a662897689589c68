//! DecisionPing's database: `storage`, with this crate's schema and errors.

use std::time::Duration;

use jiff::Timestamp;
use storage::{Db, Location, Schema};

use crate::model::{Error, NAME, Result};
use crate::settings::Settings;

static SCHEMA: Schema = Schema { name: NAME, prefix: "dp_", migrations: decisionping_migrations::MIGRATIONS };

/// Opens the database and migrates it.
pub async fn open(settings: &Settings) -> Result<Db> {
    let location = Location::parse(NAME, settings.database_url.as_deref(), &settings.secrets)?;
    Ok(Db::open(location, &SCHEMA).await?)
}

/// Shorthand for [`Db::write`]: `transact!(db, |tx| { ... })`.
macro_rules! transact {
    ($db:expr, |$tx:ident| $work:expr) => {
        $db.write::<_, crate::model::Error>(move |$tx| Box::pin(async move { $work })).await
    };
}

pub(crate) use transact;

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        let message = error.to_string();
        match error {
            storage::Error::Invalid(_) => Self::Invalid(message),
            storage::Error::NoRow(_) => Self::NotFound(message),
            storage::Error::Timeout | storage::Error::Unavailable(_) => Self::Unavailable(message),
        }
    }
}

impl From<storage::DriverError> for Error {
    fn from(error: storage::DriverError) -> Self {
        storage::Error::from(error).into()
    }
}

pub fn after(time: Timestamp, delay: Duration) -> Timestamp {
    time.checked_add(delay).unwrap_or(Timestamp::MAX)
}

pub fn seconds_after(time: Timestamp, seconds: u32) -> Timestamp {
    after(time, Duration::from_secs(seconds.into()))
}
