//! A budget that several runs share, such as those of an evaluation.

use std::sync::Arc;

use tokio::sync::watch;

use crate::Amount;

pub struct Pool {
    pub limit: Amount,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    spent: Amount,
    reserved: Amount,
    has_refused: bool,
}

/// Dropping it books `cost`.
pub struct Share {
    pool: Arc<Pool>,
    estimate: Amount,
    pub cost: Amount,
}

impl Pool {
    #[cfg(feature = "cli")]
    pub fn new(limit: Amount) -> Self {
        Self { limit, state: watch::Sender::default() }
    }

    #[cfg(feature = "cli")]
    pub fn has_refused(&self) -> bool {
        self.state.borrow().has_refused
    }

    /// Calls cost far less than their estimates, so it waits for those under way before it refuses.
    pub async fn reserve(self: &Arc<Self>, estimate: Amount) -> Option<Share> {
        let mut changes = self.state.subscribe();
        loop {
            let mut is_granted = None;
            self.state.send_if_modified(|state| {
                if state.spent + estimate >= self.limit {
                    state.has_refused = true;
                    is_granted = Some(false);
                } else if state.spent + state.reserved + estimate < self.limit {
                    state.reserved = state.reserved + estimate;
                    is_granted = Some(true);
                }
                false
            });
            match is_granted {
                Some(is_granted) => {
                    return is_granted.then(|| Share { pool: self.clone(), estimate, cost: Amount::ZERO });
                }
                None => changes.changed().await.ok()?,
            }
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.pool.state.send_modify(|state| {
            state.reserved = state.reserved - self.estimate;
            state.spent = state.spent + self.cost;
        });
    }
}
