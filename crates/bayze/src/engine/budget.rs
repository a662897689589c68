//! A run's money: reserved before each attempt, in the run and in the day, and settled after it.

use std::sync::{Arc, Mutex};

use mcp_core::{Caller, lock};
use runs::{Hold, Payer, Runs};

use super::plan::Plan;
use super::pool::{Pool, Share};
use crate::run::OuterRefusal;
use crate::settings::ModelRef;
use crate::{Amount, NAME, Settings};

pub struct Budget<'e> {
    limit: Option<Amount>,
    approved: Option<Amount>,
    allows_unknown_price: bool,
    ledger: Option<&'e Runs>,
    caller: Caller,
    daily: Option<(Amount, &'static str)>,
    pool: Option<Arc<Pool>>,
    /// Spent and reserved.
    committed: Mutex<Amount>,
}

#[must_use]
pub struct Reservation {
    estimate: Amount,
    hold: Option<Hold>,
    share: Option<Share>,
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
    #[error("it could cost ${estimate}, which is more than is left of the ${limit} that these runs share")]
    Pool { estimate: Amount, limit: Amount },
    #[error(transparent)]
    Day(runs::Refusal),
}

impl Refusal {
    pub(crate) fn outer(&self) -> Option<OuterRefusal> {
        match self {
            Self::Run { .. } | Self::Unapproved { .. } => None,
            Self::Day(runs::Refusal::Unavailable(_)) => Some(OuterRefusal::LedgerFailed),
            Self::UnknownPrice | Self::Pool { .. } | Self::Day(_) => Some(OuterRefusal::Budget),
        }
    }
}

impl<'e> Budget<'e> {
    pub fn new(plan: &Plan, settings: &Settings, ledger: Option<&'e Runs>, pool: Option<Arc<Pool>>) -> Self {
        Self {
            limit: plan.limits.max_cost_usd,
            approved: plan.approved_cost,
            allows_unknown_price: plan.limits.allow_unknown_price,
            ledger,
            caller: plan.task.caller.clone(),
            daily: settings.daily_budget(),
            pool,
            committed: Mutex::default(),
        }
    }

    /// `estimate` is none for an unknown price.
    pub async fn reserve(&self, estimate: Option<Amount>, target: &ModelRef) -> Result<Reservation, Refusal> {
        let mut payer = Payer::new(&self.caller, NAME, target.to_string());
        payer.domain_budget = self.daily;
        let has_daily_budget = || self.ledger.is_some_and(|ledger| ledger.has_budget(&payer));
        if estimate.is_none()
            && (self.limit.is_some() || self.pool.is_some() || has_daily_budget())
            && !self.allows_unknown_price
        {
            return Err(Refusal::UnknownPrice);
        }
        let estimate = estimate.unwrap_or_default();
        let share = match &self.pool {
            Some(pool) => Some(
                Box::pin(pool.reserve(estimate))
                    .await
                    .ok_or(Refusal::Pool { estimate, limit: pool.limit })?,
            ),
            None => None,
        };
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
        let Some(ledger) = self.ledger else { return Ok(Reservation { estimate, hold: None, share }) };
        let hold =
            ledger.reserve(payer, estimate).await.inspect_err(|_| self.replace(estimate, Amount::ZERO));
        Ok(Reservation { estimate, hold: Some(hold.map_err(Refusal::Day)?), share })
    }

    /// `cost` is none if the provider was not reached, or refused the attempt.
    pub fn settle(&self, reservation: Reservation, cost: Option<Amount>) {
        self.replace(reservation.estimate, cost.unwrap_or_default());
        if let Some(mut share) = reservation.share {
            share.cost = cost.unwrap_or_default();
        }
        if let Some(hold) = reservation.hold {
            hold.settle(cost);
        }
    }

    fn replace(&self, estimate: Amount, cost: Amount) {
        let mut committed = lock(&self.committed);
        *committed = *committed - estimate + cost;
    }
}

impl Settings {
    /// Bayze's own, and the name of its setting.
    pub(crate) fn daily_budget(&self) -> Option<(Amount, &'static str)> {
        self.document.runtime.daily_budget_usd.map(|limit| (limit, "runtime.daily_budget_usd"))
    }
}
