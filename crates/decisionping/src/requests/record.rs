//! A stored request, and what agents are told about it.

use std::collections::HashMap;

use jiff::Timestamp;
use mcp_core::console::without_nulls;
use serde_json::Value;
use serde_json::{Map, json};
use storage::{Conn, Json, NOW, Query, row, sql};

use super::content::Content;
use super::content::Details;
use super::values::Edits;
use super::votes::Votes;
use crate::audit::{Actor, RequestIds};
use crate::directory::approvers::Addressees;
use crate::directory::approvers::Approvers;
use crate::directory::policy::Policy;
use crate::model::Asked;
use crate::model::{
    Answer, AskedBy, Delivery, DeliveryStatus, KeyId, Problem, ProjectId, Quorum, Request, RequestId, Result,
    Status, WorkspaceId,
};
use crate::outbox::{CAUSE, leases};
use crate::words::{Cause, phrase};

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
        addressees: Option<Json<Addressees>> = "r.addressees",
        edits: Option<Json<Edits>> = "r.edits",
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
        let row = self.0.get_mut(&id).ok_or_else(|| Problem::no_such("request"))?;
        row.as_mut().map_err(|error| error.clone().into())
    }

    fn take(&mut self, id: RequestId) -> Result<RequestRow> {
        Ok(self.0.remove(&id).ok_or_else(|| Problem::no_such("request"))??)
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
        let next = self.next_step();
        let Self { row, deliveries } = self;
        let quorum = (row.quorum() > 1)
            .then(|| Quorum { required: row.quorum(), received: row.votes.leading() as u32 });
        let asked_by = row.asked_by();
        let Details { attachments, fields, to, topic } = row.content.details;
        Request {
            request_id: row.id,
            asked_by,
            question: Some(Asked {
                message: row.content.message,
                choices: row.content.choices.0,
                fields,
                to,
                topic,
            }),
            attachments: attachments.into_iter().map(|exhibit| exhibit.file).collect(),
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
        let row = &self.row;
        // A settled request has its comments in its answer.
        let comments = Some(row.comments()).filter(|comments| row.answer.is_none() && !comments.is_empty());
        let more = without_nulls(json!({
            "comments": comments,
            "project": row.project,
            "allowText": (!row.content.choices.is_empty()).then_some(row.content.allow_text),
            "choiceLabel": row.chosen_label(),
            "values": row.values(),
            "approvers": Some(row.approver_names()).filter(|names| !names.is_empty()),
        }));
        let mut request = self.into_request();
        let question = json!(request.question.take());
        let parts = [json!(request), question, more]
            .into_iter()
            .filter_map(|part| serde_json::from_value::<Map<_, _>>(part).ok());
        parts.flatten().collect()
    }

    /// The request as it was when it was asked.
    pub fn at_creation(self) -> Self {
        let status = if self.row.content.takes_an_answer() { Status::Pending } else { Status::Notified };
        let row = RequestRow {
            status,
            votes: Json::default(),
            edits: None,
            answer: None,
            cancel_reason: None,
            resolved_at: None,
            ..self.row
        };
        Self { row, ..self }
    }
}

/// One result for each of `ids`, in two queries.
pub async fn load_each(conn: &mut Conn, ids: &[RequestId]) -> Result<Vec<Result<Record>>> {
    let mut rows = RequestRow::load_all(conn, ids).await?;
    let row = |(place, id): (usize, &RequestId)| match ids[place + 1..].contains(id) {
        true => rows.get(*id).cloned(),
        false => rows.take(*id),
    };
    into_records(conn, ids.iter().enumerate().map(row).collect()).await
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
    type Columns = (String, String, DeliveryStatus, Option<Cause>);
    // With no process that has the bot's token there is no attempt, and so no error to store.
    let stored: Vec<(RequestId, bool, Columns)> = sql!(
        "SELECT o.request_id,
             CASE WHEN o.status = 'queued' AND o.due_at < {NOW} - {UNATTENDED_AFTER_MS}
                 AND NOT EXISTS (SELECT 1 FROM dp_leases WHERE name = o.channel AND {held})
             THEN 1 ELSE 0 END, o.channel, c.title, o.status, {CAUSE}
         FROM dp_outbox o JOIN dp_chats c ON c.id = o.destination
         WHERE o.request_id IN each($1) AND o.purpose = 'deliver' ORDER BY o.id",
        Json(ids)
    )
    .readable(conn)
    .await?;
    let mut deliveries = HashMap::<_, Vec<_>>::new();
    for (id, is_unattended, (channel, chat, status, cause)) in stored {
        let cause = if is_unattended { Some(phrase!("delivery-unattended").into()) } else { cause };
        let error = cause.as_ref().map(Cause::to_string);
        deliveries.entry(id).or_default().push(Delivery { channel, chat, status, error, cause });
    }
    Ok(deliveries)
}
