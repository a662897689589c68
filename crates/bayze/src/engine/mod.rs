//! Admitting, running and recording.

mod attempts;
mod budget;
pub mod call;
mod detached;
pub mod estimate;
mod ledger;
pub mod live;
pub mod plan;
pub mod session;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_core::http::Shutdown;
use mcp_core::{Caller, CancellationToken, Jobs};
use model_client::Client;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

pub use self::detached::{FollowError, RunState};
use self::ledger::Ledger;
use self::plan::Plan;
use self::session::Session;
use crate::journal::Record;
use crate::{
    Approver, Controls, Decision, Journal, ProgressEvent, Run, RunId, Settings, SetupError, Task, approval,
};

const RESULTS_KEPT: usize = 1000;

/// Runs workflows, a bounded number at a time. Cheap to clone.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

#[derive(Default)]
#[non_exhaustive]
pub struct EngineOptions {
    /// Without one, runs are not recorded.
    pub journal: Option<Journal>,
    /// Asked about every run that needs approval. Without one the local user is, where that is possible.
    pub approver: Option<Arc<dyn Approver>>,
    /// The folder of the daily budget's ledger. Default: mcpd's data folder.
    pub data_dir: Option<PathBuf>,
}

pub struct Shared {
    pub settings: Settings,
    pub journal: Option<Journal>,
    pub client: Client,
    approver: Option<Arc<dyn Approver>>,
    ledger: Option<Arc<Ledger>>,
    /// One for each run that executes or queues.
    queue_slots: Arc<Semaphore>,
    /// One for each run whose approver is being asked, so that a slow one takes no other run's place.
    asking_slots: Arc<Semaphore>,
    /// One for each run that executes; granted in order of asking.
    run_slots: Semaphore,
    detached: Jobs<Arc<Run>>,
    runs: TaskTracker,
    stop: CancellationToken,
}

pub enum Clearance {
    Granted(Box<Cleared>),
    /// The skipped run that says why.
    Withheld(Box<Run>),
}

/// A run that has its slot in the queue and any approval that it needs.
pub struct Cleared {
    pub plan: Plan,
    slot: OwnedSemaphorePermit,
}

