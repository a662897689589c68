//! The one way out of `pending`. Any number of requests take the same few statements.

use jiff::Timestamp;
use storage::{Json, Outputs, Tx, row, sql};

use super::Requests;
use super::record::{self, Record, RequestRow, Rows};
use super::summary::outcome_phrase;
use super::votes::Votes;
use crate::audit::{self, Action, Actor, NewEvent, RequestIds};
use crate::directory::webhooks::Event;
use crate::model::question::MAX_ANSWER_TEXT;
use crate::model::{Answer, Problem, ProjectId, Request, RequestId, Result, Status, text};
use crate::outbox::jobs;
use crate::outbox::queues::Lane;
use crate::telemetry::{self, Meters};
use crate::words::phrase;

/// How many requests one piece of bulk work takes.
pub const BATCH: u32 = 100;

pub enum Outcome {
    Answered(Box<Answer>),
    Expired,
    Cancelled(Option<String>),
}

/// An outcome that has yet to be stored.
pub struct Settlement {
    request: Open,
    status: Status,
    action: Action,
    resolved_at: Timestamp,
    answer: Option<(Answer, Votes)>,
    cancel_reason: Option<String>,
    actor: Actor,
}

row! {
    /// As much of a pending request as it takes to end it unanswered, whichever release wrote it.
    pub struct Open {
        created_at: Timestamp = "r.created_at",
        expires_at: Option<Timestamp> = "r.expires_at",
        ids: RequestIds,
    }
}

impl Open {
    pub fn select() -> storage::Query {
        let (columns, ids) = (Self::COLUMNS, RequestIds::COLUMNS);
        sql!("SELECT {columns}, {ids} FROM dp_requests r WHERE r.status = 'pending'")
    }

    pub fn expire(self, now: Timestamp) -> Settlement {
        Settlement {
            status: Status::Expired,
            action: Action::Expired,
            resolved_at: self.expires_at.unwrap_or(now),
            answer: None,
            cancel_reason: None,
            actor: Actor::system(),
            request: self,
        }
    }

    fn cancel(self, reason: Option<String>, actor: &Actor, now: Timestamp) -> Settlement {
        let (status, action) = (Status::Cancelled, Action::Cancelled);
        Settlement {
            status,
            action,
            resolved_at: now,
            cancel_reason: reason,
            actor: actor.clone(),
            ..self.expire(now)
        }
    }
}

/// Settles a pending `row` in memory. The result must go to [`store`], in the same transaction.
#[must_use]
pub fn settle(row: &mut RequestRow, outcome: Outcome, actor: &Actor, now: Timestamp) -> Settlement {
    let open = Open { created_at: row.created_at, expires_at: row.expires_at, ids: row.ids() };
    let settlement = match outcome {
        Outcome::Expired => open.expire(now),
        Outcome::Cancelled(reason) => open.cancel(reason, actor, now),
        Outcome::Answered(answer) => {
            row.answer = Some(Json(*answer.clone()));
            let (status, action, answer) =
                (Status::Answered, Action::Answered, Some((*answer, row.votes.0.clone())));
            Settlement { status, action, answer, resolved_at: now, actor: actor.clone(), ..open.expire(now) }
        }
    };
    (row.status, row.resolved_at) = (settlement.status, Some(settlement.resolved_at));
    row.cancel_reason.clone_from(&settlement.cancel_reason);
    settlement
}

/// With the same commit, stops the requests' deliveries and queues the news.
pub async fn store(tx: &mut Tx, settlements: Vec<Settlement>) -> Result<()> {
    if settlements.is_empty() {
        return Ok(());
    }
    let stored: Vec<RequestId> = sql!(
        "UPDATE dp_requests SET status = value ->> 1, resolved_at = CAST(value ->> 2 AS BIGINT), cancel_reason = value ->> 3,
         answer = value ->> 4, approvals = COALESCE(value ->> 5, approvals), remind_at = NULL, escalate_at = NULL
         FROM tuples($1) t WHERE id = value ->> 0 AND status = 'pending' RETURNING id",
        Json(settlements.iter().map(Settlement::tuple).collect::<Vec<_>>())
    ).all(tx).await?;
    if stored.len() != settlements.len() {
        return Err(Problem::conflict("The request is already settled."));
    }
    let requests: Vec<_> = settlements.iter().map(|settled| settled.request.ids).collect();
    let is_answer = settlements.iter().any(|settled| settled.answer.is_some());
    audit::record_all(tx, settlements.iter().map(Settlement::event).collect()).await?;
    jobs::skip_unsent(tx, &stored).await?;
    jobs::refresh_messages(tx, &requests, if is_answer { Lane::Receipt } else { Lane::Edit }).await?;
    jobs::enqueue_webhooks(tx, &settlements.iter().map(Settlement::news).collect::<Vec<_>>()).await?;
    tx.announce_rows(stored.into_iter().map(Into::into).collect());
    let meters = tx.companion::<Meters>();
    tx.after_commit(move || settlements.iter().for_each(|settled| settled.report(&meters)));
    Ok(())
}

