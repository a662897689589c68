//! Admitting, running and recording.

mod admission;
mod attempts;
mod budget;
pub mod call;
mod detached;
pub mod estimate;
mod follow_up;
pub mod history;
pub mod live;
pub mod plan;
pub mod pool;
pub mod readiness;
mod recall;
pub mod repair;
mod request;
pub mod session;
mod setup;
pub mod trial;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_core::http::Shutdown;
use mcp_core::{CancellationToken, Change, Changes, Jobs, lock};
use model_client::Client;
use runs::Runs;
use tokio_util::task::TaskTracker;

pub use self::admission::{Clearance, Cleared};
pub use self::detached::{FollowError, RunState};
use self::follow_up::Memory;
use self::session::Session;
use self::setup::Setup;
use self::trial::Trials;
use crate::{Approver, Controls, Journal, NAME, Run, Settings, SetupError, StopReason, Task};

const RESULTS_KEPT: usize = 1000;

/// Runs workflows, a bounded number at a time. Cheap to clone.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

#[derive(Default)]
#[non_exhaustive]
pub struct EngineOptions {
    /// Gets a line for each run that has ended. One that is read-only also keeps runs from being recorded in `runs`.
    pub journal: Option<Journal>,
    /// Its budgets hold beside Bayze's own, and it records runs and keeps results.
    pub runs: Option<Runs>,
    /// Asked about every run that needs approval. Without one the local user is, where that is possible.
    pub approver: Option<Arc<dyn Approver>>,
    /// Without `runs`, the folder of the daily budget's ledger. Default: mcpd's data folder.
    pub data_dir: Option<PathBuf>,
}

