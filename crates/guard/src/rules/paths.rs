//! The file that a path means.

use std::path::{Path, PathBuf};

use mcp_core::config::expand_home;

/// A path as the program that gets it would take it. It stays relative if `folder` is not known.
pub fn locate(text: &str, folder: Option<&Path>) -> PathBuf {
    let file_url =
        text.starts_with("file:").then(|| url::Url::parse(text).ok()?.to_file_path().ok()).flatten();
    let path = file_url.unwrap_or_else(|| expand_home(if text == "~" { "~/" } else { text }));
    folder.map_or(path.clone(), |folder| folder.join(path))
}

/// Without `.` and `..`, by its text alone.
pub fn normalized(path: &Path) -> PathBuf {
    path_clean::clean(path)
}

/// With its links followed, as far as it exists. This reads the file system.
pub fn resolved(path: &Path) -> PathBuf {
    // The system follows a link before it applies a `..` after it, so each `..` is resolved in its turn.
    let follow = |path: PathBuf| soft_canonicalize::soft_canonicalize(&path).unwrap_or(path);
    let stepped = path.components().fold(PathBuf::new(), |so_far, part| match part {
        std::path::Component::ParentDir => normalized(&follow(so_far).join(part)),
        _ => so_far.join(part),
    });
    follow(stepped)
}

/// The text that globs are matched against.
pub fn spelled(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether `text` could be a path at all, and so is worth a look at the file system.
pub fn is_plausible(text: &str) -> bool {
    (1..=4096).contains(&text.len()) && !text.contains('\n')
}
