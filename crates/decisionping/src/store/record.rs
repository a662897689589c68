//! A stored request, and what agents are told about it.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::policy::Policy;
use super::{PersonId, ProjectId, WorkspaceId};
use crate::db::{Conn, Json, NOW, Query, row, sql};
use crate::error::Result;
use crate::{
    Answer, Choice, Delivery, DeliveryStatus, Error, Kind, Quorum, Request, RequestId, Responder, Status,
};

const UNATTENDED_AFTER_MS: u32 = 5000;

row! {
    pub struct RequestRow {
        id: RequestId = "r.id",
        workspace_id: WorkspaceId = "r.workspace_id",
        project_id: ProjectId = "r.project_id",
        project: String = "(SELECT name FROM dp_projects WHERE id = r.project_id)",
        external_id: Option<String> = "r.external_id",
        kind: Kind = "r.kind",
        status: Status = "r.status",
        title: String = "r.title",
        message: Option<String> = "r.message",
        choices: Json<Vec<Choice>> = "r.choices",
        allow_text: bool = "r.allow_text",
        metadata: Option<Json<Map<String, Value>>> = "r.metadata",
        policy: Json<Policy> = "r.policy",
        approvals: Json<Vec<Approval>> = "r.approvals",
        answer: Option<Json<Answer>> = "r.answer",
        cancel_reason: Option<String> = "r.cancel_reason",
        created_at: Timestamp = "r.created_at",
        expires_at: Option<Timestamp> = "r.expires_at",
        resolved_at: Option<Timestamp> = "r.resolved_at",
        /// The database's clock when the row was read.
        read_at: Timestamp = "db_now()",
    }
}

/// One person's part of a quorum.
#[derive(Clone, Serialize, Deserialize)]
pub struct Approval {
    pub person: PersonId,
    pub by: Responder,
}

#[derive(Clone)]
pub struct Record {
    pub row: RequestRow,
    pub deliveries: Vec<Delivery>,
}

impl RequestRow {
    /// `SELECT ... FROM dp_requests r`, to be continued.
    pub fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_requests r")
    }

    pub async fn load(conn: &mut Conn, id: RequestId) -> Result<Self> {
        Self::select().and("WHERE r.id = ?", &id).one(conn, "request").await
    }

    pub fn is_pending(&self) -> bool {
        self.status == Status::Pending
    }

    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.is_pending() && self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    pub fn takes_text(&self) -> bool {
        self.kind == Kind::Text || (self.kind == Kind::Choice && self.allow_text)
    }

    /// How many people must approve.
    pub fn quorum(&self) -> u32 {
        if self.kind == Kind::Confirmation { self.policy.quorum } else { 1 }
    }

    /// The outcome in the word that people are shown.
    pub fn outcome(&self) -> &'static str {
        match (self.status, self.answer.as_ref().and_then(|answer| answer.approved)) {
            (Status::Answered, Some(true)) => "Approved",
            (Status::Answered, Some(false)) => "Rejected",
            (Status::Answered, None) => "Answered",
            (Status::Expired, _) => "Expired",
            (Status::Cancelled, _) => "Cancelled",
            (Status::Notified, _) => "Notified",
            (Status::Pending | Status::Unknown, _) => "Pending",
        }
    }

    pub fn chosen_label(&self) -> Option<&str> {
        let id = self.answer.as_ref()?.choice_id.as_ref()?;
        self.choices.iter().find(|choice| choice.id == *id).map(|choice| choice.label.as_str())
    }

    /// The person's text, or the agent's reason for cancelling.
    pub fn remark(&self) -> Option<&str> {
        self.answer.as_ref().and_then(|answer| answer.text.as_deref()).or(self.cancel_reason.as_deref())
    }

    /// Where the request stands and who put it there; nothing if nobody has acted yet.
    pub fn standing(&self) -> Option<String> {
        let approvers =
            self.approvals.iter().map(|approval| approval.by.name.as_str()).collect::<Vec<_>>().join(", ");
        let outcome = self.outcome();
        match (self.status, &self.answer) {
            (Status::Pending, _) if self.quorum() > 1 => {
                let so_far = if approvers.is_empty() { String::new() } else { format!(": {approvers}") };
                Some(format!("{} of {} approvals{so_far}", self.approvals.len(), self.quorum()))
            }
            (Status::Pending | Status::Notified, _) => None,
            (_, Some(answer)) if answer.approved == Some(true) && !approvers.is_empty() => {
                Some(format!("{outcome} by {approvers}"))
            }
            (_, Some(answer)) => {
                let choice = self.chosen_label().map(|label| format!(": {label}")).unwrap_or_default();
                Some(format!("{outcome} by {}{choice}", answer.by.name))
            }
            (_, None) => Some(outcome.to_owned()),
        }
    }

    pub async fn with_deliveries(self, conn: &mut Conn) -> Result<Record> {
        attach_deliveries(conn, vec![self]).await?.pop().ok_or_else(|| Error::no_such("request"))
    }
}

