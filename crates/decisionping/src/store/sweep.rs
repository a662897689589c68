//! What happens with time: expiry, reminders, escalation and retention.
//!
//! Every process sweeps. Each step finds its work again inside its write, so none is done twice.

use storage::{Json, NOW, Query, Tx, sql};

use super::audit::{self, Action, Actor};
use super::chats::Chat;
use super::outbox::{self, NewJob};
use super::record::RequestRow;
use super::{Store, WorkspaceId, settling};
use crate::RequestId;
use crate::db::{seconds_after, transact};
use crate::error::Result;

const BATCH: u32 = 100;
const MAX_REMINDERS: u32 = 100;

#[derive(Clone, Copy)]
enum Timer {
    Expiry,
    Escalation,
    Reminder,
}

impl Timer {
    fn due(self) -> Query {
        let (column, filter) = match self {
            Self::Expiry => ("expires_at", "status = 'pending' AND"),
            Self::Escalation => ("escalate_at", ""),
            Self::Reminder => ("remind_at", ""),
        };
        sql!("SELECT id FROM dp_requests WHERE {filter} {column} <= {NOW} ORDER BY {column} LIMIT {BATCH}")
    }
}

impl Store {
    pub async fn expire_overdue(&self) -> Result<()> {
        self.fire(Timer::Expiry).await
    }

    pub async fn fire_timers(&self) -> Result<()> {
        for timer in [Timer::Expiry, Timer::Escalation, Timer::Reminder] {
            self.fire(timer).await?;
        }
        Ok(())
    }

    async fn fire(&self, timer: Timer) -> Result<()> {
        let mut more = timer.due().has_rows(&mut self.db.read().await?).await?;
        while more {
            more = transact!(self.db, |tx| {
                let due: Vec<RequestId> = timer.due().all(tx).await?;
                for &id in &due {
                    let row = settling::load_current(tx, id).await?;
                    match timer {
                        Timer::Escalation if row.is_pending() => escalate(tx, &row).await?,
                        Timer::Reminder if row.is_pending() => remind(tx, &row).await?,
                        _ => {}
                    }
                }
                Ok(due.len() == BATCH as usize)
            })?;
        }
        Ok(())
    }

    /// Deletes dead tokens and submissions, and settled requests older than their workspace keeps them.
    pub async fn prune(&self) -> Result<()> {
        for table in ["dp_tokens", "dp_submissions"] {
            let dead = format!("FROM {table} WHERE expires_at < {NOW}");
            if sql!("SELECT 1 {dead} LIMIT 1").has_rows(&mut self.db.read().await?).await? {
                transact!(self.db, |tx| Ok(sql!("DELETE {dead}").run(tx).await?))?;
            }
        }
        for workspace in
            self.workspaces().await?.into_iter().filter(|workspace| workspace.retention_days.is_some())
        {
            let (id, mut pruned) = (workspace.id, 0);
            while let deleted @ 1.. = transact!(self.db, |tx| prune_batch(tx, id).await)? {
                pruned += deleted;
            }
            if pruned > 0 {
                let subject = format!("{pruned} requests");
                transact!(self.db, |tx| audit::record_admin(
                    tx,
                    id,
                    Action::HistoryPruned,
                    &Actor::system(),
                    &subject
                )
                .await)?;
            }
        }
        Ok(())
    }
}

async fn escalate(tx: &mut Tx, row: &RequestRow) -> Result<()> {
    sql!("UPDATE dp_requests SET escalate_at = NULL WHERE id = $1", row.id).run(tx).await?;
    let reached = outbox::chats_reached(tx, row.id).await?;
    let mut chats = Chat::linked(tx, row.workspace_id).await?;
    chats.retain(|chat| row.policy.escalate_to.contains(&chat.id) && !reached.contains(&chat.id));
    outbox::enqueue(tx, chats.iter().map(|chat| NewJob::deliver(row.id, chat)).collect()).await?;
    let titles: Vec<_> = chats.iter().map(|chat| chat.title.as_str()).collect();
    let detail = if titles.is_empty() {
        "no further chat is linked".into()
    } else {
        format!("to {}", titles.join(", "))
    };
    audit::record(tx, row, Action::Escalated, &Actor::system(), Some(detail)).await
}

async fn remind(tx: &mut Tx, row: &RequestRow) -> Result<()> {
    sql!(
        "UPDATE dp_requests SET reminders = reminders + 1,
         remind_at = CASE WHEN reminders + 1 < {MAX_REMINDERS} THEN $2 END WHERE id = $1",
        row.id,
        row.policy.remind_after.map(|delay| seconds_after(tx.now, delay))
    )
    .run(tx)
    .await?;
    if outbox::enqueue_reminders(tx, row).await? {
        audit::record(tx, row, Action::Reminded, &Actor::system(), None).await?;
    }
    Ok(())
}

async fn prune_batch(tx: &mut Tx, workspace: WorkspaceId) -> Result<usize> {
    let setting = sql!("SELECT retention_days FROM dp_workspaces WHERE id = $1", workspace);
    let Some(days) = setting.one::<Option<i64>>(tx, "workspace").await? else { return Ok(0) };
    let cutoff = tx.now.as_millisecond() - days * 86_400_000;
    // An id starts with its time in hexadecimal milliseconds, which bounds the index range.
    let first_young_id = format!("{:08x}", cutoff.max(0) >> 16);
    let old: Vec<RequestId> = sql!(
        "SELECT id FROM dp_requests WHERE workspace_id = $1 AND status IN ('answered', 'expired', 'cancelled', 'notified')
         AND id < $2 AND COALESCE(resolved_at, created_at) < $3 LIMIT 500",
        workspace,
        first_young_id,
        cutoff
    )
    .all(tx)
    .await?;
    sql!("DELETE FROM dp_requests WHERE id IN each($1)", Json(&old)).run(tx).await?;
    Ok(old.len())
}
