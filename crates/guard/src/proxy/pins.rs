//! Each tool's definition as it was first seen, so that a server cannot change one unnoticed.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mcp_core::config::{create_private_dir, private_file};
use mcp_core::lock;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::upstream::Entries;
use crate::approval::diff;

/// A server that keeps inventing tools must not fill the disk.
const MAX_PINS: usize = 20_000;

/// One server's file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    pinned: BTreeMap<String, Value>,
    /// The latest definitions that differ from their pins.
    changed: BTreeMap<String, Value>,
}

/// Why a tool is not trusted.
#[derive(Clone, PartialEq)]
pub enum Distrust {
    /// With the diff of its definition.
    Changed(String),
    /// With the reason why the pins cannot be used.
    Unchecked(String),
}

pub struct Pins {
    file: PathBuf,
    distrusted: Mutex<HashMap<String, Distrust>>,
}

impl Pins {
    pub fn new(folder: &Path, server: &str) -> Self {
        Self { file: folder.join("pins").join(format!("{server}.json")), distrusted: Mutex::default() }
    }

    pub fn distrust(&self, tool: &str) -> Option<Distrust> {
        lock(&self.distrusted).get(tool).cloned()
    }

    /// Pins the tools that are new, and notes which of the others have changed.
    pub async fn observe(self: &Arc<Self>, tools: Entries) {
        let this = self.clone();
        let _ = tokio::task::spawn_blocking(move || {
            let unchecked = |error: io::Error| {
                let cause = format!("{}: {error}", this.file.display());
                tracing::warn!("every tool of a server is held, since its pins cannot be used: {cause}");
                tools.iter().map(|tool| (name(tool), Distrust::Unchecked(cause.clone()))).collect()
            };
            let distrusted = this.update(|stored| stored.observe(&tools)).flatten().unwrap_or_else(unchecked);
            *lock(&this.distrusted) = distrusted;
        })
        .await;
    }

    /// The names of those of `tools` that differ from their pins. It blocks, and pins nothing.
    #[cfg(feature = "cli")]
    pub fn changed(&self, tools: &[Value]) -> io::Result<Vec<String>> {
        let mut stored = self.read()?;
        stored.observe(tools)?;
        Ok(stored.changed.into_keys().collect())
    }

    /// Makes the changed definitions that were last seen the pinned ones, and returns their diffs. Blocks.
    #[cfg(feature = "cli")]
    pub fn trust(&self) -> io::Result<Vec<(String, String)>> {
        let trusted = self.update(|stored| {
            let changed = std::mem::take(&mut stored.changed).into_iter();
            let pin = |(name, now): (String, Value)| {
                let before = stored.pinned.insert(name.clone(), now.clone()).unwrap_or_default();
                (name, compare(&before, &now))
            };
            changed.map(pin).collect()
        });
        match trusted {
            // Starting anew is the remedy for a damaged file.
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                std::fs::remove_file(&self.file).map(|()| Vec::new())
            }
            trusted => trusted,
        }
    }

    fn read(&self) -> io::Result<Stored> {
        match std::fs::read(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Stored::default()),
            bytes => serde_json::from_slice(&bytes?)
                .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error)),
        }
    }

    /// Several proxies and `trust` may share the file, so it is locked, and replaced whole.
    fn update<T>(&self, change: impl FnOnce(&mut Stored) -> T) -> io::Result<T> {
        let folder = self.file.with_file_name("");
        create_private_dir(&folder)?;
        let guard = private_file().append(true).create(true).open(self.file.with_extension("lock"))?;
        guard.lock()?;
        let before = self.read()?;
        let mut stored = before.clone();
        let outcome = change(&mut stored);
        if stored != before {
            let mut replacement = tempfile::NamedTempFile::new_in(folder)?;
            replacement.write_all(&serde_json::to_vec(&stored)?)?;
            replacement.as_file().sync_all()?;
            replacement.persist(&self.file)?;
        }
        Ok(outcome)
    }
}

impl Stored {
    fn observe(&mut self, tools: &[Value]) -> io::Result<HashMap<String, Distrust>> {
        let mut distrusted = HashMap::new();
        self.changed.clear();
        for tool in tools {
            let mut now = tool.clone();
            // It is not for the model to read, and servers put passing values in it.
            now.as_object_mut().and_then(|fields| fields.shift_remove("_meta"));
            now.sort_all_objects();
            if self.pinned.len() >= MAX_PINS && !self.pinned.contains_key(&name(tool)) {
                return Err(io::Error::other(format!("it has had over {MAX_PINS} tools")));
            }
            let pinned = self.pinned.entry(name(tool)).or_insert_with(|| now.clone());
            if *pinned != now {
                distrusted.insert(name(tool), Distrust::Changed(compare(pinned, &now)));
                self.changed.insert(name(tool), now);
            }
        }
        Ok(distrusted)
    }
}

fn name(tool: &Value) -> String {
    tool["name"].as_str().unwrap_or_default().to_owned()
}

fn compare(before: &Value, now: &Value) -> String {
    diff::compare(&format!("{before:#}\n"), &format!("{now:#}\n"), 2)
}
