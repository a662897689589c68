//! One holder at a time, across processes, for as long as it keeps renewing.

use std::time::Duration;

use storage::{Json, NOW, Tx, sql};

use super::Outbox;
use crate::db::{after, milliseconds, transact};
use crate::model::Result;
use crate::words::Cause;

/// A channel is down after this many failed sends in a row.
const FAILURES_TOLERATED: u32 = 2;

/// SQL for "this time has yet to come". One that is further off than the wait that it was set for, by more than
/// a few seconds, shows that the clock has stepped back, and counts as past.
pub fn is_ahead(time: &str, wait_ms: &str) -> String {
    format!("({time} > {NOW} AND {time} <= {NOW} + {wait_ms} + 5000)")
}

/// SQL for "this row of `dp_leases` is held".
pub fn is_held() -> String {
    is_ahead("dp_leases.expires_at", "dp_leases.term_ms")
}

/// Takes or renews leases, and gives the names of those that it now holds. A `term` of zero gives them up.
pub async fn hold(tx: &mut Tx, names: &[&str], holder: &str, term: Duration) -> Result<Vec<String>> {
    let held = is_held();
    // SQLite needs a WHERE between a SELECT and ON CONFLICT.
    Ok(sql!(
        "INSERT INTO dp_leases (name, holder, expires_at, term_ms) SELECT value, $2, $3, $4 FROM each($1) names WHERE 1 = 1
         ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3, term_ms = $4
         WHERE dp_leases.holder = $2 OR NOT {held} RETURNING name",
        Json(names), holder, after(tx.now, term), milliseconds(term)
    ).all(tx).await?)
}

/// Gives a lease up, and keeps everyone from taking it for `pause`.
pub async fn rest(tx: &mut Tx, name: &str, holder: &str, pause: Duration) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_leases SET holder = '', expires_at = $3, term_ms = $4 WHERE name = $1 AND holder = $2",
        name,
        holder,
        after(tx.now, pause),
        milliseconds(pause)
    )
    .run(tx)
    .await?)
}

pub async fn end_rest(tx: &mut Tx, name: &str) -> Result<()> {
    Ok(sql!("DELETE FROM dp_leases WHERE name = $1 AND holder = ''", name).run(tx).await?)
}

/// Keeps count on the channel's lease, where every process can read it.
pub async fn count_send(tx: &mut Tx, channel: &str, has_worked: bool) -> Result<()> {
    let count = match has_worked {
        true => sql!("UPDATE dp_leases SET failures = 0 WHERE name = $1 AND failures > 0", channel),
        false => sql!(
            "UPDATE dp_leases SET failures = failures + 1 WHERE name = $1 AND failures <= {FAILURES_TOLERATED}",
            channel
        ),
    };
    Ok(count.run(tx).await?)
}

/// A channel's lease that somebody holds.
pub struct Held {
    /// What its holder last reported as wrong.
    pub trouble: Option<Cause>,
    pub can_send: bool,
}

impl Outbox {
    pub async fn hold_lease(&self, name: &'static str, holder: String, term: Duration) -> Result<bool> {
        transact!(self.db, |tx| Ok(!hold(tx, &[name], &holder, term).await?.is_empty()))
    }

    pub async fn report_trouble(&self, name: &'static str, trouble: Option<Cause>) -> Result<()> {
        let (english, data) =
            (trouble.as_ref().map(|cause| &cause.english), trouble.as_ref().and_then(Cause::data));
        let report = sql!(
            "UPDATE dp_leases SET trouble = $2, trouble_phrase = $3 WHERE name = $1",
            name,
            english,
            data
        );
        transact!(self.db, |tx| Ok(report.run(tx).await?))
    }

    pub async fn lease(&self, name: &str) -> Result<Option<Held>> {
        let held = is_held();
        let found = sql!(
            "SELECT COALESCE(trouble_phrase, '') || '\n' || trouble, failures FROM dp_leases WHERE name = $1 AND {held}",
            name
        );
        let found: Option<(_, u32)> = found.first(&mut self.db.read().await?).await?;
        Ok(found.map(|(trouble, failures)| Held { trouble, can_send: failures <= FAILURES_TOLERATED }))
    }
}
