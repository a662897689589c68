//! Where files are, and reading them however an editor saved them.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde_json::{Map, Value};

use super::{ConfigError, ConfigErrorKind, Issue};

const MAX_FILE_BYTES: u64 = 8 << 20;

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

/// Reads UTF-8 or UTF-16 text, with or without a BOM, and gives it LF line endings.
pub fn read_text(path: &Path) -> io::Result<String> {
    let invalid = |reason: String| io::Error::new(io::ErrorKind::InvalidData, reason);
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(invalid("the file is over the limit of 8 MiB".into()));
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| invalid("the file is not valid UTF-16".into()))
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = before.split(|&byte| byte == b'\n').count();
            invalid(format!("line {line} is not UTF-8; save the file as UTF-8"))
        })?,
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

pub(super) fn read_yaml(path: &Path) -> Result<Map<String, Value>, ConfigError> {
    let text = read_text(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ConfigError::new(ConfigErrorKind::NotFound, path, "there is no such file"),
        _ => ConfigError::new(ConfigErrorKind::ReadFailed, path, error),
    })?;
    let mut options = serde_saphyr::Options::default();
    // An excerpt could show a secret on a neighbouring line.
    options.with_snippet = false;
    options.strict_booleans = true;
    match serde_saphyr::from_str_with_options(&text, options) {
        Ok(Value::Object(document)) => Ok(document),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => {
            Err(ConfigError::invalid(Some(path.into()), vec![Issue::new("", "must be `key: value` lines")]))
        }
        Err(error) => Err(ConfigError::new(ConfigErrorKind::ParseFailed, path, error)),
    }
}
