//! The part of runs in `/readyz`.

use std::time::{Duration, Instant};

use mcp_core::{Health, async_trait};

use crate::Runs;

/// Anyone can ask for `/readyz`, so a probe's result stands for this long.
const PROBE_STANDS: Duration = Duration::from_millis(500);
/// Under the time that a probe gives us.
const TIME_LIMIT: Duration = Duration::from_millis(1500);

#[async_trait]
impl Health for Runs {
    async fn is_ready(&self) -> bool {
        self.trouble().await.is_none()
    }

    /// Without a budget or kept results, calls do not need the database.
    async fn trouble(&self) -> Option<String> {
        let settings = self.settings();
        let is_needed = settings.daily_budget_usd.or(settings.caller_daily_budget_usd).is_some()
            || !settings.project_daily_budgets_usd.is_empty()
            || settings.results_kept_for().is_some();
        if is_needed { self.database_trouble().await } else { None }
    }
}

impl Runs {
    /// In words that anyone may read. The cause itself goes to the log.
    pub async fn database_trouble(&self) -> Option<String> {
        let mut probed = self.0.probed.lock().await;
        if probed.is_none_or(|(at, _)| at.elapsed() > PROBE_STANDS) {
            let outcome = tokio::time::timeout(TIME_LIMIT, self.flush()).await;
            *probed = Some((Instant::now(), matches!(outcome, Ok(Ok(())))));
        }
        probed.filter(|(_, has_written)| !has_written).map(|_| "the database of runs takes no writes".into())
    }
}
