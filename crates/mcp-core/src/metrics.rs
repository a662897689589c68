//! Prometheus metrics of one server.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::{Domain, Gauge};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    refusals: Family<Labels<1>, Counter>,
    api_calls: Family<[(&'static str, String); 3], Counter>,
    api_durations: Family<[(&'static str, String); 1], Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            durations: Family::new_with_constructor(seconds),
            api_calls: Family::default(),
            api_durations: Family::new_with_constructor(seconds),
            refusals: Family::default(),
        }
    }
}

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.001, 4.0, 10))
}

impl Metrics {
    /// `route` is a pattern, such as `/api/v1/requests/{id}`.
    pub fn record_api_call(&self, domain: &str, route: &str, status: u16, duration: Duration) {
        self.api_calls
            .get_or_create(&[
                ("domain", domain.into()),
                ("route", route.into()),
                ("status", status.to_string()),
            ])
            .inc();
        self.api_durations.get_or_create(&[("route", route.into())]).observe(duration.as_secs_f64());
    }

    pub fn record_call(&self, tool: &'static str, succeeded: bool, duration: Duration) {
        let outcome = if succeeded { "ok" } else { "error" };
        self.calls.get_or_create(&[("tool", tool), ("outcome", outcome)]).inc();
        self.durations.get_or_create(&[("tool", tool)]).observe(duration.as_secs_f64());
    }

    pub fn record_refusal(&self, code: &'static str) {
        self.refusals.get_or_create(&[("code", code)]).inc();
    }

    pub fn encode(&self, domains: &[Domain], gauges: Vec<Gauge>) -> Result<String, std::fmt::Error> {
        let mut registry = Registry::with_prefix("mcpd");
        registry.register("tool_calls", "Finished tool calls", self.calls.clone());
        registry.register("tool_call_seconds", "Duration of tool calls", self.durations.clone());
        registry.register(
            "http_refusals",
            "Requests refused before reaching a handler",
            self.refusals.clone(),
        );
        registry.register("api_calls", "Calls of REST and /v1 routes", self.api_calls.clone());
        registry.register("api_call_seconds", "Time until their status is known", self.api_durations.clone());
        for domain in domains {
            domain.counters.iter().for_each(|counters| counters.register(&mut registry));
            domain.histograms.iter().for_each(|histogram| histogram.register(&mut registry));
        }
        let (mut families, mut unlabelled) = (HashMap::new(), BTreeMap::new());
        for Gauge { name, help, labels, value } in gauges {
            if labels.is_empty() {
                // Two domains may each say whether what they share is up.
                let (_, lowest) = unlabelled.entry(name).or_insert((help, value));
                *lowest = value.min(*lowest);
                continue;
            }
            let family = families.entry(name).or_insert_with(|| {
                let family = Family::<Vec<(&'static str, String)>, gauge::Gauge>::default();
                registry.register(name, help, family.clone());
                family
            });
            family.get_or_create(&labels).set(value);
        }
        for (name, (help, value)) in unlabelled {
            registry.register(name, help, gauge::ConstGauge::new(value));
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }
}
