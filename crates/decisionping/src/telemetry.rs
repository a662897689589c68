//! What operators are told of requests: counters, and log lines that hold no text of a question.

use mcp_core::{Counters, Histogram};
use tracing::Span;

use crate::model::RequestId;

/// They count what this process has committed. Transactions reach them as a companion of the database.
pub struct Meters {
    pub asked: Counters,
    pub outcomes: Counters,
    pub answer_seconds: Histogram,
    pub attempts: Counters,
}

impl Default for Meters {
    fn default() -> Self {
        let seconds = [5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14_400.0, 86_400.0];
        Self {
            asked: Counters::new(
                "decisionping_requests",
                "Requests created",
                "kind",
                &["confirmation", "choice", "text", "notification"],
            ),
            outcomes: Counters::new(
                "decisionping_outcomes",
                "Requests settled",
                "outcome",
                &["approved", "rejected", "answered", "expired", "cancelled"],
            ),
            answer_seconds: Histogram::new(
                "decisionping_answer_seconds",
                "Time from asking to the answer",
                seconds,
            ),
            attempts: Counters::new(
                "decisionping_send_attempts",
                "Attempts at messages and webhooks",
                "outcome",
                &["sent", "failed"],
            ),
        }
    }
}

/// The span of each log line about a request. Its level keeps it there when only warnings are logged.
pub fn span(request: RequestId) -> Span {
    tracing::warn_span!("request", id = %request)
}
