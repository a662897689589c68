//! Which forms have been acted on, so that no replica acts on one again.

use storage::sql;

use super::Directory;
use crate::db::{seconds_after, transact};
use crate::model::Result;

const REMEMBERED_SECONDS: u32 = 7 * 86_400;

impl Directory {
    /// Returns whether this is the first claim of `hash`.
    pub async fn claim_submission(&self, hash: String) -> Result<bool> {
        transact!(self.db, |tx| {
            let expiry = seconds_after(tx.now, REMEMBERED_SECONDS);
            Ok(sql!(
                "INSERT INTO dp_submissions VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING hash",
                hash,
                expiry
            )
            .has_rows(tx)
            .await?)
        })
    }

    /// The form was refused, so it may be sent again.
    pub async fn release_submission(&self, hash: String) -> Result<()> {
        transact!(self.db, |tx| Ok(sql!("DELETE FROM dp_submissions WHERE hash = $1", hash).run(tx).await?))
    }
}
