//! Guard's life cycle in a program that serves several domains.

use std::sync::Arc;

use mcp_core::async_trait;
use mcp_core::config::{Config, ConfigError};
use mcp_core::console::Finding;
use mcp_core::lifecycle::{DoctorOptions, Host, Module, OpenError, Opened};
use serde_json::Value;

use crate::approval::LazyApprover;
use crate::{NAME, Proxy, Settings};

pub struct Guard;

#[async_trait]
impl Module for Guard {
    fn name(&self) -> &'static str {
        NAME
    }

    fn schema(&self) -> Value {
        mcp_core::config::schema::<Settings>()
    }

    fn check_settings(&self, config: &Config) -> Result<(), ConfigError> {
        Settings::load(config)?.rules().map(drop)
    }

    async fn open(&self, host: &Host<'_>) -> Result<Opened, OpenError> {
        let settings = Settings::load(host.config)?;
        if settings.servers()?.is_empty() {
            tracing::warn!("guard.servers names no server, so the proxy has no tools");
        }
        let approver = LazyApprover::new(host.approvers.clone(), host.config, settings.approval_route());
        let folder = crate::log::folder().map_err(|error| OpenError::Failed(error.to_string()))?;
        let proxy = Proxy::new(settings, Arc::new(approver), &folder)?;
        let (reloaded, config, approvers) = (proxy.clone(), host.config.clone(), host.approvers.clone());
        let reload = move || {
            let (proxy, config, approvers) = (reloaded.clone(), config.clone(), approvers.clone());
            let reloading = tokio::task::spawn_blocking(move || {
                let settings = Settings::load(&config)?;
                let approver = LazyApprover::new(approvers, &config, settings.approval_route());
                proxy.reload(settings, Arc::new(approver))
            });
            async { Ok(reloading.await.map_err(|error| OpenError::Failed(error.to_string()))??) }
        };
        Ok(Opened::new(proxy.domain()).with_reload(reload).with_background(|stop| proxy.run(stop)))
    }

    async fn doctor(&self, config: &Config, options: DoctorOptions) -> Vec<Finding> {
        super::doctor::doctor(config, options.is_required).await
    }
}
