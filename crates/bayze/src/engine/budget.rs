//! A run's money: reserved before each attempt, in the run and in the day, and settled after it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_core::lock;

use super::ledger::{Hold, Ledger, LedgerError};
use super::plan::Plan;
use crate::Amount;

/// How long a run waits for the ledger to take a cost.
const SETTLING_PATIENCE: Duration = Duration::from_secs(5);

pub struct Budget<'e> {
    limit: Option<Amount>,
    approved: Option<Amount>,
    allows_unknown_price: bool,
    ledger: Option<&'e Arc<Ledger>>,
    /// Spent and reserved.
    committed: Mutex<Amount>,
}

#[must_use]
pub struct Reservation {
    estimate: Amount,
    hold: Option<Hold>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "its price is unknown, so the budget cannot cover it; give it a price or set allow_unknown_price"
    )]
    UnknownPrice,
    #[error("it could cost ${estimate}, with ${committed} of the run's ${limit} spent or reserved")]
    Run { estimate: Amount, committed: Amount, limit: Amount },
    #[error(
        "it could cost ${estimate}, which would take the run past the ${approved} that it may cost without a further approval"
    )]
    Unapproved { estimate: Amount, approved: Amount },
    #[error("it could cost ${estimate}, which is more than is left of the daily budget of ${cap}")]
    Day { estimate: Amount, cap: Amount },
    #[error("the daily budget cannot be checked: {0}")]
    Ledger(#[from] LedgerError),
}

impl<'e> Budget<'e> {
    pub fn new(plan: &Plan, ledger: Option<&'e Arc<Ledger>>) -> Self {
        Self {
            limit: plan.limits.max_cost_usd,
            approved: plan.approved_cost,
            allows_unknown_price: plan.limits.allow_unknown_price,
            ledger,
            committed: Mutex::default(),
        }
    }

    /// `estimate` is none for an unknown price. The attempt will last `time_limit` at most.
    pub async fn reserve(
        &self,
        estimate: Option<Amount>,
        time_limit: Duration,
    ) -> Result<Reservation, Refusal> {
        if estimate.is_none() && (self.limit.is_some() || self.ledger.is_some()) && !self.allows_unknown_price
        {
            return Err(Refusal::UnknownPrice);
        }
        let estimate = estimate.unwrap_or_default();
        {
            let mut committed = lock(&self.committed);
            if let Some(limit) = self.limit.filter(|limit| *committed + estimate >= *limit) {
                return Err(Refusal::Run { estimate, committed: *committed, limit });
            }
            if let Some(approved) = self.approved.filter(|approved| *committed + estimate > *approved) {
                return Err(Refusal::Unapproved { estimate, approved });
            }
            *committed = *committed + estimate;
        }
        let Some(ledger) = self.ledger else { return Ok(Reservation { estimate, hold: None }) };
        let refusal = match ledger.clone().reserve(estimate, time_limit).await {
            Ok(Some(hold)) => return Ok(Reservation { estimate, hold: Some(hold.in_use()) }),
            Ok(None) => Refusal::Day { estimate, cap: ledger.cap },
            Err(error) => error.into(),
        };
        self.replace(estimate, Amount::ZERO);
        Err(refusal)
    }

    /// False if the ledger has not yet taken the cost.
    pub async fn settle(&self, reservation: Reservation, cost: Amount) -> bool {
        self.replace(reservation.estimate, cost);
        let Some(settling) = reservation.hold.and_then(|hold| hold.settle(cost)) else { return true };
        matches!(tokio::time::timeout(SETTLING_PATIENCE, settling).await, Ok(Ok(Ok(()))))
    }

    fn replace(&self, estimate: Amount, cost: Amount) {
        let mut committed = lock(&self.committed);
        *committed = *committed - estimate + cost;
    }
}
