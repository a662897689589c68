//! This process's share of the day's spending, and the decision whether a call fits. Amounts are billionths.
//!
//! A call starts only when the database already counts its worst case. As a rule it waits for a commit, which it
//! shares with others. An account that makes hundreds of calls a second gets a lease: an amount that the database
//! counts in advance, and that calls draw on without waiting. A crash therefore overcounts, and never undercounts.

use std::collections::{HashMap, HashSet};
use std::ops::Add;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use crate::budget::Scope;
use crate::notices::Alert;
use crate::spending::amount;
use crate::{Amount, Budget, Day, Error, Hold, Payer, Refusal, Settings};

/// How often changes that nobody waits for are written, and leases are renewed.
pub const INTERVAL: Duration = Duration::from_millis(50);
/// An account that ends this many calls in an interval gets a lease.
const CALLS_FOR_A_LEASE: u32 = 16;
/// A lease takes at most this part of what is left of a budget, so leases shrink to nothing as it runs out.
const LEASE_DIVISOR: i64 = 16;

#[derive(Default)]
pub struct Ledger {
    accounts: HashMap<Arc<Key>, Account>,
    /// Calls under a budget that wait for a decision.
    requests: Vec<Request>,
    /// Those that the commit under way lets start.
    granted: Vec<(Arc<Key>, Request)>,
    /// By id.
    callers_with_leases: HashSet<String>,
    /// Since leases were last renewed.
    interval: Duration,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    pub day: Day,
    pub caller_id: String,
    pub domain: &'static str,
    pub model: String,
}

pub struct Request {
    pub payer: Payer,
    pub estimate: Amount,
    pub reply: oneshot::Sender<Result<Hold, Refusal>>,
}

struct Account {
    payer: Payer,
    spent: i64,
    reserved: i64,
    calls: i64,
    calls_under_way: u32,
    /// What is left to draw on.
    lease: Option<i64>,
    /// What the commit under way adds to the lease.
    promised: Option<i64>,
    /// The lease that the last interval calls for.
    wanted: Option<i64>,
    recent: Demand,
    is_changed: bool,
}

#[derive(Default)]
struct Demand {
    calls: u32,
    cost: i64,
    most_reserved: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    pub spent: i64,
    pub reserved: i64,
    pub leased: i64,
}

/// A day's balances.
#[derive(Default)]
pub struct Totals(HashMap<Scope, Balance>);

/// An account as the database is to have it.
pub struct Entry {
    pub key: Arc<Key>,
    pub caller: String,
    pub balance: Balance,
    pub calls: i64,
}

impl Ledger {
    /// Reserves `estimate` from a lease, if there is one that covers it.
    pub fn draw(&mut self, payer: &Payer, day: Day, estimate: Amount) -> Option<Arc<Key>> {
        if !self.has_lease(payer.caller.id()) {
            return None;
        }
        let account = self.accounts.get_mut(&Key::of(payer, day))?;
        *account.lease.as_mut().filter(|left| **left >= estimate.billionths())? -= estimate.billionths();
        Some(self.reserve(payer, day, estimate))
    }

    /// Reserves `estimate` with no regard to any budget. The database does not count it yet.
    pub fn reserve(&mut self, payer: &Payer, day: Day, estimate: Amount) -> Arc<Key> {
        let entry = self.accounts.entry(Key::of(payer, day).into());
        let key = entry.key().clone();
        let account = entry.or_insert_with(|| Account::new(payer.clone()));
        account.payer.domain_budget = payer.domain_budget;
        account.reserved = account.reserved.saturating_add(estimate.billionths());
        account.recent.most_reserved = account.recent.most_reserved.max(account.reserved);
        account.calls += 1;
        account.calls_under_way += 1;
        account.is_changed = true;
        key
    }

    /// Replaces a reservation with its cost, which is none for a call that was not made. If the database had
    /// counted the reservation, what is left of it can be drawn on again.
    pub fn settle(&mut self, key: &Key, estimate: Amount, cost: Option<Amount>, was_counted: bool) {
        let Some(account) = self.accounts.get_mut(key) else { return };
        let (estimate, charged) = (estimate.billionths(), cost.unwrap_or_default().billionths());
        account.reserved -= estimate;
        account.spent = account.spent.saturating_add(charged);
        account.calls -= i64::from(cost.is_none());
        account.calls_under_way -= 1;
        account.recent.calls += 1;
        account.recent.cost = account.recent.cost.saturating_add(charged);
        if let Some(lease) = account.lease.as_mut().filter(|_| was_counted) {
            *lease = (*lease + estimate - charged).max(0);
        }
        account.is_changed = true;
    }

