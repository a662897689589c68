//! Keeps the background loops going, and knows when one is not doing its work.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::FutureExt;
use mcp_core::lock;
use tokio::time::{Instant, sleep, sleep_until};

use crate::model::Problem;

/// A loop whose round is this late is stuck. One silent connection costs less.
const GRACE: Duration = Duration::from_secs(15);
/// A loop that has not even failed for this long is started again.
const RESTART_AFTER: Duration = Duration::from_secs(60);
const PAUSE_AFTER_PANIC: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Supervisor(Mutex<Vec<Weak<Pulse>>>);

/// How a loop says that it is alive.
pub struct Pulse {
    name: &'static str,
    state: Mutex<State>,
}

struct State {
    stuck_at: Instant,
    restart_at: Instant,
    is_failing: bool,
}

impl Supervisor {
    /// Runs `work` until it returns, and starts it again if it panics or hangs.
    pub async fn run<F: Future<Output = ()>>(&self, name: &'static str, work: impl Fn(Arc<Pulse>) -> F) {
        let now = Instant::now();
        let state = State { stuck_at: now + GRACE, restart_at: now + RESTART_AFTER, is_failing: false };
        let pulse = Arc::new(Pulse { name, state: state.into() });
        lock(&self.0).push(Arc::downgrade(&pulse));
        loop {
            tokio::select! {
                ended = AssertUnwindSafe(Box::pin(work(pulse.clone()))).catch_unwind() => match ended {
                    Ok(()) => return,
                    Err(_) => sleep(PAUSE_AFTER_PANIC).await,
                },
                () = pulse.silence() => {}
            }
            tracing::error!(name, "a background loop panicked or hung; starting it again");
            lock(&pulse.state).restart_at = Instant::now() + RESTART_AFTER;
        }
    }

    /// Each running loop's name, and whether it is doing its work.
    pub fn loops(&self) -> Vec<(&'static str, bool)> {
        let mut pulses = lock(&self.0);
        pulses.retain(|pulse| pulse.strong_count() > 0);
        let is_up = |pulse: Arc<Pulse>| (pulse.name, Instant::now() < lock(&pulse.state).stuck_at);
        pulses.iter().filter_map(Weak::upgrade).map(is_up).collect()
    }
}

impl Pulse {
    /// A round has gone well, and the next one starts after `pause`.
    pub fn beat(&self, pause: Duration) {
        let next = Instant::now() + pause;
        let state = State { stuck_at: next + GRACE, restart_at: next + RESTART_AFTER, is_failing: false };
        if std::mem::replace(&mut *lock(&self.state), state).is_failing {
            tracing::info!(name = self.name, "a background loop works again");
        }
    }

    pub fn failed(&self, error: &Problem) {
        let mut state = lock(&self.state);
        state.restart_at = Instant::now() + RESTART_AFTER;
        if !std::mem::replace(&mut state.is_failing, true) {
            tracing::warn!(name = self.name, %error, "a background loop failed, and will keep trying");
        }
    }

    async fn silence(&self) {
        let restart_at = || Some(lock(&self.state).restart_at).filter(|at| *at > Instant::now());
        while let Some(deadline) = restart_at() {
            sleep_until(deadline).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_loop_that_panics_or_hangs_is_reported_and_started_again() {
        let (supervisor, starts) = (&Supervisor::default(), &AtomicU32::new(0));
        let running = supervisor.run("test", async |pulse| match starts.fetch_add(1, Ordering::Relaxed) {
            0 => panic!("planted"),
            1 => std::future::pending().await,
            _ => {
                assert_eq!(supervisor.loops(), [("test", false)]);
                pulse.beat(Duration::ZERO);
                assert_eq!(supervisor.loops(), [("test", true)]);
            }
        });
        running.await;
        assert_eq!((starts.load(Ordering::Relaxed), supervisor.loops()), (3, Vec::new()));
    }
}
