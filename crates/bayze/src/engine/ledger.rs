//! The daily budget, in a SQLite file that processes share. Amounts are billionths of a dollar.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_core::config::{create_private_dir, data_dir, private_file};
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{SqliteConnection, SqlitePool};
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;

use crate::{Amount, Time};

const FILE: &str = "bayze-ledger.sqlite";
const FORMAT_VERSION: i64 = 1;
const TABLES: &str = "
    CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL);
    CREATE TABLE holds (
        id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT NOT NULL, amount INTEGER NOT NULL, lapses_at INTEGER NOT NULL
    );
    PRAGMA user_version = 1;";
/// This long after its attempt must have ended, a hold is booked as spent: its process has died, and the
/// provider may have billed all of it.
const GRACE: Duration = Duration::from_secs(5);
const SETTLING_RETRIES: u32 = 30;

pub struct Ledger {
    pub cap: Amount,
    dir: Option<PathBuf>,
    pool: OnceCell<SqlitePool>,
}

/// Counts towards the day on which it was made, however late it is settled.
pub struct Hold {
    held: Option<(Arc<Ledger>, Entry)>,
    /// What it is settled at if it is dropped.
    fallback: Amount,
}

struct Entry {
    id: i64,
    day: String,
    estimate: Amount,
}

impl Hold {
    /// From now on a call may be made, so dropping it books its whole estimate.
    pub fn in_use(mut self) -> Self {
        self.fallback = self.held.as_ref().map(|(_, entry)| entry.estimate).unwrap_or_default();
        self
    }

    /// Goes on, and tries again, whether or not the result is awaited.
    pub fn settle(mut self, cost: Amount) -> Option<JoinHandle<Result<(), LedgerError>>> {
        self.start_settling(cost)
    }

