//! The pause in which a chat's notifications gather into a digest. It doubles for as long as they keep coming, so a
//! single one goes out at once and a flood makes few messages.

use std::time::Duration;

use storage::{NOW, Tx, sql};

use super::leases;
use super::queues::Lane;
use crate::model::Result;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// After this long without a notification, or as long as the last pause, the flood is over.
const CALM_MS: u32 = 30_000;
/// Ends the name of the lease that is the pause.
const SUFFIX: &str = " digest";

/// SQL for "this row of `dp_outbox` is a notification that waits for its digest".
pub fn is_gathering() -> String {
    let (lane, held) = (Lane::Notification as i64, leases::is_held());
    format!(
        "(lane = {lane} AND EXISTS (SELECT 1 FROM dp_leases WHERE name = destination || '{SUFFIX}' AND {held}))"
    )
}

/// Starts the next pause of `destination`.
pub async fn pause(tx: &mut Tx, destination: &str, longest: Duration) -> Result<()> {
    let name = format!("{destination}{SUFFIX}");
    let last = sql!(
        "SELECT term_ms FROM dp_leases WHERE name = $1 AND ({NOW} - expires_at < {CALM_MS} OR {NOW} - expires_at < term_ms)",
        name
    );
    let last: Option<u32> = last.first(tx).await?;
    let term = last.map_or(FIRST_PAUSE, |last| Duration::from_millis(last.into()) * 2);
    leases::hold(tx, &[&name], "", term.min(longest)).await.map(drop)
}
