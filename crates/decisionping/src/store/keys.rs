//! Project keys.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use mcp_core::{Caller, lock};
use storage::{Json, Query, Tx, row, sql};

use super::audit::{self, Action, Actor};
use super::projects::ProjectRow;
use super::tokens::{hash, random_text};
use super::{KeyId, ProjectId, Store, WorkspaceId, outbox, text};
use crate::db::{seconds_after, transact};
use crate::error::Result;
use crate::{Error, NAME};

const KEY_PREFIX: &str = "dp_";
const CALLER_PREFIX: &str = "project:";
const SHOWN_CHARACTERS: usize = 10;
/// Under a second, so that a revoked key is refused on every replica within one.
const TRUST_FOR: Duration = Duration::from_millis(800);
/// From here one call checks the key again while the others go on.
const REFRESH_AFTER: Duration = Duration::from_millis(400);
/// How many chat messages one revocation edits.
const MAX_MARKED: u32 = 1000;
const LAST_USE_PRECISION_SECONDS: u32 = 60;

row! {
    pub struct Key {
        id: KeyId = "k.id",
        project_id: ProjectId = "k.project_id",
        project: String = "p.name",
        workspace_id: WorkspaceId = "p.workspace_id",
        workspace: String = "w.name",
        prefix: String = "k.prefix",
        label: Option<String> = "k.label",
        /// The domains that it reaches besides DecisionPing.
        scopes: Json<Vec<String>> = "k.scopes",
        created_at: Timestamp = "k.created_at",
        last_used_at: Option<Timestamp> = "k.last_used_at",
        revoked_at: Option<Timestamp> = "k.revoked_at",
        project_archived_at: Option<Timestamp> = "p.archived_at",
    }
}

impl Key {
    fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!(
            "SELECT {columns} FROM dp_keys k JOIN dp_projects p ON p.id = k.project_id JOIN dp_workspaces w ON w.id = p.workspace_id"
        )
    }

    fn verdict(&self) -> Verdict {
        if self.project_archived_at.is_some() {
            return Err(format!(
                "This key's project, {}, is archived. An admin can restore it.",
                self.project
            ));
        }
        let in_use = KeyInUse { id: self.id, name: self.label.as_deref().unwrap_or(&self.prefix).into() };
        Ok(caller(self.project_id, format!("{}/{}", self.workspace, self.project), &self.scopes)
            .with_claim(in_use))
    }
}

/// The only time that a key's secret is known.
pub struct NewKey {
    pub id: KeyId,
    pub secret: String,
}

/// A project, and the key that its agent acts with.
#[derive(Clone)]
pub struct Asker {
    pub project: ProjectId,
    pub key: Option<KeyInUse>,
}

#[derive(Clone)]
pub struct KeyInUse {
    pub id: KeyId,
    /// Its label, or else its prefix.
    pub name: Arc<str>,
}

impl Asker {
    pub fn of(caller: &Caller) -> Option<Self> {
        Some(Self {
            project: caller.id().strip_prefix(CALLER_PREFIX)?.parse().ok()?,
            key: caller.claim().cloned(),
        })
    }
}

impl From<ProjectId> for Asker {
    fn from(project: ProjectId) -> Self {
        Self { project, key: None }
    }
}

#[derive(Default)]
pub(super) struct KeyCache(Mutex<HashMap<String, Cached>>);

/// A key's caller, or why a key that is real cannot be used.
type Verdict = std::result::Result<Caller, String>;

struct Cached {
    verdict: Verdict,
    checked: Instant,
    refreshing: bool,
}

impl KeyCache {
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    fn get(&self, hash: &str) -> Option<Caller> {
        let mut cache = lock(&self.0);
        let cached = cache.get_mut(hash)?;
        let age = cached.checked.elapsed();
        let must_check =
            age >= TRUST_FOR || (age >= REFRESH_AFTER && !std::mem::replace(&mut cached.refreshing, true));
        cached.verdict.as_ref().ok().filter(|_| !must_check).cloned()
    }

    fn set(&self, hash: String, verdict: Option<Verdict>, checked: Instant) {
        let mut cache = lock(&self.0);
        cache.retain(|known, cached| *known != hash && cached.checked.elapsed() < TRUST_FOR);
        cache.extend(verdict.map(|verdict| (hash, Cached { verdict, checked, refreshing: false })));
    }
}

pub fn caller(project: ProjectId, name: String, scopes: &[String]) -> Caller {
    Caller::new(format!("{CALLER_PREFIX}{project}"), name, scopes.iter().map(String::as_str).chain([NAME]))
}

impl Store {
    /// Why [`Self::authenticate`] has just refused a key that is neither wrong nor revoked.
    pub fn why_refused(&self, secret: &str) -> Option<String> {
        lock(&self.key_cache.0).get(&hash(secret))?.verdict.clone().err()
    }

