//! A project's webhooks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use storage::Json;
use storage::{Conn, Query, Tx, row, sql};
use url::Url;

use super::Directory;
use super::projects::ProjectRow;
use crate::audit::{self, Action, Actor};
use crate::model::ids::named;
use crate::model::{Problem, ProjectId, Result, WebhookId, WorkspaceId, text};
use crate::words::{Cause, phrase};

pub const SECRET_PREFIX: &str = "whsec_";
const MAX_PER_PROJECT: usize = 20;

named! {
    pub enum Event {
        Created = "request.created",
        Answered = "request.answered",
        Expired = "request.expired",
        Cancelled = "request.cancelled",
    }
}

impl Event {
    pub const ALL: [Self; 4] = [Self::Created, Self::Answered, Self::Expired, Self::Cancelled];

    pub fn is_default(self) -> bool {
        self != Self::Created
    }
}

row! {
    pub struct Webhook {
        id: WebhookId = "h.id",
        project_id: ProjectId = "h.project_id",
        workspace_id: WorkspaceId = "p.workspace_id",
        url: String = "h.url",
        /// Stored as it is, since signing needs it.
        secret: String = "h.secret",
        disabled_reason: Option<Cause> = "COALESCE(h.disabled_phrase, '') || '\n' || h.disabled_reason",
        chosen_events: Option<Json<Vec<Event>>> = "h.events",
    }
}

impl Webhook {
    pub fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_webhooks h JOIN dp_projects p ON p.id = h.project_id")
    }

    pub async fn load(conn: &mut Conn, id: WebhookId) -> Result<Self> {
        Ok(Self::select().and("WHERE h.id = ?", &id).one(conn, "webhook").await?)
    }

    pub async fn of_project(conn: &mut Conn, project: ProjectId) -> Result<Vec<Self>> {
        Ok(Self::select().and("WHERE h.project_id = ? ORDER BY h.id", &project).all(conn).await?)
    }

    pub fn wants(&self, event: Event) -> bool {
        self.chosen_events.as_ref().map_or(event.is_default(), |chosen| chosen.contains(&event))
    }

    pub fn events(&self) -> Vec<String> {
        Event::ALL.into_iter().filter(|event| self.wants(*event)).map(|event| event.to_string()).collect()
    }

    /// What the audit trail shows: the rest of a URL is often a secret.
    pub fn host(&self) -> String {
        Url::parse(&self.url).map(|url| url.authority().to_owned()).unwrap_or_default()
    }
}

impl Directory {
    pub async fn webhook(&self, id: WebhookId) -> Result<Webhook> {
        Webhook::load(&mut self.db.read().await?, id).await
    }

    pub async fn webhooks(&self, project: ProjectId) -> Result<Vec<Webhook>> {
        Webhook::of_project(&mut self.db.read().await?, project).await
    }
}

/// No `events` are the default ones.
pub async fn insert(
    tx: &mut Tx,
    project: &ProjectRow,
    url: &Url,
    events: &[Event],
    actor: &Actor,
) -> Result<Webhook> {
    text::at_most("url", url.as_str(), 2000)?;
    if Webhook::of_project(tx, project.id).await?.len() >= MAX_PER_PROJECT {
        return Err(Problem::conflict(phrase!("too-many-webhooks", max_per_project = MAX_PER_PROJECT)));
    }
    let id = WebhookId::generate();
    let secret = format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
    sql!(
        "INSERT INTO dp_webhooks (id, project_id, url, secret, created_at, events) VALUES ($1, $2, $3, $4, $5, $6)", id, project.id, url.as_str(), secret, tx.now, (!events.is_empty()).then_some(Json(events))
    )
    .run(tx)
    .await?;
    let webhook = Webhook::load(tx, id).await?;
    audit::record_admin(tx, project.workspace_id, Action::WebhookAdded, actor, &webhook.host()).await?;
    Ok(webhook)
}
