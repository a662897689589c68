//! The two files beside a SQLite database: its write-ahead log, and the log's index.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use crate::location::blocking;
use crate::pool::DEADLINE;
use crate::{Error, Result};

/// If `database` is a link, they are beside its target.
pub(crate) fn logs_of(database: &Path) -> [PathBuf; 2] {
    let target = database.canonicalize().unwrap_or_else(|_| database.into());
    ["-wal", "-shm"].map(|suffix| {
        let mut log = target.clone();
        log.as_mut_os_string().push(suffix);
        log
    })
}

/// Refuses a database that has been parted from its logs. SQLite would make the missing file anew, and so lose
/// what the others hold.
pub(crate) async fn must_be_together(database: &Path) -> Result<()> {
    let database = database.to_owned();
    blocking(move || Ok(look_for_all(&database))).await?
}

fn look_for_all(database: &Path) -> Result<()> {
    let (logs, started) = (logs_of(database), Instant::now());
    let [name, log, index] = [database, &logs[0], &logs[1]].map(name_of);
    if !has_content(database) && has_outlived(&logs[1], database) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, though another process has it open. Put it back, or stop that process."
        )));
    }
    if has_content(&logs[0]) && !has_content(database) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, and {log} holds its latest writes. Put it back, or to begin anew delete {log} and {index}."
        )));
    }
    // For a moment, a process that opens or closes the database has it without them.
    while !logs.iter().all(|log| log.exists()) && is_open_elsewhere(database) {
        if started.elapsed() > DEADLINE {
            return Err(Error::Unavailable(format!(
                "Another process has it open, though {log} or {index} is missing. Unless it is migrating the database, stop it first, cleanly."
            )));
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(1..20)));
    }
    Ok(())
}

/// Whether another process uses `index`, though its database is gone. A new database would share its log.
#[cfg(unix)]
fn has_outlived(index: &Path, database: &Path) -> bool {
    use rustix::process::{FlockType, fcntl_getlk};
    let Ok(file) = std::fs::File::open(index) else { return false };
    let is_in_use = matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_)));
    if has_content(database) {
        // It has just been made, perhaps by this process, whose locks would go if the index were closed.
        std::mem::forget(file);
        return false;
    }
    is_in_use
}

/// Elsewhere an open database cannot be moved.
#[cfg(not(unix))]
fn has_outlived(_: &Path, _: &Path) -> bool {
    false
}

/// In this locking mode, SQLite opens no log until it has the database to itself.
fn is_open_elsewhere(database: &Path) -> bool {
    let reading = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(|conn| {
        conn.busy_timeout(Duration::ZERO)?;
        conn.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        conn.pragma_query(None, "schema_version", |_| Ok(()))
    });
    matches!(reading.map_err(Error::from), Err(Error::Locked))
}

pub(crate) fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() > 0)
}

/// The folder is left out, since callers see our messages.
pub(crate) fn name_of(file: &Path) -> impl Display {
    file.file_name().unwrap_or_default().display()
}
