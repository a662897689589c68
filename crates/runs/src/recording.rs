//! Keeping the record of a run up to date while it goes on.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use mcp_core::{CancellationToken, lock};
use storage::{ToCell, Tx, insert_rows};
use tokio::time::Instant;

use crate::database::storable;
use crate::record::key_of;
use crate::writer::Urgency;
use crate::{Record, Result, Runs, Status, Time, milliseconds};

/// With more than this unwritten, a run that ends waits for the database.
const BACKLOG: usize = 4000;
/// While the database is down, no more than this are held for it.
const MAX_UNWRITTEN: usize = 20_000;
const USUAL_RECORD_BYTES: usize = 1000;
const ROWS_IN_A_STATEMENT: usize = 64;

/// A run's record. Dropping it before its end records the run as cancelled.
pub struct Recording {
    /// None if the record is not stored.
    runs: Option<Runs>,
    entry: Arc<Entry>,
}

pub struct Entry {
    key: Arc<str>,
    record: Mutex<Record>,
    /// Of the record as it is now, once somebody has needed it.
    json: Mutex<Option<Arc<str>>>,
    /// It is among those that the next commit takes, which need not hear of further changes.
    is_noted: AtomicBool,
    began: Instant,
    cancel: CancellationToken,
}

#[derive(Default)]
pub struct Records {
    live: HashMap<Arc<str>, Arc<Entry>>,
    /// A run that changes many times between two commits is written once.
    changed: BTreeMap<Arc<str>, Arc<Entry>>,
    writing: Vec<Arc<Entry>>,
}

impl Recording {
    /// `cancel` stops the run, when [`Runs::cancel`] is called in any process.
    pub fn start(runs: Option<&Runs>, record: Record, cancel: &CancellationToken) -> Self {
        let key = key_of(&record.run_id);
        let runs = runs.filter(|_| key.is_some()).inspect(|runs| runs.prune_records()).cloned();
        let entry = Entry {
            key: key.unwrap_or_default().into(),
            record: record.into(),
            json: Mutex::default(),
            is_noted: AtomicBool::new(false),
            began: Instant::now(),
            cancel: cancel.clone(),
        };
        let recording = Self { runs, entry: entry.into() };
        recording.update(|_| {});
        recording
    }

    /// The change is written within moments, and before the next call that waits for the ledger.
    pub fn update<T>(&self, edit: impl FnOnce(&mut Record) -> T) -> T {
        let (outcome, is_live) = {
            let record = &mut *lock(&self.entry.record);
            *lock(&self.entry.json) = None;
            record.ts = Time::now();
            record.duration_ms = milliseconds(self.entry.began.elapsed());
            (edit(record), record.status.is_live())
        };
        if let Some(runs) = &self.runs
            && !(self.entry.is_noted.swap(true, Ordering::SeqCst) && is_live)
        {
            runs.change(Urgency::Soon, |pending| pending.records.note(&self.entry, is_live));
        }
        outcome
    }

    /// The record, as one line.
    pub fn json(&self) -> Arc<str> {
        self.entry.json_of(&lock(&self.entry.record))
    }

    /// As [`Runs::catch_up`], for the run's caller.
    pub async fn written(&self) -> Result<()> {
        let Some(runs) = &self.runs else { return Ok(()) };
        let caller_id = lock(&self.entry.record).owner().to_owned();
        runs.catch_up(&caller_id).await
    }
}

impl Entry {
    fn json_of(&self, record: &Record) -> Arc<str> {
        let write = || {
            let mut json = Vec::with_capacity(USUAL_RECORD_BYTES);
            let _ = serde_json::to_writer(&mut json, record);
            str::from_utf8(&json).unwrap_or_default().into()
        };
        lock(&self.json).get_or_insert_with(write).clone()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let status = lock(&self.entry.record).status;
        if status == Status::AwaitingApproval {
            // Its question stays open, and the call that collects the answer is a new run.
            self.update(|record| record.end(Status::Skipped, "pending_approval"));
        } else if status.is_live() {
            self.update(|record| {
                record.end(Status::Cancelled, "cancelled");
                record.fail_running_steps("The run was cancelled.");
            });
        }
    }
}

impl Runs {
    /// Returns once all that is pending is on disk, unless the caller is so busy as to have a lease and no result
    /// is kept.
    pub async fn catch_up(&self, caller_id: &str) -> Result<()> {
        let may_lag = {
            let pending = lock(&self.0.pending);
            pending.ledger.has_lease(caller_id) && pending.records.changed.len() < BACKLOG
        };
        if may_lag && self.settings().results_kept_for().is_none() { Ok(()) } else { self.flush().await }
    }

    /// False unless this process has the run.
    pub(crate) fn cancel_here(&self, key: &str) -> bool {
        let entry = lock(&self.0.pending).records.live.get(key).cloned();
        entry.inspect(|entry| entry.cancel.cancel()).is_some()
    }
}

impl Records {
    fn note(&mut self, entry: &Arc<Entry>, is_live: bool) {
        if is_live {
            self.live.insert(entry.key.clone(), entry.clone());
        } else {
            self.live.remove(&entry.key);
        }
        self.changed.insert(entry.key.clone(), entry.clone());
        self.shed();
    }

    /// The newest go, since the database may have the older ones as under way.
    fn shed(&mut self) {
        while self.changed.len() > MAX_UNWRITTEN
            && let Some((_, entry)) = self.changed.pop_last()
        {
            entry.is_noted.store(false, Ordering::SeqCst);
        }
    }

    pub fn has_live(&self) -> bool {
        !self.live.is_empty()
    }

    pub fn rewrite(&mut self) {
        self.changed.extend(self.live.clone());
    }

    pub fn take(&mut self) -> Vec<Arc<Entry>> {
        self.writing = std::mem::take(&mut self.changed).into_values().collect();
        self.writing.iter().for_each(|entry| entry.is_noted.store(false, Ordering::SeqCst));
        self.writing.clone()
    }

    pub fn conclude(&mut self, was_written: bool) {
        let unwritten = self.writing.drain(..).filter(|_| !was_written);
        self.changed.extend(unwritten.map(|entry| (entry.key.clone(), entry)));
        self.shed();
    }
}

pub async fn write(tx: &mut Tx, process: &str, entries: &[Arc<Entry>]) -> Result<()> {
    let row = |entry: &Arc<Entry>| {
        let record = lock(&entry.record);
        [
            ("id", entry.key.to_cell()),
            ("domain", storable(&record.domain)),
            ("workflow", storable(&record.workflow_id)),
            ("caller_id", storable(record.owner())),
            ("status", record.status.as_str().to_cell()),
            ("process", process.to_cell()),
            ("record", entry.json_of(&record).to_cell()),
        ]
    };
    for some in entries.chunks(ROWS_IN_A_STATEMENT) {
        let or_update = "ON CONFLICT (id) DO UPDATE SET status = excluded.status, record = excluded.record";
        insert_rows(tx, "runs_records", some.iter().map(row), or_update).run(tx).await?;
    }
    Ok(())
}
