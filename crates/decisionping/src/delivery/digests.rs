//! The notifications that go out in one message with the one that has been claimed.

use std::time::Duration;

use storage::sql;

use super::claiming::Claim;
use super::{Deliveries, Sender};
use crate::model::Result;
use crate::outbox::jobs::{Job, Purpose};
use crate::outbox::queues::{self, Lane};
use crate::requests::record;

const MAX_OTHERS: usize = 199;

#[derive(Default)]
pub struct Digest {
    /// The claim's lease on their destination covers them. They share its outcome.
    pub others: Vec<Claim>,
    /// The longest pause before the next one. None if it may follow at once.
    pub interval: Option<Duration>,
}

impl Deliveries {
    /// An empty one, unless `claim` is a notification and `sender` takes digests.
    pub(super) async fn digest_with(&self, claim: &Claim, sender: &dyn Sender) -> Result<Digest> {
        let (Claim { job, .. }, columns) = (claim, Job::COLUMNS);
        let is_notification = job.purpose == Purpose::Deliver && job.lane == Lane::Notification as i64;
        let Some(interval) = sender.digest_interval().filter(|_| is_notification) else {
            return Ok(Digest::default());
        };
        // One that waits for its own retry must not use up attempts with each newcomer.
        let (conn, early) = (&mut self.db.read().await?, queues::is_early());
        let queued = sql!(
            "SELECT {columns} FROM dp_outbox WHERE status = 'queued' AND destination = $1 AND lane = $2
             AND purpose = 'deliver' AND id <> $3 AND NOT {early} ORDER BY id || '' LIMIT {MAX_OTHERS}",
            job.destination,
            job.lane,
            job.id
        );
        let jobs: Vec<Job> = queued.readable(conn).await?;
        let interval = Some(interval).filter(|_| jobs.len() < MAX_OTHERS);
        let records =
            record::load_each(conn, &jobs.iter().map(|job| job.request_id).collect::<Vec<_>>()).await?;
        let other = |(job, record): (Job, Result<_>)| {
            Some(Claim {
                job,
                record: record.ok()?,
                target: claim.target.clone(),
                holder: claim.holder.clone(),
            })
        };
        Ok(Digest { others: jobs.into_iter().zip(records).filter_map(other).collect(), interval })
    }
}
