//! The one way out of `pending`.

use storage::{Json, Tx, sql};

use super::Requests;
use super::record::RequestRow;
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::question::MAX_ANSWER_TEXT;
use crate::model::{Answer, Error, ProjectId, Request, RequestId, Result, Status, text};
use crate::outbox::jobs;

pub enum Outcome {
    Answered(Answer),
    Expired,
    Cancelled(Option<String>),
}

/// Settles a pending request, and with the same commit stops its deliveries and queues the news.
pub async fn settle(tx: &mut Tx, mut row: RequestRow, outcome: Outcome, actor: &Actor) -> Result<RequestRow> {
    row.resolved_at = Some(tx.now);
    let action;
    (row.status, action) = match outcome {
        Outcome::Answered(answer) => {
            row.answer = Some(Json(answer));
            (Status::Answered, Action::Answered)
        }
        Outcome::Expired => {
            row.resolved_at = row.expires_at;
            (Status::Expired, Action::Expired)
        }
        Outcome::Cancelled(reason) => {
            row.cancel_reason = reason;
            (Status::Cancelled, Action::Cancelled)
        }
    };
    let was_pending = sql!(
        "UPDATE dp_requests SET status = $2, answer = $3, approvals = $4, cancel_reason = $5, resolved_at = $6,
         remind_at = NULL, escalate_at = NULL WHERE id = $1 AND status = 'pending' RETURNING id",
        row.id,
        row.status,
        row.answer,
        row.votes,
        row.cancel_reason,
        row.resolved_at
    );
    if !was_pending.has_rows(tx).await? {
        return Err(Error::conflict("The request is already settled."));
    }
    let detail = row.answer.as_ref().map(|answer| format!("{} via {}", row.outcome(), answer.by.channel));
    audit::record(tx, row.ids(), action, actor, detail.or(row.cancel_reason.clone())).await?;
    jobs::skip_unsent(tx, row.id).await?;
    jobs::refresh_messages(tx, row.id).await?;
    jobs::enqueue_webhooks(tx, row.project_id, row.id).await?;
    tx.announce_row(row.id.into());
    Ok(row)
}

/// Every write that looks at a request goes through this first, so expiry does not depend on the sweep.
pub async fn expire_if_overdue(tx: &mut Tx, row: RequestRow) -> Result<RequestRow> {
    if row.is_overdue(tx.now) { settle(tx, row, Outcome::Expired, &Actor::system()).await } else { Ok(row) }
}

pub async fn load_current(tx: &mut Tx, id: RequestId) -> Result<RequestRow> {
    let row = RequestRow::load(tx, id).await?;
    expire_if_overdue(tx, row).await
}

/// Cancels a batch of the project's pending requests. Returns whether there may be more.
pub async fn cancel_batch(tx: &mut Tx, project: ProjectId, reason: &str, actor: &Actor) -> Result<bool> {
    let pending =
        sql!("SELECT id FROM dp_requests WHERE project_id = $1 AND status = 'pending' LIMIT 100", project);
    let pending: Vec<RequestId> = pending.all(tx).await?;
    for &id in &pending {
        let row = load_current(tx, id).await?;
        if row.is_pending() {
            settle(tx, row, Outcome::Cancelled(Some(reason.into())), actor).await?;
        }
    }
    Ok(!pending.is_empty())
}

impl Requests {
    pub async fn cancel(&self, project: ProjectId, id: RequestId, reason: Option<String>) -> Result<Request> {
        let reason = text::optional("reason", reason, MAX_ANSWER_TEXT)?;
        let record = transact!(self.db, |tx| {
            let mut row = load_current(tx, id).await?;
            if row.project_id != project {
                return Err(Error::no_such("request"));
            }
            if row.is_pending() {
                let agent = row.agent_actor();
                row = settle(tx, row, Outcome::Cancelled(reason), &agent).await?;
            }
            row.with_deliveries(tx).await
        })?;
        match record.row.status {
            Status::Cancelled => Ok(record.into_request()),
            status => Err(Error::Conflict {
                message: format!(
                    "The request is {status}, so it cannot be cancelled. get_request has its outcome."
                ),
                request_id: Some(id),
            }),
        }
    }
}
