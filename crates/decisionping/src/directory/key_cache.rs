//! What this process has lately learnt about keys, by their hash.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mcp_core::{Caller, lock};

/// Under a second, so that a revoked key is refused on every replica within one.
const TRUST_FOR: Duration = Duration::from_millis(800);
/// From here one call checks the key again while the others go on.
const REFRESH_AFTER: Duration = Duration::from_millis(400);
const MIN_BEFORE_CLEANING: usize = 4096;

#[derive(Default)]
pub(super) struct KeyCache(Mutex<HashMap<String, Cached>>);

/// A key's caller, or why a key that is real cannot be used.
pub(super) type Verdict = Result<Caller, String>;

struct Cached {
    /// None for a key that is wrong or revoked.
    verdict: Option<Verdict>,
    /// None once the verdict is in doubt.
    checked: Option<Instant>,
    refreshing: bool,
}

pub(super) enum Knowledge {
    Trusted(Caller),
    Wrong,
    /// It was a real key, and must be checked again.
    Familiar,
    Strange,
}

impl KeyCache {
    pub fn doubt_all(&self) {
        lock(&self.0).values_mut().for_each(|cached| cached.checked = None);
    }

    pub fn get(&self, hash: &str) -> Knowledge {
        let mut cache = lock(&self.0);
        let Some(cached) = cache.get_mut(hash) else { return Knowledge::Strange };
        let age = cached.age();
        match &cached.verdict {
            None if age < TRUST_FOR => Knowledge::Wrong,
            None => Knowledge::Strange,
            Some(Ok(caller))
                if age < REFRESH_AFTER
                    || (age < TRUST_FOR && std::mem::replace(&mut cached.refreshing, true)) =>
            {
                Knowledge::Trusted(caller.clone())
            }
            Some(_) => Knowledge::Familiar,
        }
    }

    pub fn why_refused(&self, hash: &str) -> Option<String> {
        lock(&self.0).get(hash)?.verdict.clone()?.err()
    }

    pub fn set(&self, hash: String, verdict: Option<Verdict>, checked: Instant) {
        let mut cache = lock(&self.0);
        // Only when it would otherwise grow, so that cleaning costs little for each key.
        if cache.len() >= cache.capacity().max(MIN_BEFORE_CLEANING) {
            cache.retain(|_, cached| cached.verdict.is_some() || cached.age() < TRUST_FOR);
        }
        cache.insert(hash, Cached { verdict, checked: Some(checked), refreshing: false });
    }
}

impl Cached {
    fn age(&self) -> Duration {
        self.checked.map_or(Duration::MAX, |checked| checked.elapsed())
    }
}
