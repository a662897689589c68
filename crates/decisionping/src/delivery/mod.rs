//! Getting what is in the outbox to its chat or webhook.
//!
//! A job is claimed with a lease on its destination, sent outside any transaction, and then recorded. The
//! same lease, held a little longer, paces the destination. So every job is sent at least once, and one
//! destination never waits for another.

mod attempts;
pub mod backlog;
mod claiming;
pub mod linking;
mod reachability;
mod rota;
mod sender;
mod webhook_client;
pub mod webhooks;
pub mod worker;

use storage::{Db, Turn};

pub use self::sender::{DeliveryError, Message, Sender, Sent};
use self::webhook_client::WebhookClient;
use crate::settings::WebhookSettings;

pub struct Deliveries {
    db: Db,
    /// The turns of claiming jobs and of recording attempts.
    claiming: Turn,
    recording: Turn,
    pub webhook_client: WebhookClient,
}

impl Deliveries {
    pub fn new(db: Db, settings: &WebhookSettings) -> Self {
        Self {
            db,
            claiming: Turn::apart(),
            recording: Turn::apart(),
            webhook_client: WebhookClient::new(settings),
        }
    }
}
