//! The two files beside a SQLite database: its write-ahead log, and the log's index.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use mcp_core::lock;
use rusqlite::{Connection, OpenFlags};

use crate::location::blocking;
use crate::tx::LOCK_WAIT;
use crate::{Error, Result};

/// The database of each connection in this process. The system shows no process its own locks.
static OPEN_HERE: Mutex<Vec<Weak<Path>>> = Mutex::new(Vec::new());

/// If `database` is a link, they are beside its target.
pub(crate) fn logs_of(database: &Path) -> [PathBuf; 2] {
    beside(database, ["-wal", "-shm"])
}

fn beside<const N: usize>(database: &Path, suffixes: [&str; N]) -> [PathBuf; N] {
    let target = database.canonicalize().unwrap_or_else(|_| database.into());
    suffixes.map(|suffix| {
        let mut file = target.clone();
        file.as_mut_os_string().push(suffix);
        file
    })
}

/// Refuses a database that has been taken from beside its logs. SQLite would make it anew, and so lose what
/// they hold.
pub(crate) async fn must_not_have_moved(database: &Path) -> Result<()> {
    let database = database.to_owned();
    blocking(move || Ok(look_for(&database))).await?
}

fn look_for(database: &Path) -> Result<()> {
    let logs = logs_of(database);
    let [name, log, index] = [database, &logs[0], &logs[1]].map(name_of);
    if !has_content(database) && has_outlived(&logs[1], database) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, though a process has it open. Put it back, or stop that process."
        )));
    }
    if has_content(&logs[0]) && !has_content(database) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, and {log} holds its latest writes. Put it back, or to begin anew delete {log} and {index}."
        )));
    }
    Ok(())
}

/// Blocks. Call it before each connection is opened, and keep the result until that is closed.
pub(crate) fn admit(database: &Path) -> Result<Arc<Path>> {
    must_have_logs(database)?;
    let (entry, mut open) = (Arc::from(database), lock(&OPEN_HERE));
    open.retain(|database| database.strong_count() > 0);
    open.push(Arc::downgrade(&entry));
    Ok(entry)
}

/// SQLite would make a deleted log anew, and so lose what the one in use holds.
fn must_have_logs(database: &Path) -> Result<()> {
    let (logs, [journal], started) = (logs_of(database), beside(database, ["-journal"]), Instant::now());
    // For a moment, a process that opens or closes the database has it without them.
    while let Some(missing) = logs.iter().find(|log| !log.exists())
        // A new or restored database is migrated with a journal, and gets its logs afterwards.
        && !journal.exists()
        && has_a_connection(database)
    {
        if started.elapsed() > LOCK_WAIT {
            return Err(Error::Unavailable(format!(
                "The file {} is missing, though a process has the database open. Stop that process, cleanly, \
                 which saves what the file held.",
                name_of(missing)
            )));
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(1..20)));
    }
    Ok(())
}

/// Whether a process uses `index`, though its database is gone. A new database would share its log.
fn has_outlived(index: &Path, database: &Path) -> bool {
    let is_open_here = lock(&OPEN_HERE).iter().filter_map(Weak::upgrade).any(|open| *open == *database);
    if is_open_here {
        index.exists() && !has_content(database)
    } else {
        has_outlived_elsewhere(index, database)
    }
}

#[cfg(unix)]
fn has_outlived_elsewhere(index: &Path, database: &Path) -> bool {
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

/// On other systems an open database cannot be moved.
#[cfg(not(unix))]
fn has_outlived_elsewhere(_: &Path, _: &Path) -> bool {
    false
}

/// In this locking mode, SQLite opens no log until it has the database to itself.
fn has_a_connection(database: &Path) -> bool {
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
