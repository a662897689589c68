//! The section `runs`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use mcp_core::config::{Config, ConfigError, Issue, Secrets, Section};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use storage::Location;

use crate::{Amount, NAME};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// `postgres://...`, `sqlite://PATH` or `env:NAME`. Default: runs.db in the data folder.
    pub(crate) database_url: Option<String>,
    /// Caps a UTC day's spending, over Bayze and Responses and all processes that share the database.
    pub daily_budget_usd: Option<Amount>,
    /// Caps a UTC day's spending of each caller: the local user, the token's holder, and each project.
    pub caller_daily_budget_usd: Option<Amount>,
    /// By `WORKSPACE/PROJECT`. A named project has this in place of `caller_daily_budget_usd`.
    pub project_daily_budgets_usd: BTreeMap<String, Amount>,
    /// Above 0, results and follow-ups are stored for this long, and any replica serves or cancels them.
    #[schemars(range(max = 31_536_000))]
    pub keep_results_seconds: u32,
    /// How long the record of a run is kept. Totals of spending stay.
    #[schemars(range(min = 1, max = 3650))]
    pub keep_records_days: u32,
    #[serde(skip)]
    secrets: Secrets,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            database_url: None,
            daily_budget_usd: None,
            caller_daily_budget_usd: None,
            project_daily_budgets_usd: BTreeMap::new(),
            keep_results_seconds: 0,
            keep_records_days: 7,
            secrets: Secrets::default(),
            file: None,
        }
    }
}

impl Settings {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let section = config.shared_section(NAME)?;
        Self::check(&section, config.secrets(&section))
    }

    /// From what the section would hold.
    pub fn from_value(settings: Value) -> Result<Self, ConfigError> {
        Self::check(&Section::from_value(NAME, settings), Secrets::default())
    }

    fn check(section: &Section, secrets: Secrets) -> Result<Self, ConfigError> {
        let settings = Self { secrets, file: section.file().map(Into::into), ..section.extract()? };
        let is_project = |name: &str| {
            name.split_once('/').is_some_and(|(left, right)| !left.is_empty() && !right.is_empty())
        };
        let mut issues: Vec<_> = (settings.project_daily_budgets_usd.keys())
            .filter(|name| !is_project(name))
            .map(|name| {
                Issue::new(
                    format!("project_daily_budgets_usd.{name}"),
                    "must be WORKSPACE/PROJECT, such as default/billing",
                )
            })
            .collect();
        if let Some(Err(error)) = settings.named_location() {
            issues.push(Issue::new("database_url", error.to_string()));
        }
        if issues.is_empty() { Ok(settings) } else { Err(section.error(issues)) }
    }

    /// None unless results are stored.
    pub fn results_kept_for(&self) -> Option<Duration> {
        (self.keep_results_seconds > 0).then(|| Duration::from_secs(self.keep_results_seconds.into()))
    }

    fn named_location(&self) -> Option<crate::Result<Location>> {
        Some(Location::from_url("it", self.database_url.as_ref()?, &self.secrets))
    }

    /// None for the default.
    pub(crate) async fn location(&self) -> crate::Result<Option<Location>> {
        Ok(match (self.named_location().transpose()?, &self.file) {
            (Some(location), Some(file)) => Some(location.beside(file).await),
            (location, _) => location,
        })
    }
}
