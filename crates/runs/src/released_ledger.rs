//! Taking over `bayze-ledger.sqlite`, in which release 0.1.0 kept Bayze's daily totals.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use storage::Turn;

use crate::ledger::{Balance, Entry, Key};
use crate::{Error, Result, Runs, new_id, spending};

const FILE: &str = "bayze-ledger.sqlite";
const FORMAT_VERSION: i64 = 1;
/// That ledger knew neither callers nor models.
const UNKNOWN: &str = "(before the upgrade)";

impl Runs {
    /// Each process does so once. The totals are written whole, so they are never counted twice, and what an older
    /// release has added meanwhile is picked up.
    pub(crate) async fn take_over_released_ledger(&self) -> Result<()> {
        let take_over = async || {
            let Ok(file) = self.0.database.folder().map(|folder| folder.join(FILE)) else { return Ok(()) };
            if !tokio::fs::try_exists(&file).await.unwrap_or(false) {
                return Ok(());
            }
            let unreadable = |error| {
                Error::Unavailable(format!(
                    "{FILE} in the data folder: {error}. Mend it, or delete it to forget its spending."
                ))
            };
            let Some((id, entries)) = read(&file).await.map_err(unreadable)? else { return Ok(()) };
            let db = self.db().await?;
            db.write(Turn::apart(), |tx| {
                Box::pin(async move { spending::write(tx, &id, &entries, true).await })
            })
            .await
        };
        self.0.database.took_over_ledger.get_or_try_init(take_over).await.map(drop)
    }
}

/// The ledger's id and its days. It is given the id here, since each machine of a team may have had a ledger.
async fn read(file: &Path) -> sqlx::Result<Option<(String, Vec<Entry>)>> {
    let mut ledger = SqliteConnectOptions::new().filename(file).disable_statement_logging().connect().await?;
    match sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut ledger).await? {
        0 => return Ok(None),
        FORMAT_VERSION => {}
        _ => return Err(sqlx::Error::InvalidArgument("its format is unknown".into())),
    }
    let id = sqlx::query_scalar(
        "CREATE TABLE IF NOT EXISTS taken_over (id TEXT NOT NULL);
         INSERT INTO taken_over SELECT ? WHERE NOT EXISTS (SELECT 1 FROM taken_over);
         SELECT id FROM taken_over",
    );
    let id = id.bind(new_id().simple().to_string()).fetch_one(&mut ledger).await?;
    let days = sqlx::query_as::<_, (String, i64)>(
        "SELECT day, SUM(spent) FROM (SELECT day, spent FROM days UNION ALL SELECT day, amount FROM holds) GROUP BY day",
    );
    let days = days.fetch_all(&mut ledger).await?;
    ledger.close().await?;
    let entry = |(day, spent): (String, i64)| {
        let key =
            Key { day: day.parse().ok()?, caller_id: UNKNOWN.into(), domain: "bayze", model: UNKNOWN.into() };
        Some(Entry {
            key: key.into(),
            caller: UNKNOWN.into(),
            balance: Balance { spent, ..Balance::default() },
            calls: 0,
        })
    };
    Ok(Some((id, days.into_iter().filter_map(entry).collect())))
}
