//! From a project key to a caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use mcp_core::{Caller, ProjectClaim, lock};
use storage::sql;

use super::Directory;
use super::keys::{KEY_PREFIX, Key};
use super::tokens::hash;
use crate::db::{seconds_after, transact};
use crate::model::{KeyId, NAME, ProjectId, Result};

/// Under a second, so that a revoked key is refused on every replica within one.
const TRUST_FOR: Duration = Duration::from_millis(800);
/// From here one call checks the key again while the others go on.
const REFRESH_AFTER: Duration = Duration::from_millis(400);
const LAST_USE_PRECISION_SECONDS: u32 = 60;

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
        Some(Self { project: caller.project()?.id.into(), key: caller.claim().cloned() })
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

pub fn caller(project: ProjectId, workspace: &str, name: &str, scopes: &[String]) -> Caller {
    let domains = scopes.iter().map(String::as_str).chain([NAME]);
    Caller::new(format!("project:{project}"), format!("{workspace}/{name}"), domains)
        .with_claim(ProjectClaim::new(project.into(), workspace, name))
}

impl Key {
    fn verdict(&self) -> Verdict {
        if self.project_archived_at.is_some() {
            return Err(format!(
                "This key's project, {}, is archived. An admin can restore it.",
                self.project
            ));
        }
        let in_use = KeyInUse { id: self.id, name: self.label.as_deref().unwrap_or(&self.prefix).into() };
        Ok(caller(self.project_id, &self.workspace, &self.project, &self.scopes).with_claim(in_use))
    }
}

impl Directory {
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

    /// Has the next call with any key check it again, after a key was revoked or a project archived.
    pub fn forget_checked_keys(&self) {
        self.key_cache.clear();
    }
}
