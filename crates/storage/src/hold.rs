//! The file `NAME-hold`, left by a process whose SQLite database has been moved, replaced or overwritten.
//!
//! SQLite does not know which database a log belongs to. Without the hold, the next start would write the log
//! into whatever file is there, or make an empty database.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::files::identity;
use crate::logs::{beside, has_content, name_of};
use crate::{Error, Result};

/// Its methods block.
pub(crate) struct Hold {
    file: PathBuf,
    fingerprint: String,
    is_placed: AtomicBool,
}

impl Hold {
    pub fn of(database: &Path) -> Self {
        let [file] = beside(database, ["-hold"]);
        Self { file, fingerprint: fingerprint(database).unwrap_or_default(), is_placed: false.into() }
    }

    /// It ends by itself once the database is back.
    pub fn place_until_return(&self) {
        self.place(&self.fingerprint);
    }

    /// For a database that is still the same file, but no longer fits its log.
    pub fn place_for_good(&self) {
        self.place("overwritten");
    }

    fn place(&self, awaited: &str) {
        self.is_placed.store(true, Ordering::Relaxed);
        // The folder may be gone too.
        let _ = std::fs::write(&self.file, awaited);
    }

    pub fn lift(&self) {
        if self.is_placed.swap(false, Ordering::Relaxed) {
            let _ = std::fs::remove_file(&self.file);
        }
    }
}

/// Blocks. It deletes a hold that has served its purpose.
pub(crate) fn must_not_be_held(database: &Path) -> Result<()> {
    let [hold, log, index] = beside(database, ["-hold", "-wal", "-shm"]);
    // Looked at first, since another process that starts deletes the hold and then makes a log.
    let (is_there, has_log) = (has_content(database), log.exists());
    let Ok(awaited) = std::fs::read_to_string(&hold) else { return Ok(()) };
    if is_there && (!has_log || fingerprint(database) == Some(awaited)) {
        let _ = std::fs::remove_file(hold);
        return Ok(());
    }
    let [name, hold, log, index] = [database, &hold, &log, &index].map(name_of);
    Err(Error::Unavailable(match is_there {
        true => format!(
            "{name} was replaced or overwritten while it was in use, and {log} belongs to the earlier file. Stop every \
             process that uses it. Then put the earlier file back, or to keep this one move {log} and {index} aside. \
             If this is an exact copy of the earlier file, delete {hold} instead."
        ),
        false => format!(
            "{name} was deleted, moved or emptied while it was in use. Put it back, with {log} if that was moved too. \
             Or to begin anew, stop every process that uses it, and delete {log}, {index} and {hold}."
        ),
    }))
}

/// With the time of its creation, since a deleted file's number is given out again.
fn fingerprint(database: &Path) -> Option<String> {
    let file = database.metadata().ok()?;
    Some(format!("{:?} {:?}", identity(&file), file.created().ok()))
}
