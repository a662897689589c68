//! Noticing that SQLite's file has been deleted or replaced. SQLite would go on writing to the one that it has
//! open, and all of that would be lost.

use std::path::{Path, PathBuf};

use crate::{Error, Location, Result};

pub(crate) struct Files {
    /// None for PostgreSQL.
    opened: Option<(PathBuf, Option<Identity>)>,
}

/// A file's device and number.
type Identity = (u64, u64);

impl Files {
    pub async fn of(location: &Location) -> Self {
        let Location::Sqlite(path) = location else { return Self { opened: None } };
        let file = path.clone();
        let identity = tokio::task::spawn_blocking(move || identity(&file)).await.unwrap_or_default();
        Self { opened: Some((path.clone(), identity)) }
    }

    /// Blocks on SQLite.
    pub fn must_be_in_place(&self) -> Result<()> {
        match &self.opened {
            Some((path, opened)) if identity(path) != *opened => Err(Error::Unavailable(
                "The database's file has been deleted, moved or replaced. Put it back, or restart mcpd."
                    .into(),
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    std::fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

/// Elsewhere an open file cannot be deleted.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<Identity> {
    None
}