impl Settlement {
    fn tuple(&self) -> impl serde::Serialize {
        let answer = self.answer.as_ref().and_then(|(answer, _)| serde_json::to_string(answer).ok());
        let votes = self.answer.as_ref().and_then(|(_, votes)| serde_json::to_string(votes).ok());
        (
            self.request.ids.request,
            self.status,
            self.resolved_at.as_millisecond(),
            &self.cancel_reason,
            answer,
            votes,
        )
    }

    fn outcome(&self) -> &'static str {
        super::summary::outcome(self.status, self.answer.as_ref().map(|(answer, _)| answer))
    }

    fn news(&self) -> (RequestIds, Event) {
        let event = match self.status {
            Status::Answered => Event::Answered,
            Status::Expired => Event::Expired,
            _ => Event::Cancelled,
        };
        (self.request.ids, event)
    }

    fn event(&self) -> NewEvent {
        let detail = self.answer.as_ref().map(|(answer, _)| {
            phrase!(
                "event-outcome-via",
                outcome = outcome_phrase(self.outcome()),
                channel = answer.by.channel
            )
        });
        NewEvent::about(
            self.request.ids,
            self.action,
            &self.actor,
            detail.or(self.cancel_reason.clone().map(Into::into)),
        )
    }

    fn report(&self, meters: &Meters) {
        let (outcome, ids) = (self.outcome().to_lowercase(), self.request.ids);
        let seconds = self.resolved_at.duration_since(self.request.created_at).as_secs_f64().max(0.0);
        meters.outcomes.add(&outcome);
        let channel = self.answer.as_ref().map(|(answer, _)| answer.by.channel.as_str());
        if channel.is_some() {
            meters.answer_seconds.observe(seconds);
        }
        tracing::info!(parent: &telemetry::span(ids.request), outcome, channel, seconds, "{}", self.status);
    }
}

/// Every write that looks at requests goes through this first, so expiry does not depend on the sweep.
pub async fn load_all_current(tx: &mut Tx, ids: &[RequestId]) -> Result<Rows> {
    let (mut rows, now) = (RequestRow::load_all(tx, ids).await?, tx.now);
    let overdue = rows.readable().filter(|row| row.is_overdue(now));
    let expired = overdue.map(|row| settle(row, Outcome::Expired, &Actor::system(), now)).collect();
    store(tx, expired).await?;
    Ok(rows)
}

pub async fn load_current(tx: &mut Tx, id: RequestId) -> Result<RequestRow> {
    load_all_current(tx, &[id]).await?.get(id).cloned()
}

/// Cancels a batch of the project's pending requests. Returns whether there may be more.
pub async fn cancel_batch(tx: &mut Tx, project: ProjectId, reason: &str, actor: &Actor) -> Result<bool> {
    let pending: Vec<Open> =
        Open::select().and("AND r.project_id = ?", &project).and("LIMIT ?", &BATCH).all(tx).await?;
    let (may_be_more, now) = (!pending.is_empty(), tx.now);
    let end = |open: Open| match open.expires_at {
        Some(expiry) if expiry <= now => open.expire(now),
        _ => open.cancel(Some(reason.into()), actor, now),
    };
    store(tx, pending.into_iter().map(end).collect()).await?;
    Ok(may_be_more)
}

/// A way for a request to end without an answer.
pub enum Ending {
    Cancel { id: RequestId, project: ProjectId, reason: Option<String> },
    ExpireIfOverdue(RequestId),
}

/// Gives each request as it then stands.
pub async fn end_all(tx: &mut Tx, endings: &[Ending]) -> Outputs<Record, Problem> {
    let id = |ending: &Ending| match ending {
        Ending::Cancel { id, .. } | Ending::ExpireIfOverdue(id) => *id,
    };
    let mut rows = load_all_current(tx, &endings.iter().map(id).collect::<Vec<_>>()).await?;
    let mut cancelled = Vec::new();
    let end = |ending: &Ending| {
        let row = rows.get(id(ending))?;
        match ending {
            Ending::Cancel { project, .. } if row.project_id != *project => {
                return Err(Problem::no_such("request"));
            }
            Ending::Cancel { reason, .. } if row.is_pending() => {
                let agent = row.agent_actor();
                cancelled.push(settle(row, Outcome::Cancelled(reason.clone()), &agent, tx.now));
            }
            _ => {}
        }
        Ok(row.clone())
    };
    let ended = endings.iter().map(end).collect();
    store(tx, cancelled).await?;
    record::into_records(tx, ended).await
}

impl Requests {
    pub async fn cancel(&self, project: ProjectId, id: RequestId, reason: Option<String>) -> Result<Request> {
        let reason = text::optional("reason", reason, MAX_ANSWER_TEXT)?;
        let record = self.endings.call(project.into(), Ending::Cancel { id, project, reason }).await?;
        match record.row.status {
            Status::Cancelled => Ok(record.into_request()),
            status => Err(Problem::conflict_over(
                id,
                format!("The request is {status}, so it cannot be cancelled. get_request has its outcome."),
            )),
        }
    }
}
