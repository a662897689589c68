//! A form that is sent twice, by a second press or a reload, acts once and gets the same response twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, to_bytes};
use axum::http;
use axum::response::Response;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use mcp_core::lock;

use crate::model::{Problem, Result};
use crate::services::Services;
use crate::words::phrase;

/// A response may show a new key, so it is kept briefly, and in memory alone.
const KEPT_FOR: Duration = Duration::from_secs(600);
const MAX_KEPT: usize = 1000;

type Outcome = Result<Option<http::Response<Bytes>>>;

#[derive(Clone, Default)]
pub struct Replays(Arc<Mutex<HashMap<String, Kept>>>);

struct Kept {
    since: Instant,
    outcome: Shared<BoxFuture<'static, Outcome>>,
}

impl Replays {
    /// `None` if the submission has been acted on, but not by this process or not lately. Only the database
    /// can know that.
    pub async fn run_once(
        &self,
        services: Option<Arc<Services>>,
        submission: String,
        act: impl Future<Output = Response> + Send + 'static,
    ) -> Result<Option<Response>> {
        let outcome = {
            let mut kept = lock(&self.0);
            kept.retain(|_, kept| kept.since.elapsed() < KEPT_FOR);
            match kept.get(&submission) {
                Some(earlier) => earlier.outcome.clone(),
                None => {
                    // A task of its own, since a second press makes the browser drop the first request.
                    let task = tokio::spawn(self.clone().run(services, submission.clone(), act));
                    let failed = |_| Err(Problem::unavailable(phrase!("change-failed")));
                    let outcome = task.map(move |ended| ended.unwrap_or_else(failed)).boxed().shared();
                    if kept.len() < MAX_KEPT {
                        kept.insert(submission, Kept { since: Instant::now(), outcome: outcome.clone() });
                    }
                    outcome
                }
            }
        };
        Ok(outcome.await?.map(|response| response.map(Body::from)))
    }

    async fn run(
        self,
        services: Option<Arc<Services>>,
        submission: String,
        act: impl Future<Output = Response>,
    ) -> Outcome {
        let attempt = async {
            if let Some(services) = &services
                && !services.directory.claim_submission(submission.clone()).await?
            {
                return Ok(None);
            }
            let (parts, body) = act.await.into_parts();
            if let Some(services) = services.filter(|_| parts.status.as_u16() >= 400) {
                services.directory.release_submission(submission.clone()).await?;
            }
            Ok(Some(http::Response::from_parts(parts, to_bytes(body, usize::MAX).await.unwrap_or_default())))
        };
        let outcome: Outcome = attempt.await;
        if !matches!(&outcome, Ok(Some(response)) if response.status().as_u16() < 400) {
            lock(&self.0).remove(&submission);
        }
        outcome
    }
}
