//! Work that outlives the call that started it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::http::WorkPermit;
use crate::{Call, Caller, Progress, ToolError, lock};

const KEEP_RESULTS: Duration = Duration::from_secs(3600);

/// A bounded set of jobs. Each is visible to its caller alone, and its result is kept in memory for an
/// hour, or until room is needed.
pub struct Jobs<T> {
    jobs: Mutex<HashMap<(String, String), Job<T>>>,
    capacity: usize,
    tasks: TaskTracker,
    stop: CancellationToken,
}

/// A handle to one job.
#[derive(Clone)]
pub struct Job<T> {
    result: watch::Receiver<Option<(T, Instant)>>,
    started: Instant,
    cancel: CancellationToken,
    listener: Arc<Mutex<Progress>>,
}

/// What a job's work is given.
#[non_exhaustive]
pub struct JobContext {
    /// Once cancelled, the work should wind up and return.
    pub cancel: CancellationToken,
    /// Reaches whichever call is waiting for the job.
    pub progress: Progress,
}

/// Counts a job against its caller's limit for as long as it runs, whether or not a call waits for it.
pub struct JobPermit {
    _counted: Option<WorkPermit>,
}

impl JobPermit {
    /// For a job that the program itself starts, to which no caller's limit applies.
    pub fn unlimited() -> Self {
        Self { _counted: None }
    }

    /// Fails with `rate_limited` when the caller has `http.max_calls_per_caller` running.
    pub fn acquire(call: &Call) -> Result<Self, ToolError> {
        match call.lifetime.limits.as_ref().map(|limits| limits.acquire_work(&call.caller)).transpose() {
            Ok(counted) => Ok(Self { _counted: counted }),
            Err(refusal) => {
                Err(ToolError::new(refusal.code, refusal.message).with("httpStatus", refusal.status.as_u16()))
            }
        }
    }
}

impl<T: Clone + Send + Sync + 'static> Jobs<T> {
    pub fn new(capacity: usize) -> Self {
        Self { jobs: Mutex::default(), capacity, tasks: TaskTracker::new(), stop: CancellationToken::new() }
    }

    /// Starts `work` for the caller of `call`. Fails with `overloaded` when it is full of running jobs,
    /// or as [`JobPermit::acquire`] does.
    pub fn start<F>(
        &self,
        call: &Call,
        id: &str,
        work: impl FnOnce(JobContext) -> F,
    ) -> Result<Job<T>, ToolError>
    where
        F: Future<Output = T> + Send + 'static,
    {
        self.start_for(&call.caller, JobPermit::acquire(call)?, call.progress.clone(), id, work)
    }

    /// The same, where there is no call. `progress` gets the job's reports until somebody waits for it.
    pub fn start_for<F>(
        &self,
        caller: &Caller,
        permit: JobPermit,
        progress: Progress,
        id: &str,
        work: impl FnOnce(JobContext) -> F,
    ) -> Result<Job<T>, ToolError>
    where
        F: Future<Output = T> + Send + 'static,
    {
        let (finish, result) = watch::channel(None);
        let listener = Arc::new(Mutex::new(progress));
        let job = Job {
            result,
            started: Instant::now(),
            cancel: self.stop.child_token(),
            listener: listener.clone(),
        };
        {
            let mut jobs = lock(&self.jobs);
            self.make_room(&mut jobs)?;
            jobs.insert((caller.id().to_owned(), id.to_owned()), job.clone());
        }
        let progress = Progress::new(move |message| lock(&listener).report(message));
        let work = work(JobContext { cancel: job.cancel.clone(), progress });
        self.tasks.spawn(async move {
            let result = work.await;
            drop(permit);
            finish.send_replace(Some((result, Instant::now())))
        });
        Ok(job)
    }

    pub fn get(&self, caller: &Caller, id: &str) -> Option<Job<T>> {
        lock(&self.jobs).get(&(caller.id().to_owned(), id.to_owned())).filter(|job| !job.is_stale()).cloned()
    }

    /// Drops a job, whose result is to be found elsewhere from now on. Those who wait for it still get it.
    pub fn forget(&self, caller: &Caller, id: &str) {
        lock(&self.jobs).remove(&(caller.id().to_owned(), id.to_owned()));
    }

    /// Cancels every job and waits until each has wound up.
    pub async fn shut_down(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Evicts from the caller that holds most, so that a busy one cannot push out the others' results.
    fn make_room(&self, jobs: &mut HashMap<(String, String), Job<T>>) -> Result<(), ToolError> {
        jobs.retain(|_, job| !job.is_stale());
        if jobs.len() < self.capacity {
            return Ok(());
        }
        let mut held = HashMap::<&str, usize>::new();
        for (owner, _) in jobs.keys() {
            *held.entry(owner).or_default() += 1;
        }
        let evicted = jobs
            .iter()
            .filter_map(|(key, job)| Some((held.get(key.0.as_str())?, job.finished_at()?.elapsed(), key)))
            .max()
            .map(|(.., key)| key.clone())
            .ok_or_else(|| ToolError::new("overloaded", "Too much is running. Try again shortly."))?;
        jobs.remove(&evicted);
        Ok(())
    }
}

impl<T: Clone> Job<T> {
    /// Waits as the call that started the job: if this future is dropped, the job is cancelled, since
    /// nobody has learnt its id. `None` means that it is still running after `limit`.
    pub async fn wait_or_cancel(&self, call: &Call, limit: Option<Duration>) -> Result<Option<T>, ToolError> {
        let abandon = self.cancel.drop_guard_ref();
        let result = self.wait(call, limit).await;
        abandon.disarm();
        result
    }

    /// Waits, and relays progress to `call`. `None` means that it is still running after `limit`.
    pub async fn wait(&self, call: &Call, limit: Option<Duration>) -> Result<Option<T>, ToolError> {
        self.follow(call.progress.clone(), limit).await
    }

    /// The same, where there is no call.
    pub async fn follow(&self, progress: Progress, limit: Option<Duration>) -> Result<Option<T>, ToolError> {
        *lock(&self.listener) = progress;
        let mut result = self.result.clone();
        match tokio::time::timeout(limit.unwrap_or(Duration::MAX), result.wait_for(Option::is_some)).await {
            Err(_) => Ok(None),
            Ok(Ok(result)) => Ok(result.as_ref().map(|(value, _)| value.clone())),
            Ok(Err(_)) => Err(ToolError::internal()),
        }
    }

    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    fn finished_at(&self) -> Option<Instant> {
        let panicked = self.result.has_changed().is_err().then_some(self.started);
        self.result.borrow().as_ref().map(|(_, at)| *at).or(panicked)
    }

    fn is_stale(&self) -> bool {
        self.finished_at().is_some_and(|at| at.elapsed() > KEEP_RESULTS)
    }
}
