//! A stored request, and what agents are told about it.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;
use storage::{Conn, Json, NOW, Query, row, sql};

use super::content::Content;
use super::votes::Votes;
use crate::audit::{Actor, RequestIds};
use crate::directory::approvers::Approvers;
use crate::directory::policy::Policy;
use crate::model::{
    Answer, AskedBy, Delivery, DeliveryStatus, Error, KeyId, ProjectId, Quorum, Request, RequestId, Result,
    Status, WorkspaceId,
};
use crate::outbox::leases;

const UNATTENDED_AFTER_MS: u32 = 5000;
/// SQL that leaves out what is overdue and has not been swept yet.
pub const IS_IN_TIME: &str = "(r.expires_at IS NULL OR r.expires_at > db_now())";

row! {
    pub struct RequestRow {
        id: RequestId = "r.id",
        workspace_id: WorkspaceId = "r.workspace_id",
        project_id: ProjectId = "r.project_id",
        workspace: String = "w.name",
        project: String = "p.name",
        approvers: Approvers = "p.approvers",
        key_id: Option<KeyId> = "r.key_id",
        key: Option<String> = "COALESCE(k.label, k.prefix)",
        key_revoked_at: Option<Timestamp> = "k.revoked_at",
        agent: Option<String> = "r.agent",
        external_id: Option<String> = "r.external_id",
        status: Status = "r.status",
        policy: Json<Policy> = "r.policy",
        votes: Json<Votes> = "r.approvals",
        answer: Option<Json<Answer>> = "r.answer",
        cancel_reason: Option<String> = "r.cancel_reason",
        created_at: Timestamp = "r.created_at",
        expires_at: Option<Timestamp> = "r.expires_at",
        resolved_at: Option<Timestamp> = "r.resolved_at",
        /// The database's clock when the row was read.
        read_at: Timestamp = "db_now()",
        content: Content,
    }
}

/// A row that may be one which this build cannot read.
pub type Listed = (RequestId, storage::Result<RequestRow>);

/// Requests by id.
pub struct Rows(HashMap<RequestId, storage::Result<RequestRow>>);

impl Rows {
    pub fn get(&mut self, id: RequestId) -> Result<&mut RequestRow> {
        let row = self.0.get_mut(&id).ok_or_else(|| Error::no_such("request"))?;
        row.as_mut().map_err(|error| error.clone().into())
    }

    pub fn readable(&mut self) -> impl Iterator<Item = &mut RequestRow> {
        self.0.values_mut().flatten()
    }
}

#[derive(Clone)]
pub struct Record {
    pub row: RequestRow,
    pub deliveries: Vec<Delivery>,
}

impl RequestRow {
    /// `SELECT ... FROM dp_requests r`, to be continued.
    pub fn select() -> Query {
        Self::select_after("")
    }

    /// The same for [`Listed`] rows.
    pub fn select_listed() -> Query {
        Self::select_after("r.id,")
    }

    fn select_after(first: &str) -> Query {
        let (columns, content) = (Self::COLUMNS, Content::COLUMNS);
        // Outer joins, so that the planner always starts from the requests.
        sql!(
            "SELECT {first} {columns}, {content} FROM dp_requests r LEFT JOIN dp_workspaces w ON w.id = r.workspace_id
             LEFT JOIN dp_projects p ON p.id = r.project_id LEFT JOIN dp_keys k ON k.id = r.key_id"
        )
    }

    pub async fn load(conn: &mut Conn, id: RequestId) -> Result<Self> {
        Ok(Self::select().and("WHERE r.id = ?", &id).one(conn, "request").await?)
    }

    pub async fn load_all(conn: &mut Conn, ids: &[RequestId]) -> Result<Rows> {
        let listed: Vec<Listed> =
            Self::select_listed().and("WHERE r.id IN each(?)", &Json(ids)).all(conn).await?;
        Ok(Rows(listed.into_iter().collect()))
    }

    pub fn is_pending(&self) -> bool {
        self.status == Status::Pending
    }

    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.is_pending() && self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    pub fn ids(&self) -> RequestIds {
        RequestIds { request: self.id, workspace: self.workspace_id, project: self.project_id }
    }

    pub fn agent_actor(&self) -> Actor {
        Actor::agent(&self.project)
    }

    pub fn takes_text(&self) -> bool {
        self.content.takes_text(&self.policy)
    }

    /// How many people must agree.
    pub fn quorum(&self) -> u32 {
        self.content.quorum(&self.policy)
    }

