//! The file `NAME-pair`, which says which SQLite database a log belongs to. Its two lines are those of a hold.
//!
//! It is written ahead of any fault, and so guards the log of an idle or killed process, which has left no hold.
//! It can be left over, so it counts only while the log that it names holds writes or is in use.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::fingerprint::{Fingerprint, read_fingerprints, write_fingerprints};
use crate::hold::advice_on_a_replaced;
use crate::logs::{beside, has_content, has_outlived, logs_of, name_of, with_suffix};
use crate::{Error, Result};

const SUFFIX: &str = "-pair";

pub(crate) fn file_of(database: &Path) -> PathBuf {
    let [file] = beside(database, [SUFFIX]);
    file
}

/// Blocks. Call it while a connection has `log` open.
pub(crate) fn record(database: &Path, log: Fingerprint) {
    let fingerprint = Fingerprint::of(database);
    // File systems that keep no such time may also number their files anew at a restart.
    if fingerprint.has_birth_time()
        // The database works without it.
        && let Ok(Some(file)) = write_fingerprints(&file_of(database), fingerprint, log)
    {
        let _ = database.metadata().and_then(|database| share_like(&file, &database));
    }
}

/// As SQLite does for its own files. Else a command that root has run would keep it from the server.
fn share_like(file: &File, database: &Metadata) -> io::Result<()> {
    file.set_permissions(database.permissions())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(file, Some(database.uid()), Some(database.gid()))?;
    }
    Ok(())
}

/// Blocks. Call it when a connection has closed: the last one deletes the log.
pub(crate) fn tidy_up(database: &Path) {
    if !logs_of(database).iter().any(|file| file.exists()) {
        let _ = std::fs::remove_file(file_of(database));
    }
}

/// Blocks. SQLite would write the log of an earlier file into the one that has taken its place.
pub(crate) fn must_be_paired(database: &Path) -> Result<()> {
    must_not_have_left_its_log(database)?;
    let (file, [log, index]) = (file_of(database), logs_of(database));
    let is_replaced = || {
        read_fingerprints(&file).unwrap_or_default().is_some_and(|[earlier, its_log]| {
            earlier != Fingerprint::of(database).to_string()
                && (its_log == Fingerprint::of(&log).to_string() || !log.exists())
        })
    };
    if !is_replaced() {
        return Ok(());
    }
    // The record is read again after each look at the log, which another start may have taken over meanwhile.
    if (has_content(&log) && is_replaced()) || has_outlived(&index, database, is_replaced) {
        return Err(Error::Unavailable(advice_on_a_replaced(database, &log, &index)));
    }
    // It is outdated, and would count against those who start while we use the log.
    let _ = std::fs::remove_file(&file);
    Ok(())
}

/// SQLite looks for the log beside a link's target, and would go on without its writes.
fn must_not_have_left_its_log(database: &Path) -> Result<()> {
    let [file, log] = [SUFFIX, "-wal"].map(|suffix| with_suffix(database, suffix));
    let is_its_log = |[_, its_log]: [String; 2]| its_log == Fingerprint::of(&log).to_string();
    if database.is_symlink()
        && has_content(&log)
        && read_fingerprints(&file).unwrap_or_default().is_some_and(is_its_log)
    {
        return Err(Error::Unavailable(format!(
            "{} has been replaced by a link, and {} was left beside the link with the latest writes. Stop every \
             process that uses it. If the link leads to the same database, move that log beside its target, as {}. \
             Otherwise move it aside.",
            name_of(database),
            name_of(&log),
            name_of(&logs_of(database)[0])
        )));
    }
    Ok(())
}
