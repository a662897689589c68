//! DecisionPing's life cycle in a program that serves several domains.

use std::sync::Arc;

use mcp_core::async_trait;
use mcp_core::config::{Config, ConfigError};
use mcp_core::console::Finding;
use mcp_core::lifecycle::{DoctorOptions, Host, Module, OpenError, Opened};
use serde_json::Value;

use super::doctor;
use crate::connection::Connection;
use crate::decisions::Decisions;
use crate::model::NAME;
use crate::settings::Settings;
use crate::tools::{TOOL_NAMES, tools};

pub struct DecisionPing;

#[async_trait]
impl Module for DecisionPing {
    fn name(&self) -> &'static str {
        NAME
    }

    fn schema(&self) -> Value {
        mcp_core::config::schema::<Settings>()
    }

    fn check_settings(&self, config: &Config) -> Result<(), ConfigError> {
        Settings::load(config).map(drop)
    }

    /// Over HTTP it is the whole service. On stdio it is one project, which may be on a server.
    async fn open(&self, host: &Host<'_>) -> Result<Opened, OpenError> {
        let mut settings = Settings::load(host.config)?;
        let Some(http) = &host.http else {
            let Connection { project, local } = Connection::from_env(&settings).await?;
            let opened = Opened::new(tools(project));
            return Ok(match local {
                Some(decisions) => with_local_service(opened, decisions),
                None => opened,
            });
        };
        settings.local_url = http.base_url.parse().ok();
        let decisions = Decisions::open(&settings).await?;
        let mut opened = Opened::new(decisions.domain());
        opened.authenticator = Some(Box::new(decisions.clone()));
        opened.links.push(match decisions.setup_path().await? {
            Some(path) => ("Set up", format!("{}{path}\n(this link works once, for an hour)", http.base_url)),
            None => ("Inbox", format!("{}/inbox", http.base_url)),
        });
        Ok(with_local_service(opened, decisions))
    }

    async fn doctor(&self, config: &Config, _: DoctorOptions) -> Vec<Finding> {
        doctor(config).await
    }

    fn granted_tools(&self) -> &'static [&'static str] {
        TOOL_NAMES
    }

    fn may_read_secret(&self, variable: &str) -> bool {
        variable.starts_with("DECISIONPING_")
    }
}

fn with_local_service(mut opened: Opened, decisions: Decisions) -> Opened {
    tracing::info!("using {}", decisions.database());
    opened.approvers = Some(Arc::new(decisions.clone()));
    opened.with_background(|stop| decisions.run(stop))
}
