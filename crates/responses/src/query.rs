//! A question and its search options.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use url::Url;

const MAX_DOMAINS: usize = 100;

/// Which profile answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    Standard,
    Detailed,
    Quick,
    /// For many minutes, in the vendor's background mode.
    Research,
}

impl Depth {
    #[cfg(feature = "cli")]
    pub(crate) const ALL: [Self; 4] = [Self::Standard, Self::Detailed, Self::Quick, Self::Research];

    /// The name of its tool and of its profile.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Standard => "answer",
            Self::Detailed => "answer_detailed",
            Self::Quick => "answer_quick",
            Self::Research => "research",
        }
    }
}

/// What is left unset comes from `search.defaults`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Query {
    /// The question, with the context that it needs.
    #[schemars(length(min = 1, max = 100_000))]
    pub query: String,
    /// Prefer sources from this many last days.
    pub recency_days: Option<f64>,
    /// A hint of how many sources to consult, from 1 to 10.
    #[serde(default, deserialize_with = "any_number")]
    #[schemars(with = "Option<f64>")]
    pub max_results: Option<u32>,
    /// Search only these sites, like example.com.
    pub domains: Option<Vec<String>>,
}

impl Query {
    pub fn new(question: impl Into<String>) -> Self {
        Self { query: question.into(), ..Self::default() }
    }

    /// What openai-responses-mcp would take, but is probably not meant.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let odd_count = self.max_results.filter(|count| !(1..=10).contains(count));
        let warnings = [
            odd_count.map(|_| "max_results is usually from 1 to 10. It is only a hint: policy.max_citations limits the citations."),
            self.recency_days.filter(|days| *days < 0.0).map(|_| "recency_days is negative, so it was ignored."),
        ];
        warnings.into_iter().flatten().map(Into::into).collect()
    }
}

fn any_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<f64>::deserialize(deserializer)?.map(|number| number.ceil() as u32))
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
