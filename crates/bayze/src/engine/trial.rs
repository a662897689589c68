//! A run in the playground. It shows each step's text, waits for its approval, and goes on if the page is left.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mcp_core::http::Shutdown;
use mcp_core::{CancellationToken, JobPermit, Progress, lock};
use tokio::sync::mpsc;

use super::{Clearance, Engine};
use crate::{Amount, Controls, Run, RunId, RunState, SetupError, Step, Task};

/// Those that wait for an approval hold no place in the queue, so they need a bound of their own.
const MAX_TRIALS: usize = 256;

#[derive(Default)]
pub struct Trials(Mutex<HashMap<RunId, CancellationToken>>);

#[derive(Clone)]
pub struct Trial {
    /// Bounded by the run: its steps are few, and a reply's text has a limit.
    updates: mpsc::UnboundedSender<Update>,
    pub(super) stop: CancellationToken,
}

/// Steps are known by their place in the run.
pub enum Update {
    /// With the id of the question, and the estimate in it.
    AwaitingApproval(String, Option<Amount>),
    /// An attempt begins. The text of any earlier one is void.
    Began(usize, Box<Step>),
    Text(usize, String),
    Ended(usize, Box<Step>),
    /// Always the last.
    Finished(Result<Arc<Run>, SetupError>),
}

impl Trial {
    pub(super) fn show(&self, update: Update) {
        let _ = self.updates.send(update);
    }
}

impl Engine {
    pub(crate) fn try_out(&self, task: Task, shutdown: Shutdown) -> (RunId, mpsc::UnboundedReceiver<Update>) {
        let (id, engine, (updates, receiver)) = (RunId::new(), self.clone(), mpsc::unbounded_channel());
        let trial = Trial { updates, stop: self.0.stop.child_token() };
        let mut trials = lock(&self.0.trials.0);
        if trials.len() >= MAX_TRIALS {
            trial.show(Update::Finished(Err(SetupError::Overloaded)));
            return (id, receiver);
        }
        trials.insert(id, trial.stop.clone());
        self.0.tasks.spawn(async move {
            let controls = Controls { run_id: Some(id), trial: Some(trial.clone()), ..Controls::default() };
            let outcome = engine.see_through(task, controls, &shutdown).await;
            lock(&engine.0.trials.0).remove(&id);
            trial.show(Update::Finished(outcome));
        });
        (id, receiver)
    }

    async fn see_through(
        &self,
        task: Task,
        controls: Controls,
        shutdown: &Shutdown,
    ) -> Result<Arc<Run>, SetupError> {
        let caller = task.caller.clone();
        let id = match self.clear(task, None, &controls, shutdown.begun()).await? {
            Clearance::Granted(cleared) => self.detach(cleared, controls, JobPermit::unlimited())?,
            Clearance::Withheld(run) => return Ok(run.into()),
        };
        let state = tokio::select! {
            biased;
            state = self.wait(&caller, id, None, Progress::default()) => state,
            () = shutdown.grace_ending() => self.cancel(&caller, id, Progress::default()).await,
        };
        match state.map_err(|error| SetupError::Unavailable(error.to_string()))? {
            RunState::Ended(run) => Ok(run),
            RunState::Running(_) => Err(SetupError::Unavailable("The server is shutting down.".into())),
        }
    }

    /// Stops any caller's run, of any domain, in whichever process has it. A question that it waits for is withdrawn.
    pub(crate) async fn stop_run(&self, id: &str) -> runs::Result<()> {
        let trial = id.parse().ok().and_then(|id| lock(&self.0.trials.0).get(&id).cloned());
        match (trial, &self.0.runs) {
            (Some(stop), _) => stop.cancel(),
            (None, Some(runs)) => runs.cancel(id).await?,
            (None, None) => {}
        }
        Ok(())
    }
}
