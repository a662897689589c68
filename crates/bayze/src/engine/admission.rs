//! All that comes before spending: the plan, a person's approval and a place in the queue.

use std::sync::Arc;

use mcp_core::{ApprovalQuestion, CancellationToken, Ending, lock};
use runs::{Record, Recording, Status};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::Engine;
use super::plan::Plan;
use super::setup::Setup;
use super::trial::Update;
use crate::{
    Approver, Controls, Decision, NAME, ProgressEvent, Run, RunId, SetupError, StopReason, Task, approval,
};

pub enum Clearance {
    Granted(Box<Cleared>),
    /// The run that says why: skipped, or cancelled while it waited.
    Withheld(Box<Run>),
}

/// A run that has its slot in the queue and any approval that it needs.
pub struct Cleared {
    pub plan: Plan,
    pub(super) setup: Arc<Setup>,
    pub(super) slot: OwnedSemaphorePermit,
    pub(super) recording: Recording,
    /// Cancelled by a shutdown, from the dashboard or from another replica.
    pub(super) stop: CancellationToken,
}

struct Unapproved {
    plan: Plan,
    setup: Arc<Setup>,
    recording: Recording,
    stop: CancellationToken,
    question: ApprovalQuestion,
}

impl Engine {
    /// Waiting for a person ends when `give_up` completes, and the question then stays open.
    pub(crate) async fn clear(
        &self,
        mut task: Task,
        local_user: Option<&dyn Approver>,
        controls: &Controls,
        give_up: impl Future<Output = ()>,
    ) -> Result<Clearance, SetupError> {
        task.approval_wait = task.approval_wait.or(self.wait_limit(None));
        let setup = lock(&self.0.setup).clone();
        self.0.memory.restore(&mut task, self.0.keeper()).await?;
        let mut plan =
            Plan::prepare(&setup.settings, task, controls.run_id.unwrap_or_else(RunId::new)).await?;
        let question = approval::question(&plan, &setup.settings);
        plan.approved_cost =
            question.as_ref().map_or(plan.limits.approval_threshold_usd, |question| question.estimate);
        let stop =
            controls.trial.as_ref().map_or_else(|| self.0.stop.child_token(), |trial| trial.stop.clone());
        let recording = self.start_recording(&plan, question.is_some(), &stop);
        let Some(question) = question else {
            let slot = setup.take_slot().inspect_err(|error| refuse(&recording, error))?;
            return Ok(Clearance::Granted(Cleared { plan, setup, slot, recording, stop }.into()));
        };
        let unapproved = Unapproved { plan, setup, recording, stop, question };
        // Boxed, so that the many runs which need no approval do not carry it.
        Box::pin(self.seek_approval(unapproved, local_user, controls, give_up)).await
    }

    async fn seek_approval(
        &self,
        Unapproved { mut plan, setup, recording, stop, question }: Unapproved,
        local_user: Option<&dyn Approver>,
        controls: &Controls,
        give_up: impl Future<Output = ()>,
    ) -> Result<Clearance, SetupError> {
        let overloaded = |error: &SetupError| refuse(&recording, error);
        let mut decision = approval::nobody_to_ask();
        let approver = setup.approver.as_deref().or(local_user);
        let asking = Asking { setup: &setup, question: &question, recording: &recording, controls };
        let slot = tokio::select! {
            biased;
            slot = Box::pin(asking.until_decided(approver, &mut plan, &mut decision)) => slot.inspect_err(overloaded)?,
            () = stop.cancelled() => None,
            () = give_up => None,
        };
        if let Some(slot) = slot {
            recording.update(|record| {
                record.status = Status::Queued;
                record.approval_request_id = None;
            });
            return Ok(Clearance::Granted(Cleared { plan, setup, slot, recording, stop }.into()));
        }
        let is_cancelled = stop.is_cancelled() && !self.0.stop.is_cancelled();
        if let (true, Some(approver), Decision::Pending { request_id }) = (is_cancelled, approver, &decision)
        {
            approver.withdraw(request_id).await;
        }
        let mut run = approval::skipped_run(&plan, &question, decision);
        if is_cancelled {
            run.end(StopReason::Cancelled);
            run.next = None;
        }
        let ours = run.warnings.iter().filter(|warning| !warning.starts_with(approval::COMMENT));
        recording.update(|record| run.end_record(record, ours.cloned().collect()));
        Ok(Clearance::Withheld(run.into()))
    }

    fn start_recording(
        &self,
        Plan { run_id, task, .. }: &Plan,
        needs_approval: bool,
        stop: &CancellationToken,
    ) -> Recording {
        let status = if needs_approval { Status::AwaitingApproval } else { Status::Queued };
        let runs = self.0.runs.as_ref().filter(|_| !self.0.records_nothing());
        Recording::start(
            runs,
            Record::new(NAME, run_id.to_string(), &task.workflow, &task.caller, status),
            stop,
        )
    }
}

fn refuse(recording: &Recording, error: &SetupError) {
    recording.update(|record| {
        record.end(Status::Skipped, error.code());
        record.warnings.push(error.to_string());
    });
}

struct Asking<'a> {
    setup: &'a Setup,
    question: &'a ApprovalQuestion,
    recording: &'a Recording,
    controls: &'a Controls,
}

impl Asking<'_> {
    /// Gives the run's slot once it is approved. `decision` is the latest, however this ends.
    async fn until_decided(
        &self,
        approver: Option<&dyn Approver>,
        plan: &mut Plan,
        decision: &mut Decision,
    ) -> Result<Option<OwnedSemaphorePermit>, SetupError> {
        let (Some(approver), setup, started) = (approver, self.setup, Instant::now()) else {
            return Ok(None);
        };
        let mut question = self.question.clone();
        loop {
            // An approval is never used up on a run that is then refused: if the queue fills meanwhile, the
            // run keeps this slot in its place. The local user answers within `ask`, and needs none.
            drop(setup.take_slot()?);
            let spare = setup.approver.as_ref().map(|_| setup.slots.asking.clone().try_acquire_owned());
            let spare = spare.transpose().map_err(|_| SetupError::Overloaded)?;
            let outcome = approver.ask_in_full(&question).await;
            // A cancelled question bars an agent's repeats for a time, but not a person's next trial.
            if self.controls.trial.is_some()
                && outcome.ending == Some(Ending::Cancelled)
                && question.fingerprint == self.question.fingerprint
            {
                question.fingerprint = format!("{NAME}:trial:{}", plan.run_id);
                continue;
            }
            *decision = outcome.decision;
            plan.comments = outcome.comments;
            let time_left = plan.task.approval_wait.unwrap_or_default().saturating_sub(started.elapsed());
            match &*decision {
                Decision::Granted => return setup.take_slot().or_else(|full| spare.ok_or(full)).map(Some),
                Decision::Pending { request_id } if !time_left.is_zero() => {
                    drop(spare);
                    self.recording.update(|record| record.approval_request_id = Some(request_id.clone()));
                    self.controls.report(ProgressEvent::WaitingForApproval);
                    if let Some(trial) = &self.controls.trial {
                        trial.show(Update::AwaitingApproval(request_id.clone(), self.question.estimate));
                    }
                    approver.wait(request_id, time_left).await;
                }
                _ => return Ok(None),
            }
        }
    }
}
