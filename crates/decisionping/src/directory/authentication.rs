//! From a project key to a caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use mcp_core::{Caller, ProjectClaim};
use storage::{Batcher, Db, Json, Turn, sql};

use super::Directory;
use super::key_cache::{Knowledge, Verdict};
use super::keys::{KEY_PREFIX, Key};
use super::tokens::hash;
use crate::db::{seconds_after, transact};
use crate::model::{KeyId, NAME, Problem, ProjectId, Result};

/// After a lookup that found a wrong key. It bounds the queries that strangers can cause.
const PAUSE_AFTER_WRONG_KEY: Duration = Duration::from_millis(100);
/// So many that a flood of wrong keys does not keep a real one waiting.
const KEYS_PER_QUERY: usize = 5000;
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
    pub expires_at: Option<Timestamp>,
}

impl Asker {
    pub fn key_expiry(&self) -> Option<Timestamp> {
        self.key.as_ref()?.expires_at
    }

    pub fn of(caller: &Caller) -> Option<Self> {
        Some(Self { project: caller.project()?.id.into(), key: caller.claim().cloned() })
    }
}

impl From<ProjectId> for Asker {
    fn from(project: ProjectId) -> Self {
        Self { project, key: None }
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
        if let Some(expiry) = self.expires_at.filter(|_| self.has_expired()) {
            return Err(format!(
                "The key {}… of the project {} expired at {expiry:.0}. An admin can create a new one.",
                self.prefix, self.project
            ));
        }
        let name = self.label.as_deref().unwrap_or(&self.prefix).into();
        let in_use = KeyInUse { id: self.id, name, expires_at: self.expires_at };
        Ok(caller(self.project_id, &self.workspace, &self.project, &self.scopes).with_claim(in_use))
    }
}

/// Finds unrevoked keys by their hash, with one query for all who ask at once.
pub(super) type KeyLookup = Batcher<String, Option<Key>, Problem>;

/// One for keys that have been seen to be real, and one for all others.
pub(super) fn lookups(db: &Db) -> [KeyLookup; 2] {
    [Duration::ZERO, PAUSE_AFTER_WRONG_KEY].map(|pause| {
        let db = db.clone();
        Batcher::reading(KEYS_PER_QUERY, move |hashes: Vec<String>| {
            let db = db.clone();
            async move {
                let unrevoked =
                    Key::select().and("WHERE k.hash IN each(?) AND k.revoked_at IS NULL", &Json(&hashes));
                let keys: Vec<Key> = unrevoked.readable(&mut db.read().await?).await?;
                let found: Vec<_> =
                    hashes.iter().map(|hash| keys.iter().find(|key| key.hash == *hash).cloned()).collect();
                if found.iter().any(Option::is_none) {
                    tokio::time::sleep(pause).await;
                }
                Ok(found.into_iter().map(Ok).collect())
            }
        })
    })
}

impl Directory {
    /// Why [`Self::authenticate`] has just refused a key that is neither wrong nor revoked.
    pub fn why_refused(&self, secret: &str) -> Option<String> {
        self.key_cache.why_refused(&hash(secret))
    }

    pub async fn authenticate(&self, secret: &str) -> Result<Option<Caller>> {
        if !secret.starts_with(KEY_PREFIX) {
            return Ok(None);
        }
        let hash = hash(secret);
        let checked = Instant::now();
        let key = match self.key_cache.get(&hash) {
            Knowledge::Trusted(caller) => return Ok(Some(caller)),
            Knowledge::Wrong => return Ok(None),
            Knowledge::Familiar => self.familiar_keys.call(Turn::apart(), hash.clone()).await?,
            Knowledge::Strange => self.strange_keys.call(Turn::apart(), hash.clone()).await?,
        };
        let verdict = key.as_ref().map(Key::verdict);
        self.key_cache.set(hash, verdict.clone(), checked);
        let Some(Ok(found)) = verdict else { return Ok(None) };
        let is_stale = |used| seconds_after(used, LAST_USE_PRECISION_SECONDS) < Timestamp::now();
        if let Some(Key { id, project_id, .. }) = key.filter(|key| key.last_used_at.is_none_or(is_stale)) {
            // In the background: reading must go on when the disk is full.
            let db = self.db.clone();
            tokio::spawn(async move {
                transact!(db, project_id.into(), |tx| Ok(sql!(
                    "UPDATE dp_keys SET last_used_at = $2 WHERE id = $1",
                    id,
                    tx.now
                )
                .run(tx)
                .await?))
            });
        }
        Ok(Some(found))
    }

    /// Has the next call with any key check it again, after a key was revoked or a project archived.
    pub fn forget_checked_keys(&self) {
        self.key_cache.doubt_all();
    }
}
