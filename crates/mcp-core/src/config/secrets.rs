//! Secrets, from the environment or else from a `.env` beside the configuration.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use secrecy::{ExposeSecret, SecretString};

use super::files::{NOT_UTF8, read_lossy};
use super::secret_from_env;

/// The name of the file of secrets.
pub const ENV_FILE: &str = ".env";

/// Looks up variables that hold secrets. The default knows the environment alone.
#[derive(Clone, Debug, Default)]
pub struct Secrets(HashMap<String, Result<SecretString, KeyError>>);

/// Why a variable gives no key. It names the variable, and quotes none of its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    #[error("{0} is not set")]
    Unset(String),
    #[error("{variable} {reason}")]
    Unusable { variable: String, reason: String },
}

impl Secrets {
    /// From the environment, else from the file. `None` if it is unset or empty in both.
    pub fn get(&self, variable: &str) -> Option<SecretString> {
        let found = self.find(variable);
        if let Err(error @ KeyError::Unusable { .. }) = &found {
            tracing::warn!("{error}");
        }
        found.ok()
    }

    /// The same, for an API key. Copying one from a page often brings a character along that no key has.
    pub fn key(&self, variable: &str) -> Result<SecretString, KeyError> {
        let key = self.find(variable)?;
        let Some(stray) = key.expose_secret().chars().find(|c| !c.is_ascii_graphic()) else { return Ok(key) };
        let reason =
            format!("holds the character U+{:04X}, which no key has; copy it again", u32::from(stray));
        Err(KeyError::Unusable { variable: variable.into(), reason })
    }

    /// Whether it is set, but to nothing, as a CI secret that is missing is; or to nothing that can be read.
    pub fn is_blank(&self, variable: &str) -> bool {
        self.find(variable).is_err()
            && (std::env::var_os(variable).is_some() || self.0.contains_key(variable))
    }

    fn find(&self, variable: &str) -> Result<SecretString, KeyError> {
        let found = secret_from_env(variable).map(Ok).or_else(|| self.0.get(variable).cloned());
        found.unwrap_or_else(|| Err(KeyError::Unset(variable.into())))
    }

    /// Adds a file's `NAME=value` lines, which replace those read before unless they are empty.
    pub(super) fn read(&mut self, path: &Path) {
        let (text, _) = read_lossy(path).unwrap_or_else(|error| {
            // A folder of that name is a Python environment.
            if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::IsADirectory) {
                tracing::warn!(%error, "cannot read {}", path.display());
            }
            Default::default()
        });
        // Line by line, so that an unclosed quote spoils no other variable.
        for (variable, value) in text.lines().filter_map(|line| entry(line, path)) {
            if !matches!(value, Err(KeyError::Unset(_))) || !self.0.contains_key(&variable) {
                self.0.insert(variable, value);
            }
        }
    }
}

fn entry(line: &str, file: &Path) -> Option<(String, Result<SecretString, KeyError>)> {
    // A shell's `export K="x";` ends in a semicolon that is no part of the value.
    let line = line.trim().trim_end_matches(';');
    // A key may hold a `$`, which the parser would expand. The text has no NUL of its own.
    let parsed = dotenvy::from_read_iter(line.replace('$', "\0").as_bytes()).next()?;
    let (variable, reason) = match parsed {
        Ok((variable, value)) if value.contains(char::REPLACEMENT_CHARACTER) => (variable, NOT_UTF8),
        Ok((variable, value)) => {
            let value = value.replace('\0', "$").trim().to_owned();
            let secret =
                if value.is_empty() { Err(KeyError::Unset(variable.clone())) } else { Ok(value.into()) };
            return Some((variable, secret));
        }
        Err(_) => {
            let variable = line.split_once('=')?.0.split_whitespace().last()?;
            (variable.to_owned(), "cannot be read; write its line as NAME='value'")
        }
    };
    let reason = format!("in {} {reason}", file.display());
    Some((variable.clone(), Err(KeyError::Unusable { variable, reason })))
}