impl Record {
    pub fn into_request(self) -> Request {
        let next = self.next_step().to_owned();
        let Self { row, deliveries } = self;
        let quorum = (row.quorum() > 1)
            .then(|| Quorum { required: row.quorum(), received: row.approvals.len() as u32 });
        Request {
            request_id: row.id,
            external_id: row.external_id,
            kind: row.kind,
            title: row.title,
            status: row.status,
            answer: row.answer.map(|answer| answer.0),
            quorum,
            cancel_reason: row.cancel_reason,
            metadata: row.metadata.map(|metadata| metadata.0),
            created_at: row.created_at,
            expires_at: row.expires_at,
            resolved_at: row.resolved_at,
            deliveries,
            duplicate: false,
            next,
        }
    }

    /// The request with what a person reads, for the `inbox` command and exports.
    pub fn into_full_json(self) -> Value {
        let (project, message, choices) =
            (self.row.project.clone(), self.row.message.clone(), self.row.choices.0.clone());
        let allow_text = self.row.allow_text;
        let mut json = serde_json::json!(self.into_request());
        json["project"] = project.into();
        if let Some(message) = message {
            json["message"] = message.into();
        }
        if !choices.is_empty() {
            json["choices"] = serde_json::json!(choices);
            json["allowText"] = allow_text.into();
        }
        json
    }

    fn next_step(&self) -> &'static str {
        let reaches =
            |delivery: &Delivery| matches!(delivery.status, DeliveryStatus::Queued | DeliveryStatus::Sent);
        let (unlinked, undelivered) = (self.deliveries.is_empty(), !self.deliveries.iter().any(reaches));
        match (self.row.status, self.row.answer.as_ref().and_then(|answer| answer.approved)) {
            (Status::Pending, _) if unlinked => {
                "No chat is linked, so nobody was notified: tell your user that the question waits in the \
                 DecisionPing inbox, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) if undelivered => {
                "Every delivery failed, so nobody was notified: tell your user that the question waits in the \
                 DecisionPing inbox, then call wait_for_response until it is answered."
            }
            (Status::Pending, _) => {
                "There is no answer yet: call wait_for_response with this requestId, and do not ask again."
            }
            (Status::Answered, Some(true)) => "A person approved: go ahead with what you asked about.",
            (Status::Answered, Some(false)) => "A person rejected this: do not proceed.",
            (Status::Answered, None) => "A person answered: act on the answer.",
            (Status::Notified, _) if unlinked => {
                "No chat is linked, so nobody was notified; it is kept in the history."
            }
            (Status::Notified, _) if undelivered => {
                "Every delivery failed, so nobody was notified; it is kept in the history."
            }
            (Status::Notified, _) => "A notification has no answer, so there is nothing to wait for.",
            (Status::Expired, _) => "The request expired without an answer: do not proceed.",
            (Status::Cancelled | Status::Unknown, _) => "The request was cancelled: do not proceed.",
        }
    }
}

/// One result for each of `ids`, in two queries.
pub async fn load_each(conn: &mut Conn, ids: &[RequestId]) -> Result<Vec<Result<Record>>> {
    let rows = RequestRow::select().and("WHERE r.id IN each(?)", &Json(ids)).all(conn).await?;
    let found: HashMap<_, _> =
        attach_deliveries(conn, rows).await?.into_iter().map(|r| (r.row.id, r)).collect();
    Ok(ids.iter().map(|id| found.get(id).cloned().ok_or_else(|| Error::no_such("request"))).collect())
}

pub async fn attach_deliveries(conn: &mut Conn, rows: Vec<RequestRow>) -> Result<Vec<Record>> {
    let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
    type Columns = (String, String, DeliveryStatus, Option<String>);
    // With no process that has the bot's token there is no attempt, and so no error to store.
    let stored: Vec<(RequestId, Columns)> = sql!(
        "SELECT o.request_id, o.channel, c.title, o.status,
             CASE WHEN o.status = 'queued' AND o.due_at < {NOW} - {UNATTENDED_AFTER_MS}
                 AND NOT EXISTS (SELECT 1 FROM dp_leases WHERE name = o.channel AND expires_at > {NOW})
             THEN 'no running server has the token of this bot' ELSE o.error END
         FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id IN each($1) AND o.purpose = 'deliver' ORDER BY o.id",
        Json(ids)
    )
    .all(conn)
    .await?;
    let mut deliveries = HashMap::<_, Vec<_>>::new();
    for (id, (channel, chat, status, error)) in stored {
        deliveries.entry(id).or_default().push(Delivery { channel, chat, status, error });
    }
    Ok(rows
        .into_iter()
        .map(|row| Record { deliveries: deliveries.remove(&row.id).unwrap_or_default(), row })
        .collect())
}
