//! Opening the database, when it is first needed.

use std::path::PathBuf;
use std::sync::Arc;

use storage::{Db, Location, Migration, Schema};
use tokio::sync::OnceCell;

use crate::{Error, NAME, Result, Runs, Settings, housekeeping};

const INITIAL: &str = include_str!("../migrations/0001_initial.sql");

/// A released migration is never edited: add one.
static SCHEMA: Schema = Schema {
    name: NAME,
    prefix: "runs_",
    tables: &["runs_spending", "runs_processes", "runs_records", "runs_kept"],
    migrations: &[Migration {
        version: 1,
        description: "initial schema",
        sqlite: INITIAL,
        postgres: INITIAL,
    }],
};

pub struct Database {
    /// As they were at the start.
    settings: Arc<Settings>,
    folder: Option<PathBuf>,
    open: OnceCell<Db>,
    pub took_over_ledger: OnceCell<()>,
}

impl Database {
    pub fn new(settings: Arc<Settings>, folder: Option<PathBuf>) -> Self {
        Self { settings, folder, open: OnceCell::new(), took_over_ledger: OnceCell::new() }
    }

    pub fn is_named(&self) -> bool {
        self.settings.database_url.is_some()
    }

    pub async fn is_the_one_in(&self, settings: &Settings) -> bool {
        self.settings.location().await.ok() == settings.location().await.ok()
    }

    pub async fn leave_whole(&self) {
        if let Some(db) = self.open.get() {
            db.leave_whole().await;
        }
    }

    pub fn folder(&self) -> Result<PathBuf> {
        self.folder
            .clone()
            .map_or_else(mcp_core::config::data_dir, Ok)
            .map_err(|error| Error::Unavailable(error.to_string()))
    }

    pub async fn location(&self) -> Result<Location> {
        match self.settings.location().await? {
            Some(named) => Ok(named),
            None => Ok(Location::Sqlite(self.folder()?.join("runs.db"))),
        }
    }
}

impl Runs {
    /// A failure is not remembered, so the next call tries again.
    pub(crate) async fn db(&self) -> Result<&Db> {
        let open = async || {
            let db = Db::open(self.0.database.location().await?, &SCHEMA).await?;
            tokio::spawn(housekeeping::run(Arc::downgrade(&self.0), db.clone()));
            Ok(db)
        };
        self.0.database.open.get_or_try_init(|| Box::pin(open())).await
    }

    /// For reading, which makes no new file. It has all that this process has done so far.
    pub(crate) async fn existing_db(&self) -> Result<Option<&Db>> {
        if mcp_core::lock(&self.0.pending).is_behind() {
            // What is there can be read though nothing can be written.
            let _ = self.flush().await;
        }
        if !self.0.database.open.initialized()
            && let Location::Sqlite(file) = self.0.database.location().await?
            && !tokio::fs::try_exists(file).await.unwrap_or(true)
        {
            return Ok(None);
        }
        self.db().await.map(Some)
    }
}

/// The database refuses this character, and one such name would fail every write.
pub fn storable(name: &str) -> storage::Cell {
    storage::Cell::Text(Some(name.replace('\0', "")))
}
