//! A connection to SQLite, on a thread of its own. A statement costs one trip there, however many rows it gives.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use mcp_core::lock;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Batch, Connection, ErrorCode, InterruptHandle, OpenFlags};
use tokio::sync::oneshot;

use crate::conn::{Rows, Statement};
use crate::files::{Identity, identity_at};
use crate::hold::Hold;
use crate::tx::LOCK_WAIT;
use crate::{Cell, Error, Result, logs, pairing};

/// Inserts of each batch size are statements of their own.
pub(crate) const CACHED_STATEMENTS: usize = 400;
/// A long read lets the write-ahead log grow, and `journal_size_limit` cuts it back afterwards.
const PRAGMAS: &str = "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                       PRAGMA journal_size_limit = 8388608";

type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub(crate) struct Options {
    pub path: PathBuf,
    /// Beyond those that every connection has.
    pub pragmas: &'static str,
    /// The file that the first connection opened.
    pub file: Arc<OnceLock<Identity>>,
}

/// Dropping it interrupts its statement, and closes it.
pub(crate) struct Sqlite {
    _abandon: Abandon,
    pub thread: Thread,
    closed: oneshot::Receiver<Result<()>>,
}

/// Abandons its connection when it is dropped.
struct Abandon(Option<Arc<Shared>>);

/// The one on which a connection's statements run. It ends with its last handle.
#[derive(Clone)]
pub(crate) struct Thread {
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
}

struct Shared {
    thread: ThreadId,
    /// None once it is closed.
    conn: Mutex<Option<Connection>>,
    activity: Mutex<Activity>,
    interrupter: InterruptHandle,
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Idle,
    RunningSince(Instant),
    /// Nobody waits for it any more, so no further statement may run.
    Abandoned,
}

impl Options {
    pub async fn connect(&self) -> Result<Sqlite> {
        let (options, (jobs, queue)) = (self.clone(), mpsc::channel::<Job>());
        let ((opened, opening), (has_closed, closed)) = (oneshot::channel(), oneshot::channel());
        let serve = move || match open(&options) {
            Err(error) => drop(opened.send(Err(error))),
            Ok((conn, admission)) => {
                let shared = Shared::new(conn);
                let _ = opened.send(Ok(shared.clone()));
                queue.into_iter().for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
                let closing = lock(&shared.conn).take().map_or(Ok(()), |conn| {
                    if Hold::on(&options.path).exists() {
                        logs::keep_log(&conn);
                    }
                    conn.close().map_err(|(_, error)| error.into())
                });
                pairing::tidy_up(&options.path);
                drop(admission);
                let _ = has_closed.send(closing);
            }
        };
        thread::Builder::new().name("sqlite".into()).spawn(serve).map_err(Error::unavailable)?;
        let shared = opening.await.map_err(|_| Error::unexpected())??;
        Ok(Sqlite { _abandon: Abandon(Some(shared.clone())), thread: Thread { jobs, shared }, closed })
    }
}

impl Sqlite {
    /// None if the connection is lost.
    pub async fn execute(&self, statement: &Arc<Statement>) -> Option<Result<Rows>> {
        let shared = &self.thread.shared;
        if thread::current().id() == shared.thread {
            return shared.execute(statement);
        }
        let (shared, statement) = (shared.clone(), statement.clone());
        self.thread.start(move || shared.execute(&statement)).await.ok()?
    }

    pub fn is_abandoned(&self) -> bool {
        *lock(&self.thread.shared.activity) == Activity::Abandoned
    }

    pub async fn close(self) -> Result<()> {
        drop(self.thread);
        self.closed.await.map_err(|_| Error::unexpected())?
    }
}

impl Drop for Abandon {
    fn drop(&mut self) {
        if let Some(shared) = &self.0 {
            shared.abandon(&mut lock(&shared.activity));
        }
    }
}

impl Thread {
    /// Runs `work` there. It is abandoned once a statement has taken longer than `deadline`, or if this is dropped.
    pub async fn run<T: Send + 'static>(self, deadline: Duration, work: BoxFuture<'static, T>) -> Result<T> {
        let runtime = tokio::runtime::Handle::current();
        let (mut done, mut time_left) = (self.start(move || runtime.block_on(work)), deadline);
        let mut unfinished = Abandon(Some(self.shared.clone()));
        loop {
            if let Ok(outcome) = tokio::time::timeout(time_left, &mut done).await {
                unfinished.0 = None;
                return outcome.map_err(|_| Error::unexpected());
            }
            let mut activity = lock(&self.shared.activity);
            time_left = match *activity {
                Activity::RunningSince(start) => deadline.saturating_sub(start.elapsed()),
                Activity::Idle | Activity::Abandoned => deadline,
            };
            if time_left.is_zero() {
                self.shared.abandon(&mut activity);
                return Err(Error::Timeout);
            }
        }
    }

    fn start<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
        let (give, outcome) = oneshot::channel();
        let _ = self.jobs.send(Box::new(move || drop(give.send(job()))));
        outcome
    }
}

