//! The file `NAME-hold`, left by a process whose SQLite database has been moved, replaced or overwritten.
//!
//! SQLite does not know which database a log belongs to. Without the hold, it would write the log into whatever
//! file is there, or make an empty database. The hold has two lines: which database the process had open, and
//! which log.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::fingerprint::{Fingerprint, read_fingerprints, write_fingerprints};
use crate::logs::{has_content, logs_of, name_of, with_suffix};
use crate::{Error, Result, pairing};

/// Its methods block.
pub(crate) struct Hold {
    file: PathBuf,
    is_placed: AtomicBool,
}

impl Hold {
    /// If `database` is a link, the hold is beside that, since the link may be what has changed.
    pub fn on(database: &Path) -> Self {
        Self { file: with_suffix(database, "-hold"), is_placed: false.into() }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    pub fn place(&self, database: Fingerprint, log: Fingerprint) {
        self.is_placed.store(true, Ordering::Relaxed);
        // The folder may be gone too.
        let _ = write_fingerprints(&self.file, database, log);
    }

    pub fn lift(&self) {
        if self.is_placed.swap(false, Ordering::Relaxed) {
            let _ = std::fs::remove_file(&self.file);
        }
    }
}

/// Blocks. It deletes a hold once the database and its log are both back, or both others.
pub(crate) fn must_not_be_held(database: &Path) -> Result<()> {
    let (hold, [log, index]) = (Hold::on(database).file, logs_of(database));
    let Ok(held) = read_fingerprints(&hold) else { return Ok(()) };
    let is_at = |line: usize, file: &Path| {
        file.exists() && held.as_ref().is_some_and(|held| held[line] == Fingerprint::of(file).to_string())
    };
    let (is_back, has_its_log) = (is_at(0, database), is_at(1, &log));
    // A link may have taken the database's place, and the log have stayed behind.
    let left = ["-wal", "-shm"].map(|suffix| with_suffix(database, suffix));
    let is_left = is_at(1, &left[0]);
    let logs = if is_left { left } else { [log, index] };
    let [name, hold_name, log, index] = [database, &hold, &logs[0], &logs[1]].map(name_of);
    let advice = if !has_content(database) {
        format!(
            "{name} was deleted, moved or emptied while it was in use. Put it back, with {log} if that was moved too. \
             Or to begin anew, stop every process that uses it, and delete {log}, {index} and {hold_name}."
        )
    } else if held.is_none() {
        format!(
            "{name} was moved, replaced or overwritten while it was in use, and {hold_name} is incomplete. If {log} \
             was moved too, put it back first. See that it belongs to this very file, or move it and {index} aside. \
             Then delete {hold_name}."
        )
    } else if is_back && !has_its_log {
        format!(
            "{name} was moved while it was in use, and is back without {log}. If you have copied a backup over it, or \
             another program has written to it, delete {hold_name}. Otherwise put that log back, since it holds the \
             latest writes; if it is gone for good, or a copy of it is here, delete {hold_name}."
        )
    } else if !is_back && (has_its_log || is_left) {
        advice_on_a_replaced(database, &logs[0], &logs[1])
    } else {
        let _ = std::fs::remove_file(&hold);
        return Ok(());
    };
    Err(Error::Unavailable(advice))
}

/// Stopping a process loses a log that has been deleted, so the advice puts that last.
pub(crate) fn advice_on_a_replaced(database: &Path, log: &Path, index: &Path) -> String {
    let (is_gone, hold, pair) = (!log.exists(), Hold::on(database).file, pairing::file_of(database));
    let [name, log, index, hold, pair] = [database, log, index, &hold, &pair].map(name_of);
    if is_gone {
        return format!(
            "{name} was replaced while it was in use, and {log} is gone. Put the earlier file back before you stop any \
             process, or its latest writes are lost. If that cannot be done, stop every process that uses it."
        );
    }
    format!(
        "{name} was replaced or overwritten while it was in use, and {log} belongs to the earlier file. Put that back \
         before you stop any process. Or to keep this one, stop every process that uses it, and move {log} and {index} \
         aside. If this is an exact copy of the earlier file, stop them, keep the log beside it, and delete {hold} and \
         {pair} where they exist."
    )
}
