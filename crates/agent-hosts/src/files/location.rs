//! Where a settings file is.

use std::path::PathBuf;

use super::Format;

#[derive(Clone, Copy)]
pub struct Location {
    /// The file as a manual would name it.
    pub name: &'static str,
    /// Its path on this machine; none without a home folder.
    pub find: fn() -> Option<PathBuf>,
    pub format: Format,
}

/// The folder that `variable` names, if it is set.
pub fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The folder in which desktop apps keep their settings.
pub fn app_settings_folder() -> Option<PathBuf> {
    let in_home = |path| Some(std::env::home_dir()?.join(path));
    if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else if cfg!(windows) {
        folder_in("APPDATA").or_else(|| in_home("AppData/Roaming"))
    } else {
        folder_in("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
    }
}
