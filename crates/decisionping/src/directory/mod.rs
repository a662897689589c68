//! Who and what exists: workspaces, people, accounts, projects, keys, chats and webhooks.
//!
//! [`Directory`] reads them and signs people in. The functions that change them take a transaction and check
//! nobody's role: `admin` does that before it calls them.

pub mod accounts;
pub mod approvers;
pub mod authentication;
pub mod chats;
pub mod keys;
pub mod link_codes;
pub mod merging;
pub mod names;
mod passwords;
pub mod people;
pub mod policy;
pub mod projects;
pub mod roles;
pub mod rules;
pub mod sessions;
pub mod stale;
pub mod submissions;
pub mod tokens;
pub mod webhooks;
pub mod workspaces;

use storage::Db;

use self::authentication::KeyCache;
use self::passwords::Passwords;
use crate::model::Result;

pub struct Directory {
    db: Db,
    key_cache: KeyCache,
    passwords: Passwords,
}

impl Directory {
    /// Creates the default workspace if this is a new database.
    pub async fn open(db: Db) -> Result<Self> {
        let directory = Self { db, key_cache: KeyCache::default(), passwords: Passwords::default() };
        directory.ensure_default_workspace().await?;
        Ok(directory)
    }
}
