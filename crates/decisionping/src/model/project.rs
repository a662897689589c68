//! What an agent can do.

use std::time::Duration;

use async_trait::async_trait;

use super::error::Result;
use super::{Error, Upload};
use super::{Gate, GateQuestion, Notification, Question, Request, RequestId};

/// The longest that one wait over MCP or REST lasts.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(120);

/// One project's requests, in a local database or on a server. Nothing here can answer a request.
#[async_trait]
pub trait Project: Send + Sync {
    /// Returns once the request is on disk. A known `external_id` gives the existing request, or a
    /// conflict if the question differs.
    async fn ask(&self, question: Question) -> Result<Request>;

    async fn notify(&self, notification: Notification) -> Result<Request>;

    async fn get(&self, id: RequestId) -> Result<Request>;

    async fn find(&self, external_id: &str) -> Result<Request>;

    /// Returns when the request is settled, or still pending after `timeout`.
    async fn wait(&self, id: RequestId, timeout: Duration) -> Result<Request>;

    /// Cancelling twice succeeds; cancelling an answered or expired request is a conflict.
    async fn cancel(&self, id: RequestId, reason: Option<String>) -> Result<Request>;

    /// Opens a gate, or tries it. After an approval exactly one call is granted.
    async fn gate(&self, question: GateQuestion) -> Result<Gate>;

    /// Stores a file of up to 20 MiB, for [`Attachment::uploaded`](crate::Attachment::uploaded).
    async fn upload(&self, _name: &str, _content: Vec<u8>) -> Result<Upload> {
        Err(Error::invalid("This project takes no files."))
    }
}

/// Waits, but gives the current state as soon as `closing` completes.
pub(crate) async fn wait_until_closing(
    project: &dyn Project,
    id: RequestId,
    timeout: Duration,
    closing: impl Future<Output = ()>,
) -> Result<Request> {
    tokio::select! {
        settled = project.wait(id, timeout.min(MAX_WAIT)) => settled,
        () = closing => project.get(id).await,
    }
}
