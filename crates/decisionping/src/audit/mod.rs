//! The audit trail: an event for each change, written in the same transaction.

mod trail;

pub use self::trail::{Audit, Event, Filter, Page};
use storage::{ToCell, Tx, insert_rows, row};

use crate::model::ids::named;
use crate::model::{ProjectId, RequestId, Result, WorkspaceId};
use crate::words::{Argument, Phrase, as_data, phrase};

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
        ValuesChanged = "values_changed",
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
        LanguageSet = "language_set",
        PasswordResetRequested = "password_reset_requested",
    }
}

const OPERATOR: &str = "operator";
const SYSTEM: &str = "system";
const AGENT: &str = "agent of ";

/// Who made a change, as the trail names them.
#[derive(Clone)]
pub struct Actor(String);

impl Actor {
    pub fn operator() -> Self {
        Self(OPERATOR.into())
    }

    pub fn system() -> Self {
        Self(SYSTEM.into())
    }

    pub fn agent(project: &str) -> Self {
        Self(format!("{AGENT}{project}"))
    }

    /// An actor as it was stored.
    fn phrase(stored: &str) -> Phrase {
        match (stored, stored.strip_prefix(AGENT)) {
            (OPERATOR, _) => phrase!("actor-operator"),
            (SYSTEM, _) => phrase!("actor-system"),
            (_, Some(project)) => phrase!("actor-agent", project),
            (person, None) => person.into(),
        }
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
    /// A request, and whose it is.
    #[derive(Copy)]
    pub struct RequestIds {
        request: RequestId = "r.id",
        workspace: WorkspaceId = "r.workspace_id",
        project: ProjectId = "r.project_id",
    }
}

pub struct NewEvent {
    workspace: WorkspaceId,
    request: Option<RequestId>,
    action: Action,
    actor: String,
    detail: Option<Phrase>,
}

impl NewEvent {
    pub fn about(about: RequestIds, action: Action, actor: &Actor, detail: Option<Phrase>) -> Self {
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
    detail: Option<Phrase>,
) -> Result<()> {
    record_all(tx, vec![NewEvent::about(about, action, actor, detail)]).await
}

/// An event about the workspace itself; `subject` is what was changed.
pub async fn record_admin(
    tx: &mut Tx,
    workspace: WorkspaceId,
    action: Action,
    actor: &Actor,
    subject: impl Argument,
) -> Result<()> {
    let event = NewEvent {
        workspace,
        request: None,
        action,
        actor: actor.0.clone(),
        detail: Some(subject.to_phrase()),
    };
    record_all(tx, vec![event]).await
}

pub async fn record_all(tx: &mut Tx, events: Vec<NewEvent>) -> Result<()> {
    let now = tx.now;
    for events in events.chunks(200) {
        tx.announce();
        let rows = events.iter().map(|NewEvent { workspace, request, action, actor, detail }| {
            [
                ("workspace_id", workspace.to_cell()),
                ("request_id", request.to_cell()),
                ("action", action.to_cell()),
                ("actor", actor.to_cell()),
                ("detail", detail.as_ref().map(Phrase::to_string).to_cell()),
                ("phrase", detail.as_ref().and_then(as_data).to_cell()),
                ("created_at", now.to_cell()),
            ]
        });
        insert_rows(tx, "dp_events", rows, "").run(tx).await?;
    }
    Ok(())
}