    pub fn ask(&mut self, request: Request) {
        self.requests.push(request);
    }

    pub fn has_lease(&self, caller_id: &str) -> bool {
        self.callers_with_leases.contains(caller_id)
    }

    pub fn has_work(&self) -> bool {
        !self.requests.is_empty() || self.accounts.values().any(Account::needs_writing)
    }

    pub fn has_calls_under_way(&self) -> bool {
        self.accounts.values().any(|account| account.calls_under_way > 0)
    }

    /// Whether [`decide`](Self::decide) needs to know what other processes have spent.
    pub fn needs_totals(&self, settings: &Settings) -> bool {
        let has_budget =
            |account: &Account| account.needs_writing() && !settings.budgets(&account.payer).is_empty();
        !self.requests.is_empty() || self.accounts.values().any(has_budget)
    }

    /// Older days may have been merged, and would then count twice.
    pub fn rewrite(&mut self) {
        let yesterday = Day::today().plus(-1);
        self.accounts.iter_mut().for_each(|(key, account)| account.is_changed |= key.day >= yesterday);
    }

    /// Runs under the database's write lock, `elapsed` after it last did. `others` are the other processes' totals
    /// for `today`. Nothing that it grants takes effect before [`committed`](Self::committed).
    pub fn decide(
        &mut self,
        settings: &Settings,
        others: Option<Totals>,
        today: Day,
        elapsed: Duration,
    ) -> (Vec<Entry>, Vec<Alert>) {
        self.accounts.retain(|key, account| {
            key.day >= today.plus(-1) || account.needs_writing() || account.calls_under_way > 0
        });
        self.measure_demand(elapsed);
        let mut alerts = Vec::new();
        let mut totals = others;
        if let Some(totals) = &mut totals {
            for (key, Account { spent, reserved, .. }) in
                self.accounts.iter().filter(|(key, _)| key.day == today)
            {
                totals.add(
                    &key.caller_id,
                    key.domain,
                    Balance { spent: *spent, reserved: *reserved, leased: 0 },
                );
            }
            for request in std::mem::take(&mut self.requests) {
                self.consider(request, settings, totals, today, &mut alerts);
            }
        }
        let mut entries = Vec::new();
        for (key, account) in self.accounts.iter_mut().filter(|(_, account)| account.needs_writing()) {
            let budgets = settings.budgets(&account.payer);
            let mut lease =
                account.wanted.filter(|_| key.day == today && (budgets.is_empty() || totals.is_some()));
            if let Some(totals) = totals.as_mut().filter(|_| key.day == today) {
                for budget in budgets {
                    let balance = totals.of(&budget);
                    let left = budget.limit.billionths() - balance.whole();
                    lease = lease.filter(|_| left > 0).map(|wanted| wanted.min(left / LEASE_DIVISOR));
                    alerts.extend(Alert::if_due(&account.payer, budget, today, balance.spent, false));
                }
                totals.add(
                    &key.caller_id,
                    key.domain,
                    Balance { leased: lease.unwrap_or(0), ..Balance::default() },
                );
            }
            entries.push(account.enter(key, lease));
        }
        (entries, alerts)
    }

    fn consider(
        &mut self,
        request: Request,
        settings: &Settings,
        totals: &mut Totals,
        today: Day,
        alerts: &mut Vec<Alert>,
    ) {
        let (Request { payer, estimate, .. }, needed) = (&request, request.estimate.billionths());
        if request.reply.is_closed() {
            return;
        }
        let budgets = settings.budgets(payer);
        let refuses = |budget: &Budget, used: i64| used.saturating_add(needed) >= budget.limit.billionths();
        let is_spent = |budget: &&Budget| refuses(budget, totals.of(budget).spent);
        let is_taken =
            |budget: &&Budget| refuses(budget, totals.of(budget).whole() - totals.of(budget).leased);
        let spent = budgets.iter().find(is_spent);
        if let Some(budget) = spent.or(budgets.iter().find(is_taken)).cloned() {
            let is_used_up = spent.is_some() && *estimate < budget.limit;
            alerts.extend(Alert::if_due(payer, budget.clone(), today, totals.of(&budget).spent, is_used_up));
            let refusal = Refusal::Exceeded {
                estimate: *estimate,
                left: amount(budget.limit.billionths() - totals.of(&budget).spent),
                budget: budget.into(),
                is_crowded_out: spent.is_none(),
                resets_at: today.plus(1).start(),
            };
            let _ = request.reply.send(Err(refusal));
        } else if budgets.iter().any(|budget| refuses(budget, totals.of(budget).whole())) {
            // Only another process's lease is in the way, and that is soon spent or given back.
            self.requests.push(request);
        } else {
            totals.add(payer.caller.id(), payer.domain, Balance { reserved: needed, ..Balance::default() });
            let key = self.reserve(payer, today, *estimate);
            self.granted.push((key, request));
        }
    }

