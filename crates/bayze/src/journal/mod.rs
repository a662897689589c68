//! The journal: a file of past runs, in the format of bayze-mcp.

mod file;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mcp_core::config::data_dir_override;
use mcp_core::{Caller, lock};
use runs::Record;
use tokio::sync::{Semaphore, oneshot};

use self::file::JournalFile;
pub(crate) use self::file::began_since;
use crate::Time;
use crate::settings::default_dir;

/// Of the runtime's scheduler.
const MAX_TURNS_WAITED: usize = 8;

/// A file with one JSON record for each run, kept for 7 days and up to 10 MiB. Processes may share it.
#[derive(Clone)]
pub struct Journal {
    file: Arc<JournalFile>,
    queue: Arc<Mutex<Queue>>,
    /// Each reader takes a thread, and may go through the whole file.
    readers: Arc<Semaphore>,
    is_read_only: bool,
}

/// Records that end while one write is under way share the next.
#[derive(Default)]
struct Queue {
    lines: Vec<u8>,
    waiting: Vec<oneshot::Sender<io::Result<()>>>,
    is_being_written: bool,
}

impl Journal {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            file: JournalFile::new(path.into()).into(),
            queue: Arc::default(),
            readers: Semaphore::new(2).into(),
            is_read_only: false,
        }
    }

    /// `journal.jsonl` in `MCPD_DATA_DIR`, else where bayze-mcp keeps it.
    pub fn standard() -> Self {
        Self::at(data_dir_override().unwrap_or_else(default_dir).join("journal.jsonl"))
    }

    /// Earlier runs can be looked up, and new ones are not added.
    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// `line` is a [`Record`] as JSON.
    pub(crate) async fn append(&self, line: Arc<str>) -> io::Result<()> {
        let (done, written) = oneshot::channel();
        let has_writer = {
            let mut queue = lock(&self.queue);
            queue.lines.extend_from_slice(line.as_bytes());
            queue.lines.push(b'\n');
            queue.waiting.push(done);
            std::mem::replace(&mut queue.is_being_written, true)
        };
        if !has_writer {
            tokio::spawn(self.clone().write_queued());
        }
        written.await.map_err(io::Error::other)?
    }

    async fn write_queued(self) {
        loop {
            // Runs that are about to end get to join this write, for as long as each turn brings more.
            let mut joined = 0;
            for _ in 0..MAX_TURNS_WAITED {
                tokio::task::yield_now().await;
                let waiting = lock(&self.queue).waiting.len();
                if std::mem::replace(&mut joined, waiting) == waiting {
                    break;
                }
            }
            let Queue { lines, waiting, .. } = {
                let mut queue = lock(&self.queue);
                let is_being_written = !queue.waiting.is_empty();
                std::mem::replace(&mut *queue, Queue { is_being_written, ..Queue::default() })
            };
            if waiting.is_empty() {
                return;
            }
            let file = self.file.clone();
            let outcome = tokio::task::spawn_blocking(move || file.append(&lines)).await;
            let outcome =
                outcome.unwrap_or_else(|error| Err(error.into())).map_err(|error| error.to_string());
            for done in waiting {
                let _ = done.send(outcome.clone().map_err(io::Error::other));
            }
        }
    }

    /// Up to `limit` of the records that `caller` may see and that are `wanted`, newest first. Runs that began at
    /// or after `since` are left out.
    pub(crate) async fn latest(
        &self,
        caller: &Caller,
        limit: usize,
        since: Option<Time>,
        mut wanted: impl FnMut(&Record) -> bool + Send + 'static,
    ) -> io::Result<Vec<Record>> {
        let (file, caller) = (self.file.clone(), caller.clone());
        let turn = self.readers.clone().acquire_owned().await;
        let read = move || {
            let _turn = turn;
            file.latest(limit, since, |line| {
                let mut record = file::parse::<Record>(line)?;
                record.domain = crate::NAME.into();
                (record.is_visible_to(&caller) && wanted(&record)).then_some(record)
            })
        };
        tokio::task::spawn_blocking(read).await?
    }

    #[cfg(feature = "cli")]
    pub(crate) async fn clear(&self) -> io::Result<()> {
        let file = self.file.clone();
        tokio::task::spawn_blocking(move || file.clear()).await?
    }
}
