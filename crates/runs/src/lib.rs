//! What paid work cost and produced: daily budgets, records of runs, and kept results, in SQLite or PostgreSQL.
//!
//! ```
//! use runs::{Amount, Grouping, Payer, Runs};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let runs = Runs::in_folder(Some(folder.path().into()));
//! let caller = mcp_core::Caller::local();
//! let hold = runs.reserve(Payer::new(&caller, "my-domain", "my-model"), "0.50".parse()?).await?;
//! // The model is called here.
//! hold.settle(Some("0.12".parse()?));
//! assert_eq!(runs.spending(1).await?.by(Grouping::Model).total_usd, "0.12".parse::<Amount>()?);
//! # Ok(()) }
//! ```

mod budget;
#[cfg(feature = "cli")]
pub mod cli;
mod database;
mod health;
mod history;
mod hold;
mod housekeeping;
mod kept;
mod ledger;
mod notices;
mod processes;
mod record;
mod recording;
mod released_ledger;
mod settings;
mod spending;
mod time;
mod writer;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mcp_core::config::{Config, ConfigError};
use mcp_core::lifecycle::OpenError;
use mcp_core::{ApproverSource, CancellationToken, lock};
pub use model_client::Amount;
pub use storage::{Error, Result};
use tokio::sync::Notify;

pub use self::budget::{Budget, Payer, Refusal};
use self::database::Database;
pub use self::history::Filter;
pub use self::hold::Hold;
pub use self::kept::Followed;
use self::notices::Notices;
pub use self::record::{Record, Status, Step, StepStatus, Usage, known_sum, new_id, time_in_id};
pub use self::recording::Recording;
pub use self::settings::Settings;
pub use self::spending::{Grouping, Report, Row, Spending};
pub use self::time::{Day, Time, milliseconds};
use self::writer::Pending;

/// The name of its section of the configuration.
pub const NAME: &str = "runs";

/// The ledger and the records. The database is opened when it is first needed. Cheap to clone.
#[derive(Clone)]
pub struct Runs(Arc<Shared>);

struct Shared {
    /// Owns this handle's rows. Two handles in one process are two processes to the database.
    process: String,
    settings: Mutex<Arc<Settings>>,
    database: Database,
    notices: Notices,
    pending: Mutex<Pending>,
    /// When the database was last probed, and whether it took the write.
    probed: tokio::sync::Mutex<Option<(Instant, bool)>>,
    /// A handle that only reads may have other settings than those the records were made under.
    prunes_records: AtomicBool,
    /// Tells the writer that what is pending has become more urgent.
    wake: Notify,
}

impl Runs {
    /// From the section `runs`. `approvers` tell people when a budget runs low.
    pub fn load(config: &Config, approvers: Option<Arc<dyn ApproverSource>>) -> Result<Self, ConfigError> {
        Ok(Self::with(
            Settings::load(config)?,
            None,
            Notices::new(approvers.map(|source| (source, config.clone()))),
        ))
    }

    pub fn new(settings: Settings) -> Self {
        Self::with(settings, None, Notices::new(None))
    }

    /// With the default settings, in `folder` or else in mcpd's data folder.
    pub fn in_folder(folder: Option<PathBuf>) -> Self {
        Self::with(Settings::default(), folder, Notices::new(None))
    }

    fn with(settings: Settings, folder: Option<PathBuf>, notices: Notices) -> Self {
        let settings = Arc::new(settings);
        Self(Arc::new(Shared {
            process: new_id().simple().to_string(),
            database: Database::new(settings.clone(), folder),
            settings: Mutex::new(settings),
            notices,
            pending: Mutex::default(),
            probed: Default::default(),
            prunes_records: AtomicBool::new(false),
            wake: Notify::new(),
        }))
    }

    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.0.settings).clone()
    }

    /// Reads the budgets and the times again. The database stays the same.
    pub async fn reload(self, config: Config) -> Result<(), OpenError> {
        let loading = tokio::task::spawn_blocking(move || Settings::load(&config));
        let settings = loading.await.map_err(|error| OpenError::Failed(error.to_string()))??;
        if !self.0.database.is_the_one_in(&settings).await {
            tracing::warn!(
                "runs.database_url has changed, but the old database stays in use until a restart"
            );
        }
        *lock(&self.0.settings) = settings.into();
        Ok(())
    }

    /// Sees to it that kept results are deleted on time though no call comes, until `stop` is cancelled.
    pub async fn run(&self, stop: &CancellationToken) {
        self.prune_records();
        stop.run_until_cancelled(self.0.notices.warn_of_unknown_projects(&self.settings())).await;
        stop.run_until_cancelled(self.open_if_results_are_kept()).await;
        stop.cancelled().await;
    }

    /// Writes what is pending and lets notices go out, for a few seconds at most. Call it before the program ends.
    pub async fn close(&self) {
        if lock(&self.0.pending).has_writer() {
            let _ = self.flush().await;
        }
        self.0.notices.wait().await;
        self.0.database.leave_whole().await;
    }
}

/// A panic costs a background loop one round, like any other failure.
fn panicked() -> Error {
    Error::Unavailable("The work on runs failed unexpectedly.".into())
}
