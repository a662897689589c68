//! What is kept of recent runs, in memory, for the runs that go on from them.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use indexmap::IndexMap;
use mcp_core::{Caller, lock};
use tokio::time::Instant;

const KEPT_FOR: Duration = Duration::from_secs(3600);
const MAX_BYTES: usize = 64 << 20;
/// An entry counts as at least this much, which bounds their number.
const LEAST_BYTES: usize = MAX_BYTES / 2000;

/// Values by caller and id. The oldest of the caller who holds the most make room.
pub struct Recall<T>(Mutex<Entries<T>>);

struct Entries<T> {
    by_key: IndexMap<(String, String), Entry<T>>,
    bytes: usize,
}

struct Entry<T> {
    value: T,
    bytes: usize,
    since: Instant,
}

impl<T> Default for Recall<T> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: IndexMap::new(), bytes: 0 }))
    }
}

impl<T> Entries<T> {
    fn make_room(&mut self) {
        let mut held = HashMap::<&str, usize>::new();
        self.by_key.iter().for_each(|((caller, _), entry)| *held.entry(caller).or_default() += entry.bytes);
        let (largest, bytes) = held.into_iter().max_by_key(|(_, bytes)| *bytes).unwrap_or_default();
        // A tenth of theirs goes at once, since each removal moves all that remain.
        let (largest, goal) = (largest.to_owned(), self.bytes - bytes / 10);
        self.by_key.retain(|(caller, _), entry| {
            let goes = *caller == largest && self.bytes > goal;
            self.bytes -= if goes { entry.bytes } else { 0 };
            !goes
        });
    }
}

impl<T: Clone> Recall<T> {
    pub fn keep(&self, caller: &Caller, id: &str, value: T, bytes: usize) {
        let (entries, key) = (&mut *lock(&self.0), (caller.id().to_owned(), id.to_owned()));
        entries.bytes -= entries.by_key.shift_remove(&key).map_or(0, |replaced| replaced.bytes);
        let bytes = bytes.max(LEAST_BYTES);
        entries.by_key.insert(key, Entry { value, bytes, since: Instant::now() });
        entries.bytes += bytes;
        let expired = entries.by_key.partition_point(|_, entry| entry.since.elapsed() >= KEPT_FOR);
        entries.bytes -= entries.by_key.drain(..expired).map(|(_, entry)| entry.bytes).sum::<usize>();
        while entries.bytes > MAX_BYTES {
            entries.make_room();
        }
    }

    pub fn get(&self, caller: &Caller, id: &str) -> Option<T> {
        let entries = lock(&self.0);
        let entry = entries.by_key.get(&(caller.id().to_owned(), id.to_owned()))?;
        (entry.since.elapsed() < KEPT_FOR).then(|| entry.value.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_caller_makes_room_at_its_own_cost() {
        let [quiet, busy] = ["quiet", "busy"].map(|id| Caller::new(id, id, ["bayze"]));
        for (count, bytes) in [(5000, 0), (100, 1 << 20)] {
            let recall = Recall::default();
            recall.keep(&quiet, "0", (), bytes);
            (0..=count).for_each(|id| recall.keep(&busy, &id.to_string(), (), bytes));
            let kept = [(&quiet, 0), (&busy, 0), (&busy, count)]
                .map(|(caller, id)| recall.get(caller, &id.to_string()));
            assert_eq!(kept, [Some(()), None, Some(())]);
        }
    }
}
