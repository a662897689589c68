//! The part of runs in `/readyz` and `/metrics`.

use std::time::{Duration, Instant};

use mcp_core::{Gauge, Health, async_trait};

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

    async fn trouble(&self) -> Option<String> {
        if self.calls_need_database() { self.database_trouble().await } else { None }
    }

    /// A probe would make the default file, which this server may never use.
    async fn gauges(&self) -> Vec<Gauge> {
        let is_watched = self.calls_need_database() || self.0.database.is_named();
        if is_watched { vec![self.database_gauge().await] } else { Vec::new() }
    }
}

impl Runs {
    fn calls_need_database(&self) -> bool {
        let settings = self.settings();
        settings.daily_budget_usd.or(settings.caller_daily_budget_usd).is_some()
            || !settings.project_daily_budgets_usd.is_empty()
            || settings.results_kept_for().is_some()
    }

    /// [`Self::database_trouble`], for `/metrics`.
    pub async fn database_gauge(&self) -> Gauge {
        let is_up = self.database_trouble().await.is_none();
        Gauge::new("runs_database_up", "Whether the database of runs takes writes", is_up.into())
    }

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
