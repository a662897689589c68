//! The audit trail: an event for each change, written in the same transaction.

use jiff::Timestamp;
use storage::{Db, ToCell, Tx, insert_rows, row, sql};

use crate::model::ids::named;
use crate::model::{RequestId, Result, WorkspaceId};

named! {
    pub enum Action {
        Asked = "asked",
        Notified = "notified",
        Delivered = "delivered",
        DeliveryFailed = "delivery_failed",
        Reminded = "reminded",
        Escalated = "escalated",
        ApprovalCounted = "approval_counted",
        ApprovalLapsed = "approval_lapsed",
        Answered = "answered",
        Expired = "expired",
        Cancelled = "cancelled",
        GateGranted = "gate_granted",
        WorkspaceCreated = "workspace_created",
        RetentionSet = "retention_set",
        HistoryPruned = "history_pruned",
        ProjectCreated = "project_created",
        ProjectRenamed = "project_renamed",
        ProjectArchived = "project_archived",
        ProjectRestored = "project_restored",
        PolicySet = "policy_set",
        KeyCreated = "key_created",
        KeyRevoked = "key_revoked",
        PersonInvited = "person_invited",
        InvitationsRevoked = "invitations_revoked",
        PersonAdded = "person_added",
        PersonRemoved = "person_removed",
        PersonRenamed = "person_renamed",
        PeopleMerged = "people_merged",
        RoleSet = "role_set",
        PasswordSet = "password_set",
        LinkCodeIssued = "link_code_issued",
        ChatLinked = "chat_linked",
        ChatUnlinked = "chat_unlinked",
        ChatDisabled = "chat_disabled",
        ChatEnabled = "chat_enabled",
        ChatMoved = "chat_moved",
        WebhookAdded = "webhook_added",
        WebhookRemoved = "webhook_removed",
        WebhookDisabled = "webhook_disabled",
        WebhookResent = "webhook_resent",
    }
}

/// Who made a change, as the trail names them.
#[derive(Clone)]
pub struct Actor(String);

impl Actor {
    pub fn operator() -> Self {
        Self("operator".into())
    }

    pub fn system() -> Self {
        Self("system".into())
    }

    pub fn agent(project: &str) -> Self {
        Self(format!("agent of {project}"))
    }

    /// Names can repeat, so the address goes with it.
    pub fn person(name: &str, email: Option<&str>) -> Self {
        match email {
            Some(email) if email != name => Self(format!("{name} <{email}>")),
            _ => Self(name.to_owned()),
        }
    }
}

row! {
    pub struct Event {
        action: Action = "action",
        actor: String = "actor",
        detail: Option<String> = "detail",
        at: Timestamp = "created_at",
    }
}

impl Event {
    /// What happened, in a word or two, and the rest.
    pub fn in_words(&self) -> (String, &str) {
        let detail = self.detail.as_deref().unwrap_or_default();
        match self.action {
            // Its detail says which answer, as in "Approved via web".
            Action::Answered => (detail.to_owned(), ""),
            _ => (self.action.to_string().replace('_', " "), detail),
        }
    }
}

/// The request that an event is about.
#[derive(Clone, Copy)]
pub struct RequestIds {
    pub workspace: WorkspaceId,
    pub request: RequestId,
}

pub struct NewEvent {
    workspace: WorkspaceId,
    request: Option<RequestId>,
    action: Action,
    actor: String,
    detail: Option<String>,
}

impl NewEvent {
    pub fn about(about: RequestIds, action: Action, actor: &Actor, detail: Option<String>) -> Self {
        Self {
            workspace: about.workspace,
            request: Some(about.request),
            action,
            actor: actor.0.clone(),
            detail,
        }
    }
}

pub async fn record(
    tx: &mut Tx,
    about: RequestIds,
    action: Action,
    actor: &Actor,
    detail: Option<String>,
) -> Result<()> {
    record_all(tx, vec![NewEvent::about(about, action, actor, detail)]).await
}

/// An event about the workspace itself; `subject` is what was changed.
pub async fn record_admin(
    tx: &mut Tx,
    workspace: WorkspaceId,
    action: Action,
    actor: &Actor,
    subject: &str,
) -> Result<()> {
    let event =
        NewEvent { workspace, request: None, action, actor: actor.0.clone(), detail: Some(subject.into()) };
    record_all(tx, vec![event]).await
}

pub async fn record_all(tx: &mut Tx, events: Vec<NewEvent>) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    tx.announce();
    let now = tx.now;
    let rows = events.into_iter().map(|NewEvent { workspace, request, action, actor, detail }| {
        [
            ("workspace_id", workspace.to_cell()),
            ("request_id", request.to_cell()),
            ("action", action.to_cell()),
            ("actor", actor.to_cell()),
            ("detail", detail.to_cell()),
            ("created_at", now.to_cell()),
        ]
    });
    Ok(insert_rows(tx, "dp_events", rows, "").run(tx).await?)
}

/// Reads the trail.
pub struct Audit {
    db: Db,
}

impl Audit {
    pub fn new(db: Db) -> Self {
        Self { db }
    }

    pub async fn timeline(&self, request: RequestId) -> Result<Vec<Event>> {
        let columns = Event::COLUMNS;
        let events =
            sql!("SELECT {columns} FROM dp_events WHERE request_id = $1 ORDER BY id LIMIT 5000", request);
        Ok(events.all(&mut self.db.read().await?).await?)
    }

    /// The latest changes to the workspace itself, newest first.
    pub async fn admin_events(&self, workspace: WorkspaceId) -> Result<Vec<Event>> {
        let columns = Event::COLUMNS;
        Ok(sql!(
            "SELECT {columns} FROM dp_events WHERE workspace_id = $1 AND request_id IS NULL ORDER BY id DESC LIMIT 100",
            workspace
        )
        .all(&mut self.db.read().await?)
        .await?)
    }
}
