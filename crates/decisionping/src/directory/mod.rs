//! Who and what exists: workspaces, people, accounts, projects, keys, chats and webhooks.
//!
//! [`Directory`] reads them and signs people in. The functions that change them take a transaction and check
//! nobody's role: `admin` does that before it calls them.

pub mod accounts;
pub mod approvers;
pub mod authentication;
pub mod chats;
mod key_cache;
pub mod keys;
pub mod languages;
pub mod link_codes;
pub mod merging;
pub mod names;
mod passwords;
pub mod people;
pub mod policy;
pub mod projects;
pub mod resets;
pub mod roles;
pub mod rules;
pub mod sessions;
pub mod stale;
pub mod submissions;
pub mod tokens;
pub mod webhooks;
pub mod workspaces;

use storage::{Db, Turn};

use self::authentication::KeyLookup;
use self::key_cache::KeyCache;
use self::passwords::Passwords;
use crate::model::Result;

pub struct Directory {
    db: Db,
    key_cache: KeyCache,
    familiar_keys: KeyLookup,
    strange_keys: KeyLookup,
    passwords: Passwords,
    /// The turn of pruning.
    housekeeping: Turn,
}

impl Directory {
    /// Creates the default workspace if this is a new database.
    pub async fn open(db: Db) -> Result<Self> {
        let [familiar_keys, strange_keys] = authentication::lookups(&db);
        let (key_cache, passwords) = Default::default();
        let directory =
            Self { db, key_cache, familiar_keys, strange_keys, passwords, housekeeping: Turn::apart() };
        directory.ensure_default_workspace().await?;
        Ok(directory)
    }
}
