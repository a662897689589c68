//! What is wrong with a configuration.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Issue;

/// Names the file and every key at fault, and quotes no value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct ConfigError {
    pub kind: ConfigErrorKind,
    pub file: Option<PathBuf>,
    pub issues: Vec<Issue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigErrorKind {
    NotFound,
    ReadFailed,
    ParseFailed,
    Invalid,
}

impl ConfigError {
    pub fn new(kind: ConfigErrorKind, file: &Path, cause: impl fmt::Display) -> Self {
        Self { kind, file: Some(file.to_owned()), issues: vec![Issue::new("", cause.to_string())] }
    }

    pub fn invalid(file: Option<PathBuf>, issues: Vec<Issue>) -> Self {
        Self { kind: ConfigErrorKind::Invalid, file, issues }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            ConfigErrorKind::NotFound => "not_found",
            ConfigErrorKind::ReadFailed => "read_failed",
            ConfigErrorKind::ParseFailed => "parse_failed",
            ConfigErrorKind::Invalid => "invalid",
        };
        let source = self.file.as_deref().unwrap_or(Path::new("the environment"));
        write!(f, "config check failed ({kind}): {}", source.display())?;
        self.issues.iter().try_for_each(|issue| match self.kind {
            ConfigErrorKind::Invalid => write!(f, "\n  {issue}"),
            _ => write!(f, "\n  {}", issue.message),
        })
    }
}
