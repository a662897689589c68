//! Responses' part of `mcpd doctor`.

use std::collections::BTreeSet;

use mcp_core::config::{Config, KeyError, expand_home};
use mcp_core::console::{Finding, Severity};
use model_client::{Endpoint, catalogue};

use crate::settings::Source;
use crate::{Answerer, Depth, Loaded, Settings};

/// Checks the configuration and the key. It makes no request. Unless `required`, a missing key is only a warning.
pub fn doctor(config: &Config, required: bool) -> Vec<Finding> {
    let Loaded { settings, warnings, file, .. } = match Settings::load(config) {
        Ok(loaded) => loaded,
        Err(error) => return vec![Severity::Failed.of("config", error)],
    };
    let mut findings = vec![
        Severity::Ok.of("config", file.map_or("the defaults".into(), |file| file.display().to_string())),
    ];
    findings.extend(warnings.into_iter().map(|warning| Severity::Warning.of("config", warning)));
    let variable = &settings.openai.api_key_env;
    findings.push(match settings.secrets.key(variable) {
        Ok(_) => Severity::Ok.of("key", format!("{variable} is set")),
        Err(error @ KeyError::Unset(_)) if !required => Severity::Warning.of("key", error),
        Err(error) => Severity::Failed.of("key", error),
    });
    for model in models(&settings) {
        let retires = catalogue::find(&settings.openai.base_url, &model).and_then(|listed| listed.retires);
        let retirement = retires.and_then(|date| catalogue::retirement(date, catalogue::today()));
        findings.extend(
            retirement.map(|retirement| Severity::Warning.of("config", format!("{model} {retirement}"))),
        );
    }
    let profiles = Depth::ALL.map(|depth| settings.model_profiles.resolved(depth));
    let unpriced = profiles.iter().filter(|profile| settings.price(profile).is_none());
    for model in BTreeSet::from_iter(unpriced.flat_map(|profile| &profile.model)) {
        let warning = format!(
            "{model} has no known price, so its cost is not counted and a budget refuses it; set its profile's pricing"
        );
        findings.push(Severity::Warning.of("config", warning));
    }
    let system = &settings.policy.system;
    if system.source == Source::File && !expand_home(system.path.as_deref().unwrap_or_default()).is_file() {
        findings.push(
            Severity::Warning.of("policy", "policy.system.path is no file, so the built-in policy applies"),
        );
    }
    findings
}

/// Each profile's model, if there is a key, for `mcpd doctor --models`.
pub fn models_in_use(config: &Config) -> Vec<(Endpoint, String)> {
    let Ok(Loaded { settings, .. }) = Settings::load(config) else { return Vec::new() };
    let models = models(&settings);
    let Ok(endpoint) = Answerer::new(settings).endpoint() else { return Vec::new() };
    models.into_iter().map(|model| (endpoint.clone(), model)).collect()
}

fn models(settings: &Settings) -> BTreeSet<String> {
    Depth::ALL.into_iter().filter_map(|depth| settings.model_profiles.resolved(depth).model).collect()
}
