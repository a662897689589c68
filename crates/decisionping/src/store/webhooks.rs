//! A project's webhooks and their delivery log.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use storage::{Conn, Query, Tx, row, sql};
use url::Url;

use super::audit::{self, Action, Actor};
use super::outbox::{self, NewJob};
use super::projects::ProjectRow;
use super::record::RequestRow;
use super::{JobId, ProjectId, Store, WebhookId, WorkspaceId, text};
use crate::db::transact;
use crate::error::Result;
use crate::{DeliveryStatus, Error, RequestId};

/// The outbox channel of webhook jobs.
pub const CHANNEL: &str = "webhook";
pub const SECRET_PREFIX: &str = "whsec_";
const MAX_PER_PROJECT: usize = 20;

row! {
    pub struct Webhook {
        id: WebhookId = "h.id",
        project_id: ProjectId = "h.project_id",
        workspace_id: WorkspaceId = "p.workspace_id",
        url: String = "h.url",
        /// Stored as it is, since signing needs it.
        secret: String = "h.secret",
        disabled_reason: Option<String> = "h.disabled_reason",
    }
}

row! {
    pub struct LogEntry {
        id: JobId = "id",
        request_id: RequestId = "request_id",
        status: DeliveryStatus = "status",
        attempts: u32 = "attempts",
        error: Option<String> = "error",
        /// When it finished, or when it is next tried.
        at: Timestamp = "COALESCE(finished_at, due_at)",
    }
}

impl Webhook {
    fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_webhooks h JOIN dp_projects p ON p.id = h.project_id")
    }

    pub async fn load(conn: &mut Conn, id: WebhookId) -> Result<Self> {
        Ok(Self::select().and("WHERE h.id = ?", &id).one(conn, "webhook").await?)
    }

    async fn of_project(conn: &mut Conn, project: ProjectId) -> Result<Vec<Self>> {
        Ok(Self::select().and("WHERE h.project_id = ? ORDER BY h.id", &project).all(conn).await?)
    }

    /// What the audit trail shows: the rest of a URL is often a secret.
    pub fn host(&self) -> String {
        Url::parse(&self.url).map(|url| url.authority().to_owned()).unwrap_or_default()
    }
}

impl Store {
    pub async fn add_webhook(&self, project: ProjectRow, url: Url, actor: Actor) -> Result<Webhook> {
        text::at_most("url", url.as_str(), 2000)?;
        let (id, secret) = (
            WebhookId::generate(),
            format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())),
        );
        transact!(self.db, |tx| {
            if Webhook::of_project(tx, project.id).await?.len() >= MAX_PER_PROJECT {
                return Err(Error::conflict(format!(
                    "A project can have {MAX_PER_PROJECT} webhooks at most."
                )));
            }
            sql!(
                "INSERT INTO dp_webhooks (id, project_id, url, secret, created_at) VALUES ($1, $2, $3, $4, $5)",
                id,
                project.id,
                url.as_str(),
                secret,
                tx.now
            )
            .run(tx)
            .await?;
            let webhook = Webhook::load(tx, id).await?;
            audit::record_admin(tx, project.workspace_id, Action::WebhookAdded, &actor, &webhook.host())
                .await?;
            Ok(webhook)
        })
    }

    pub async fn webhook(&self, id: WebhookId) -> Result<Webhook> {
        Webhook::load(&mut self.db.read().await?, id).await
    }

    pub async fn webhooks(&self, project: ProjectId) -> Result<Vec<Webhook>> {
        Webhook::of_project(&mut self.db.read().await?, project).await
    }

    pub async fn remove_webhook(&self, webhook: Webhook, actor: Actor) -> Result<()> {
        transact!(self.db, |tx| {
            outbox::abandon(tx, &webhook.id.to_string(), DeliveryStatus::Skipped, "the webhook was removed")
                .await?;
            sql!("DELETE FROM dp_webhooks WHERE id = $1", webhook.id).run(tx).await?;
            audit::record_admin(tx, webhook.workspace_id, Action::WebhookRemoved, &actor, &webhook.host())
                .await
        })
    }

    /// The latest deliveries, newest first.
    pub async fn webhook_log(&self, webhook: WebhookId) -> Result<Vec<LogEntry>> {
        let columns = LogEntry::COLUMNS;
        Ok(sql!("SELECT {columns} FROM dp_outbox WHERE destination = $1 ORDER BY id DESC LIMIT 100", webhook)
            .all(&mut self.db.read().await?)
            .await?)
    }

    pub async fn webhook_of_delivery(&self, delivery: JobId) -> Result<Webhook> {
        let webhook =
            Webhook::select().and("JOIN dp_outbox o ON o.destination = h.id WHERE o.id = ?", &delivery);
        Ok(webhook.one(&mut self.db.read().await?, "delivery").await?)
    }

    /// Sends a delivery again under the same id, and enables its webhook if that was disabled.
    pub async fn resend(&self, webhook: Webhook, delivery: JobId, actor: Actor) -> Result<()> {
        transact!(self.db, |tx| {
            let enabled =
                sql!("UPDATE dp_webhooks SET disabled_reason = NULL WHERE id = $1 RETURNING id", webhook.id);
            enabled.one::<WebhookId>(tx, "webhook").await?;
            sql!(
                "UPDATE dp_outbox SET status = 'queued', attempts = 0, due_at = $3, finished_at = NULL WHERE id = $1 AND destination = $2",
                delivery,
                webhook.id,
                tx.now
            )
            .run(tx)
            .await?;
            audit::record_admin(tx, webhook.workspace_id, Action::WebhookResent, &actor, &webhook.host())
                .await
        })
    }
}

pub(super) async fn enqueue(tx: &mut Tx, request: &RequestRow) -> Result<()> {
    let webhooks = Webhook::of_project(tx, request.project_id).await?;
    let active = webhooks.iter().filter(|webhook| webhook.disabled_reason.is_none());
    let jobs = active.map(|webhook| NewJob::webhook(request.id, webhook.id)).collect();
    outbox::enqueue(tx, jobs).await
}

pub(super) async fn disable(tx: &mut Tx, webhook: &Webhook, reason: &str) -> Result<()> {
    sql!("UPDATE dp_webhooks SET disabled_reason = $2 WHERE id = $1", webhook.id, reason).run(tx).await?;
    outbox::abandon(tx, &webhook.id.to_string(), DeliveryStatus::Failed, reason).await?;
    audit::record_admin(tx, webhook.workspace_id, Action::WebhookDisabled, &Actor::system(), &webhook.host())
        .await
}
