//! Deleting what is due, a little in each commit.

use std::sync::Weak;
use std::time::Duration;

use storage::{Db, NOW, Query, Turn, sql};

use crate::record::first_key_at;
use crate::{Day, Result, Runs, Settings, Shared, Time, spending};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// So that results which are due together go together.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const RECORDS_AT_ONCE: usize = 500;
const KEPT_AT_ONCE: usize = 50;

/// Ends after the last handle has been dropped.
pub async fn run(runs: Weak<Shared>, db: Db) {
    let mut is_log_clean = true;
    while let Some(settings) = runs.upgrade().map(|shared| Runs(shared).settings()) {
        let next_expiry = sweep(&db, &settings, &mut is_log_clean).await;
        let next_expiry = next_expiry.inspect_err(|error| tracing::warn!(%error, "cannot delete old runs"));
        // No result that is stored from now on is due sooner than this.
        let pause = [next_expiry.ok().flatten(), settings.results_kept_for()].into_iter().flatten().min();
        tokio::time::sleep(pause.unwrap_or(LONGEST_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

impl Runs {
    pub(crate) async fn open_if_results_are_kept(&self) {
        while self.settings().results_kept_for().is_some()
            && let Err(error) = self.existing_db().await
        {
            tracing::warn!(%error, "cannot open the database of runs");
            tokio::time::sleep(LONGEST_PAUSE).await;
        }
    }
}

/// Gives the time until there is more to delete. Deleted text stays in SQLite's log until that is emptied.
async fn sweep(db: &Db, settings: &Settings, is_log_clean: &mut bool) -> Result<Option<Duration>> {
    *is_log_clean &= !delete_kept(db, &format!("expires_at <= {NOW}"), None).await?;
    *is_log_clean = *is_log_clean || db.empty_log().await?;
    let age = i64::from(settings.keep_records_days) * 86_400_000;
    delete_records(db, "id < $1", &first_key_at(Time::at_millisecond(Time::now().millisecond() - age)))
        .await?;
    spending::merge_days_before(db, Day::today().plus(-2)).await?;
    if !*is_log_clean {
        return Ok(Some(SHORTEST_PAUSE));
    }
    let next: Option<i64> =
        sql!("SELECT MIN(expires_at) - {NOW} FROM runs_kept").one(&mut db.read().await?, "result").await?;
    Ok(next.map(|milliseconds| Duration::from_millis(milliseconds.try_into().unwrap_or(0))))
}

pub async fn delete_records(db: &Db, condition: &str, value: &str) -> Result<()> {
    let some = format!("SELECT id FROM runs_records WHERE {condition} LIMIT {RECORDS_AT_ONCE}");
    while sql!("{some}", value).has_rows(&mut db.read().await?).await? {
        let delete = sql!("DELETE FROM runs_records WHERE id IN ({some})", value);
        db.write(Turn::apart(), |tx| Box::pin(delete.run(tx))).await?;
    }
    Ok(())
}

/// Overwrites the text. Says whether there was any.
pub async fn delete_kept(db: &Db, condition: &str, value: Option<String>) -> Result<bool> {
    let some = format!("SELECT caller_id, name FROM runs_kept WHERE {condition} LIMIT {KEPT_AT_ONCE}");
    let query = |text: String| value.iter().fold(Query::new(text), Query::bind);
    let mut has_deleted = false;
    while query(some.clone()).has_rows(&mut db.read().await?).await? {
        let delete = query(format!("DELETE FROM runs_kept WHERE (caller_id, name) IN ({some})"));
        db.write(Turn::apart(), |tx| {
            Box::pin(async {
                tx.overwrite_deleted().await?;
                delete.run(tx).await
            })
        })
        .await?;
        has_deleted = true;
    }
    Ok(has_deleted)
}
