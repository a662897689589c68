//! One domain's settings: its file, with variables and flags laid over it.

use std::path::{Path, PathBuf};

use figment::Figment;
use figment::providers::Serialized;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{ConfigError, Issue};
use crate::schema::{self, Dialect};

/// Settings that have been found but not yet checked.
#[derive(Clone)]
pub struct Section {
    name: &'static str,
    file: Option<PathBuf>,
    /// The file is an `mcpd.yaml`, where key paths start with the section's name.
    nested: bool,
    document: Value,
    /// In rising precedence.
    overrides: Vec<Override>,
}

#[derive(Clone)]
struct Override {
    path: Vec<String>,
    value: Value,
    origin: String,
}

/// The outcome of checking a section. `settings` may be there despite issues, so that further rules can be
/// checked and everything reported at once.
#[non_exhaustive]
pub struct Reading<T> {
    pub settings: Option<T>,
    pub issues: Vec<Issue>,
    /// What `settings` were read from, with the overrides applied.
    pub document: Value,
}

impl Section {
    pub(super) fn new(
        name: &'static str,
        mut document: Map<String, Value>,
        file: Option<PathBuf>,
        nested: bool,
    ) -> Self {
        document.retain(|key, _| !key.starts_with("x-"));
        let prefix = format!("MCPD_{}__", name.to_uppercase());
        let mut overrides: Vec<_> = std::env::vars_os()
            .filter_map(|(variable, value)| {
                let (origin, value) = (variable.into_string().ok()?, value.into_string().ok()?);
                let path = origin.strip_prefix(&prefix)?.split("__").map(str::to_lowercase).collect();
                // Kept as text: the schema, not a guess, says what type it is.
                (!value.is_empty()).then(|| Override { path, value: value.into(), origin })
            })
            .collect();
        overrides.sort_by(|a, b| a.path.cmp(&b.path));
        Self { name, file, nested, document: document.into(), overrides }
    }

    /// Settings given as a value, with no file and no variables.
    pub fn from_value(name: &'static str, document: Value) -> Self {
        Self { name, file: None, nested: false, document, overrides: Vec::new() }
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Whether the settings have a file to themselves, not a section of `mcpd.yaml`.
    pub fn has_own_file(&self) -> bool {
        self.file.is_some() && !self.nested
    }

    /// The variables and flags that override the file.
    pub fn override_origins(&self) -> impl Iterator<Item = &str> {
        self.overrides.iter().map(|set| set.origin.as_str())
    }

    /// Sets a dotted `path` above the file and below the `MCPD_` variables.
    pub fn set_from_variable(&mut self, path: &str, value: impl Into<Value>, variable: &str) {
        self.overrides.insert(0, Override::new(path, value.into(), variable));
    }

    /// Sets a dotted `path` above everything else.
    pub fn set_from_flag(&mut self, path: &str, value: impl Into<Value>, flag: &str) {
        self.overrides.push(Override::new(path, value.into(), flag));
    }

    /// Reads the settings; any issue is an error.
    pub fn extract<T: DeserializeOwned + JsonSchema>(&self) -> Result<T, ConfigError> {
        match self.read() {
            Reading { settings: Some(settings), issues, .. } if issues.is_empty() => Ok(settings),
            Reading { issues, .. } => Err(self.error(issues)),
        }
    }

    pub fn read<T: DeserializeOwned + JsonSchema>(&self) -> Reading<T> {
        let mut value = match self.merged() {
            Ok(value) => value,
            Err(issue) => return Reading { settings: None, issues: vec![issue], document: Value::Null },
        };
        // Most sections are left out, and making their schemas would be a notable part of a start.
        if value.as_object().is_some_and(Map::is_empty)
            && let Ok(defaults) = T::deserialize(&value)
        {
            return Reading { settings: Some(defaults), issues: Vec::new(), document: value };
        }
        let mut issues = schema::check(&schema::for_input::<T>(), &mut value, Dialect::Settings);
        let settings = schema::deserialize(value.clone()).map_err(|issue| {
            // After a failed check, serde would say the same again and quote the value.
            if issues.iter().all(|known| known.unknown_key) {
                issues.push(issue);
            }
        });
        Reading { settings: settings.ok(), issues, document: value }
    }

    /// An error that says where each of `issues` comes from.
    pub fn error(&self, mut issues: Vec<Issue>) -> ConfigError {
        for issue in &mut issues {
            let named = plain(&issue.path);
            let sets_it = |set: &&Override| {
                format!("{}.", plain(&set.path.join("."))).starts_with(&format!("{named}."))
            };
            if let Some(set) = self.overrides.iter().rev().find(sets_it) {
                issue.message = format!("{} (set by {})", issue.message, set.origin);
            }
            if self.nested || self.file.is_none() {
                issue.path = format!("{}.{}", self.name, issue.path).trim_end_matches('.').to_owned();
            }
        }
        ConfigError::invalid(self.file.clone(), issues)
    }

    fn merged(&self) -> Result<Value, Issue> {
        if self.overrides.is_empty() {
            return Ok(self.document.clone());
        }
        let mut patch = Value::Object(Map::new());
        for set in &self.overrides {
            assign(&mut patch, &self.document, &set.path, &set.value)
                .ok_or_else(|| Issue::new(set.path.join("."), "the list has no such item"))?;
        }
        let layers = Figment::from(Serialized::defaults(&self.document)).merge(Serialized::defaults(patch));
        let mut merged = layers.extract().map_err(|error| Issue::new("", error.kind.to_string()))?;
        restore_order(&mut merged, &self.document);
        Ok(merged)
    }
}

impl Override {
    fn new(path: &str, value: Value, origin: &str) -> Self {
        Self { path: path.split('.').map(Into::into).collect(), value, origin: origin.into() }
    }
}

/// A variable's name cannot hold a hyphen, so an underscore stands for one.
fn plain(key: &str) -> String {
    key.replace('-', "_")
}

/// Writes `value` into `patch`. Layers replace lists whole, so a list on the way is copied from `base`.
fn assign(patch: &mut Value, base: &Value, path: &[String], value: &Value) -> Option<()> {
    let Some((key, rest)) = path.split_first() else {
        *patch = value.clone();
        return Some(());
    };
    if base.is_array() && !patch.is_array() {
        *patch = base.clone();
    }
    if let Value::Array(items) = patch {
        let index: usize = key.parse().ok()?;
        return assign(items.get_mut(index)?, &base[index], rest, value);
    }
    if !patch.is_object() {
        *patch = Map::new().into();
    }
    let key = base.as_object().and_then(|base| base.keys().find(|known| plain(known) == *key)).unwrap_or(key);
    assign(&mut patch[key], &base[key], rest, value)
}

/// figment sorts keys, and listings must keep the file's order.
fn restore_order(merged: &mut Value, original: &Value) {
    let (Value::Object(merged), Value::Object(original)) = (merged, original) else { return };
    let mut rest = std::mem::take(merged);
    for (key, original) in original {
        if let Some(mut value) = rest.shift_remove(key) {
            restore_order(&mut value, original);
            merged.insert(key.clone(), value);
        }
    }
    merged.extend(rest);
}