    fn start_settling(&mut self, cost: Amount) -> Option<JoinHandle<Result<(), LedgerError>>> {
        let ((ledger, entry), runtime) = (self.held.take()?, tokio::runtime::Handle::try_current().ok()?);
        Some(runtime.spawn(async move {
            for _ in 0..SETTLING_RETRIES {
                match ledger.settle(&entry, cost).await {
                    Ok(()) => return Ok(()),
                    Err(error) => tracing::warn!(%error, %cost, "cannot record a cost in the daily budget"),
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            ledger.settle(&entry, cost).await
        }))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.start_settling(self.fallback);
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("{FILE} in the data folder: {0}")]
    File(#[from] io::Error),
    #[error("{FILE} in the data folder: {0}")]
    Database(#[from] sqlx::Error),
    #[error("{FILE} in the data folder was written by a newer release")]
    TooNew,
}

impl Ledger {
    pub fn new(cap: Amount, dir: Option<PathBuf>) -> Self {
        Self { cap, dir, pool: OnceCell::new() }
    }

    /// None if the day's spending, its holds and `estimate` together would reach the cap.
    pub async fn reserve(
        self: Arc<Self>,
        estimate: Amount,
        time_limit: Duration,
    ) -> Result<Option<Hold>, LedgerError> {
        // A task of its own: abandoned during its commit, it would leave a hold that nobody has.
        let reserving = async move {
            Ok(self
                .enter(estimate, time_limit)
                .await?
                .map(|entry| Hold { held: Some((self, entry)), fallback: Amount::ZERO }))
        };
        tokio::spawn(reserving).await.map_err(io::Error::from)?
    }

    async fn enter(&self, estimate: Amount, time_limit: Duration) -> Result<Option<Entry>, LedgerError> {
        let mut tx = self.pool().await?.begin_with("BEGIN IMMEDIATE").await?;
        let now = Time::now();
        let lapsed =
            sqlx::query_as("DELETE FROM holds WHERE lapses_at < $1 RETURNING day, amount").bind(now.second());
        for (day, amount) in lapsed.fetch_all(&mut *tx).await? as Vec<(String, i64)> {
            book(&mut tx, &day, amount).await?;
        }
        let id = sqlx::query_scalar(
            "INSERT INTO holds (day, amount, lapses_at) SELECT $1, $2, $3
             WHERE $2 + COALESCE((SELECT spent FROM days WHERE day = $1), 0)
                      + COALESCE((SELECT SUM(amount) FROM holds WHERE day = $1), 0) < $4
             RETURNING id",
        )
        .bind(now.date())
        .bind(estimate.billionths())
        .bind(now.second() + (time_limit + GRACE).as_secs() as i64)
        .bind(self.cap.billionths())
        .fetch_all(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(id.first().map(|&id| Entry { id, day: now.date(), estimate }))
    }

    async fn settle(&self, entry: &Entry, cost: Amount) -> Result<(), LedgerError> {
        let mut tx = self.pool().await?.begin_with("BEGIN IMMEDIATE").await?;
        let released =
            sqlx::query("DELETE FROM holds WHERE id = $1").bind(entry.id).execute(&mut *tx).await?;
        // A hold that has lapsed is booked already.
        let unbooked = if released.rows_affected() > 0 { cost } else { cost - entry.estimate };
        book(&mut tx, &entry.day, unbooked.billionths()).await?;
        Ok(tx.commit().await?)
    }

    async fn pool(&self) -> Result<&SqlitePool, LedgerError> {
        self.pool.get_or_try_init(|| open(self.dir.clone())).await
    }
}

async fn book(connection: &mut SqliteConnection, day: &str, billionths: i64) -> sqlx::Result<()> {
    let add = "INSERT INTO days VALUES ($1, $2) ON CONFLICT (day) DO UPDATE SET spent = spent + $2";
    sqlx::query(add).bind(day).bind(billionths).execute(connection).await.map(drop)
}

async fn open(dir: Option<PathBuf>) -> Result<SqlitePool, LedgerError> {
    let create = move || {
        let dir = dir.map_or_else(data_dir, Ok)?;
        create_private_dir(&dir)?;
        // Closing a file that exists would release the locks that this process holds on it.
        match private_file().write(true).create_new(true).open(dir.join(FILE)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(dir.join(FILE)),
        }
    };
    let file = tokio::task::spawn_blocking(create).await.map_err(io::Error::from)??;
    let options = SqliteConnectOptions::new().filename(file).busy_timeout(Duration::from_secs(20));
    let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await?;
    let mut tx = pool.begin_with("BEGIN IMMEDIATE").await?;
    match sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *tx).await? {
        0 => sqlx::raw_sql(TABLES).execute(&mut *tx).await.map(drop)?,
        FORMAT_VERSION => {}
        _ => return Err(LedgerError::TooNew),
    }
    tx.commit().await?;
    Ok(pool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_hold_of_a_crashed_process_is_booked_and_a_new_day_starts_empty() {
        let (dir, amount) = (tempfile::tempdir().unwrap(), |text: &str| text.parse::<Amount>().unwrap());
        let ledger = Ledger::new(amount("1"), Some(dir.path().into()));
        let reserve = async |text| ledger.enter(amount(text), Duration::from_secs(60)).await.unwrap();
        let execute = async |sql| sqlx::raw_sql(sql).execute(ledger.pool().await.unwrap()).await.unwrap();
        assert!(reserve("0.6").await.is_some() && reserve("0.4").await.is_none());

        execute("UPDATE holds SET lapses_at = lapses_at - 70").await;
        assert!(reserve("0.4").await.is_none());
        ledger.settle(&reserve("0.3").await.unwrap(), amount("0.1")).await.unwrap();
        assert!(reserve("0.3").await.is_none());

        execute("UPDATE days SET day = '2020-01-01'").await;
        assert!(reserve("0.9").await.is_some());

        execute("PRAGMA user_version = 2").await;
        assert!(matches!(open(Some(dir.path().into())).await, Err(LedgerError::TooNew)));
    }

    #[tokio::test]
    async fn a_reservation_that_is_abandoned_half_way_frees_its_hold() {
        let dir = tempfile::tempdir().unwrap();
        let ledger = Arc::new(Ledger::new("1".parse().unwrap(), Some(dir.path().into())));
        let reserving = ledger.clone().reserve("0.6".parse().unwrap(), Duration::from_secs(600));
        assert!(futures::FutureExt::now_or_never(reserving).is_none());
        let count = async |sql| {
            sqlx::query_scalar::<_, i64>(sql).fetch_one(ledger.pool().await.unwrap()).await.unwrap()
        };
        testkit::eventually("its settlement", async || {
            (count("SELECT COUNT(*) FROM days").await == 1).then_some(())
        })
        .await;
        assert_eq!(count("SELECT COUNT(*) + (SELECT spent FROM days) FROM holds").await, 0);
    }
}
