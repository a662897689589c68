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
pub struct Secrets(HashMap<String, SecretString>);

impl Secrets {
    /// From the environment, else from the file. `None` if it is unset or empty in both.
    pub fn get(&self, variable: &str) -> Option<SecretString> {
        secret_from_env(variable).or_else(|| self.0.get(variable).cloned())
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
            (!value.is_empty()).then(|| (name.trim().to_owned(), value.into()))
        };
        self.0.extend(text.lines().filter_map(entry));
    }
}