impl Shared {
    fn new(conn: Connection) -> Arc<Self> {
        Arc::new(Self {
            thread: thread::current().id(),
            activity: Activity::Idle.into(),
            interrupter: conn.get_interrupt_handle(),
            conn: Some(conn).into(),
        })
    }

    /// Blocks. None if the connection has been abandoned.
    fn execute(&self, statement: &Statement) -> Option<Result<Rows>> {
        let turn_to = |next| {
            let mut activity = lock(&self.activity);
            (*activity != Activity::Abandoned).then(|| *activity = next)
        };
        turn_to(Activity::RunningSince(Instant::now()))?;
        let rows = execute(lock(&self.conn).as_ref()?, statement);
        turn_to(Activity::Idle)?;
        Some(rows.map_err(Error::from))
    }

    fn abandon(&self, activity: &mut Activity) {
        // With no statement to stop, it would stop the checkpoint that closing makes.
        if let Activity::RunningSince(_) = std::mem::replace(activity, Activity::Abandoned) {
            self.interrupter.interrupt();
        }
    }
}

/// Blocks. The file must exist.
fn open(Options { path, pragmas, file }: &Options) -> Result<(Connection, Arc<Path>)> {
    let admission = logs::admit(path)?;
    let conn = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)
        .map_err(|_| Error::unopened())?;
    // Another file would share the first one's log. Looked at only now, since on macOS SQLite may first have to
    // give an empty file a lasting number.
    if identity_at(path).is_some_and(|identity| identity != *file.get_or_init(|| identity)) {
        return Err(Error::Unavailable(format!(
            "The database's file {} has been replaced.",
            logs::name_of(path)
        )));
    }
    conn.busy_timeout(LOCK_WAIT)?;
    conn.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    execute(&conn, &Statement::Script(format!("{PRAGMAS}; {pragmas}")))?;
    Ok((conn, admission))
}

fn execute(conn: &Connection, statement: &Statement) -> rusqlite::Result<Rows> {
    rows_of(conn, statement).inspect_err(|error| {
        if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) {
            logs::keep_log(conn);
        }
    })
}

fn rows_of(conn: &Connection, statement: &Statement) -> rusqlite::Result<Rows> {
    let mut rows = Rows::new();
    match statement {
        Statement::Bound(text, values) => {
            let mut prepared = conn.prepare_cached(text)?;
            for place in 1..=prepared.parameter_count() {
                // SQLite takes `$2` for a name, and numbers the names in the order in which they appear.
                let number = prepared.parameter_name(place).and_then(|name| name.get(1..)?.parse().ok());
                let value = number.unwrap_or(place).checked_sub(1).and_then(|index| values.get(index));
                let value = value.ok_or(rusqlite::Error::InvalidParameterCount(values.len(), place))?;
                prepared.raw_bind_parameter(place, ToSqlOutput::Borrowed(value.into()))?;
            }
            read(&mut prepared, &mut rows)?;
        }
        Statement::Script(text) => {
            let mut batch = Batch::new(conn, text);
            while let Some(mut prepared) = batch.next()? {
                read(&mut prepared, &mut rows)?;
            }
        }
    }
    Ok(rows)
}

fn read(prepared: &mut rusqlite::Statement<'_>, rows: &mut Rows) -> rusqlite::Result<()> {
    let mut results = prepared.raw_query();
    while let Some(row) = results.next()? {
        let columns = row.as_ref().column_count();
        let mut cells = Vec::with_capacity(columns);
        for column in 0..columns {
            cells.push(match row.get_ref(column)? {
                ValueRef::Null => Cell::Text(None),
                ValueRef::Integer(number) => Cell::Int(Some(number)),
                ValueRef::Real(number) => Cell::Text(Some(number.to_string())),
                ValueRef::Text(_) => Cell::Text(row.get(column)?),
                ValueRef::Blob(bytes) => Cell::Bytes(Some(bytes.into())),
            });
        }
        rows.push(cells);
    }
    Ok(())
}

impl<'c> From<&'c Cell> for ValueRef<'c> {
    fn from(cell: &'c Cell) -> Self {
        match cell {
            Cell::Text(Some(text)) => Self::Text(text.as_bytes()),
            Cell::Int(Some(number)) => Self::Integer(*number),
            Cell::Bytes(Some(bytes)) => Self::Blob(bytes),
            Cell::Text(None) | Cell::Int(None) | Cell::Bytes(None) => Self::Null,
        }
    }
}
