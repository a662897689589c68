//! `config`, `export` and Bayze's part of `mcpd doctor`.

use clap::Subcommand;
use mcp_core::config::{Config, ConfigErrorKind, KeyError, read_text};
use mcp_core::console::{Exit, Finding, Severity};
use model_client::Endpoint;
use serde_json::json;

use super::{CommandError, Context, Outcome};
use crate::providers::ProviderClient;
use crate::settings::{BILLING_URL, Document, SIGN_UP_URL, default_file, section};
use crate::{Journal, Mode, Settings, listing, word};

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Check the configuration, and list its providers and workflows
    Check {
        /// Also fail if a key is not set
        #[arg(long)]
        strict: bool,
    },
    /// Print where the configuration is, or would be
    Path,
}

impl ConfigCommand {
    pub fn run(self, context: &Context<'_>) -> Outcome {
        match self {
            Self::Check { strict } => check(context, strict),
            Self::Path => {
                let found = section(context.config)
                    .map_or_else(|error| error.file, |section| section.file().map(Into::into));
                let path = found.unwrap_or_else(default_file).display().to_string();
                context.report(&json!({"path": path}), &path)
            }
        }
    }
}

fn check(context: &Context<'_>, strict: bool) -> Outcome {
    let settings = context.settings()?;
    let Document { providers, workflows, .. } = &settings.document;
    let warnings = settings.warnings();
    warnings.iter().for_each(|warning| context.console.note(format!("warning: {warning}")));
    let missing: Vec<_> =
        providers.iter().filter_map(|(id, provider)| Some((id, settings.key_error(provider)?))).collect();
    if strict && !missing.is_empty() {
        let lines = missing.iter().map(|(id, error)| format!("\n  providers.{id}.api_key_ref: {error}"));
        return Err(CommandError::Failed(format!("keys are missing{}", lines.collect::<String>())));
    }
    let path = file_name(&settings);
    let mut lines = vec!["config OK".to_owned(), format!("path: {path}"), "version: 1".into()];
    for (id, provider) in providers {
        let models: Vec<_> = provider.models.iter().map(|model| model.id.as_str()).collect();
        let key = settings.key_error(provider).map_or(String::new(), |error| format!("; {error}"));
        lines.push(format!("provider {id} ({}{key}): {}", word(&provider.kind), models.join(", ")));
    }
    for (id, workflow) in workflows {
        let steps: Vec<_> = workflow.steps.iter().map(|step| step.name.as_str()).collect();
        lines.push(format!("workflow {id} ({}): {}", word(&workflow.strategy), steps.join(", ")));
    }
    if let Some(key) = providers
        .values()
        .filter(|provider| provider.mode == Mode::BayzeApi)
        .find_map(|provider| provider.api_key_ref.as_ref())
    {
        lines.push(format!(
            "For the Bayze API: sign up at {SIGN_UP_URL}, put a key in {}, and top up at {BILLING_URL}",
            key.variable()
        ));
    }
    let missing: Vec<_> =
        missing.iter().filter_map(|(id, _)| Some(providers[*id].api_key_ref.as_ref()?.variable())).collect();
    let value = json!({"path": path, "workflows": listing::workflows(&settings), "missingKeys": missing, "warnings": warnings});
    context.report(&value, lines.join("\n"))
}

fn file_name(settings: &Settings) -> String {
    settings.file.clone().unwrap_or_default().display().to_string()
}

pub fn export(context: &Context<'_>) -> Outcome {
    context.settings()?;
    let section = section(context.config)?;
    // Of an `mcpd.yaml` only this section is printed: another may hold a database's password.
    // Nor is a file printed as it is if a comment in it cannot be decoded.
    let file = section.file().filter(|_| section.has_own_file() && !context.json);
    match file.and_then(|file| std::fs::read_to_string(file).or_else(|_| read_text(file)).ok()) {
        Some(text) => context.console.print_verbatim(&text),
        None => context.console.print_json(&section.read::<Document>().document),
    }
    Ok(Exit::SUCCESS)
}

/// It makes no request. Unless `required`, having no configuration or lacking a key is only a warning.
pub fn doctor(config: &Config, required: bool) -> Vec<Finding> {
    let lacking = if required { Severity::Failed } else { Severity::Warning };
    let settings = match Settings::load(config) {
        Ok(settings) => settings,
        Err(error) if error.kind == ConfigErrorKind::NotFound && error.file == Some(default_file()) => {
            return vec![lacking.of("config", "there is none; `mcpd bayze init` writes one")];
        }
        Err(error) => return vec![Severity::Failed.of("config", error)],
    };
    let mut findings = vec![Severity::Ok.of("config", file_name(&settings))];
    findings.extend(settings.warnings().into_iter().map(|warning| Severity::Warning.of("config", warning)));
    for reference in settings.document.providers.values().filter_map(|provider| provider.api_key_ref.as_ref())
    {
        findings.push(match settings.key(reference) {
            Ok(_) => Severity::Ok.of("key", format!("{} is set", reference.variable())),
            Err(error @ KeyError::Unset(_)) => lacking.of("key", error),
            Err(error) => Severity::Failed.of("key", error),
        });
    }
    let journal = Journal::standard();
    let path = journal.path().display();
    findings.push(match std::fs::OpenOptions::new().append(true).open(journal.path()) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Severity::Failed.of("journal", format!("{path}: {error}"))
        }
        _ => Severity::Ok.of("journal", path),
    });
    findings
}

/// Each configured model whose provider has a key, for `mcpd doctor --models`.
pub fn models_in_use(config: &Config) -> Vec<(Endpoint, String)> {
    let Ok(settings) = Settings::load(config) else { return Vec::new() };
    let mut models = Vec::new();
    for provider in settings.document.providers.values() {
        if let Some(endpoint) =
            ProviderClient::open(provider, &settings).ok().and_then(|client| client.endpoint)
        {
            models.extend(provider.models.iter().map(|model| (endpoint.clone(), model.id.clone())));
        }
    }
    models
}
