//! Metrics that a domain updates as things happen, and gives to its [`Domain`](crate::Domain).

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram;
use prometheus_client::registry::Registry;

/// A count for each value of one label. Clones share their counts.
#[derive(Clone)]
pub struct Counters {
    name: &'static str,
    help: &'static str,
    label: &'static str,
    counts: Family<[(&'static str, &'static str); 1], Counter>,
    values: &'static [&'static str],
}

impl Counters {
    /// Each of `values` is shown from the start, so that its first increase can be seen.
    pub fn new(
        name: &'static str,
        help: &'static str,
        label: &'static str,
        values: &'static [&'static str],
    ) -> Self {
        let counts = Family::<_, Counter>::default();
        values.iter().for_each(|value| drop(counts.get_or_create(&[(label, *value)])));
        Self { name, help, label, counts, values }
    }

    /// A value that was not declared is counted as `other`.
    pub fn add(&self, value: &str) {
        let value = self.values.iter().copied().find(|known| *known == value).unwrap_or("other");
        self.counts.get_or_create(&[(self.label, value)]).inc();
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register(self.name, self.help, self.counts.clone());
    }
}

/// Clones share their observations.
#[derive(Clone)]
pub struct Histogram {
    name: &'static str,
    help: &'static str,
    buckets: histogram::Histogram,
}

impl Histogram {
    pub fn new(name: &'static str, help: &'static str, bounds: impl IntoIterator<Item = f64>) -> Self {
        Self { name, help, buckets: histogram::Histogram::new(bounds) }
    }

    pub fn observe(&self, value: f64) {
        self.buckets.observe(value);
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register(self.name, self.help, self.buckets.clone());
    }
}
