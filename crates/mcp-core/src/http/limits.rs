//! How many calls may run, and how fast they may start.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::Semaphore;

use super::body::{BYTES_PER_CALLER, Room, TOTAL_BYTES};
use super::{HttpSettings, Refusal};
use crate::{Caller, lock};

/// Past this many known callers, the idle ones are forgotten.
const CALLERS_REMEMBERED: usize = 10_000;

pub(crate) struct Limits {
    max_in_flight: usize,
    max_per_caller: usize,
    rate: Option<Quota>,
    usage: Mutex<Usage>,
    /// Bytes of large bodies: in all, and of those who have shown no credential.
    room: Arc<Semaphore>,
    strangers_room: Arc<Semaphore>,
}

#[derive(Default)]
struct Usage {
    in_flight: usize,
    callers: HashMap<String, CallerUsage>,
}

struct CallerUsage {
    in_flight: usize,
    /// Jobs, and calls of a domain's API. They have a count of their own, so that a caller whose jobs are at
    /// the limit can still collect and cancel them.
    working: usize,
    rate: Option<DefaultDirectRateLimiter>,
    room: Arc<Semaphore>,
}

/// Counts one call, until it is dropped.
pub(super) struct Permit {
    limits: Arc<Limits>,
    caller: Caller,
}

/// Counts one piece of work against its caller, until it is dropped.
pub(crate) struct WorkPermit {
    limits: Arc<Limits>,
    caller: Caller,
}

impl Limits {
    pub fn new(settings: &HttpSettings) -> Self {
        Self {
            max_in_flight: settings.max_calls_in_flight,
            max_per_caller: settings.max_calls_per_caller,
            rate: NonZeroU32::new(settings.calls_per_second).map(Quota::per_second),
            usage: Mutex::default(),
            room: Semaphore::new(TOTAL_BYTES).into(),
            strangers_room: Semaphore::new(BYTES_PER_CALLER).into(),
        }
    }

    pub fn in_flight(&self) -> usize {
        lock(&self.usage).in_flight
    }

    pub(super) fn acquire(self: &Arc<Self>, caller: &Caller) -> Result<Permit, Refusal> {
        let mut usage = lock(&self.usage);
        if usage.in_flight >= self.max_in_flight {
            return refuse("max_calls_in_flight");
        }
        if usage.callers.len() > CALLERS_REMEMBERED + usage.in_flight {
            usage.callers.retain(|_, caller| caller.in_flight + caller.working > 0);
        }
        let own = self.usage_of(caller, &mut usage);
        if own.in_flight >= self.max_per_caller {
            return refuse("max_calls_per_caller");
        }
        if own.rate.as_ref().is_some_and(|rate| rate.check().is_err()) {
            return refuse("calls_per_second");
        }
        own.in_flight += 1;
        usage.in_flight += 1;
        Ok(Permit { limits: self.clone(), caller: caller.clone() })
    }

    pub fn acquire_work(self: &Arc<Self>, caller: &Caller) -> Result<WorkPermit, Refusal> {
        let mut usage = lock(&self.usage);
        let own = self.usage_of(caller, &mut usage);
        if own.working >= self.max_per_caller {
            return refuse("max_calls_per_caller");
        }
        own.working += 1;
        Ok(WorkPermit { limits: self.clone(), caller: caller.clone() })
    }

    pub(super) fn room_for(&self, caller: Option<&Caller>) -> Room {
        let own = caller.map(|caller| self.usage_of(caller, &mut lock(&self.usage)).room.clone());
        [own.unwrap_or_else(|| self.strangers_room.clone()), self.room.clone()]
    }

    fn usage_of<'u>(&self, caller: &Caller, usage: &'u mut Usage) -> &'u mut CallerUsage {
        let fresh = || CallerUsage {
            in_flight: 0,
            working: 0,
            rate: self.rate.map(RateLimiter::direct),
            room: Semaphore::new(BYTES_PER_CALLER).into(),
        };
        usage.callers.entry(caller.id().to_owned()).or_insert_with(fresh)
    }
}

fn refuse<T>(setting: &str) -> Result<T, Refusal> {
    let message = format!("Too many calls: the limit http.{setting} is reached. Try again shortly.");
    let refusal = Refusal::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message);
    Err(Refusal { closes_connection: setting != "calls_per_second", ..refusal })
}

impl Drop for WorkPermit {
    fn drop(&mut self) {
        if let Some(own) = lock(&self.limits.usage).callers.get_mut(self.caller.id()) {
            own.working -= 1;
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut usage = lock(&self.limits.usage);
        usage.in_flight -= 1;
        if let Some(own) = usage.callers.get_mut(self.caller.id()) {
            own.in_flight -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::super::body::reserve;
    use super::*;

    #[tokio::test]
    async fn the_bodies_of_all_callers_have_one_total() {
        let limits = Limits::new(&HttpSettings::default());
        let share = |id: u32| {
            reserve(limits.room_for(Some(&Caller::new(id.to_string(), "caller", ["main"]))), 32 << 20)
                .now_or_never()
        };
        let mut held: Vec<_> = (0..10).filter_map(share).collect();
        assert_eq!(held.len(), 4);
        held.pop();
        assert!(share(0).is_none() && share(9).is_some_and(|room| room.is_ok()));
    }
}