    pub async fn authenticate(&self, secret: &str) -> Result<Option<Caller>> {
        if !secret.starts_with(KEY_PREFIX) {
            return Ok(None);
        }
        let hash = hash(secret);
        if let Some(caller) = self.key_cache.get(&hash) {
            return Ok(Some(caller));
        }
        let checked = Instant::now();
        let unrevoked = Key::select().and("WHERE k.hash = ? AND k.revoked_at IS NULL", &hash);
        let key: Option<Key> = unrevoked.first(&mut self.db.read().await?).await?;
        let verdict = key.as_ref().map(Key::verdict);
        self.key_cache.set(hash, verdict.clone(), checked);
        let Some(Ok(found)) = verdict else { return Ok(None) };
        let is_stale = |used| seconds_after(used, LAST_USE_PRECISION_SECONDS) < Timestamp::now();
        if let Some(Key { id, .. }) = key.filter(|key| key.last_used_at.is_none_or(is_stale)) {
            // In the background: reading must go on when the disk is full.
            let db = self.db.clone();
            tokio::spawn(async move {
                transact!(db, |tx| Ok(sql!("UPDATE dp_keys SET last_used_at = $2 WHERE id = $1", id, tx.now)
                    .run(tx)
                    .await?))
            });
        }
        Ok(Some(found))
    }

    pub async fn create_key(
        &self,
        project: ProjectId,
        label: Option<&str>,
        scopes: Vec<String>,
        actor: Actor,
    ) -> Result<NewKey> {
        let label = label.filter(|label| !label.trim().is_empty()).map(text::name).transpose()?;
        transact!(self.db, |tx| insert(tx, project, label, scopes, &actor).await)
    }

    /// The keys of one workspace, or of all.
    pub async fn keys(&self, workspace: Option<WorkspaceId>) -> Result<Vec<Key>> {
        let keys =
            Key::select().and("WHERE p.workspace_id = COALESCE(?, p.workspace_id) ORDER BY k.id", &workspace);
        Ok(keys.all(&mut self.db.read().await?).await?)
    }

    /// With `workspace`, only a key of that workspace.
    pub async fn revoke_key(&self, id: KeyId, workspace: Option<WorkspaceId>, actor: Actor) -> Result<Key> {
        let revoked = transact!(self.db, |tx| {
            let key =
                Key::select().and("WHERE k.id = ?", &id).and("AND w.id = COALESCE(?, w.id)", &workspace);
            let key: Key = key.one(tx, "key").await?;
            if key.revoked_at.is_none() {
                sql!("UPDATE dp_keys SET revoked_at = $2 WHERE id = $1", id, tx.now).run(tx).await?;
                let subject = format!("{}… of {}", key.prefix, key.project);
                audit::record_admin(tx, key.workspace_id, Action::KeyRevoked, &actor, &subject).await?;
                mark_questions(tx, &key).await?;
            }
            Ok(Key { revoked_at: key.revoked_at.or(Some(tx.now)), ..key })
        });
        self.key_cache.clear();
        self.db.subscriptions().wake_all();
        revoked
    }
}

/// Has the chats show that the key of a pending question is revoked.
async fn mark_questions(tx: &mut Tx, key: &Key) -> Result<()> {
    let shown = sql!(
        "SELECT id FROM dp_requests r WHERE project_id = $1 AND status = 'pending' AND key_id = $2
         AND EXISTS (SELECT 1 FROM dp_messages WHERE request_id = r.id) ORDER BY id DESC LIMIT {MAX_MARKED}",
        key.project_id,
        key.id
    );
    for request in shown.all(tx).await? {
        outbox::refresh_messages(tx, request).await?;
    }
    Ok(())
}

pub(super) async fn insert(
    tx: &mut Tx,
    project: ProjectId,
    label: Option<String>,
    scopes: Vec<String>,
    actor: &Actor,
) -> Result<NewKey> {
    let project = ProjectRow::load(tx, project).await?;
    if project.archived_at.is_some() {
        return Err(Error::conflict(format!("The project {} is archived.", project.name)));
    }
    let key = NewKey { id: KeyId::generate(), secret: format!("{KEY_PREFIX}{}", random_text(48)) };
    let prefix: String = key.secret.chars().take(SHOWN_CHARACTERS).collect();
    sql!(
        "INSERT INTO dp_keys (id, project_id, hash, prefix, label, scopes, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
        key.id,
        project.id,
        hash(&key.secret),
        prefix,
        label,
        Json(scopes),
        tx.now
    )
    .run(tx)
    .await?;
    let subject = format!("{prefix}… of {}", project.name);
    audit::record_admin(tx, project.workspace_id, Action::KeyCreated, actor, &subject).await?;
    Ok(key)
}
