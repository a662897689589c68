//! The two files beside a SQLite database: its write-ahead log, and the log's index.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use mcp_core::lock;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::hold::must_not_be_held;
use crate::location::blocking;
use crate::tx::LOCK_WAIT;
use crate::{Error, Result, pairing};

/// A log or journal of this size takes no time to recover from.
const SMALL_BYTES: u64 = 8 << 20;

/// The database of each connection in this process. The system shows no process its own locks.
static OPEN_HERE: Mutex<Vec<Weak<Path>>> = Mutex::new(Vec::new());

/// If `database` is a link, they are beside its target.
pub(crate) fn logs_of(database: &Path) -> [PathBuf; 2] {
    beside(database, ["-wal", "-shm"])
}

pub(crate) fn beside<const N: usize>(database: &Path, suffixes: [&str; N]) -> [PathBuf; N] {
    let target = target_of(database);
    suffixes.map(|suffix| with_suffix(&target, suffix))
}

/// Follows a link even if what it leads to is gone.
fn target_of(file: &Path) -> PathBuf {
    let missing_target = |_| file.read_link().map(|target| file.with_file_name(target));
    file.canonicalize().or_else(missing_target).unwrap_or_else(|_| file.into())
}

pub(crate) fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut file = file.to_owned();
    file.as_mut_os_string().push(suffix);
    file
}

/// Call it once, before the first connection. It has no deadline.
pub(crate) async fn prepare(database: &Path) -> Result<()> {
    let database = database.to_owned();
    let preparing = move || {
        must_not_be_held(&database)?;
        must_not_have_moved(&database)?;
        pairing::must_be_paired(&database).map(|()| recover(&database))
    };
    blocking(move || Ok(preparing())).await?
}

/// The first reader undoes what a killed migration left. That can outlast a connection's deadline, at every start.
fn recover(database: &Path) {
    if beside(database, ["-wal", "-journal"]).iter().any(|file| length(file) > SMALL_BYTES) {
        // The log is not kept, so that later connections need not read it. They will report an error.
        let _ = read_alone(database, false);
    }
}

/// SQLite would make the database anew, and so lose what its logs hold.
fn must_not_have_moved(database: &Path) -> Result<()> {
    let logs = logs_of(database);
    let [name, log, index] = [database, &logs[0], &logs[1]].map(name_of);
    if !has_content(database) && has_outlived(&logs[1], database, || !has_content(database)) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, though a process has it open. Put it back before you stop that process, \
             or if it is gone for good, just stop it."
        )));
    }
    if has_content(&logs[0]) && !has_content(database) {
        return Err(Error::Unavailable(format!(
            "{name} is missing or empty, and {log} holds its latest writes. Put it back, or to begin anew delete {log} and {index}."
        )));
    }
    if let Some(target) = database.read_link().ok().filter(|_| !database.exists()) {
        return Err(Error::Unavailable(format!(
            "{name} is a link to {}, which is missing. Put that back, or to begin anew make an empty file there \
             that only you can read.",
            target.display()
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
        && !has_content(&journal)
        // Reading an empty database deletes the log beside it.
        && has_content(database)
        // A log that is there may belong to a file which this one has replaced.
        && matches!(read_alone(database, logs[0].exists()), Err(Error::Locked))
    {
        if started.elapsed() > LOCK_WAIT {
            return Err(Error::Unavailable(format!(
                "The file {} is missing, though a process has the database open. Stop that process first, \
                 and cleanly, or its latest writes may be lost.",
                name_of(missing)
            )));
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(1..20)));
    }
    Ok(())
}

/// Whether a process uses `index`, though its database `is_gone`. Another database would share its log.
pub(crate) fn has_outlived(index: &Path, database: &Path, is_gone: impl Fn() -> bool) -> bool {
    let is_open_here = lock(&OPEN_HERE).iter().filter_map(Weak::upgrade).any(|open| *open == *database);
    if is_open_here { index.exists() && is_gone() } else { has_outlived_elsewhere(index, is_gone) }
}

#[cfg(unix)]
fn has_outlived_elsewhere(index: &Path, is_gone: impl Fn() -> bool) -> bool {
    use rustix::process::{FlockType, fcntl_getlk};
    let Ok(file) = std::fs::File::open(index) else { return false };
    let is_in_use = matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_)));
    if !is_gone() {
        // The database has just been opened, perhaps by this process, whose locks would go if the index were closed.
        std::mem::forget(file);
        return false;
    }
    is_in_use
}

/// On other systems an open database cannot be moved.
#[cfg(not(unix))]
fn has_outlived_elsewhere(_: &Path, _: impl Fn() -> bool) -> bool {
    false
}

/// `Locked` if there is another connection: in this mode, SQLite opens no log until it has the database to itself.
/// Unless it `keeps_log`, it writes the log into the database and deletes it.
fn read_alone(database: &Path, keeps_log: bool) -> Result<()> {
    let conn = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    if keeps_log {
        keep_log(&conn);
    }
    conn.busy_timeout(Duration::ZERO)?;
    conn.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    Ok(conn.pragma_query(None, "schema_version", |_| Ok(()))?)
}

/// Closing the last connection would else write the log into the database, which it may not belong to.
pub(crate) fn keep_log(conn: &Connection) {
    let _ = conn.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
}

pub(crate) fn has_content(file: &Path) -> bool {
    length(file) > 0
}

fn length(file: &Path) -> u64 {
    file.metadata().map_or(0, |file| file.len())
}

/// The folder is left out, since callers see our messages.
pub(crate) fn name_of(file: &Path) -> impl Display {
    file.file_name().unwrap_or_default().display()
}