impl Engine {
    pub fn new(settings: Settings, options: EngineOptions) -> Self {
        let runtime = &settings.document.runtime;
        let permits = |count: u32| Semaphore::new((count as usize).min(Semaphore::MAX_PERMITS));
        let admitted = runtime.max_concurrency.saturating_add(runtime.max_queue_size);
        Self(Arc::new(Shared {
            journal: options.journal,
            client: Client::default(),
            approver: options.approver,
            ledger: runtime.daily_budget_usd.map(|cap| Ledger::new(cap, options.data_dir).into()),
            queue_slots: permits(admitted).into(),
            asking_slots: permits(admitted).into(),
            detached: Jobs::new(RESULTS_KEPT.saturating_add(admitted.saturating_mul(2) as usize)),
            run_slots: permits(runtime.max_concurrency),
            runs: TaskTracker::new(),
            stop: CancellationToken::new(),
            settings,
        }))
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
        self.0.runs.close();
        self.0.runs.wait().await;
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// How long a call waits, given what it asked for.
    pub(crate) fn wait_limit(&self, wait_seconds: Option<u32>) -> Option<Duration> {
        wait_seconds
            .or(self.settings().document.runtime.wait_seconds)
            .map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// Past runs that `caller` may see and that are `wanted`, newest first.
    pub(crate) async fn records(
        &self,
        caller: &Caller,
        limit: usize,
        wanted: impl Fn(&Record) -> bool + Send + 'static,
    ) -> io::Result<Vec<Record>> {
        match &self.0.journal {
            Some(journal) => journal.latest(caller, limit, wanted).await,
            None => Ok(Vec::new()),
        }
    }

    pub(crate) async fn record(&self, caller: &Caller, run_id: String) -> io::Result<Option<Record>> {
        Ok(self.records(caller, 1, move |record| record.run_id == run_id).await?.pop())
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

    /// All that comes before spending. Waiting for a person ends when `give_up` completes.
    pub(crate) async fn clear(
        &self,
        task: Task,
        local_user: Option<&dyn Approver>,
        controls: &Controls,
        give_up: impl Future<Output = ()>,
    ) -> Result<Clearance, SetupError> {
        let wait_limit = task.approval_wait.or(self.wait_limit(None)).unwrap_or_default();
        let mut plan = Plan::new(self.settings(), task, controls.run_id.unwrap_or_else(RunId::random))?;
        let take_slot = || self.0.queue_slots.clone().try_acquire_owned().map_err(|_| SetupError::Overloaded);
        let question = approval::question(&plan, self.settings());
        plan.approved_cost =
            question.as_ref().map_or(plan.limits.approval_threshold_usd, |question| question.estimate);
        let Some(question) = question else {
            return Ok(Clearance::Granted(Cleared { slot: take_slot()?, plan }.into()));
        };
        let mut decision = approval::nobody_to_ask();
        let approver = self.0.approver.as_deref().or(local_user);
        let asking = async {
            let (Some(approver), started) = (approver, Instant::now()) else { return Ok(None) };
            loop {
                // An approval is never used up on a run that is then refused: if the queue fills meanwhile, the
                // run keeps this slot in its place. The local user answers within `ask`, and needs none.
                drop(take_slot()?);
                let spare = self.0.approver.as_ref().map(|_| self.0.asking_slots.clone().try_acquire_owned());
                let spare = spare.transpose().map_err(|_| SetupError::Overloaded)?;
                (decision, plan.comments) = approver.ask_with_comments(&question).await;
                let time_left = wait_limit.saturating_sub(started.elapsed());
                match &decision {
                    Decision::Granted => return take_slot().or_else(|full| spare.ok_or(full)).map(Some),
                    Decision::Pending { request_id } if !time_left.is_zero() => {
                        drop(spare);
                        controls.report(ProgressEvent::WaitingForApproval);
                        approver.wait(request_id, time_left).await;
                    }
                    _ => return Ok(None),
                }
            }
        };
        let slot = tokio::select! {
            biased;
            slot = asking => slot?,
            () = give_up => None,
        };
        Ok(match slot {
            Some(slot) => Clearance::Granted(Cleared { plan, slot }.into()),
            None => Clearance::Withheld(approval::skipped_run(&plan, &question, decision).into()),
        })
    }

    /// Runs in a task of its own, so that what was spent is settled and recorded even if this future is dropped.
    pub(crate) fn execute(
        &self,
        cleared: Box<Cleared>,
        mut controls: Controls,
    ) -> impl Future<Output = Run> + use<> {
        controls.cancel = controls.cancel.child_token();
        let (shared, cancel) = (self.0.clone(), controls.cancel.clone());
        let abandon = cancel.clone().drop_guard();
        let task = self.0.runs.spawn(async move {
            cancel_when(&shared.stop, &cancel, shared.execute(*cleared, controls)).await
        });
        async move {
            let _abandon = abandon;
            task.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
        }
    }
}

/// Completes `running`, and cancels `run` if `trigger` is cancelled first.
async fn cancel_when<T>(
    trigger: &CancellationToken,
    run: &CancellationToken,
    running: impl Future<Output = T>,
) -> T {
    let mut running = Box::pin(running);
    if let Some(outcome) = trigger.run_until_cancelled(&mut running).await {
        return outcome;
    }
    run.cancel();
    running.await
}

impl Shared {
    async fn execute(&self, Cleared { plan, slot }: Cleared, controls: Controls) -> Run {
        let turn = controls.cancel.run_until_cancelled(self.run_slots.acquire()).await;
        let mut run = Run::new(plan.run_id);
        let session = Session::new(self, plan, controls);
        let reason = session.plan.workflow.strategy.get().run(&session, &mut run).await;
        drop((turn, slot));
        let record = session.finish(&mut run, reason);
        if let Some(journal) = &self.journal
            && let Err(error) = journal.append(&record).await
        {
            tracing::warn!(%error, "cannot write the journal");
            run.warnings.push(format!("The run could not be written to the journal: {error}"));
        }
        run
    }
}
