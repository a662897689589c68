//! Runs that go on without their starter, to be collected or cancelled later.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Caller, JobPermit, Progress};
use runs::Followed;

use super::{Clearance, Cleared, Engine};
use crate::{Controls, NAME, Run, RunId, SetupError, Task};

/// How long a cancelled run gets to settle its accounts.
const WINDING_UP: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RunState {
    Running(RunId),
    Ended(Arc<Run>),
}

/// Why a run cannot be waited for or cancelled.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FollowError {
    /// It is another caller's, its result is no longer kept, or it never was.
    #[error(
        "There is no such run. Results are kept for an hour by the process that ran them, or as runs.keep_results_seconds says. Those of /v1 are not kept."
    )]
    UnknownRun,
    /// Its task panicked. It may have cost money.
    #[error("The run failed unexpectedly.")]
    Crashed,
    #[error("The database that keeps results cannot be reached. Try again shortly.")]
    Unavailable,
}

impl Engine {
    /// Starts a run and returns without waiting for it. A run that lacks an approval has ended at once.
    pub async fn start(&self, task: Task, controls: Controls) -> Result<RunState, SetupError> {
        match self.clear(task, None, &controls, controls.cancel.cancelled()).await? {
            Clearance::Granted(cleared) => {
                Ok(self.still_running(self.detach(cleared, controls, JobPermit::unlimited())?).await)
            }
            Clearance::Withheld(run) => Ok(RunState::Ended(run.into())),
        }
    }

    /// Waits for a run that `caller` started, for `limit` or until it ends. Its progress goes to `progress`
    /// from now on.
    pub async fn wait(
        &self,
        caller: &Caller,
        id: RunId,
        limit: Option<Duration>,
        progress: Progress,
    ) -> Result<RunState, FollowError> {
        self.follow(caller, id, limit, progress, false).await
    }

    /// Stops a run that `caller` started, and gives what it has done and cost. One that has ended is unchanged.
    pub async fn cancel(
        &self,
        caller: &Caller,
        id: RunId,
        progress: Progress,
    ) -> Result<RunState, FollowError> {
        self.follow(caller, id, Some(WINDING_UP), progress, true).await
    }

    pub(crate) fn detach(
        &self,
        cleared: Box<Cleared>,
        controls: Controls,
        permit: JobPermit,
    ) -> Result<RunId, SetupError> {
        let (id, caller) = (cleared.plan.run_id, cleared.plan.task.caller.clone());
        let started =
            self.0.detached.start_for(&caller, permit, controls.progress.clone(), &id.to_string(), |job| {
                let by_starter = controls.cancel.clone();
                let running = self.execute(
                    cleared,
                    Controls { cancel: job.cancel.clone(), progress: job.progress, ..controls },
                );
                let (engine, caller) = (self.clone(), caller.clone());
                async move {
                    let run = super::cancel_when(&by_starter, &job.cancel, Box::pin(running)).await;
                    if run.is_stored {
                        engine.0.detached.forget(&caller, &id.to_string());
                    }
                    Arc::new(run)
                }
            });
        started.map(|_| id).map_err(|_| SetupError::Overloaded)
    }

    async fn follow(
        &self,
        caller: &Caller,
        id: RunId,
        limit: Option<Duration>,
        progress: Progress,
        cancels: bool,
    ) -> Result<RunState, FollowError> {
        let name = id.to_string();
        if let Some(job) = self.0.detached.get(caller, &name) {
            if cancels {
                job.cancel();
            }
            return Ok(match job.follow(progress, limit).await.map_err(|_| FollowError::Crashed)? {
                Some(run) => RunState::Ended(run),
                None => self.still_running(id).await,
            });
        }
        let runs = self.0.keeper().ok_or(FollowError::UnknownRun)?;
        let followed = Box::pin(runs.follow(caller, NAME, &name, limit, cancels)).await;
        let followed = followed.inspect_err(|error| tracing::warn!(%error, "cannot read a kept result"));
        Ok(match followed.map_err(|_| FollowError::Unavailable)?.ok_or(FollowError::UnknownRun)? {
            Followed::Running => RunState::Running(id),
            Followed::Ended(run) => RunState::Ended(run),
            Followed::Interrupted(record) => RunState::Ended(Run::interrupted(id, *record).into()),
        })
    }

    /// Whoever is told so may ask another replica next, which must then know of the run.
    async fn still_running(&self, id: RunId) -> RunState {
        if let Some(runs) = self.0.keeper() {
            let _ = runs.flush().await;
        }
        RunState::Running(id)
    }
}
