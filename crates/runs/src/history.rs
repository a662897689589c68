//! Finding, cancelling and deleting recorded runs.

use storage::{Conn, Json, Query, Turn, sql};

use crate::processes::{IS_LIVE, notice_the_dead};
use crate::record::{key_of, time_in_key};
use crate::{Record, Result, Runs, Status, Time, housekeeping};

const SELECT: &str = "SELECT domain, status, record FROM runs_records";

/// Which runs to list. What is unset lets all through.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    pub domain: Option<String>,
    pub workflow: Option<String>,
    pub caller_id: Option<String>,
    pub status: Option<Status>,
    /// Only runs that were let start and have ended.
    pub has_run: bool,
    /// Only those that began before the run with this id.
    pub before: Option<String>,
}

impl Filter {
    /// For a record from elsewhere. It does not look at `before`.
    pub fn admits(&self, record: &Record) -> bool {
        let is = |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted == value);
        is(&self.domain, &record.domain)
            && is(&self.workflow, &record.workflow_id)
            && is(&self.caller_id, record.owner())
            && self.status.is_none_or(|status| status == record.status)
            && !(self.has_run && (record.status.is_live() || record.status == Status::Skipped))
    }

    fn query(&self, limit: usize) -> Query {
        let mut query = Query::new(format!(
            "{SELECT} WHERE {}",
            match (self.status, self.has_run) {
                (_, true) => "status || '' NOT IN ('awaiting_approval', 'queued', 'running', 'skipped')",
                (None | Some(Status::Succeeded), _) => "1 = 1",
                _ => "status <> 'succeeded'",
            }
        ));
        let status = self.status.map(|status| status.as_str().to_owned());
        let mut has_index = false;
        // The likeliest to be rare comes first, and only its index is used: `|| ''` hides the others.
        for (column, value) in [
            ("status", &status),
            ("caller_id", &self.caller_id),
            ("workflow", &self.workflow),
            ("domain", &self.domain),
        ] {
            let Some(value) = value else { continue };
            let uses_index = !has_index && (column != "status" || self.status != Some(Status::Succeeded));
            has_index |= uses_index;
            query = query.and(
                &format!("AND {column}{} = ?", if uses_index { "" } else { " || ''" }),
                &value.replace('\0', ""),
            );
        }
        let before = self.before.as_ref().map(|id| key_of(id).unwrap_or_default());
        query
            .and_if("AND id < ?", &before)
            .and("ORDER BY id DESC LIMIT ?", &i64::try_from(limit).unwrap_or(i64::MAX))
    }
}

impl Runs {
    /// Newest first.
    pub async fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.select(filter.query(limit)).await
    }

    pub async fn record(&self, id: &str) -> Result<Option<Record>> {
        let found = self.select(sql!("{SELECT} WHERE id = $1", key_of(id))).await?;
        Ok(found.into_iter().find(|record| record.run_id == id))
    }

    /// When the oldest recorded run of `domain` began.
    pub async fn recorded_since(&self, domain: &str) -> Result<Option<Time>> {
        let Some(db) = self.existing_db().await? else { return Ok(None) };
        let oldest = sql!("SELECT id FROM runs_records WHERE domain = $1 ORDER BY id LIMIT 1", domain);
        Ok(oldest.first::<String>(&mut db.read_for_agent().await?).await?.and_then(|key| time_in_key(&key)))
    }

    /// Has the process that runs it stop it, which takes up to two seconds. A run that has ended is unchanged.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        let Some(key) = key_of(id).filter(|key| !self.cancel_here(key)) else { return Ok(()) };
        let request = sql!("UPDATE runs_records SET is_cancelled = 1 WHERE id = $1 AND {IS_LIVE}", key);
        self.db().await?.write(Turn::apart(), |tx| Box::pin(request.run(tx))).await
    }

    /// Deletes the records of `domain`'s runs that have ended, and all that it has kept. Totals stay.
    pub async fn clear(&self, domain: &str) -> Result<()> {
        let Some(db) = self.existing_db().await? else { return Ok(()) };
        notice_the_dead(db).await?;
        housekeeping::delete_records(db, &format!("domain = $1 AND NOT ({IS_LIVE})"), domain).await?;
        housekeeping::delete_kept(db, "name LIKE $1", Some(format!("{domain}:%"))).await?;
        db.empty_log().await.map(drop)
    }

    async fn select(&self, query: Query) -> Result<Vec<Record>> {
        let Some(db) = self.existing_db().await? else { return Ok(Vec::new()) };
        if let Err(error) = notice_the_dead(db).await {
            tracing::warn!(%error, "cannot end the runs of processes that have died");
        }
        records(query, &mut db.read_for_agent().await?).await
    }
}

async fn records(query: Query, conn: &mut Conn) -> Result<Vec<Record>> {
    let rows = query.readable::<(String, String, Json<Record>)>(conn).await?;
    let complete = |(domain, status, Json(record)): (String, String, Json<Record>)| {
        let mut record = Record { domain, ..record };
        // Only the column is changed when a process is found dead.
        if record.status.is_live() && status == Status::Failed.as_str() {
            record.interrupt();
        }
        record
    };
    Ok(rows.into_iter().map(complete).collect())
}
