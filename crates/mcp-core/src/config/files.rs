//! Where files are, and reading them however an editor saved them.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use etcetera::BaseStrategy;
use serde_json::{Map, Value};

use super::{ConfigError, ConfigErrorKind, Issue};
use crate::lock;

const MAX_FILE_BYTES: u64 = 8 << 20;
pub(super) const NOT_UTF8: &str = "is not UTF-8; save the file as UTF-8";

/// The folder of the user's `mcpd.yaml`.
pub fn config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("mcpd"))
}

/// `MCPD_DATA_DIR`, if it is set.
pub fn data_dir_override() -> Option<PathBuf> {
    std::env::var_os("MCPD_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

/// `MCPD_DATA_DIR`, else the user's data folder. It may not exist yet.
pub fn data_dir() -> io::Result<PathBuf> {
    data_dir_override()
        .or_else(|| Some(etcetera::choose_base_strategy().ok()?.data_dir().join("mcpd")))
        .ok_or_else(|| io::Error::other("there is no home folder; set MCPD_DATA_DIR"))
}

/// Creates a folder and its parents, readable by their owner alone. One that exists is left as it is.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options under which a file that is created is readable by its owner alone.
pub fn private_file() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/").or(path.strip_prefix("~\\")), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Reads UTF-8, or UTF-16 that has a BOM, and gives it LF line endings.
pub fn read_text(path: &Path) -> io::Result<String> {
    let (text, is_lossy) = read_lossy(path)?;
    match text.lines().position(|line| is_lossy && line.contains(char::REPLACEMENT_CHARACTER)) {
        Some(index) => Err(invalid(format!("line {} {NOT_UTF8}", index + 1))),
        None => Ok(text),
    }
}

/// The text, and whether any of it could not be decoded. For files where that may be in a mere comment.
pub(super) fn read_lossy(path: &Path) -> io::Result<(String, bool)> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(invalid("the file is over the limit of 8 MiB".into()));
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(invalid(format!("the file {NOT_UTF8}")));
    }
    Ok((text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"), is_lossy))
}

fn invalid(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

/// An issue for each key or value at or below `path` that could not be decoded.
fn undecodable(path: &str, value: &Value) -> Vec<Issue> {
    let below = |key: &dyn std::fmt::Display, inner| {
        undecodable(format!("{path}.{key}").trim_start_matches('.'), inner)
    };
    let is_broken = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    match value {
        _ if is_broken(path) || value.as_str().is_some_and(is_broken) => vec![Issue::new(path, NOT_UTF8)],
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| below(&index, item)).collect()
        }
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| below(key, field)).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn read_yaml(path: &Path) -> Result<Map<String, Value>, ConfigError> {
    let (text, is_lossy) = read_lossy(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ConfigError::new(ConfigErrorKind::NotFound, path, "there is no such file"),
        _ => ConfigError::new(ConfigErrorKind::ReadFailed, path, error),
    })?;
    let document = parse_yaml(text).map_err(|error| {
        // The usual wording has advice for programmers.
        let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let hint = if is_lossy { format!("; the file also {NOT_UTF8}") } else { String::new() };
        ConfigError::new(ConfigErrorKind::ParseFailed, path, format!("{cause}{hint}"))
    })?;
    let issues = if is_lossy { undecodable("", &document) } else { Vec::new() };
    match document {
        _ if !issues.is_empty() => Err(ConfigError::invalid(Some(path.into()), issues)),
        Value::Object(document) => Ok(document),
        Value::Null => Ok(Map::new()),
        _ => Err(ConfigError::invalid(Some(path.into()), vec![Issue::new("", "must be `key: value` lines")])),
    }
}

/// Each section reads the file anew, and parsing it is much of a start, so the last text is remembered.
fn parse_yaml(text: String) -> Result<Value, serde_saphyr::Error> {
    static LAST: Mutex<Option<(String, Value)>> = Mutex::new(None);
    if let Some((_, document)) = lock(&LAST).as_ref().filter(|(known, _)| *known == text) {
        return Ok(document.clone());
    }
    let mut options = serde_saphyr::Options::default();
    // An excerpt could show a secret on a neighbouring line.
    options.with_snippet = false;
    options.strict_booleans = true;
    let document: Value = serde_saphyr::from_str_with_options(&text, options)?;
    *lock(&LAST) = Some((text, document.clone()));
    Ok(document)
}
