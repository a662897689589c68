//! The domain's operations and their rules, over the database. No SQL lives outside this module and `db`.

pub mod accounts;
pub mod answers;
pub mod approvers;
pub mod asking;
pub mod audit;
pub mod chat_answers;
pub mod chats;
#[cfg(test)]
mod consent_test;
mod feed;
pub mod gates;
pub mod history;
pub mod inbox;
pub mod invitations;
pub mod keys;
pub mod leases;
pub mod merging;
pub mod names;
pub mod outbox;
pub mod passwords;
pub mod people;
pub mod policy;
pub mod projects;
pub mod record;
pub mod rules;
pub mod sessions;
pub mod settling;
pub mod stale;
pub mod standing;
pub mod submissions;
pub mod sweep;
pub mod text;
pub mod tokens;
pub mod votes;
pub mod waiting;
pub mod webhooks;
pub mod workspaces;

use std::time::Duration;

use storage::{Batcher, Db};

use self::asking::Draft;
use self::keys::KeyCache;
use self::passwords::Passwords;
use self::record::Record;
use crate::db::transact;
use crate::error::Result;
use crate::ids::id;
use crate::{Error, Request, RequestId, Settings};

id!(pub WorkspaceId, "workspace");
id!(pub ProjectId, "project");
id!(pub PersonId, "person");
id!(pub KeyId, "key");
id!(pub ChatId, "chat");
id!(pub WebhookId, "webhook");
id!(pub JobId, "delivery");

/// The name of the workspace and of the project that exist without being set up.
pub const DEFAULT: &str = "default";
const LINGER_BEFORE_FLUSH: Duration = Duration::from_millis(2);

pub struct Store {
    pub db: Db,
    lookups: Batcher<RequestId, Record, Error>,
    drafts: Batcher<Draft, Request, Error>,
    changed_workspaces: tokio::sync::broadcast::Sender<WorkspaceId>,
    key_cache: KeyCache,
    passwords: Passwords,
}

impl Store {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let db = crate::db::open(settings).await?;
        let (reader, writer) = (db.clone(), db.clone());
        let lookups = Batcher::start(Duration::ZERO, move |ids: Vec<RequestId>| {
            let db = reader.clone();
            async move { record::load_each(&mut db.read().await?, &ids).await }
        });
        let drafts = Batcher::start(LINGER_BEFORE_FLUSH, move |drafts| {
            let db = writer.clone();
            async move { transact!(db, |tx| asking::create_all(tx, drafts).await) }
        });
        let store = Self {
            db,
            lookups,
            drafts,
            changed_workspaces: tokio::sync::broadcast::Sender::new(feed::CHANGES_KEPT),
            key_cache: KeyCache::default(),
            passwords: Passwords::default(),
        };
        store.ensure_default_workspace().await?;
        Ok(store)
    }
}
