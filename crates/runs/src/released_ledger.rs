//! Taking over `bayze-ledger.sqlite`, in which release 0.1.0 kept Bayze's daily totals.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use storage::Turn;

use crate::ledger::{Balance, Entry, Key};
use crate::{Error, Result, Runs, new_id, spending};

const FILE: &str = "bayze-ledger.sqlite";
const FORMAT_VERSION: i64 = 1;
/// That ledger knew neither callers nor models.
const UNKNOWN: &str = "(before the upgrade)";

type Cause = Box<dyn std::error::Error + Send + Sync>;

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
            let read = tokio::task::spawn_blocking(move || read(&file))
                .await
                .unwrap_or_else(|error| Err(error.into()));
            let Some((id, entries)) = read.map_err(unreadable)? else { return Ok(()) };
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
fn read(file: &Path) -> Result<Option<(String, Vec<Entry>)>, Cause> {
    // The cause would show the file's path to callers.
    let ledger = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .map_err(|_| "it cannot be opened")?;
    match ledger.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        0 => return Ok(None),
        FORMAT_VERSION => {}
        _ => return Err("its format is unknown".into()),
    }
    ledger.execute("CREATE TABLE IF NOT EXISTS taken_over (id TEXT NOT NULL)", [])?;
    ledger.execute(
        "INSERT INTO taken_over SELECT ? WHERE NOT EXISTS (SELECT 1 FROM taken_over)",
        [new_id().simple().to_string()],
    )?;
    let id = ledger.query_row("SELECT id FROM taken_over", [], |row| row.get(0))?;
    let mut days = ledger.prepare(
        "SELECT day, SUM(spent) FROM (SELECT day, spent FROM days UNION ALL SELECT day, amount FROM holds) GROUP BY day",
    )?;
    let days = days.query_map([], |row| row.try_into())?.collect::<Result<Vec<_>, _>>()?;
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
