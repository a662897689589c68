//! The file `NAME-hold`, left by a process whose SQLite database has been moved, replaced or overwritten.
//!
//! SQLite does not know which database a log belongs to. Without the hold, it would write the log into whatever
//! file is there, or make an empty database. The hold has two lines: which database the process had open, and
//! which log. Each is `inode seconds.nanoseconds`, with zeros for no file.

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use crate::files::identity;
use crate::logs::{has_content, logs_of, name_of, with_suffix};
use crate::{Error, Result, pairing};

/// Tells a file from others even after a restart of the machine, which may number its devices anew. It has the
/// time of creation, since a deleted file's number is given out again.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint {
    number: u64,
    /// Since 1970, or zero where the file system does not keep it.
    created: Duration,
}

impl Fingerprint {
    /// Of no file.
    pub const NONE: Self = Self { number: 0, created: Duration::ZERO };

    pub fn of(file: &Path) -> Self {
        let Ok(file) = file.metadata() else { return Self::NONE };
        let created = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { number: identity(&file).1, created: created.unwrap_or_default() }
    }

    pub fn has_birth_time(self) -> bool {
        !self.created.is_zero()
    }
}

impl Display for Fingerprint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}.{:09}", self.number, self.created.as_secs(), self.created.subsec_nanos())
    }
}

/// Blocks. None if `file` has them already. It is made anew, so that a link in its place is not followed.
pub(crate) fn write_fingerprints(
    file: &Path,
    database: Fingerprint,
    log: Fingerprint,
) -> io::Result<Option<File>> {
    let text = format!("{database}\n{log}\n");
    if std::fs::read_to_string(file).is_ok_and(|old| old == text) {
        return Ok(None);
    }
    let _ = std::fs::remove_file(file);
    let mut file = File::create_new(file)?;
    file.write_all(text.as_bytes()).map(|()| Some(file))
}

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
    let Ok(text) = std::fs::read_to_string(&hold) else { return Ok(()) };
    let is_at = |line, file: &Path| {
        file.exists() && text.lines().nth(line) == Some(&Fingerprint::of(file).to_string())
    };
    let (is_back, has_its_log) = (is_at(0, database), is_at(1, &log));
    // A link may have taken the database's place, and the log have stayed behind.
    let left = ["-wal", "-shm"].map(|suffix| with_suffix(database, suffix));
    let is_left = is_at(1, &left[0]);
    let logs = if is_left { left } else { [log, index] };
    let [name, hold_name, log, index] = [database, &hold, &logs[0], &logs[1]].map(name_of);
    // A line that was cut short lacks its end.
    let is_incomplete = text.matches('\n').count() < 2;
    let advice = if !has_content(database) {
        format!(
            "{name} was deleted, moved or emptied while it was in use. Put it back, with {log} if that was moved too. \
             Or to begin anew, stop every process that uses it, and delete {log}, {index} and {hold_name}."
        )
    } else if is_incomplete {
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
