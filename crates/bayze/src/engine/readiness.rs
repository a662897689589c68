//! Bayze's part in `/readyz` and `/metrics`.

use mcp_core::{Gauge, Health, async_trait};

use super::Engine;

pub struct Readiness(pub Engine);

#[async_trait]
impl Health for Readiness {
    async fn is_ready(&self) -> bool {
        self.trouble().await.is_none()
    }

    async fn trouble(&self) -> Option<String> {
        let settings = self.0.settings();
        let ledger = self.0.0.ledger(&settings)?;
        if settings.daily_budget().is_some() {
            ledger.database_trouble().await
        } else {
            ledger.trouble().await
        }
    }

    async fn gauges(&self) -> Vec<Gauge> {
        let settings = self.0.settings();
        match self.0.0.ledger(&settings) {
            Some(ledger) if settings.daily_budget().is_some() => vec![ledger.database_gauge().await],
            Some(ledger) => ledger.gauges().await,
            None => Vec::new(),
        }
    }
}
