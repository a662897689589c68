//! One task writes all that this process has pending, in one commit at a time. It ends when there is nothing to do.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use mcp_core::lock;
use storage::{Turn, Tx};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout, timeout_at};

use crate::kept::Unwritten;
use crate::ledger::{INTERVAL, Ledger};
use crate::notices::Alert;
use crate::recording::Records;
use crate::{Day, Error, Hold, Result, Runs, panicked, processes, spending};

/// How long work that can go on without the database waits for it.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// Apart from the turns of housekeeping and of cancellations.
const TURN: Turn = Turn::Of(uuid::Uuid::nil());

#[derive(Default)]
pub struct Pending {
    pub ledger: Ledger,
    pub records: Records,
    pub kept: Unwritten,
    waiters: Vec<oneshot::Sender<Result<()>>>,
    urgency: Urgency,
    has_writer: bool,
    is_committing: bool,
    /// The last commit failed, and did so only after a long wait.
    outage: Option<Error>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Urgency {
    #[default]
    None,
    Soon,
    /// Somebody waits for it.
    Now,
}

impl Pending {
    pub fn has_writer(&self) -> bool {
        self.has_writer
    }

    /// Whether the database lacks something that has happened here.
    pub fn is_behind(&self) -> bool {
        self.urgency > Urgency::None || self.is_committing
    }
}

impl Runs {
    pub(crate) fn change<T>(&self, urgency: Urgency, edit: impl FnOnce(&mut Pending) -> T) -> T {
        let mut pending = lock(&self.0.pending);
        let outcome = edit(&mut pending);
        if urgency > pending.urgency {
            pending.urgency = urgency;
            self.0.wake.notify_one();
        }
        let needs_writer = !pending.has_writer;
        if let Some(runtime) = needs_writer.then(tokio::runtime::Handle::try_current).and_then(Result::ok) {
            pending.has_writer = true;
            drop(pending);
            runtime.spawn(Writer::new(self.clone()).run());
        }
        outcome
    }

    /// Returns once all that is pending is on disk. After a failure it is still written later, if it can be.
    pub async fn flush(&self) -> Result<()> {
        let (reply, written) = oneshot::channel();
        self.change(Urgency::Now, |pending| match &pending.outage {
            Some(error) => drop(reply.send(Err(error.clone()))),
            None => pending.waiters.push(reply),
        });
        timeout(PATIENCE, written).await.ok().and_then(Result::ok).unwrap_or(Err(Error::Timeout))
    }
}

struct Writer {
    runs: Runs,
    last_commit: Instant,
    last_heartbeat: Option<Instant>,
    has_failed: bool,
}

impl Writer {
    fn new(runs: Runs) -> Self {
        Self { runs, last_commit: Instant::now(), last_heartbeat: None, has_failed: false }
    }

    async fn run(mut self) {
        while let Some(due) = self.next_commit() {
            if due <= Instant::now() || timeout_at(due, self.runs.0.wake.notified()).await.is_err() {
                // Calls that are about to reserve or to end get to join this commit.
                tokio::task::yield_now().await;
                if AssertUnwindSafe(self.commit()).catch_unwind().await.is_err() {
                    // As for any commit whose fate is unknown, all of it is repeated.
                    self.conclude(Err(panicked()), false).ok();
                }
            }
        }
    }

    /// None if this writer is to end.
    fn next_commit(&self) -> Option<Instant> {
        let mut pending = lock(&self.runs.0.pending);
        let pause = match pending.urgency {
            Urgency::Now => Duration::ZERO,
            Urgency::Soon if self.has_failed => PAUSE_AFTER_FAILURE,
            Urgency::Soon => INTERVAL,
            Urgency::None if pending.records.has_live() || pending.ledger.has_calls_under_way() => {
                return Some(self.heartbeat_due());
            }
            Urgency::None => {
                pending.has_writer = false;
                return None;
            }
        };
        Some(self.last_commit + pause)
    }

