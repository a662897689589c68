//! Secrets, from the environment or else from a `.env` beside the configuration.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use secrecy::SecretString;

use super::{read_text, secret_from_env};

/// The name of the file of secrets.
pub const ENV_FILE: &str = ".env";

/// Looks up variables that hold secrets. The default knows the environment alone.
#[derive(Clone, Debug, Default)]
pub struct Secrets(HashMap<String, Option<SecretString>>);

impl Secrets {
    /// From the environment, else from the file. `None` if it is unset or empty in both.
    pub fn get(&self, variable: &str) -> Option<SecretString> {
        secret_from_env(variable).or_else(|| self.0.get(variable)?.clone())
    }

    /// Whether it is set, but to nothing, as a CI secret that is missing is.
    pub fn is_blank(&self, variable: &str) -> bool {
        self.get(variable).is_none()
            && (std::env::var_os(variable).is_some() || self.0.contains_key(variable))
    }

    /// Adds a file's `NAME=value` lines, which replace those read before. Nothing is expanded, since a key
    /// may hold a `$`.
    pub(super) fn read(&mut self, path: &Path) {
        let text = read_text(path).unwrap_or_else(|error| {
            // A folder of that name is a Python environment.
            if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory) {
                tracing::warn!(%error, "cannot read {}", path.display());
            }
            String::new()
        });
        let entry = |line: &str| {
            let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
            let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
            Some((name.trim().to_owned(), (!value.is_empty()).then(|| value.into())))
        };
        for (name, value) in text.lines().filter_map(entry) {
            let known = self.0.entry(name).or_default();
            *known = value.or(known.take());
        }
    }
}
