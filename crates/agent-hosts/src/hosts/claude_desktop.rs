//! Claude Desktop, whose file takes only servers that it starts itself.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Adapter;
use crate::Remote;
use crate::files::{Format, Location, app_settings_folder, folder_in};

const FILE: &str = "claude_desktop_config.json";

pub struct ClaudeDesktop;

impl Adapter for ClaudeDesktop {
    fn id(&self) -> &'static str {
        "claude-desktop"
    }

    fn name(&self) -> &'static str {
        "Claude Desktop"
    }

    fn servers_file(&self) -> Location {
        Location { name: FILE, find: || Some(folder()?.join(FILE)), format: Format::Json }
    }

    fn http_fields(&self) -> Option<fn(&Remote) -> Value> {
        None
    }

    fn grant_clicks(&self) -> Option<&'static str> {
        Some("choose Always allow")
    }
}

fn folder() -> Option<PathBuf> {
    let packaged = folder_in("LOCALAPPDATA").and_then(|local| msix_folder(&local));
    packaged.or_else(|| Some(app_settings_folder()?.join("Claude")))
}

/// Windows gives an MSIX package a private copy of `%APPDATA%`, which hides the usual one from it.
fn msix_folder(local_app_data: &Path) -> Option<PathBuf> {
    let packages = std::fs::read_dir(local_app_data.join("Packages")).ok()?.flatten();
    packages
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
        .filter(|folder| folder.is_dir())
        .min()
}
