//! The one retry rule.

use std::time::Duration;

use tokio::time::Instant;

use crate::Error;

const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_DEADLINE: Duration = Duration::from_secs(365 * 86_400);

/// Up to `max_retries` further attempts, all inside one deadline.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Retry {
    pub max_retries: u32,
    pub deadline: Instant,
    /// The first pause; it doubles each time, with jitter.
    pub first_backoff: Duration,
    /// Shortens any pause, even one that the provider asked for. By default none is shortened.
    pub longest_pause: Duration,
}

impl Retry {
    pub fn new(max_retries: u32, time_limit: Duration) -> Self {
        let deadline = Instant::now() + time_limit.min(LONGEST_DEADLINE);
        Self {
            max_retries,
            deadline,
            first_backoff: Duration::from_millis(300),
            longest_pause: Duration::MAX,
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// How long to pause before the next attempt, or the error to give up with. A pause that would pass
    /// the deadline is not waited for.
    pub fn pause_after(&self, mut error: Error, retries_made: u32) -> Result<Duration, Error> {
        let backoff = self.first_backoff.saturating_mul(1 << retries_made.min(20)).min(LONGEST_BACKOFF);
        let pause = backoff.mul_f64(rand::random_range(1.0..1.25)).max(error.retry_after.unwrap_or_default());
        let pause = pause.min(self.longest_pause);
        if error.retryable && retries_made < self.max_retries && pause < self.time_left() {
            return Ok(pause);
        }
        if let Some(wait) = error.retry_after.filter(|_| error.retryable) {
            error.message += &format!(" (it asks for a wait of {} s)", wait.as_millis() as f64 / 1000.0);
        }
        Err(error)
    }
}
