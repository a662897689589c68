//! Reading the settings from files and from openai-responses-mcp's variables.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use mcp_core::config::{Config, ConfigError, Issue, KeyRef, Section, expand_home, parse_http_url};
use serde_json::{Value, json};

use crate::{NAME, Runs, Settings, query};

const VARIABLES: [(&str, &str); 8] = [
    ("MODEL_ANSWER", "model_profiles.answer.model"),
    ("ANSWER_EFFORT", "model_profiles.answer.reasoning_effort"),
    ("ANSWER_VERBOSITY", "model_profiles.answer.verbosity"),
    ("OPENAI_API_TIMEOUT", "request.timeout_ms"),
    ("OPENAI_MAX_RETRIES", "request.max_retries"),
    ("MAX_CITATIONS", "policy.max_citations"),
    ("SEARCH_RECENCY_DAYS", "search.defaults.recency_days"),
    ("SEARCH_MAX_RESULTS", "search.defaults.max_results"),
];
const RETIRED_KEYS: [&str; 3] =
    ["server.transport", "policy.prefer_search_when_unsure", "policy.require_dates_iso"];

/// Settings, and where they came from.
#[non_exhaustive]
pub struct Loaded {
    pub settings: Settings,
    /// What was ignored.
    pub warnings: Vec<String>,
    pub file: Option<PathBuf>,
    /// The variables that took effect.
    pub variables: Vec<String>,
    /// The budgets and the record that `ask` uses, if the host sets them.
    pub runs: Option<Runs>,
}

impl Settings {
    /// The `responses` section or file, else `~/.config/openai-responses-mcp/config.yaml`, else the defaults.
    pub fn load(config: &Config) -> Result<Loaded, ConfigError> {
        let mut section =
            config.section(NAME, Some(expand_home("~/.config/openai-responses-mcp/config.yaml")))?;
        let mut warnings = Vec::new();
        for (variable, key) in VARIABLES {
            let Some(value) = std::env::var(variable).ok().filter(|value| !value.trim().is_empty()) else {
                continue;
            };
            let alone = key.rsplit('.').fold(json!(value.trim()), |inner, name| json!({name: inner}));
            let reading = Section::from_value(NAME, alone).read::<Self>();
            match reading
                .issues
                .into_iter()
                .chain(reading.settings.iter().flat_map(Self::unusual_numbers))
                .next()
            {
                None => section.set_from_variable(key, value.trim(), variable),
                Some(issue) => warnings.push(format!("{variable} is ignored: it {}", issue.message)),
            }
        }
        let settings = Self { secrets: config.secrets(&section), ..Self::check(&section, &mut warnings)? };
        Ok(Loaded {
            settings,
            warnings,
            runs: None,
            file: section.file().map(Into::into),
            variables: section.override_origins().map(Into::into).collect(),
        })
    }

    /// Settings in the shape of the file, with no variables read.
    pub fn from_value(settings: Value) -> Result<Self, ConfigError> {
        Self::check(&Section::from_value(NAME, settings), &mut Vec::new())
    }

    fn check(section: &Section, warnings: &mut Vec<String>) -> Result<Self, ConfigError> {
        let reading = section.read::<Self>();
        let mut issues = Vec::new();
        for issue in reading.issues {
            if RETIRED_KEYS.contains(&issue.path.as_str()) {
                issues.push(Issue::new(issue.path, "is retired; remove it"));
            } else if issue.unknown_key && section.has_own_file() {
                warnings.push(format!("ignored {issue}"));
            } else {
                issues.push(issue);
            }
        }
        issues.extend(reading.settings.iter().flat_map(Self::further_issues));
        let unusual = reading.settings.iter().flat_map(Self::unusual_numbers);
        warnings.extend(unusual.map(|issue| format!("{issue}, but is taken as it is")));
        reading.settings.filter(|_| issues.is_empty()).ok_or_else(|| section.error(issues))
    }

    /// openai-responses-mcp takes these from its file, and ignores them in a variable.
    fn unusual_numbers(&self) -> Vec<Issue> {
        let numbers = [
            ("request.max_retries", self.request.max_retries, 0),
            ("policy.max_citations", self.policy.max_citations, 1),
            ("search.defaults.max_results", self.search.defaults.max_results, 1),
        ];
        let unusual = numbers.into_iter().filter(|(_, number, least)| !(*least..=10).contains(number));
        unusual.map(|(key, _, least)| Issue::new(key, format!("should be from {least} to 10"))).collect()
    }

    fn further_issues(&self) -> Vec<Issue> {
        let zone = self.policy.time_zone.as_deref().map(TimeZone::get);
        let faults = [
            ("openai.base_url", parse_http_url(&self.openai.base_url).err()),
            (
                "openai.api_key_env",
                KeyRef::to_variable(&self.openai.api_key_env)
                    .is_none()
                    .then_some("must be the name of a variable, not a key"),
            ),
            (
                "policy.time_zone",
                zone.and_then(Result::err).map(|_| "must be an IANA name, like Europe/Berlin"),
            ),
            ("search.defaults.domains", query::hosts(&self.search.defaults.domains).err()),
        ];
        faults.into_iter().filter_map(|(key, fault)| Some(Issue::new(key, fault?))).collect()
    }
}
