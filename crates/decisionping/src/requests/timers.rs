//! What happens with time: expiry, reminders and escalation.
//!
//! Every process sweeps. Each step finds its work again inside its write, so none is done twice.

use storage::{NOW, Query, Tx, sql};

use super::record::RequestRow;
use super::{Requests, settling};
use crate::audit::{self, Action, Actor};
use crate::db::{seconds_after, transact};
use crate::directory::chats::Chat;
use crate::model::{RequestId, Result};
use crate::outbox::jobs::{self, NewJob};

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

impl Requests {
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
}

async fn escalate(tx: &mut Tx, row: &RequestRow) -> Result<()> {
    sql!("UPDATE dp_requests SET escalate_at = NULL WHERE id = $1", row.id).run(tx).await?;
    let reached = jobs::chats_reached(tx, row.id).await?;
    let mut chats = Chat::linked(tx, row.workspace_id).await?;
    chats.retain(|chat| row.policy.escalate_to.contains(&chat.id) && !reached.contains(&chat.id));
    jobs::enqueue(tx, chats.iter().map(|chat| NewJob::deliver(row.id, chat)).collect()).await?;
    let titles: Vec<_> = chats.iter().map(|chat| chat.title.as_str()).collect();
    let detail = if titles.is_empty() {
        "no further chat is linked".into()
    } else {
        format!("to {}", titles.join(", "))
    };
    audit::record(tx, row.ids(), Action::Escalated, &Actor::system(), Some(detail)).await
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
    if jobs::enqueue_reminders(tx, row.id, |chat| row.policy.may_reach(chat, &row.approvers)).await? {
        audit::record(tx, row.ids(), Action::Reminded, &Actor::system(), None).await?;
    }
    Ok(())
}
