//! The file `NAME-pair`, which says which SQLite database a log belongs to. Its two lines are those of a hold.
//!
//! It is written ahead of any fault, so it guards the log of a process that is idle or killed, and leaves no hold.
//! A crash leaves it behind, so it counts only while the log that it names is there or in use.

use std::io::Write;
use std::path::{Path, PathBuf};

use mcp_core::config::private_file;

use crate::hold::Fingerprint;
use crate::logs::{beside, has_content, has_outlived, logs_of, name_of};
use crate::{Error, Result};

pub(crate) fn file_of(database: &Path) -> PathBuf {
    let [file] = beside(database, ["-pair"]);
    file
}

/// Blocks. Call it when a connection has opened `log`.
pub(crate) fn record(database: &Path, log: Fingerprint) {
    let (file, database) = (file_of(database), Fingerprint::of(database));
    let text = format!("{database}\n{log}\n");
    // Writing empties it for a moment. A file's number alone may be another after a restart.
    if database.has_birth_time() && std::fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        let opening = private_file().write(true).create(true).truncate(true).open(file);
        // The database works without it.
        let _ = opening.and_then(|mut file| file.write_all(text.as_bytes()));
    }
}

/// Blocks. Call it when a connection has closed: the last one deletes the log.
pub(crate) fn tidy_up(database: &Path) {
    if !logs_of(database).iter().any(|file| file.exists()) {
        let _ = std::fs::remove_file(file_of(database));
    }
}

/// Blocks. SQLite would write the log of an earlier file into the one that has taken its place.
pub(crate) fn must_be_paired(database: &Path) -> Result<()> {
    let (file, [log, index]) = (file_of(database), logs_of(database));
    // Asked last each time, since another start deletes an outdated file before it uses the log.
    let is_replaced = || {
        let text = std::fs::read_to_string(&file).unwrap_or_default();
        let Some((earlier, its_log)) = text.strip_suffix('\n').and_then(|text| text.split_once('\n')) else {
            return false;
        };
        earlier != Fingerprint::of(database).to_string()
            && (its_log == Fingerprint::of(&log).to_string() || !log.exists())
    };
    if !is_replaced() {
        return Ok(());
    }
    if (has_content(&log) && is_replaced()) || has_outlived(&index, database, is_replaced) {
        let [name, file, log, index] = [database, &file, &log, &index].map(name_of);
        return Err(Error::Unavailable(format!(
            "{name} has been replaced, and {log} belongs to the earlier file. Put that back before you stop any \
             process. Or to keep this one, stop every process that uses it, and move {log} and {index} aside. If \
             this is an exact copy of the earlier file, stop them, keep the log beside it and delete {file}."
        )));
    }
    let _ = std::fs::remove_file(&file);
    Ok(())
}
