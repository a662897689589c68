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

use crate::fingerprint::Fingerprint;
use crate::hold::Hold;
use crate::logs::{has_content, logs_of, name_of};
use crate::{Conn, Error, Result, pairing, sql};

/// Its methods that take a connection block, so they run on SQLite's thread.
pub(crate) struct Files {
    path: PathBuf,
    logs: [PathBuf; 2],
    last_in_order: Mutex<(Stamp, Extent)>,
    opened: Mutex<Opened>,
    fingerprint: Fingerprint,
    hold: Hold,
    pair: PathBuf,
}

/// SQLite deletes the logs with its last connection, so they are known only for one: the one on this thread.
#[derive(Clone, Copy)]
struct Opened {
    thread: ThreadId,
    logs: [Option<Identity>; 2],
    log: Fingerprint,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    identity: Identity,
    size: u64,
    modified: Option<SystemTime>,
}

/// A file's device and number.
pub(crate) type Identity = (u64, u64);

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
        let (logs, path_in_full) = (logs_of(path), std::path::absolute(path).map_err(Error::unavailable)?);
        Ok(Self {
            last_in_order: Mutex::new((
                stamp(path).map_err(Error::unavailable)?,
                Extent::of(path)?.ok_or_else(Error::unopened)?,
            )),
            opened: Opened::by(conn, path, &logs).await?.into(),
            logs,
            fingerprint: Fingerprint::of(path),
            pair: pairing::file_of(path),
            hold: Hold::on(&path_in_full),
            path: path_in_full,
        })
    }

    pub async fn must_be_in_order(&self, conn: &mut Conn) -> Result<()> {
        self.must_be_the_same_database(conn).await?;
        match self.changed_logs(conn).await?.first() {
            Some(log) => Err(Error::Unavailable(format!(
                "The database's file {} has been deleted or replaced. Stop every process that uses it, cleanly, \
                 which saves what it held.",
                name_of(log)
            ))),
            None => {
                // A process that was just starting or ending may have taken it for outdated.
                if !self.pair.exists() {
                    pairing::record(&self.path, lock(&self.opened).log);
                }
                Ok(())
            }
        }
    }

    /// Refuses an unsafe checkpoint. One saves a log that has been deleted, unless another process has begun anew.
    pub async fn must_allow_a_checkpoint(&self, conn: &mut Conn) -> Result<()> {
        self.must_be_the_same_database(conn).await?;
        // Even a reader fills a new index, so that counts only beside the old log.
        match self.changed_logs(conn).await?.first().filter(|log| has_content(log)) {
            Some(log) => Err(Error::Unavailable(format!(
                "The database's file {} has been replaced by another. Check the data, and restore a backup if it is damaged.",
                name_of(log)
            ))),
            None => Ok(()),
        }
    }

    /// None if the log that the writer has open is no longer in its place.
    pub async fn size_of_log(&self) -> Option<u64> {
        let log = tokio::fs::metadata(&self.logs[0]).await.ok()?;
        (Some(identity(&log)) == lock(&self.opened).logs[0]).then_some(log.len())
    }

    async fn must_be_the_same_database(&self, conn: &mut Conn) -> Result<()> {
        let (path, (last_stamp, last)) = (&self.path, *lock(&self.last_in_order));
        let before = stamp(path).ok().filter(|stamp| stamp.identity == last_stamp.identity);
        let Some(before) = before else {
            self.hold.place(self.fingerprint, lock(&self.opened).log);
            return Err(self.fault(
                "deleted, moved or replaced. Put back each file that was moved (not a copy), before you stop any \
                 process. If it is gone for good, stop",
            ));
        };
        if before == last_stamp {
            self.hold.lift();
            return Ok(());
        }
        let extent = Extent::of(path)?;
        // Another process is making a checkpoint, and the next write will look again.
        if stamp(path).ok() != Some(before) {
            return Ok(());
        }
        // A checkpoint only moves the file towards what its connections see.
        match extent.filter(|now| *now >= last) {
            Some(now) if now.schema == last.schema || now.schema <= schema_version(conn).await? => {
                *lock(&self.last_in_order) = (before, now);
                self.hold.lift();
                Ok(())
            }
            _ => {
                // The database that the log belongs to is nowhere any more.
                self.hold.place(Fingerprint::NONE, lock(&self.opened).log);
                Err(self.fault("overwritten. Stop"))
            }
        }
    }

    /// Those that are not the files which `conn` has open.
    async fn changed_logs(&self, conn: &mut Conn) -> Result<Vec<&PathBuf>> {
        let mut opened = *lock(&self.opened);
        if opened.thread != thread::current().id() {
            opened = Opened::by(conn, &self.path, &self.logs).await?;
            *lock(&self.opened) = opened;
        }
        let logs = self.logs.iter().zip(opened.logs);
        Ok(logs.filter(|(log, was)| identity_at(log) != *was).map(|(log, _)| log).collect())
    }

    fn fault(&self, what: &str) -> Error {
        let [database, log, index] = [&self.path, &self.logs[0], &self.logs[1]].map(|path| name_of(path));
        Error::Unavailable(format!(
            "The database's file {database} has been {what} every process that uses it. \
             Then, to restore a backup, move {log} and {index} aside, and copy the backup over {database}."
        ))
    }
}

impl Opened {
    async fn by(conn: &mut Conn, database: &Path, logs: &[PathBuf; 2]) -> Result<Self> {
        // Any read opens them.
        schema_version(conn).await?;
        let log = Fingerprint::of(&logs[0]);
        pairing::record(database, log);
        Ok(Self { thread: thread::current().id(), logs: logs.each_ref().map(|log| identity_at(log)), log })
    }
}

async fn schema_version(conn: &mut Conn) -> Result<i64> {
    sql!("PRAGMA schema_version").one(conn, "schema").await
}

fn stamp(path: &Path) -> std::io::Result<Stamp> {
    let file = path.metadata()?;
    Ok(Stamp { identity: identity(&file), size: file.len(), modified: file.modified().ok() })
}

pub(crate) fn identity_at(path: &Path) -> Option<Identity> {
    stamp(path).ok().map(|stamp| stamp.identity)
}

#[cfg(unix)]
pub(crate) fn identity(file: &Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Elsewhere an open file cannot be replaced.
#[cfg(not(unix))]
pub(crate) fn identity(_: &Metadata) -> Identity {
    (0, 0)
}
