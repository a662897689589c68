//! One holder at a time, across processes, for as long as it keeps renewing.

use std::time::Duration;

use storage::{NOW, Tx, sql};

use super::Outbox;
use crate::db::{after, transact};
use crate::model::Result;

/// Takes or renews a lease. A `term` of zero gives it up.
pub async fn hold(tx: &mut Tx, name: &str, holder: &str, term: Duration) -> Result<bool> {
    Ok(sql!(
        "INSERT INTO dp_leases (name, holder, expires_at) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3
         WHERE dp_leases.holder = $2 OR dp_leases.expires_at <= $4 RETURNING name",
        name,
        holder,
        after(tx.now, term),
        tx.now
    )
    .has_rows(tx)
    .await?)
}

/// A lease that somebody holds.
pub struct Held {
    /// What its holder last reported as wrong.
    pub trouble: Option<String>,
}

impl Outbox {
    pub async fn hold_lease(&self, name: &'static str, holder: String, term: Duration) -> Result<bool> {
        transact!(self.db, |tx| hold(tx, name, &holder, term).await)
    }

    pub async fn report_trouble(&self, name: &'static str, trouble: Option<String>) -> Result<()> {
        transact!(self.db, |tx| Ok(sql!("UPDATE dp_leases SET trouble = $2 WHERE name = $1", name, trouble)
            .run(tx)
            .await?))
    }

    pub async fn lease(&self, name: &str) -> Result<Option<Held>> {
        let held = sql!("SELECT trouble FROM dp_leases WHERE name = $1 AND expires_at > {NOW}", name);
        Ok(held.first(&mut self.db.read().await?).await?.map(|trouble| Held { trouble }))
    }
}
