//! Admitting, running and recording.

mod attempts;
mod budget;
pub mod call;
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
use mcp_core::{Caller, CancellationToken};
use model_client::Client;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use self::ledger::Ledger;
use self::plan::Plan;
use self::session::Session;
use crate::approval::{self, Decision};
use crate::journal::Record;
use crate::{Approver, Controls, Journal, Run, RunId, Settings, SetupError, Task, strategies};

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
    places: Arc<Semaphore>,
    /// One for each run that executes; granted in order of asking.
    turns: Semaphore,
    runs: TaskTracker,
    stop: CancellationToken,
}

pub enum Clearance {
    Granted(Box<Cleared>),
    /// The skipped run that says why.
    Withheld(Box<Run>),
}

/// A run that has its place and any approval that it needs.
pub struct Cleared {
    pub plan: Plan,
    place: OwnedSemaphorePermit,
}

impl Engine {
    pub fn new(settings: Settings, options: EngineOptions) -> Self {
        let runtime = &settings.document.runtime;
        let permits = |count: u32| Semaphore::new((count as usize).min(Semaphore::MAX_PERMITS));
        Self(Arc::new(Shared {
            journal: options.journal,
            client: Client::default(),
            approver: options.approver,
            ledger: runtime.daily_budget_usd.map(|cap| Ledger::new(cap, options.data_dir).into()),
            places: permits(runtime.max_concurrency.saturating_add(runtime.max_queue_size)).into(),
            turns: permits(runtime.max_concurrency),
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
    pub(crate) fn patience(&self, wait_seconds: Option<u32>) -> Option<Duration> {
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
        let patience = task.approval_wait.or(self.patience(None)).unwrap_or_default();
        let mut plan = Plan::new(self.settings(), task, controls.run_id.unwrap_or_else(RunId::random))?;
        let take_place = || self.0.places.clone().try_acquire_owned().map_err(|_| SetupError::Overloaded);
        let question = approval::question(&plan, self.settings());
        plan.approved_cost =
            question.as_ref().map_or(plan.limits.approval_threshold_usd, |question| question.estimate);
        let Some(question) = question else {
            return Ok(Clearance::Granted(Cleared { place: take_place()?, plan }.into()));
        };
        let mut decision = approval::nobody_to_ask();
        let approver = self.0.approver.as_deref().or(local_user);
        let asking = async {
            let (Some(approver), started) = (approver, Instant::now()) else { return Ok(None) };
            loop {
                // Taken first, so that an approval is never used up on a run that is then refused. The local
                // user answers within `ask`, and must not keep other runs out meanwhile.
                let place = Some(take_place()?).filter(|_| self.0.approver.is_some());
                (decision, plan.comments) = approver.ask_with_comments(&question).await;
                let time_left = patience.saturating_sub(started.elapsed());
                match &decision {
                    Decision::Granted => return place.map_or_else(take_place, Ok).map(Some),
                    Decision::Pending { request_id } if !time_left.is_zero() => {
                        drop(place);
                        controls.progress.report("waiting for a person's approval");
                        approver.wait(request_id, time_left).await;
                    }
                    _ => return Ok(None),
                }
            }
        };
        let place = tokio::select! {
            biased;
            place = asking => place?,
            () = give_up => None,
        };
        Ok(match place {
            Some(place) => Clearance::Granted(Cleared { plan, place }.into()),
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
            let mut running = Box::pin(shared.execute(*cleared, controls));
            match shared.stop.run_until_cancelled(&mut running).await {
                Some(run) => run,
                None => {
                    cancel.cancel();
                    running.await
                }
            }
        });
        async move {
            let _abandon = abandon;
            task.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
        }
    }
}

impl Shared {
    async fn execute(&self, Cleared { plan, place }: Cleared, controls: Controls) -> Run {
        let turn = controls.cancel.run_until_cancelled(self.turns.acquire()).await;
        let mut run = Run::new(plan.run_id);
        let session = Session::new(self, plan, controls);
        let reason = strategies::run(&session, &mut run).await;
        drop((turn, place));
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
