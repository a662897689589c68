//! Taking the next job of each free destination, under a lease on that destination.

use std::time::Duration;

use storage::{Json, NOW, Tx, sql};

use self::jobs::Job;
use super::Deliveries;
use crate::db::transact;
use crate::directory::chats::Chat;
use crate::directory::tokens::random_text;
use crate::directory::webhooks::Webhook;
use crate::model::Result;
use crate::outbox::jobs::{self, Purpose};
use crate::outbox::leases;
use crate::requests::record::Record;
use crate::requests::settling;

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

impl Target {
    pub fn describe(&self) -> String {
        match self {
            Self::Chat(chat) => chat.describe(),
            Self::Webhook(webhook) => format!("webhook at {}", webhook.host()),
        }
    }
}

impl Deliveries {
    /// The next job of up to `limit` free destinations, each leased for `term`.
    pub async fn claim_jobs(
        &self,
        channels: &[&'static str],
        limit: u32,
        term: Duration,
    ) -> Result<Vec<Claim>> {
        let free: Vec<String> = sql!(
            "SELECT destination FROM dp_outbox o WHERE status = 'queued' AND due_at <= {NOW} AND channel IN each($1)
             GROUP BY destination
             HAVING NOT EXISTS (SELECT 1 FROM dp_leases WHERE name = o.destination AND expires_at > {NOW})
             ORDER BY MIN(due_at) LIMIT $2",
            Json(channels),
            limit
        )
        .all(&mut self.db.read().await?)
        .await?;
        if free.is_empty() {
            return Ok(Vec::new());
        }
        transact!(self.db, |tx| {
            let mut claims = Vec::new();
            for destination in free {
                claims.extend(claim_next(tx, destination, term).await?);
            }
            Ok(claims)
        })
    }
}

async fn claim_next(tx: &mut Tx, destination: String, term: Duration) -> Result<Option<Claim>> {
    let columns = Job::COLUMNS;
    let next = sql!(
        "SELECT {columns} FROM dp_outbox WHERE destination = $1 AND status = 'queued' AND due_at <= $2
         ORDER BY CASE purpose WHEN 'refresh' THEN 0 ELSE 1 END, id LIMIT 1",
        destination,
        tx.now
    );
    let Some(job) = next.first::<Job>(tx).await? else { return Ok(None) };
    let row = settling::load_current(tx, job.request_id).await?;
    let is_moot = matches!(job.purpose, Purpose::Deliver | Purpose::Remind) && row.resolved_at.is_some();
    if is_moot {
        return jobs::skip_unsent(tx, row.id).await.map(|()| None);
    }
    let holder = random_text(16);
    if !leases::hold(tx, &destination, &holder, term).await? {
        return Ok(None);
    }
    let target = match job.purpose {
        Purpose::Webhook => Target::Webhook(Webhook::load(tx, destination.parse()?).await?),
        _ => Target::Chat(Chat::load(tx, destination.parse()?).await?),
    };
    Ok(Some(Claim { job, record: row.with_deliveries(tx).await?, target, holder }))
}