pub struct Shared {
    setup: Mutex<Arc<Setup>>,
    /// None unless the host gave one.
    pub runs: Option<Runs>,
    /// `runs`, or else one that serves Bayze's own daily budget alone.
    ledger: Runs,
    pub journal: Option<Journal>,
    pub client: Client,
    /// Of the prompts and resources, when the settings are replaced.
    pub changes: Changes,
    memory: Memory,
    detached: Jobs<Arc<Run>>,
    trials: Trials,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Engine {
    pub fn new(settings: Settings, options: EngineOptions) -> Self {
        let setup = Setup::new(settings, options.approver, None);
        Self(Arc::new(Shared {
            detached: Jobs::new(RESULTS_KEPT.saturating_add(setup.slots.admitted().saturating_mul(2))),
            setup: Mutex::new(setup.into()),
            ledger: options.runs.clone().unwrap_or_else(|| Runs::in_folder(options.data_dir)),
            runs: options.runs,
            journal: options.journal,
            client: Client::default(),
            changes: Changes::default(),
            memory: Memory::default(),
            trials: Trials::default(),
            tasks: TaskTracker::new(),
            stop: CancellationToken::new(),
        }))
    }

    /// Replaces the settings and the approver for the runs that start from now on.
    pub fn reload(&self, settings: Settings, approver: Option<Arc<dyn Approver>>) {
        let mut setup = lock(&self.0.setup);
        *setup = Setup::new(settings, approver, Some(&setup)).into();
        [Change::Prompts, Change::Resources].into_iter().for_each(|change| self.0.changes.announce(change));
    }

    /// Runs a workflow to its end. A run that fails is still `Ok`: see its `status`.
    ///
    /// Dropping the future cancels the run, which is still recorded.
    pub async fn run(&self, task: Task, controls: Controls) -> Result<Run, SetupError> {
        let cancel = controls.cancel.clone();
        self.run_with(task, controls, None, cancel.cancelled()).await
    }

    /// Cancels every run, and waits until each is recorded.
    pub async fn shut_down(&self) {
        self.0.stop.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
        self.0.ledger.close().await;
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        lock(&self.0.setup).settings.clone()
    }

    pub(crate) fn approver(&self) -> Option<Arc<dyn Approver>> {
        lock(&self.0.setup).approver.clone()
    }

    /// How long a call waits, given what it asked for.
    pub(crate) fn wait_limit(&self, wait_seconds: Option<u32>) -> Option<Duration> {
        wait_seconds
            .or(self.settings().document.runtime.wait_seconds)
            .map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// [`clear`](Self::clear), then [`execute`](Self::execute).
    pub(crate) async fn run_with(
        &self,
        task: Task,
        controls: Controls,
        local_user: Option<&dyn Approver>,
        give_up: impl Future<Output = ()>,
    ) -> Result<Run, SetupError> {
        Ok(match self.clear(task, local_user, &controls, give_up).await? {
            Clearance::Granted(cleared) => self.execute(cleared, controls).await,
            Clearance::Withheld(run) => *run,
        })
    }

    /// For a request over HTTP. A shutdown ends any wait for approval, and later the run, in time for a reply.
    pub(crate) async fn run_for_request(
        &self,
        task: Task,
        controls: Controls,
        shutdown: &Shutdown,
    ) -> Result<Run, SetupError> {
        let cancel = controls.cancel.clone();
        let mut running = std::pin::pin!(self.run_with(task, controls, None, shutdown.begun()));
        tokio::select! {
            biased;
            outcome = &mut running => return outcome,
            () = shutdown.grace_ending() => cancel.cancel(),
        }
        running.await
    }

    /// Runs in a task of its own, so that what was spent is settled and recorded even if this future is dropped.
    pub(crate) fn execute(
        &self,
        cleared: Box<Cleared>,
        mut controls: Controls,
    ) -> impl Future<Output = Run> + use<> {
        controls.cancel = controls.cancel.child_token();
        let (stop, cancel) = (cleared.stop.clone(), controls.cancel.clone());
        let abandon = cancel.clone().drop_guard();
        // Boxed, like its result, since tokio copies both several times.
        let running = Box::pin(self.0.clone().execute(cleared, controls));
        let task = self.0.tasks.spawn(async move { cancel_when(&stop, &cancel, running).await });
        async move {
            let _abandon = abandon;
            *task.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
        }
    }
}

/// Completes `running`, and cancels `run` if `trigger` is cancelled first.
async fn cancel_when<T>(
    trigger: &CancellationToken,
    run: &CancellationToken,
    mut running: impl Future<Output = T> + Unpin,
) -> T {
    if let Some(outcome) = trigger.run_until_cancelled(&mut running).await {
        return outcome;
    }
    run.cancel();
    running.await
}

impl Shared {
    /// None if nothing needs the day's spending to be counted.
    pub fn ledger(&self, settings: &Settings) -> Option<&Runs> {
        (self.runs.is_some() || settings.daily_budget().is_some()).then_some(&self.ledger)
    }

    fn records_nothing(&self) -> bool {
        self.journal.as_ref().is_some_and(Journal::is_read_only)
    }

    /// None unless results are stored.
    fn keeper(&self) -> Option<&Runs> {
        self.runs.as_ref().filter(|runs| runs.settings().results_kept_for().is_some())
    }

    async fn execute(self: Arc<Self>, cleared: Box<Cleared>, controls: Controls) -> Box<Run> {
        let Cleared { plan, setup, slot, recording, .. } = *cleared;
        let turn = controls.cancel.run_until_cancelled(setup.slots.running.acquire()).await;
        recording.update(|record| record.status = runs::Status::Running);
        let (mut run, ledger) = (Box::new(Run::new(plan.run_id)), self.ledger(&setup.settings));
        let session = Session::new(&self.client, &setup.settings, ledger, &recording, plan, controls);
        let reason = match session.plan.workflow.strategy.get().run(&session, &mut run).await {
            StopReason::Completed if session.tool_calls.get().is_none() => {
                Box::pin(repair::conform(&session, &mut run)).await
            }
            reason => reason,
        };
        drop((turn, slot));
        let (warnings, task) = (session.finish(&mut run, reason), &session.plan.task);
        // A client of the API has the result in its reply, and sends its conversation itself.
        let keeper = self.keeper().filter(|_| task.request.is_none() && !self.records_nothing());
        self.memory.keep(task, &run, keeper);
        let kept = keeper.map(|runs| runs.keep_result(&task.caller, NAME, &run.run_id.to_string(), &run));
        let journal = self.journal.as_ref().filter(|journal| !journal.is_read_only());
        recording.update(|record| {
            run.end_record(record, warnings);
            record.duration_ms = session.elapsed_ms();
        });
        if let Some(journal) = journal
            && let Err(error) = journal.append(recording.json()).await
        {
            tracing::warn!(%error, "cannot write the journal");
            run.warnings.push(format!("The run could not be written to the journal: {error}"));
        }
        if let Some(ledger) = ledger {
            match ledger.catch_up(task.caller.id()).await.and(kept.transpose()) {
                Ok(kept) => run.is_stored = kept.is_some(),
                Err(error) => {
                    run.warnings.push(format!("The database of runs has not yet taken this run: {error}"))
                }
            }
        }
        run
    }
}
