//! A request from its asking to its settling, and reading it afterwards.

pub mod addressees;
pub mod answers;
pub mod asking;
pub mod chat_answers;
pub mod content;
pub mod draft;
mod feed;
pub mod fields;
mod gates;
pub mod history;
pub mod inbox;
mod next;
pub mod record;
mod retention;
pub mod search;
pub mod settling;
mod summary;
mod timers;
pub mod values;
pub mod votes;
mod waiting;

use std::time::Duration;

use futures::FutureExt;
use storage::{Batcher, Db};
use storage::{Subscriptions, Turn};

use self::answers::{Answered, Given};
use self::draft::Draft;
use self::record::Record;
use self::settling::Ending;
use crate::files::Files;
use crate::model::{Problem, Request, RequestId};

const LINGER_BEFORE_FLUSH: Duration = Duration::from_millis(2);

pub struct Requests {
    db: Db,
    files: Files,
    lookups: Batcher<RequestId, Record, Problem>,
    drafts: Batcher<Draft, Request, Problem>,
    answers: Batcher<Given, Answered, Problem>,
    endings: Batcher<Ending, Record, Problem>,
    /// Open inboxes, by workspace.
    inboxes: Subscriptions,
    /// The turn of timers and pruning.
    housekeeping: Turn,
}

impl Requests {
    pub fn new(db: Db, files: Files) -> Self {
        let reader = db.clone();
        let lookups = Batcher::reading(64, move |ids: Vec<RequestId>| {
            let db = reader.clone();
            let load = |mut conn| async move { record::load_each(&mut conn, &ids).await }.boxed();
            async move { db.read().await?.at_database(load).await? }
        });
        Self {
            lookups,
            drafts: Batcher::writing(db.clone(), Turn::apart(), LINGER_BEFORE_FLUSH, |tx, drafts| {
                Box::pin(asking::create_all(tx, drafts))
            }),
            answers: Batcher::writing(db.clone(), Turn::Person, Duration::ZERO, |tx, given| {
                Box::pin(answers::answer_all(tx, given))
            }),
            endings: Batcher::writing(db.clone(), Turn::apart(), LINGER_BEFORE_FLUSH, |tx, endings| {
                Box::pin(settling::end_all(tx, endings))
            }),
            inboxes: Subscriptions::default(),
            housekeeping: Turn::apart(),
            files,
            db,
        }
    }
}
