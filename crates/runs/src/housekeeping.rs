//! Deleting what is due, a little in each commit.

use std::panic::AssertUnwindSafe;
use std::sync::Weak;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use storage::{Db, NOW, Query, Turn, sql};

use crate::record::first_key_at;
use crate::{Day, Result, Runs, Shared, Time, panicked, spending};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// So that results which are due together go together.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const RECORDS_AT_ONCE: usize = 500;
const KEPT_AT_ONCE: usize = 50;

/// Ends after the last handle has been dropped.
pub async fn run(runs: Weak<Shared>, db: Db) {
    let mut is_log_clean = true;
    let policy = |runs: Runs| (runs.settings(), runs.0.prunes_records.load(Ordering::Relaxed));
    while let Some((settings, prunes_records)) = runs.upgrade().map(Runs).map(policy) {
        let keep_days = prunes_records.then_some(settings.keep_records_days);
        let sweeping = AssertUnwindSafe(sweep(&db, keep_days, &mut is_log_clean)).catch_unwind();
        let next_expiry = sweeping.await.unwrap_or_else(|_| Err(panicked()));
        let next_expiry = next_expiry.inspect_err(|error| tracing::warn!(%error, "cannot delete old runs"));
        // No result that is stored from now on is due sooner than this.
        let pause = [next_expiry.ok().flatten(), settings.results_kept_for()].into_iter().flatten().min();
        tokio::time::sleep(pause.unwrap_or(LONGEST_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

impl Runs {
    /// From now on, this handle deletes the records that are too old by its settings.
    pub(crate) fn prune_records(&self) {
        self.0.prunes_records.store(true, Ordering::Relaxed);
    }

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
async fn sweep(db: &Db, keep_days: Option<u32>, is_log_clean: &mut bool) -> Result<Option<Duration>> {
    *is_log_clean &= !delete_kept(db, &format!("expires_at <= {NOW}"), None).await?;
    *is_log_clean = *is_log_clean || db.empty_log().await?;
    if let Some(days) = keep_days {
        let oldest = Time::at_millisecond(Time::now().millisecond() - i64::from(days) * 86_400_000);
        delete_records(db, "id < $1", &first_key_at(oldest)).await?;
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;
    use testkit::{Database, eventually};

    use super::*;
    use crate::Settings;

    #[tokio::test]
    async fn reading_deletes_no_record() {
        let database = Database::for_tests();
        let settings = || Settings::from_value(json!({"database_url": database.url()})).unwrap();
        Runs::new(settings()).db().await.unwrap();
        let old = "INSERT INTO runs_records VALUES ('00', 'bayze', 'w', 'local', 'succeeded', 'p', 0, '{}');
                   INSERT INTO runs_spending VALUES ('2001-01-01', 'p', 'local', 'bayze', 'm', 'local', 1, 0, 0, 1, 0)";
        database.execute(old).await;
        let reader = Runs::new(settings());
        reader.spending(1).await.unwrap();
        // Days are merged after records are deleted.
        let unmerged = "SELECT day FROM runs_spending WHERE is_final = 0";
        eventually("a sweep", async || database.column(unmerged).await.is_empty().then_some(())).await;
        assert_eq!(database.column("SELECT id FROM runs_records").await, ["00"]);
    }
}
