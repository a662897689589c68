//! Runs that go on without their starter, to be collected or cancelled later.

use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Caller, Job, JobPermit, Progress};

use super::{Clearance, Cleared, Engine};
use crate::{Controls, Run, RunId, SetupError, Task};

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
    #[error("There is no such run. Results are kept for an hour, by the process that ran them.")]
    UnknownRun,
    /// Its task panicked. It may have cost money.
    #[error("The run failed unexpectedly.")]
    Crashed,
}

impl Engine {
    /// Starts a run and returns without waiting for it. A run that lacks an approval has ended at once.
    pub async fn start(&self, task: Task, controls: Controls) -> Result<RunState, SetupError> {
        match self.clear(task, None, &controls, controls.cancel.cancelled()).await? {
            Clearance::Granted(cleared) => {
                Ok(RunState::Running(self.detach(cleared, controls, JobPermit::unlimited())?))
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
        let ended = self.job(caller, id)?.follow(progress, limit).await.map_err(|_| FollowError::Crashed)?;
        Ok(ended.map_or(RunState::Running(id), RunState::Ended))
    }

    /// Stops a run that `caller` started, and gives what it has done and cost. One that has ended is unchanged.
    pub async fn cancel(
        &self,
        caller: &Caller,
        id: RunId,
        progress: Progress,
    ) -> Result<RunState, FollowError> {
        self.job(caller, id)?.cancel();
        self.wait(caller, id, Some(WINDING_UP), progress).await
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
                async move { Arc::new(super::cancel_when(&by_starter, &job.cancel, running).await) }
            });
        started.map(|_| id).map_err(|_| SetupError::Overloaded)
    }

    fn job(&self, caller: &Caller, id: RunId) -> Result<Job<Arc<Run>>, FollowError> {
        self.0.detached.get(caller, &id.to_string()).ok_or(FollowError::UnknownRun)
    }
}
