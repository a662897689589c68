//! Noticing that SQLite's files have been deleted, replaced or overwritten. SQLite would go on writing to those
//! that it has open, and all of that would be lost.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::SystemTime;

use mcp_core::lock;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use crate::{Conn, Error, Result, sql};

/// The write-ahead log, and its index.
const LOGS: [&str; 2] = ["-wal", "-shm"];
const GONE: &str = "deleted, moved or replaced. Put it back, or stop";

/// Its methods block, so they run on SQLite's thread.
pub(crate) struct Files {
    /// With links followed, as SQLite does to place the logs.
    path: PathBuf,
    seen: Mutex<Seen>,
}

/// The files when they were last in order.
#[derive(Clone, Copy)]
struct Seen {
    stamp: Stamp,
    extent: Extent,
    /// SQLite deletes them with its last connection, so they are known only for one: the one on this thread.
    logs: (ThreadId, [Option<Identity>; 2]),
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    identity: Identity,
    size: u64,
    modified: Option<SystemTime>,
}

/// A file's device and number.
type Identity = (u64, u64);

/// How far the database's own file has got, without its log. It never goes back: the pages become fewer only by
/// `VACUUM`, which counts as a change of the schema.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Extent {
    schema: i64,
    pages: i64,
}

impl Extent {
    /// None if it is no database. SQLite reads it, since closing the file ourselves would drop this process's locks.
    fn of(path: &Path) -> Result<Option<Self>> {
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let conn = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)
            .map_err(|_| Error::unopened())?;
        // Or a file that is halfway through a checkpoint would be refused as damaged.
        conn.pragma_update(None, "writable_schema", true)?;
        let read = |pragma| conn.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
        let Ok(schema) = read("schema_version") else { return Ok(None) };
        let shrinks_unasked = read("auto_vacuum")? != 0;
        Ok(Some(Self { schema, pages: if shrinks_unasked { 0 } else { read("page_count")? } }))
    }
}

impl Files {
    pub async fn of(path: &Path, conn: &mut Conn) -> Result<Self> {
        let path = path.canonicalize().map_err(Error::unavailable)?;
        let seen = Seen {
            stamp: stamp(&path).map_err(Error::unavailable)?,
            extent: Extent::of(&path)?.ok_or_else(Error::unopened)?,
            logs: open_logs(&path, conn).await?,
        };
        Ok(Self { path, seen: seen.into() })
    }

    pub async fn must_be_in_order(&self, conn: &mut Conn) -> Result<()> {
        let (path, mut seen) = (&self.path, *lock(&self.seen));
        let stamp = stamp(path).ok().filter(|stamp| stamp.identity == seen.stamp.identity);
        let stamp = stamp.ok_or_else(|| self.fault("", GONE))?;
        if seen.logs.0 != thread::current().id() {
            seen.logs = open_logs(path, conn).await?;
        }
        if let Some(lost) = LOGS.iter().zip(seen.logs.1).find(|(log, was)| log_identity(path, log) != *was) {
            return Err(self.fault(lost.0, GONE));
        }
        if stamp != seen.stamp {
            // A checkpoint, which any process may make, only moves the file towards what its connections see.
            let overwritten = || self.fault("", "overwritten. Stop");
            let extent = Extent::of(path)?.filter(|now| *now >= seen.extent).ok_or_else(overwritten)?;
            if extent.schema != seen.extent.schema && extent.schema > schema_version(conn).await? {
                return Err(overwritten());
            }
            (seen.stamp, seen.extent) = (stamp, extent);
        }
        *lock(&self.seen) = seen;
        Ok(())
    }

    /// Whether the log that `conn` has open still belongs to the database's file, even if it has been deleted.
    pub async fn can_take_the_log(&self, conn: &mut Conn) -> bool {
        stamp(&self.path).is_ok_and(|stamp| stamp == lock(&self.seen).stamp)
            || self.must_be_in_order(conn).await.is_ok()
    }

    /// The folder is left out, since callers see this.
    fn fault(&self, suffix: &str, what: &str) -> Error {
        let name = self.path.file_name().unwrap_or_default().display();
        Error::Unavailable(format!(
            "The database's file {name}{suffix} has been {what} every process that uses it. \
             Then, to restore a backup, delete {name}-wal and {name}-shm, and copy the backup over {name}."
        ))
    }
}

async fn open_logs(path: &Path, conn: &mut Conn) -> Result<(ThreadId, [Option<Identity>; 2])> {
    // Any read opens them.
    schema_version(conn).await?;
    Ok((thread::current().id(), LOGS.map(|log| log_identity(path, log))))
}

async fn schema_version(conn: &mut Conn) -> Result<i64> {
    sql!("PRAGMA schema_version").one(conn, "schema").await
}

fn stamp(path: &Path) -> std::io::Result<Stamp> {
    let file = path.metadata()?;
    Ok(Stamp { identity: identity(&file), size: file.len(), modified: file.modified().ok() })
}

fn log_identity(database: &Path, suffix: &str) -> Option<Identity> {
    let mut log = database.as_os_str().to_owned();
    log.push(suffix);
    std::fs::metadata(log).ok().as_ref().map(identity)
}

#[cfg(unix)]
fn identity(file: &Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
fn identity(_: &Metadata) -> Identity {
    (0, 0)
}
