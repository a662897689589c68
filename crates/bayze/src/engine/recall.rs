//! What is kept of recent runs, in memory, for the runs that go on from them.

use std::sync::Mutex;
use std::time::Duration;

use indexmap::IndexMap;
use mcp_core::{Caller, lock};
use tokio::time::Instant;

const KEPT_FOR: Duration = Duration::from_secs(3600);
const MAX_ENTRIES: usize = 2000;
const MAX_BYTES: usize = 64 << 20;

/// Values by caller and id. The oldest make room.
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

impl<T: Clone> Recall<T> {
    pub fn keep(&self, caller: &Caller, id: &str, value: T, bytes: usize) {
        let (entries, key) = (&mut *lock(&self.0), (caller.id().to_owned(), id.to_owned()));
        entries.bytes -= entries.by_key.shift_remove(&key).map_or(0, |replaced| replaced.bytes);
        entries.by_key.insert(key, Entry { value, bytes, since: Instant::now() });
        entries.bytes += bytes;
        // A tenth goes at once, since each removal moves all that remain.
        let surplus = if entries.by_key.len() > MAX_ENTRIES { MAX_ENTRIES / 10 } else { 0 };
        let mut dropped = 0;
        for oldest in entries.by_key.values() {
            if dropped >= surplus && entries.bytes <= MAX_BYTES && oldest.since.elapsed() < KEPT_FOR {
                break;
            }
            entries.bytes -= oldest.bytes;
            dropped += 1;
        }
        entries.by_key.drain(..dropped);
    }

    pub fn get(&self, caller: &Caller, id: &str) -> Option<T> {
        let entries = lock(&self.0);
        let entry = entries.by_key.get(&(caller.id().to_owned(), id.to_owned()))?;
        (entry.since.elapsed() < KEPT_FOR).then(|| entry.value.clone())
    }
}
