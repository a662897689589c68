//! DecisionPing's database: `storage`, with this crate's schema and errors.

use std::time::Duration;

use jiff::Timestamp;
use storage::{Db, Location, Schema, Turn};

use crate::model::{NAME, Problem, ProjectId, Result};
use crate::settings::Settings;
use crate::words::phrase;

static SCHEMA: Schema = Schema {
    name: NAME,
    prefix: "dp_",
    tables: decisionping_migrations::TABLES,
    migrations: decisionping_migrations::MIGRATIONS,
};

/// Opens the database and migrates it.
pub async fn open(settings: &Settings) -> Result<Db> {
    Ok(Db::open(location(settings).await?, &SCHEMA).await?)
}

pub async fn location(settings: &Settings) -> Result<Location> {
    let location = Location::parse(NAME, settings.database_url.as_deref(), &settings.secrets)?;
    Ok(match &settings.database_named_in {
        Some(file) => location.beside(file).await,
        None => location,
    })
}

/// Shorthand for [`Db::write`]: `transact!(db, turn, |tx| { ... })`. Without a turn, a person waits for it.
macro_rules! transact {
    ($db:expr, |$tx:ident| $work:expr) => {
        transact!($db, storage::Turn::Person, |$tx| $work)
    };
    ($db:expr, $turn:expr, |$tx:ident| $work:expr) => {
        $db.write::<_, crate::model::Problem>($turn, move |$tx| Box::pin(async move { $work })).await
    };
}
pub(crate) use transact;

impl From<storage::Error> for Problem {
    fn from(error: storage::Error) -> Self {
        match error {
            storage::Error::Invalid(_) => Self::invalid(error.to_string()),
            storage::Error::NoRow(thing) => Self::no_such(thing),
            storage::Error::Timeout | storage::Error::Locked | storage::Error::Unavailable(_) => {
                Self::unavailable(phrase!("database-trouble", cause = error.to_string()))
            }
        }
    }
}

/// For programs that use `?` on queries of their own.
impl From<storage::DriverError> for crate::model::Error {
    fn from(error: storage::DriverError) -> Self {
        Problem::from(storage::Error::from(error)).into()
    }
}

impl From<ProjectId> for Turn {
    fn from(project: ProjectId) -> Self {
        Self::Of(project.into())
    }
}

pub fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

pub fn after(time: Timestamp, delay: Duration) -> Timestamp {
    time.checked_add(delay).unwrap_or(Timestamp::MAX)
}

pub fn seconds_after(time: Timestamp, seconds: u32) -> Timestamp {
    after(time, Duration::from_secs(seconds.into()))
}
