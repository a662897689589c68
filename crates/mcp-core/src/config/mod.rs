//! Settings from files and the environment.
//!
//! A [`Config`] finds a domain's [`Section`]; the section is read into a type whose JSON Schema says
//! which keys exist and what they may hold.

mod error;
mod files;
mod secrets;
mod section;
mod values;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::error::{ConfigError, ConfigErrorKind};
pub use self::files::{
    config_dir, create_private_dir, data_dir, data_dir_override, expand_home, private_file, read_text,
};
pub use self::secrets::{ENV_FILE, KeyError, Secrets};
pub use self::section::{Reading, Section};
pub use self::values::{KeyRef, parse_http_url, secret_from_env};
pub use crate::schema::Issue;
use crate::schema::suggestion;

/// Where settings come from.
#[derive(Clone, Debug)]
pub struct Config {
    file: Option<PathBuf>,
    sections: Vec<&'static str>,
    sole_domain: Option<&'static str>,
}

impl Config {
    /// Settings in `file`, or else in the user's `mcpd.yaml`, which may have the given sections.
    pub fn new(file: Option<PathBuf>, sections: &[&'static str]) -> Self {
        Self { file, sections: sections.to_vec(), sole_domain: None }
    }

    /// Takes a named file with none of the sections as this domain's own file.
    pub fn for_domain(mut self, domain: &'static str) -> Self {
        self.sole_domain = Some(domain);
        self
    }

    /// The file that was asked for by name.
    pub fn named_file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The same, reading another file.
    pub fn with_file(&self, file: Option<PathBuf>) -> Self {
        Self { file, ..self.clone() }
    }

    /// The `.env` beside the named file, or else beside the user's `mcpd.yaml`. It may not exist.
    pub fn env_file(&self) -> Option<PathBuf> {
        self.file
            .as_ref()
            .map(|file| file.with_file_name(ENV_FILE))
            .or_else(|| Some(config_dir()?.join(ENV_FILE)))
    }

    /// The secrets for `section`: those of [`env_file`](Self::env_file), and before them those beside the
    /// section's own file.
    pub fn secrets(&self, section: &Section) -> Secrets {
        let shared = self.env_file();
        let own = section.file().map(|file| file.with_file_name(ENV_FILE));
        let mut secrets = Secrets::default();
        for file in [own.filter(|own| Some(own) != shared.as_ref()), shared].iter().flatten().rev() {
            secrets.read(file);
        }
        secrets
    }

    /// The settings of `name`. With no such section they come from `fallback`, if that file exists.
    pub fn section(&self, name: &'static str, fallback: Option<PathBuf>) -> Result<Section, ConfigError> {
        let own_file = |path: PathBuf| Ok(Section::new(name, files::read_yaml(&path)?, Some(path), false));
        let default_file = || config_dir().map(|dir| dir.join("mcpd.yaml")).filter(|path| path.exists());
        if let Some(path) = self.file.clone().or_else(default_file) {
            let mut document = files::read_yaml(&path)?;
            if self.has_sections(&document) || self.file.is_none() || self.sole_domain.is_none() {
                self.refuse_unknown_sections(&document, &path)?;
                match document.shift_remove(name) {
                    Some(Value::Object(settings)) => {
                        return Ok(Section::new(name, settings, Some(path), true));
                    }
                    Some(Value::String(file)) => {
                        return own_file(path.with_file_name("").join(expand_home(&file)));
                    }
                    None | Some(Value::Null) => {}
                    Some(_) => {
                        let issue = Issue::new(name, "must be settings, or the path of a file that has them");
                        return Err(ConfigError::invalid(Some(path), vec![issue]));
                    }
                }
            } else if self.sole_domain == Some(name) {
                return Ok(Section::new(name, document, Some(path), false));
            }
        }
        fallback
            .filter(|path| path.exists())
            .map_or_else(|| Ok(Section::new(name, Map::new(), None, false)), own_file)
    }

    /// A section that domains share. A domain's own file cannot have it, so the user's `mcpd.yaml` then counts.
    pub fn shared_section(&self, name: &'static str) -> Result<Section, ConfigError> {
        match &self.file {
            Some(file) if self.sole_domain.is_some() && !self.has_sections(&files::read_yaml(file)?) => {
                self.with_file(None).section(name, None)
            }
            _ => self.section(name, None),
        }
    }

    fn has_sections(&self, document: &Map<String, Value>) -> bool {
        self.sections.iter().any(|section| document.contains_key(*section))
    }

    fn refuse_unknown_sections(&self, document: &Map<String, Value>, path: &Path) -> Result<(), ConfigError> {
        let issues: Vec<_> = (document.keys())
            // `x-` keys are free, as a place to define YAML anchors.
            .filter(|key| !self.sections.contains(&key.as_str()) && !key.starts_with("x-"))
            .map(|key| {
                let hint = suggestion(key, self.sections.iter().copied());
                Issue::new(key, format!("unknown section (there are {}){hint}", self.sections.join(", ")))
            })
            .collect();
        if issues.is_empty() { Ok(()) } else { Err(ConfigError::invalid(Some(path.to_owned()), issues)) }
    }
}

/// The JSON Schema that settings of type `T` are checked against.
pub fn schema<T: schemars::JsonSchema>() -> Value {
    crate::schema::for_input::<T>()
}
