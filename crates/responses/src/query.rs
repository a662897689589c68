//! A question and its search options.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

const MAX_DOMAINS: usize = 100;

/// Which profile answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    Standard,
    Detailed,
    Quick,
}

/// What is left unset comes from `search.defaults`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Query {
    /// The question, with the context that it needs.
    #[schemars(length(min = 1, max = 100_000))]
    pub query: String,
    /// Prefer sources from this many last days.
    #[schemars(range(min = 0))]
    pub recency_days: Option<f64>,
    /// Cite at most this many sources.
    #[schemars(range(min = 1))]
    pub max_results: Option<u32>,
    /// Search only these sites, like example.com.
    pub domains: Option<Vec<String>>,
}

impl Query {
    pub fn new(question: impl Into<String>) -> Self {
        Self { query: question.into(), ..Self::default() }
    }
}

/// The bare hosts that the API's filter takes, from however people write sites.
pub(crate) fn hosts(domains: &[String]) -> Result<Vec<String>, &'static str> {
    let host = |domain: &String| {
        let site = domain
            .trim()
            .split_once("://")
            .map_or(domain.trim(), |(_, rest)| rest)
            .trim_start_matches(['*', '.']);
        let host = Url::parse(&format!("https://{site}")).ok()?.host_str()?.trim_end_matches('.').to_owned();
        (!host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c)))
            .then_some(host)
    };
    let hosts: Option<Vec<_>> = domains.iter().map(host).collect();
    hosts.filter(|hosts| hosts.len() <= MAX_DOMAINS).ok_or("must be at most 100 host names, like example.com")
}
