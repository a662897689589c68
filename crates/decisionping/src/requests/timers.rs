//! What happens with time: expiry, reminders and escalation.
//!
//! Every process sweeps. Each step finds its work again inside its write, so none is done twice.

use std::collections::HashMap;
use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use storage::{Json, NOW, Tx, row, sql};

use super::Requests;
use super::settling::{self, BATCH, Open};
use super::votes::Votes;
use crate::audit::{self, Action, Actor, NewEvent, RequestIds};
use crate::db::{seconds_after, transact};
use crate::directory::approvers::Approvers;
use crate::directory::chats::Chat;
use crate::directory::policy::Policy;
use crate::model::{RequestId, Result};
use crate::outbox::jobs::{self, NewJob};
use crate::outbox::queues::Lane;
use crate::words::{listed, phrase};

/// Under the shortest timer, so that each is seen before it is due.
const TICK: Duration = Duration::from_millis(900);
const MAX_REMINDERS: u32 = 100;

impl Requests {
    /// Fires a batch of each kind that is due, and gives the time until the next round.
    pub async fn fire_timers(&self) -> Result<Duration> {
        let next = sql!(
            "SELECT {NOW}, (SELECT MIN(expires_at) FROM dp_requests WHERE status = 'pending' AND expires_at IS NOT NULL),
             (SELECT MIN(escalate_at) FROM dp_requests WHERE escalate_at IS NOT NULL),
             (SELECT MIN(remind_at) FROM dp_requests WHERE remind_at IS NOT NULL)"
        );
        let (now, expiry, escalation, reminder): (Timestamp, _, _, _) =
            next.one(&mut self.db.read().await?, "time").await?;
        let wait = |due: Option<Timestamp>| {
            due.map_or(TICK, |due| now.duration_until(due).try_into().unwrap_or_default())
        };
        if wait(expiry).is_zero() {
            transact!(self.db, self.housekeeping, |tx| expire(tx).await)?;
        }
        if wait(escalation).is_zero() {
            transact!(self.db, self.housekeeping, |tx| escalate(tx).await)?;
        }
        if wait(reminder).is_zero() {
            transact!(self.db, self.housekeeping, |tx| remind(tx).await)?;
        }
        Ok([expiry, escalation, reminder].into_iter().map(wait).fold(TICK, Duration::min))
    }
}

async fn expire(tx: &mut Tx) -> Result<()> {
    let now = tx.now;
    let overdue: Vec<Open> = Open::select()
        .and("AND r.expires_at <= ?", &now)
        .and("ORDER BY r.expires_at LIMIT ?", &BATCH)
        .all(tx)
        .await?;
    settling::store(tx, overdue.into_iter().map(|open| open.expire(now)).collect()).await
}

row! {
    pub struct Due {
        policy: Json<Policy> = "r.policy",
        approvers: Approvers = "(SELECT approvers FROM dp_projects WHERE id = r.project_id)",
        expires_at: Option<Timestamp> = "r.expires_at",
        is_addressed: bool = "CASE WHEN r.addressees IS NULL THEN 0 ELSE 1 END",
        votes: Json<Votes> = "r.approvals",
        ids: RequestIds,
    }
}

/// The ids of a batch whose `timer` is due, and those among them that are still worth sending.
async fn due(tx: &mut Tx, timer: &str) -> Result<(Vec<RequestId>, HashMap<RequestId, Due>)> {
    let (columns, ids) = (Due::COLUMNS, RequestIds::COLUMNS);
    let due = sql!(
        "SELECT r.id, {columns}, {ids} FROM dp_requests r WHERE {timer} <= $1 ORDER BY {timer} LIMIT {BATCH}",
        tx.now
    );
    let due: Vec<(RequestId, storage::Result<Due>)> = due.all(tx).await?;
    let (ids, rows): (Vec<_>, Vec<_>) = due.into_iter().unzip();
    let open = rows.into_iter().flatten().filter(|due| due.expires_at.is_none_or(|expiry| expiry > tx.now));
    Ok((ids, open.map(|due| (due.ids.request, due)).collect()))
}

async fn escalate(tx: &mut Tx) -> Result<()> {
    let (ids, open) = due(tx, "escalate_at").await?;
    sql!("UPDATE dp_requests SET escalate_at = NULL, addressees = NULL WHERE id IN each($1)", Json(&ids))
        .run(tx)
        .await?;
    let reached = jobs::chats_reached(tx, &ids).await?;
    let workspaces: HashSet<_> = open.values().map(|due| due.ids.workspace).collect();
    let linked: Vec<Chat> = Chat::select()
        .and("WHERE workspace_id IN each(?) AND unlinked_at IS NULL ORDER BY id", &Json(workspaces))
        .all(tx)
        .await?;

    let (mut jobs, mut events) = (Vec::new(), Vec::new());
    for Due { ids, policy, approvers, is_addressed, .. } in ids.iter().filter_map(|id| open.get(id)) {
        let is_new = |chat: &&Chat| {
            // A question for some of the approvers is now for all of them.
            let is_due = policy.escalate_to.contains(&chat.id)
                || (*is_addressed && policy.sends_first_to(chat, approvers));
            is_due && !reached.contains(&(ids.request, chat.id))
        };
        let chats = linked.iter().filter(|chat| chat.workspace_id == ids.workspace).filter(is_new);
        jobs.extend(chats.clone().map(|chat| NewJob::deliver(*ids, chat, Lane::Question)));
        let titles: Vec<_> = chats.map(|chat| chat.title.as_str()).collect();
        let detail = if titles.is_empty() {
            phrase!("event-no-further-chat")
        } else {
            phrase!("event-to-chats", chats = listed(titles))
        };
        events.push(NewEvent::about(*ids, Action::Escalated, &Actor::system(), Some(detail)));
    }
    let opened: Vec<_> = open.values().filter(|due| due.is_addressed).map(|due| due.ids).collect();
    jobs::refresh_messages(tx, &opened, Lane::Edit).await?;
    jobs::enqueue(tx, jobs).await?;
    audit::record_all(tx, events).await
}

async fn remind(tx: &mut Tx) -> Result<()> {
    let (ids, open) = due(tx, "remind_at").await?;
    let next = |id| Some(seconds_after(tx.now, open.get(id)?.policy.remind_after?).as_millisecond());
    let timers: Vec<_> = ids.iter().map(|id| (id, next(id))).collect();
    sql!(
        "UPDATE dp_requests SET reminders = reminders + 1,
         remind_at = CASE WHEN reminders + 1 < {MAX_REMINDERS} THEN CAST(value ->> 1 AS BIGINT) END
         FROM tuples($1) t WHERE id = value ->> 0",
        Json(timers)
    )
    .run(tx)
    .await?;

    let mut requests: Vec<_> = open.values().map(|due| due.ids).collect();
    let owes_an_answer = |id, chat: &Chat| {
        let has_voted = |due: &Due| chat.person_id.is_some_and(|person| due.votes.of(person).is_some());
        open.get(&id).is_some_and(|due| due.policy.may_reach(chat, &due.approvers) && !has_voted(due))
    };
    let reminded = jobs::enqueue_reminders(tx, &requests, owes_an_answer).await?;
    requests.retain(|ids| reminded.contains(&ids.request));
    let event = |ids| NewEvent::about(ids, Action::Reminded, &Actor::system(), None);
    audit::record_all(tx, requests.into_iter().map(event).collect()).await
}
