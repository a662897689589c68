//! Reserving money for one attempt, and settling it.

use std::sync::Arc;

use mcp_core::lock;
use tokio::sync::oneshot;

use crate::ledger::{Key, Request};
use crate::writer::Urgency;
use crate::{Amount, Day, Error, Payer, Refusal, Runs};

/// Counts towards the day on which it was made, however late it is settled. Dropping it books the whole estimate.
#[must_use]
pub struct Hold {
    runs: Runs,
    key: Arc<Key>,
    estimate: Amount,
    /// False until its call may start.
    is_granted: bool,
    cost: Option<Amount>,
}

impl Runs {
    pub fn has_budget(&self, payer: &Payer) -> bool {
        !self.settings().budgets(payer).is_empty()
    }

    /// Returns once the database counts `estimate`, the most that the attempt can cost. With no budget it never
    /// refuses, and does not wait long for a database that is down.
    pub async fn reserve(&self, payer: Payer, estimate: Amount) -> Result<Hold, Refusal> {
        let day = Day::today();
        let drawn = self.change(Urgency::Soon, |pending| pending.ledger.draw(&payer, day, estimate));
        if let Some(key) = drawn {
            return Ok(Hold::new(self, key, estimate).granted());
        }
        if !self.has_budget(&payer) {
            let key = lock(&self.0.pending).ledger.reserve(&payer, day, estimate);
            let hold = Hold::new(self, key, estimate);
            let _ = Box::pin(self.flush()).await;
            return Ok(hold.granted());
        }
        Box::pin(self.take_over_released_ledger()).await.map_err(Refusal::Unavailable)?;
        let (reply, decision) = oneshot::channel();
        self.change(Urgency::Now, |pending| pending.ledger.ask(Request { payer, estimate, reply }));
        let stopped = |_| Refusal::Unavailable(Error::Unavailable("The ledger has stopped.".into()));
        decision.await.map_err(stopped)?.map(Hold::granted)
    }
}

impl Hold {
    pub(crate) fn new(runs: &Runs, key: Arc<Key>, estimate: Amount) -> Self {
        Self { runs: runs.clone(), key, estimate, is_granted: false, cost: None }
    }

    fn granted(mut self) -> Self {
        self.is_granted = true;
        self.cost = Some(self.estimate);
        self
    }

    /// `cost` is none if the provider was not reached, or refused the attempt.
    pub fn settle(mut self, cost: Option<Amount>) {
        self.cost = cost;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.runs.change(Urgency::Soon, |pending| {
            pending.ledger.settle(&self.key, self.estimate, self.cost, self.is_granted)
        });
    }
}
