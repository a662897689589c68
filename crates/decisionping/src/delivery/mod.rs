//! Getting what is in the outbox to its chat or webhook.
//!
//! A job is claimed with a lease on its destination, sent outside any transaction, and then recorded. The
//! same lease, held a little longer, paces the destination. So every job is sent at least once, and one
//! destination never waits for another.

mod attempts;
pub mod backlog;
mod claiming;
mod digests;
mod enclosures;
pub mod linking;
mod reachability;
mod rota;
mod sender;
mod webhook_client;
pub mod webhooks;
pub mod worker;

use storage::{Db, Turn};
use url::Url;

pub use self::enclosures::MESSAGE_FILE;
pub use self::sender::{DeliveryError, Message, Sender, Sent};
use self::webhook_client::WebhookClient;
use crate::files::Files;
use crate::settings::Settings;

pub struct Deliveries {
    db: Db,
    files: Files,
    public_url: Option<Url>,
    /// The public URL, or else the address that the server listens on.
    pub site_url: Option<Url>,
    /// The turns of claiming jobs and of recording attempts.
    claiming: Turn,
    recording: Turn,
    pub webhook_client: WebhookClient,
}

impl Deliveries {
    pub fn new(db: Db, files: Files, settings: &Settings) -> Self {
        Self {
            db,
            files,
            public_url: settings.public_url.clone(),
            site_url: settings.public_url.clone().or(settings.local_url.clone()),
            claiming: Turn::apart(),
            recording: Turn::apart(),
            webhook_client: WebhookClient::new(&settings.webhooks),
        }
    }
}

/// `path` on `site`, which may have a path of its own.
pub fn link(site: &Option<Url>, path: &str) -> Option<String> {
    Some(site.as_ref()?.as_str().trim_end_matches('/').to_owned() + path)
}
