//! Responses' life cycle in a program that serves several domains.

use mcp_core::async_trait;
use mcp_core::config::{Config, ConfigError};
use mcp_core::console::{Finding, Severity};
use mcp_core::lifecycle::{DoctorOptions, Host, Module, OpenError, Opened};
use model_client::{Availability, Client};
use serde_json::Value;

use super::doctor::{doctor, models_in_use};
use crate::{Answerer, NAME, Runs, Service, Settings};

pub struct Responses;

impl Responses {
    /// [`Module::open`], with settings that have been loaded already.
    pub fn open_with(settings: Settings, runs: Runs, config: Config) -> Opened {
        let service = Service::new(Answerer::new(settings).with_runs(runs.clone()));
        let opened = Opened::new(service.domain()).with_background(|stop| service.run(stop));
        opened.with_reload(move || runs.clone().reload(config.clone()))
    }
}

#[async_trait]
impl Module for Responses {
    fn name(&self) -> &'static str {
        NAME
    }

    fn schema(&self) -> Value {
        mcp_core::config::schema::<Settings>()
    }

    fn check_settings(&self, config: &Config) -> Result<(), ConfigError> {
        runs::Settings::load(config)?;
        Settings::load(config).map(drop)
    }

    async fn open(&self, host: &Host<'_>) -> Result<Opened, OpenError> {
        let loaded = Settings::load(host.config)?;
        loaded.warnings.iter().for_each(|warning| tracing::warn!("responses: {warning}"));
        Ok(Self::open_with(
            loaded.settings,
            Runs::load(host.config, host.approvers.clone())?,
            host.config.clone(),
        ))
    }

    async fn doctor(&self, config: &Config, options: DoctorOptions) -> Vec<Finding> {
        let mut findings = doctor(config, options.is_required);
        if options.asks_providers {
            for (availability, detail) in Client::default().check_models(models_in_use(config)).await {
                let severity = match availability {
                    Availability::Usable => Severity::Ok,
                    Availability::Doubtful => Severity::Warning,
                    Availability::Unusable => Severity::Failed,
                };
                findings.push(severity.of("model", detail));
            }
        }
        findings
    }

    fn server_name(&self) -> Option<&'static str> {
        Some("openai-responses-mcp")
    }

    fn wait_variable(&self) -> Option<&'static str> {
        Some("MCPD_RESPONSES__REQUEST__WAIT_SECONDS")
    }

    fn may_read_secret(&self, variable: &str) -> bool {
        variable.starts_with("OPENAI_")
    }
}
