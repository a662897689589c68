//! Which budgets a call counts towards, and why one refuses it.

use std::fmt;

use mcp_core::Caller;

use crate::{Amount, Error, Settings, Time};

/// Who pays for a call, and for what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Payer {
    pub caller: Caller,
    pub domain: &'static str,
    pub model: String,
    /// The domain's own daily budget, and the name of its setting.
    pub domain_budget: Option<(Amount, &'static str)>,
}

impl Payer {
    pub fn new(caller: &Caller, domain: &'static str, model: impl Into<String>) -> Self {
        Self { caller: caller.clone(), domain, model: model.into(), domain_budget: None }
    }
}

/// Whose spending a budget counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Everyone,
    Domain(String),
    /// By id.
    Caller(String),
}

/// A limit on a UTC day. It displays as "the daily budget of $5 for bayze (its setting)".
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Budget {
    pub limit: Amount,
    /// The caller or the domain that has it; none if it is everyone's.
    pub holder: Option<String>,
    pub setting: &'static str,
    pub(crate) scope: Scope,
}

/// Why a call may not start. It reads well after "the call was refused: ".
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error(
        "it could cost {}, which is more than {} of {budget}{}. That budget has {} left, and resets at {resets_at}",
        estimate.dollars(),
        if *estimate >= budget.limit { "the whole" } else { "is left" },
        if *is_crowded_out { " beside the calls that are under way" } else { "" },
        left.dollars()
    )]
    #[non_exhaustive]
    Exceeded {
        estimate: Amount,
        budget: Box<Budget>,
        left: Amount,
        /// What has been spent leaves room for it, but not what has been reserved too.
        is_crowded_out: bool,
        resets_at: Time,
    },
    #[error("the daily budget cannot be checked: {}", .0.to_string().trim_end_matches('.'))]
    Unavailable(Error),
}

impl Settings {
    pub(crate) fn budgets(&self, payer: &Payer) -> Vec<Budget> {
        let own = self.budget_of_caller(payer.caller.id(), payer.caller.name());
        let domains = payer.domain_budget.map(|budget| Budget::of_domain(payer.domain, budget));
        [own, domains, self.budget_of_everyone()].into_iter().flatten().collect()
    }

    pub(crate) fn budget_of_everyone(&self) -> Option<Budget> {
        let limit = self.daily_budget_usd?;
        Some(Budget { limit, holder: None, setting: "runs.daily_budget_usd", scope: Scope::Everyone })
    }

    pub(crate) fn budget_of_caller(&self, id: &str, name: &str) -> Option<Budget> {
        let (limit, setting) = match self.project_daily_budgets_usd.get(name) {
            Some(limit) => (*limit, "runs.project_daily_budgets_usd"),
            None => (self.caller_daily_budget_usd?, "runs.caller_daily_budget_usd"),
        };
        Some(Budget { limit, holder: Some(name.into()), setting, scope: Scope::Caller(id.into()) })
    }
}

impl Budget {
    /// Whether `spent` is 80% of it or more.
    pub fn is_low(&self, spent: Amount) -> bool {
        spent.times(5) >= self.limit.times(4)
    }

    pub fn of_domain(domain: &str, (limit, setting): (Amount, &'static str)) -> Self {
        Self { limit, holder: Some(domain.into()), setting, scope: Scope::Domain(domain.into()) }
    }
}

impl Scope {
    /// Those that count a call.
    pub fn all_of(caller_id: &str, domain: &str) -> [Self; 3] {
        [Self::Everyone, Self::Domain(domain.into()), Self::Caller(caller_id.into())]
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holder = self.holder.as_deref().unwrap_or("everyone");
        write!(f, "the daily budget of ${} for {holder} ({})", self.limit, self.setting)
    }
}