    pub fn asked_by(&self) -> AskedBy {
        AskedBy {
            key: self.key.clone(),
            agent: self.agent.clone(),
            key_revoked: self.key_revoked_at.is_some(),
        }
    }
}

impl Record {
    pub fn into_request(self) -> Request {
        let next = self.next_step().to_owned();
        let Self { row, deliveries } = self;
        let quorum = (row.quorum() > 1)
            .then(|| Quorum { required: row.quorum(), received: row.votes.leading() as u32 });
        Request {
            request_id: row.id,
            asked_by: row.asked_by(),
            external_id: row.external_id,
            kind: row.content.kind,
            title: row.content.title,
            status: row.status,
            answer: row.answer.map(|answer| answer.0),
            quorum,
            cancel_reason: row.cancel_reason,
            metadata: row.content.metadata.map(|metadata| metadata.0),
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
            (self.row.project.clone(), self.row.content.message.clone(), self.row.content.choices.0.clone());
        let allow_text = self.row.content.allow_text;
        // A settled request has its comments in its answer.
        let comments = if self.row.answer.is_none() { self.row.comments() } else { Vec::new() };
        let mut json = serde_json::json!(self.into_request());
        if !comments.is_empty() {
            json["comments"] = serde_json::json!(comments);
        }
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
        let (unlinked, undelivered) =
            (self.deliveries.is_empty(), !self.deliveries.iter().any(Delivery::may_arrive));
        let answer = self.row.answer.as_ref();
        let has_comment = answer.is_some_and(|answer| !answer.comments().is_empty());
        match (self.row.status, answer.and_then(|answer| answer.approved)) {
            (Status::Pending, _) if self.row.approvers.listed().is_some_and(<[_]>::is_empty) => {
                "Nobody may answer, since the project has no approver left: tell your user that an admin must \
                 name one, then call wait_for_response until it is answered."
            }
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
            (Status::Answered, Some(true)) if has_comment => {
                "A person approved, with a comment. Read it first (answer.text, and the text of each of \
                 answer.approvers), for it may set conditions; then go ahead within them."
            }
            (Status::Answered, Some(true)) => "A person approved: go ahead with what you asked about.",
            (Status::Answered, Some(false)) => "A person rejected this: do not proceed.",
            (Status::Answered, None) if has_comment => {
                "A person answered, with a comment. Read it first (answer.text, and the text of each of \
                 answer.approvers and answer.outvoted), for it may set conditions; then act on the answer."
            }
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
    let mut rows = RequestRow::load_all(conn, ids).await?;
    into_records(conn, ids.iter().map(|id| rows.get(*id).cloned()).collect()).await
}

/// Gives each row its deliveries, and keeps each error in its place.
pub async fn into_records(conn: &mut Conn, rows: Vec<Result<RequestRow>>) -> Result<Vec<Result<Record>>> {
    let deliveries = deliveries_of(conn, rows.iter().flatten().map(|row| row.id).collect()).await?;
    let record =
        |row: RequestRow| Record { deliveries: deliveries.get(&row.id).cloned().unwrap_or_default(), row };
    Ok(rows.into_iter().map(|row| row.map(record)).collect())
}

pub async fn attach_deliveries(conn: &mut Conn, rows: Vec<RequestRow>) -> Result<Vec<Record>> {
    into_records(conn, rows.into_iter().map(Ok).collect()).await?.into_iter().collect()
}

async fn deliveries_of(conn: &mut Conn, ids: Vec<RequestId>) -> Result<HashMap<RequestId, Vec<Delivery>>> {
    let held = leases::is_held();
    type Columns = (String, String, DeliveryStatus, Option<String>);
    // With no process that has the bot's token there is no attempt, and so no error to store.
    let stored: Vec<(RequestId, Columns)> = sql!(
        "SELECT o.request_id, o.channel, c.title, o.status,
             CASE WHEN o.status = 'queued' AND o.due_at < {NOW} - {UNATTENDED_AFTER_MS}
                 AND NOT EXISTS (SELECT 1 FROM dp_leases WHERE name = o.channel AND {held})
             THEN 'no running server has the token of this bot' ELSE o.error END
         FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id IN each($1) AND o.purpose = 'deliver' ORDER BY o.id",
        Json(ids)
    )
    .readable(conn)
    .await?;
    let mut deliveries = HashMap::<_, Vec<_>>::new();
    for (id, (channel, chat, status, error)) in stored {
        deliveries.entry(id).or_default().push(Delivery { channel, chat, status, error });
    }
    Ok(deliveries)
}
