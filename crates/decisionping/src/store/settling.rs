//! The one way out of `pending`.

use storage::{Json, Tx, sql};

use super::audit::{self, Action, Actor};
use super::record::RequestRow;
use super::{ProjectId, Store, outbox, text, webhooks};
use crate::db::transact;
use crate::error::Result;
use crate::question::MAX_ANSWER_TEXT;
use crate::{Answer, Error, Request, RequestId, Status};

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
    audit::record(tx, &row, action, actor, detail.or(row.cancel_reason.clone())).await?;
    outbox::skip_unsent(tx, row.id).await?;
    outbox::refresh_messages(tx, row.id).await?;
    webhooks::enqueue(tx, &row).await?;
    tx.announce_row(row.id.uuid());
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

impl Store {
    pub async fn cancel(&self, project: ProjectId, id: RequestId, reason: Option<String>) -> Result<Request> {
        let reason = text::optional("reason", reason, MAX_ANSWER_TEXT)?;
        let record = transact!(self.db, |tx| {
            let mut row = load_current(tx, id).await?;
            if row.project_id != project {
                return Err(Error::no_such("request"));
            }
            if row.is_pending() {
                let agent = Actor::agent(&row);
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
