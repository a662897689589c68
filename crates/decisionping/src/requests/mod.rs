//! A request from its asking to its settling, and reading it afterwards.

pub mod answers;
pub mod asking;
pub mod chat_answers;
pub mod content;
mod feed;
mod gates;
pub mod history;
pub mod inbox;
pub mod record;
mod retention;
pub mod settling;
mod summary;
mod timers;
pub mod votes;
mod waiting;

use std::time::Duration;

use storage::{Batcher, Db};
use tokio::sync::broadcast;

use self::asking::Draft;
use self::record::Record;
use crate::db::transact;
use crate::model::{Error, Request, RequestId, WorkspaceId};

const LINGER_BEFORE_FLUSH: Duration = Duration::from_millis(2);

pub struct Requests {
    db: Db,
    lookups: Batcher<RequestId, Record, Error>,
    drafts: Batcher<Draft, Request, Error>,
    changed_workspaces: broadcast::Sender<WorkspaceId>,
}

impl Requests {
    pub fn new(db: Db) -> Self {
        let (reader, writer) = (db.clone(), db.clone());
        let lookups = Batcher::start(Duration::ZERO, move |ids: Vec<RequestId>| {
            let db = reader.clone();
            async move { record::load_each(&mut db.read().await?, &ids).await }
        });
        let drafts = Batcher::start(LINGER_BEFORE_FLUSH, move |drafts| {
            let db = writer.clone();
            async move { transact!(db, |tx| asking::create_all(tx, drafts).await) }
        });
        Self { db, lookups, drafts, changed_workspaces: broadcast::Sender::new(feed::CHANGES_KEPT) }
    }
}
