//! `mcpd doctor`.

use clap::ValueEnum;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit, Finding, Severity};
use mcp_core::lifecycle::DoctorOptions;
use serde_json::json;

use crate::domains::DomainName;
use crate::serve;

#[derive(clap::Args)]
pub struct Doctor {
    /// The domains to check. Default: all, passing over those that are not set up
    #[arg(value_name = "DOMAIN")]
    domains: Vec<DomainName>,
    /// Also ask each provider whether it has the configured models. This spends nothing
    #[arg(long)]
    models: bool,
    /// Print the result as one JSON value
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub async fn run(self, config: Config, console: &Console) -> Exit {
        let config = DomainName::config(&self.domains, config);
        let named = !self.domains.is_empty();
        let mut findings = vec![("http", check_http(&config))];
        let mut options = DoctorOptions::default();
        options.is_required = named;
        options.asks_providers = self.models;
        for domain in if named { &self.domains } else { DomainName::value_variants() } {
            let found = domain.module().doctor(&config, options).await;
            findings.extend(found.into_iter().map(|finding| (domain.as_str(), finding)));
        }
        #[cfg(feature = "runs")]
        if !named || self.domains.iter().any(|domain| ["bayze", "responses"].contains(&domain.as_str())) {
            findings
                .extend(runs::cli::doctor(&config).await.into_iter().map(|finding| (runs::NAME, finding)));
        }
        let healthy = findings.iter().all(|(_, finding)| finding.status != Severity::Failed);
        if self.json {
            let check = |(domain, f): &(&str, Finding)| json!({"domain": domain, "check": f.check, "status": f.status, "detail": f.detail});
            console.print_json(
                &json!({"ok": healthy, "checks": findings.iter().map(check).collect::<Vec<_>>()}),
            );
            return Exit::success_if(healthy);
        }
        for (domain, Finding { check, status, detail, .. }) in findings {
            let mark = match status {
                Severity::Ok => "ok",
                Severity::Warning => "warning",
                Severity::Failed => "FAILED",
            };
            console.print(format!("{mark:8} {domain} {check}: {}", detail.replace('\n', "\n         ")));
        }
        Exit::success_if(healthy)
    }
}

fn check_http(config: &Config) -> Finding {
    match serve::token(config).and_then(|_| serve::http_settings(config)) {
        Err(error) => Severity::Failed.of("config", error),
        Ok(settings) => match serve::exposure_warning(&settings) {
            Some(warning) => Severity::Warning.of("config", warning),
            None => Severity::Ok.of("config", format!("listens on {}", settings.listen)),
        },
    }
}
