//! Taking the next job of each free destination, under a lease on that destination.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::time::Duration;

use storage::{Json, Tx, sql};

use self::jobs::Job;
use super::Deliveries;
use crate::db::{after, milliseconds, transact};
use crate::directory::chats::Chat;
use crate::directory::tokens::random_text;
use crate::directory::webhooks::Webhook;
use crate::model::{JobId, Kind, RequestId, Result, Status};
use crate::outbox::jobs::{self, IS_QUEUED, Purpose};
use crate::outbox::{leases, queues};
use crate::requests::record::Record;
use crate::requests::{record, settling};
use crate::telemetry;
use crate::words::{Cause, Phrase, phrase};

/// A job that this process may now attempt.
#[derive(Clone)]
pub struct Claim {
    pub job: Job,
    pub record: Record,
    pub target: Target,
    pub(super) holder: String,
}

#[derive(Clone)]
pub enum Target {
    Chat(Chat),
    Webhook(Webhook),
}

impl Claim {
    /// Whether it is a request's first message to its chat, of which no part has been sent.
    pub(super) fn is_unbegun(&self) -> bool {
        self.job.purpose == Purpose::Deliver && self.job.parts_sent == 0
    }
}

impl Target {
    pub fn describe(&self) -> Phrase {
        match self {
            Self::Chat(chat) => chat.describe().into(),
            Self::Webhook(webhook) => phrase!("event-webhook-at", host = webhook.host()),
        }
    }
}

/// How long a job that this build cannot send is left to a newer one.
const LEFT_FOR: Duration = Duration::from_secs(60);

impl Deliveries {
    /// Those of `jobs` that are still due and whose destination is still free, each leased for `term`.
    pub async fn claim(&self, jobs: Vec<JobId>, term: Duration) -> Result<Vec<Claim>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        transact!(self.db, self.claiming, |tx| claim_all(tx, jobs, term).await)
    }

    /// Keeps the claim's lease for as long as this is polled.
    pub(super) async fn keep(&self, claim: &Claim, term: Duration) -> Infallible {
        loop {
            tokio::time::sleep(term / 3).await;
            let (destination, holder) = (claim.job.destination.clone(), claim.holder.clone());
            // Losing it means that a message may be sent twice, which it always may.
            let _ = transact!(self.db, self.claiming, |tx| leases::hold(tx, &[&destination], &holder, term)
                .await);
        }
    }
}

async fn claim_all(tx: &mut Tx, ids: Vec<JobId>, term: Duration) -> Result<Vec<Claim>> {
    let (columns, early) = (Job::COLUMNS, queues::is_early());
    let due = sql!(
        "SELECT {columns} FROM dp_outbox WHERE id IN each($1) AND {IS_QUEUED} AND NOT {early}",
        Json(ids)
    );
    let due: Vec<Job> = due.readable(tx).await?;
    let mut rows =
        settling::load_all_current(tx, &due.iter().map(|job| job.request_id).collect::<Vec<_>>()).await?;
    let mut targets = targets(tx, &due).await?;

    let (mut ready, mut moot, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    for job in due {
        let row = rows
            .get(job.request_id)
            .ok()
            .filter(|row| row.content.kind != Kind::Unknown && row.status != Status::Unknown);
        match row.zip(targets.remove(&job.destination)) {
            None => foreign.push(job.id),
            Some((row, _))
                if matches!(job.purpose, Purpose::Deliver | Purpose::Remind) && row.resolved_at.is_some() =>
            {
                moot.push(row.id)
            }
            Some((row, target)) => ready.push((job, row.clone(), target)),
        }
    }
    if !moot.is_empty() || !foreign.is_empty() {
        jobs::skip_unsent(tx, &moot).await?;
        leave_to_a_newer_build(tx, &foreign).await?;
        // Their queues have new heads.
        tx.announce();
    }

    let holder = random_text(16);
    let wanted: Vec<_> = ready.iter().map(|(job, ..)| job.destination.as_str()).collect();
    let leased: HashSet<_> = leases::hold(tx, &wanted, &holder, term).await?.into_iter().collect();
    ready.retain(|(job, ..)| leased.contains(&job.destination));
    let (jobs, rows): (Vec<_>, Vec<_>) =
        ready.into_iter().map(|(job, row, target)| ((job, target), row)).unzip();
    let records = record::attach_deliveries(tx, rows).await?;
    Ok(jobs
        .into_iter()
        .zip(records)
        .map(|((job, target), record)| Claim { job, record, target, holder: holder.clone() })
        .collect())
}

/// By destination.
async fn targets(tx: &mut Tx, jobs: &[Job]) -> Result<HashMap<String, Target>> {
    let ids = Json(jobs.iter().map(|job| &job.destination).collect::<Vec<_>>());
    let mut targets = HashMap::new();
    if jobs.iter().any(|job| job.purpose != Purpose::Webhook) {
        let chats: Vec<Chat> = Chat::select().and("WHERE id IN each(?)", &ids).readable(tx).await?;
        targets.extend(chats.into_iter().map(|chat| (chat.id.to_string(), Target::Chat(chat))));
    }
    if jobs.iter().any(|job| job.purpose == Purpose::Webhook) {
        let hooks: Vec<Webhook> = Webhook::select().and("WHERE h.id IN each(?)", &ids).readable(tx).await?;
        targets.extend(hooks.into_iter().map(|hook| (hook.id.to_string(), Target::Webhook(hook))));
    }
    Ok(targets)
}

async fn leave_to_a_newer_build(tx: &mut Tx, jobs: &[JobId]) -> Result<()> {
    let cause = Cause::from(phrase!("delivery-needs-newer-release"));
    let left: Vec<RequestId> = sql!(
        "UPDATE dp_outbox SET error = $2, due_at = $3, wait_ms = $4, error_phrase = $5
         WHERE id IN each($1) RETURNING request_id",
        Json(jobs),
        cause.english,
        after(tx.now, LEFT_FOR),
        milliseconds(LEFT_FOR),
        cause.data()
    )
    .all(tx)
    .await?;
    left.into_iter()
        .for_each(|request| tracing::warn!(parent: &telemetry::span(request), "not sent: {cause}"));
    Ok(())
}