    fn heartbeat_due(&self) -> Instant {
        let interval = processes::heartbeat_interval(&self.runs.settings());
        self.last_heartbeat.map_or(self.last_commit, |last| last + interval)
    }

    async fn commit(&mut self) {
        let began = Instant::now();
        let (has_heartbeat, elapsed) = (self.heartbeat_due() <= began, began - self.last_commit);
        let waiters = {
            let mut pending = lock(&self.runs.0.pending);
            pending.urgency = Urgency::None;
            pending.is_committing = true;
            std::mem::take(&mut pending.waiters)
        };
        let runs = self.runs.clone();
        let writing = async {
            self.runs
                .db()
                .await?
                .write(TURN, move |tx| Box::pin(write(runs, tx, has_heartbeat, elapsed)))
                .await
        };
        self.last_commit = began;
        let outcome = writing.await;
        if has_heartbeat && outcome.is_ok() {
            self.last_heartbeat = Some(began);
        }
        let outcome = self.conclude(outcome, began.elapsed() > PAUSE_AFTER_FAILURE);
        waiters.into_iter().for_each(|waiter| drop(waiter.send(outcome.clone())));
    }

    fn conclude(&mut self, outcome: Result<Vec<Alert>>, was_slow: bool) -> Result<()> {
        let had_failed = std::mem::replace(&mut self.has_failed, outcome.is_err());
        if let Some(error) = outcome.as_ref().err().filter(|_| !had_failed) {
            tracing::warn!(%error, "cannot record runs and spending");
        }
        let granted = {
            let pending = &mut *lock(&self.runs.0.pending);
            pending.is_committing = false;
            pending.outage = outcome.as_ref().err().filter(|_| was_slow).cloned();
            pending.records.conclude(outcome.is_ok());
            pending.kept.conclude(outcome.is_ok());
            if let Err(error) = &outcome {
                pending.ledger.failed(error);
            }
            let granted = pending.ledger.committed();
            if pending.urgency == Urgency::None && (self.has_failed || pending.ledger.has_work()) {
                pending.urgency = Urgency::Soon;
            }
            granted
        };
        for (key, request) in granted {
            let _ = request.reply.send(Ok(Hold::new(&self.runs, key, request.estimate)));
        }
        outcome.map(|alerts| self.runs.0.notices.send(alerts))
    }
}

async fn write(runs: Runs, tx: &mut Tx, has_heartbeat: bool, elapsed: Duration) -> Result<Vec<Alert>> {
    let (settings, process, today) = (runs.settings(), &runs.0.process, Day::today());
    if has_heartbeat {
        runs.heartbeat(tx).await?;
    }
    let needs_totals = lock(&runs.0.pending).ledger.needs_totals(&settings);
    let others = if needs_totals { Some(spending::of_others(tx, process, today).await?) } else { None };
    let ((entries, alerts), records, kept) = {
        let pending = &mut *lock(&runs.0.pending);
        (
            pending.ledger.decide(&settings, others, today, elapsed),
            pending.records.take(),
            pending.kept.take(),
        )
    };
    spending::write(tx, process, &entries, false).await?;
    crate::kept::write(tx, &kept).await?;
    crate::recording::write(tx, process, &records).await?;
    Ok(alerts)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::task::{Context, Wake, Waker};

    use super::*;

    struct Panicking;

    impl Wake for Panicking {
        fn wake(self: Arc<Self>) {
            panic!("planted")
        }
    }

    #[tokio::test]
    async fn the_writer_goes_on_after_a_panic() {
        let folder = tempfile::tempdir().unwrap();
        let runs = Runs::in_folder(Some(folder.path().into()));
        let ((first, mut planted), (second, dropped)) = (oneshot::channel(), oneshot::channel());
        let waker = Waker::from(Arc::new(Panicking));
        assert!(planted.poll_unpin(&mut Context::from_waker(&waker)).is_pending());
        runs.change(Urgency::Now, |pending| pending.waiters.extend([first, second]));
        dropped.await.unwrap_err();
        runs.flush().await.unwrap();
    }
}
