//! What has yet to be sent, the messages that have been, and the leases that let one process at a time send
//! to a destination or listen to a bot.

pub mod digests;
pub mod jobs;
pub mod leases;
pub mod log;
pub mod messages;
pub mod queues;
pub mod topics;

use storage::Db;

pub struct Outbox {
    db: Db,
}

impl Outbox {
    pub fn new(db: Db) -> Self {
        Self { db }
    }
}

/// SQL for the [`Cause`](crate::words::Cause) of a row of `dp_outbox`.
pub const CAUSE: &str = "COALESCE(error_phrase, '') || '\n' || error";