    fn measure_demand(&mut self, elapsed: Duration) {
        self.interval = self.interval.saturating_add(elapsed);
        if self.interval < INTERVAL {
            return;
        }
        let interval = std::mem::take(&mut self.interval);
        for account in self.accounts.values_mut() {
            let Demand { calls, cost, most_reserved } = std::mem::take(&mut account.recent);
            let is_busy = INTERVAL.saturating_mul(calls) >= interval.saturating_mul(CALLS_FOR_A_LEASE);
            account.wanted = is_busy.then(|| cost.saturating_mul(2).saturating_add(most_reserved));
        }
    }

    /// Gives the calls that may now start.
    pub fn committed(&mut self) -> Vec<(Arc<Key>, Request)> {
        self.callers_with_leases.clear();
        for (key, account) in &mut self.accounts {
            if let Some(promised) = account.promised.take() {
                account.lease = Some(account.lease.unwrap_or(0) + promised);
                self.callers_with_leases.insert(key.caller_id.clone());
            }
        }
        std::mem::take(&mut self.granted)
    }

    /// The write may or may not have happened, so all of it is to be repeated.
    pub fn failed(&mut self, error: &Error) {
        let granted = std::mem::take(&mut self.granted);
        granted.iter().for_each(|(key, request)| self.settle(key, request.estimate, None, false));
        for request in granted.into_iter().map(|(_, request)| request).chain(self.requests.drain(..)) {
            let _ = request.reply.send(Err(Refusal::Unavailable(error.clone())));
        }
        self.callers_with_leases.clear();
        for account in self.accounts.values_mut() {
            account.lease = None;
            account.promised = None;
        }
        self.rewrite();
    }
}

impl Key {
    fn of(payer: &Payer, day: Day) -> Self {
        Self { day, caller_id: payer.caller.id().into(), domain: payer.domain, model: payer.model.clone() }
    }
}

impl Account {
    fn new(payer: Payer) -> Self {
        Self {
            payer,
            spent: 0,
            reserved: 0,
            calls: 0,
            calls_under_way: 0,
            lease: None,
            promised: None,
            wanted: None,
            recent: Demand::default(),
            is_changed: false,
        }
    }

    fn needs_writing(&self) -> bool {
        self.is_changed || self.lease.is_some()
    }

    /// Until the commit, calls draw only on what both the old lease and the new one cover.
    fn enter(&mut self, key: &Arc<Key>, lease: Option<i64>) -> Entry {
        self.lease = self.lease.zip(lease).map(|(old, new)| old.min(new));
        self.promised = lease.map(|new| new - self.lease.unwrap_or(0));
        self.is_changed = false;
        Entry {
            key: key.clone(),
            caller: self.payer.caller.name().into(),
            balance: Balance { spent: self.spent, reserved: self.reserved, leased: lease.unwrap_or(0) },
            calls: self.calls,
        }
    }
}

impl Balance {
    pub fn whole(self) -> i64 {
        self.spent.saturating_add(self.reserved).saturating_add(self.leased)
    }
}

impl Add for Balance {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            spent: self.spent.saturating_add(other.spent),
            reserved: self.reserved.saturating_add(other.reserved),
            leased: self.leased.saturating_add(other.leased),
        }
    }
}

impl Totals {
    pub fn add(&mut self, caller_id: &str, domain: &str, balance: Balance) {
        for scope in Scope::all_of(caller_id, domain) {
            let total = self.0.entry(scope).or_default();
            *total = *total + balance;
        }
    }

    pub fn of(&self, budget: &Budget) -> Balance {
        self.0.get(&budget.scope).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
