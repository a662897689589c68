//! `notifications/cancelled` over HTTP, where it arrives on another connection than its call.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::RequestId;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use crate::{Caller, lock};

/// A cancellation can overtake its call, so one that finds no call is kept this long.
const REMEMBER_EARLY: Duration = Duration::from_secs(5);
const MAX_EARLY: usize = 1024;

/// Names a call by caller, session tag and request id, so a cancellation cannot reach another's call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallKey([u8; 32]);

impl CallKey {
    pub fn new(caller: &Caller, session: &[u8], id: &RequestId) -> Self {
        let named = serde_json::json!([caller.id(), String::from_utf8_lossy(session), id]);
        Self(Sha256::digest(named.to_string()).into())
    }
}

#[derive(Default)]
pub(super) struct Cancellations(Mutex<State>);

#[derive(Default)]
struct State {
    running: HashMap<CallKey, (CancellationToken, usize)>,
    early: VecDeque<(CallKey, Instant)>,
}

/// A call that can be cancelled until this is dropped.
pub(super) struct Registration {
    cancellations: Arc<Cancellations>,
    key: CallKey,
    pub token: CancellationToken,
}

impl Cancellations {
    pub fn register(self: &Arc<Self>, key: CallKey) -> Registration {
        let mut state = lock(&self.0);
        let (token, calls) = state.running.entry(key).or_default();
        *calls += 1;
        let token = token.clone();
        if let Some(position) = state.early.iter().position(|(early, _)| *early == key)
            && state.early.remove(position).is_some_and(|(_, at)| at.elapsed() < REMEMBER_EARLY)
        {
            token.cancel();
        }
        Registration { cancellations: self.clone(), key, token }
    }

    /// `remember` is false without a session tag: the next client's ids would start at the same number.
    pub fn cancel(&self, key: CallKey, remember: bool) {
        let mut state = lock(&self.0);
        if let Some((token, _)) = state.running.get(&key) {
            token.cancel();
        } else if remember {
            state.early.retain(|(_, at)| at.elapsed() < REMEMBER_EARLY);
            state.early.truncate(MAX_EARLY - 1);
            state.early.push_front((key, Instant::now()));
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut state = lock(&self.cancellations.0);
        if let Some((_, calls)) = state.running.get_mut(&self.key) {
            *calls -= 1;
            if *calls == 0 {
                state.running.remove(&self.key);
            }
        }
    }
}
