//! Project keys.

use jiff::{SignedDuration, Timestamp};
use storage::{Conn, Json, Query, Tx, row, sql};

use super::Directory;
use super::projects::ProjectRow;
use super::tokens::{hash, random_text};
use crate::audit::{self, Action, Actor};
use crate::db::after;
use crate::model::{KeyId, Problem, ProjectId, Result, WorkspaceId};
use crate::words::phrase;

pub(super) const KEY_PREFIX: &str = "dp_";
const LONGEST_LIFE: SignedDuration = SignedDuration::from_hours(24 * 36_525);
const SHOWN_CHARACTERS: usize = 10;

row! {
    pub struct Key {
        id: KeyId = "k.id",
        project_id: ProjectId = "k.project_id",
        project: String = "p.name",
        workspace_id: WorkspaceId = "p.workspace_id",
        workspace: String = "w.name",
        hash: String = "k.hash",
        prefix: String = "k.prefix",
        label: Option<String> = "k.label",
        /// The domains that it reaches besides DecisionPing.
        scopes: Json<Vec<String>> = "k.scopes",
        created_at: Timestamp = "k.created_at",
        last_used_at: Option<Timestamp> = "k.last_used_at",
        revoked_at: Option<Timestamp> = "k.revoked_at",
        expires_at: Option<Timestamp> = "k.expires_at",
        project_archived_at: Option<Timestamp> = "p.archived_at",
        /// The database's clock when the row was read.
        read_at: Timestamp = "db_now()",
    }
}

impl Key {
    pub async fn load(conn: &mut Conn, id: KeyId) -> Result<Self> {
        Ok(Self::select().and("WHERE k.id = ?", &id).one(conn, "key").await?)
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= self.read_at)
    }

    pub(super) fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!(
            "SELECT {columns} FROM dp_keys k JOIN dp_projects p ON p.id = k.project_id JOIN dp_workspaces w ON w.id = p.workspace_id"
        )
    }
}

/// The only time that a key's secret is known.
pub struct NewKey {
    pub id: KeyId,
    pub secret: String,
    pub expires_at: Option<Timestamp>,
}

impl Directory {
    /// The keys of one workspace, or of all.
    pub async fn keys(&self, workspace: Option<WorkspaceId>) -> Result<Vec<Key>> {
        let keys =
            Key::select().and("WHERE p.workspace_id = COALESCE(?, p.workspace_id) ORDER BY k.id", &workspace);
        Ok(keys.all(&mut self.db.read().await?).await?)
    }
}

pub async fn insert(
    tx: &mut Tx,
    project: ProjectId,
    label: Option<String>,
    scopes: Vec<String>,
    lifetime: Option<SignedDuration>,
    actor: &Actor,
) -> Result<NewKey> {
    let project = ProjectRow::load(tx, project).await?;
    if project.archived_at.is_some() {
        return Err(Problem::conflict(phrase!("project-is-archived", name = project.name)));
    }
    if lifetime.is_some_and(|lifetime| !(SignedDuration::from_secs(1)..=LONGEST_LIFE).contains(&lifetime)) {
        return Err(Problem::invalid(phrase!("key-lifetime")));
    }
    let expires_at = lifetime.map(|lifetime| after(tx.now, lifetime.unsigned_abs()));
    let key =
        NewKey { id: KeyId::generate(), secret: format!("{KEY_PREFIX}{}", random_text(48)), expires_at };
    let prefix: String = key.secret.chars().take(SHOWN_CHARACTERS).collect();
    sql!(
        "INSERT INTO dp_keys (id, project_id, hash, prefix, label, scopes, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        key.id,
        project.id,
        hash(&key.secret),
        prefix,
        label,
        Json(scopes),
        tx.now,
        expires_at
    )
    .run(tx)
    .await?;
    let named = phrase!("event-key", prefix, project = project.name);
    let subject = expires_at
        .map_or(named.clone(), |expiry| phrase!("event-until", key = named, time = format!("{expiry:.0}")));
    audit::record_admin(tx, project.workspace_id, Action::KeyCreated, actor, &subject).await?;
    Ok(key)
}

pub async fn revoke(tx: &mut Tx, key: Key, actor: &Actor) -> Result<Key> {
    sql!("UPDATE dp_keys SET revoked_at = $2 WHERE id = $1", key.id, tx.now).run(tx).await?;
    let subject = phrase!("event-key", prefix = key.prefix, project = key.project);
    audit::record_admin(tx, key.workspace_id, Action::KeyRevoked, actor, &subject).await?;
    Ok(Key { revoked_at: Some(tx.now), ..key })
}
