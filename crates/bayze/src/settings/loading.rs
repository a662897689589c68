//! Finding and checking the configuration.

use std::path::{Path, PathBuf};

use mcp_core::config::{Config, ConfigError, ConfigErrorKind, Secrets, Section};
use serde_json::Value;

use super::{Document, Settings, rules};
use crate::NAME;

/// Beside the configuration; it supplies the keys that the environment lacks.
#[cfg(feature = "cli")]
pub const KEY_FILE: &str = mcp_core::config::ENV_FILE;

/// Where bayze-mcp keeps its configuration and journal.
pub fn default_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let in_home = |path| std::env::home_dir().unwrap_or_default().join(path);
    let parent = if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else if cfg!(windows) {
        variable("APPDATA").unwrap_or_else(|| in_home("AppData/Roaming"))
    } else {
        variable("XDG_CONFIG_HOME").unwrap_or_else(|| in_home(".config"))
    };
    parent.join(NAME)
}

pub fn default_file() -> PathBuf {
    default_dir().join("config.yaml")
}

pub fn section(config: &Config) -> Result<Section, ConfigError> {
    let section = config.section(NAME, Some(default_file()))?;
    let remedy = "there is no such file; write one with `mcpd bayze init`, or name one with --config";
    match section.file() {
        Some(_) => Ok(section),
        None => Err(ConfigError::new(ConfigErrorKind::NotFound, &default_file(), remedy)),
    }
}

impl Settings {
    /// From the `bayze` section or Bayze's own file, else from bayze-mcp's default path.
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let section = section(config)?;
        Ok(Self { secrets: config.secrets(&section), ..Self::check(&section)? })
    }

    /// From what the file would hold.
    pub fn from_value(document: Value) -> Result<Self, ConfigError> {
        Self::check(&Section::from_value(NAME, document))
    }

    /// The JSON Schema of the file.
    pub fn schema() -> Value {
        mcp_core::config::schema::<Document>()
    }

    fn check(section: &Section) -> Result<Self, ConfigError> {
        let mut reading = section.read::<Document>();
        let mut broken_rules = rules::issues(&reading.document);
        if reading.settings.is_none() {
            broken_rules.extend(rules::bad_patterns(&reading.document));
        }
        broken_rules.retain(|broken| reading.issues.iter().all(|known| known.path != broken.path));
        reading.issues.extend(broken_rules);
        let Some(mut document) = reading.settings.filter(|_| reading.issues.is_empty()) else {
            return Err(section.error(reading.issues));
        };
        let usd_per_yuan = document.runtime.fx.as_ref().map(|fx| fx.rate_to_usd);
        for (id, provider) in &mut document.providers {
            provider.resolve(&reading.document["providers"][id]["quirks"], usd_per_yuan);
        }
        let file = section.file().map(Path::to_owned);
        Ok(Self { document, file, secrets: Secrets::default() })
    }
}
