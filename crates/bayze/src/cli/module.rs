//! Bayze's life cycle in a program that serves several domains.

use std::sync::Arc;

use mcp_core::config::{Config, ConfigError};
use mcp_core::console::{Finding, Severity};
use mcp_core::lifecycle::{Access, DoctorOptions, Host, Module, OpenError, Opened};
use mcp_core::{Approver, ApproverSource, async_trait};
use model_client::{Availability, Client};
use serde_json::Value;

use super::config::{doctor, models_in_use};
use crate::{Dashboard, Engine, EngineOptions, Journal, NAME, Runs, Settings};

pub struct Bayze;

impl Bayze {
    /// [`Module::open`], with another journal than the standard one.
    pub async fn open_with(host: &Host<'_>, journal: Journal) -> Result<Opened, OpenError> {
        let settings = Settings::load(host.config)?;
        let approver = find_approver(&settings, host.config, host.approvers.as_deref()).await?;
        let runs = Runs::load(host.config, host.approvers.clone())?;
        let options =
            EngineOptions { journal: Some(journal), runs: Some(runs.clone()), approver, data_dir: None };
        let engine = Engine::new(settings, options);
        let dashboard = host.http.as_ref().map(|http| {
            let dashboard = match &http.access {
                Access::Everyone => Dashboard::open(),
                Access::Credentials(token) => Dashboard::behind(token.clone()),
            };
            if host.is_first { dashboard.as_home() } else { dashboard }
        });
        let (reloaded, config, approvers) = (engine.clone(), host.config.clone(), host.approvers.clone());
        let reload = move || {
            let (engine, config, approvers) = (reloaded.clone(), config.clone(), approvers.clone());
            async move {
                let own = config.clone();
                let loading = tokio::task::spawn_blocking(move || Settings::load(&own));
                let settings = loading.await.map_err(|error| OpenError::Failed(error.to_string()))??;
                let approver = find_approver(&settings, &config, approvers.as_deref()).await?;
                if let Some(runs) = engine.0.runs.clone() {
                    runs.reload(config).await?;
                }
                engine.reload(settings, approver);
                Ok(())
            }
        };
        let domain = engine.domain_with(dashboard, host.http.is_none());
        let mut opened = Opened::new(domain).with_reload(reload).with_background(async move |stop| {
            runs.run(&stop).await;
            engine.shut_down().await;
        });
        if let Some(http) = &host.http {
            opened.links = vec![
                ("OpenAI API", format!("{}/v1", http.base_url)),
                ("Dashboard", format!("{}/ui", http.base_url)),
            ];
        }
        Ok(opened)
    }
}

/// Also logs the settings' warnings, since they are about to be used.
async fn find_approver(
    settings: &Settings,
    config: &Config,
    source: Option<&dyn ApproverSource>,
) -> Result<Option<Arc<dyn Approver>>, OpenError> {
    settings.warnings().iter().for_each(|warning| tracing::warn!("bayze: {warning}"));
    match source.zip(settings.approval_route()) {
        Some((source, route)) => source.approver(config, &route).await,
        None => Ok(None),
    }
}

#[async_trait]
impl Module for Bayze {
    fn name(&self) -> &'static str {
        NAME
    }

    fn schema(&self) -> Value {
        Settings::schema()
    }

    fn check_settings(&self, config: &Config) -> Result<(), ConfigError> {
        runs::Settings::load(config)?;
        Settings::load(config).map(drop)
    }

    async fn open(&self, host: &Host<'_>) -> Result<Opened, OpenError> {
        Self::open_with(host, Journal::standard()).await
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
        Some(NAME)
    }

    fn wait_variable(&self) -> Option<&'static str> {
        Some("MCPD_BAYZE__RUNTIME__WAIT_SECONDS")
    }

    /// Judged by the name, since a configuration may point at any variable for a key.
    fn may_read_secret(&self, variable: &str) -> bool {
        variable.ends_with("_API_KEY") || variable == "DECISIONPING_URL"
    }
}
