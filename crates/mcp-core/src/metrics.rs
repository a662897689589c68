//! Prometheus metrics of one server.

use std::collections::HashMap;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Gauge;
use crate::tool::ToolOutcome;

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    refusals: Family<Labels<1>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 10))),
            refusals: Family::default(),
        }
    }
}

impl Metrics {
    pub fn record_call(&self, tool: &'static str, outcome: &ToolOutcome, duration: Duration) {
        let outcome = if outcome.is_ok() { "ok" } else { "error" };
        self.calls.get_or_create(&[("tool", tool), ("outcome", outcome)]).inc();
        self.durations.get_or_create(&[("tool", tool)]).observe(duration.as_secs_f64());
    }

    pub fn record_refusal(&self, code: &'static str) {
        self.refusals.get_or_create(&[("code", code)]).inc();
    }

    pub fn encode(&self, gauges: Vec<Gauge>) -> Result<String, std::fmt::Error> {
        let mut registry = Registry::with_prefix("mcpd");
        registry.register("tool_calls", "Finished tool calls", self.calls.clone());
        registry.register("tool_call_seconds", "Duration of tool calls", self.durations.clone());
        registry.register(
            "http_refusals",
            "Requests refused before reaching a handler",
            self.refusals.clone(),
        );
        let mut families = HashMap::new();
        for Gauge { name, help, labels, value } in gauges {
            if labels.is_empty() {
                registry.register(name, help, gauge::ConstGauge::new(value));
                continue;
            }
            let family = families.entry(name).or_insert_with(|| {
                let family = Family::<Vec<(&'static str, String)>, gauge::Gauge>::default();
                registry.register(name, help, family.clone());
                family
            });
            family.get_or_create(&labels).set(value);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }
}
