//! Wakes the tasks of this process that wait for a row to change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mcp_core::lock;
use tokio::sync::{Notify, watch};
use uuid::Uuid;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Subscriptions(Arc<Signals>);

#[derive(Default)]
struct Signals {
    by_row: Mutex<HashMap<Uuid, watch::Sender<()>>>,
    activity: watch::Sender<()>,
    subscribed: Notify,
}

pub struct Subscription {
    all: Subscriptions,
    row: Uuid,
    signal: watch::Receiver<()>,
}

impl Subscriptions {
    /// Subscribe first and read second, and no change can fall between the two.
    pub fn subscribe(&self, row: Uuid) -> Subscription {
        let signal = lock(&self.0.by_row).entry(row).or_default().subscribe();
        self.0.subscribed.notify_waiters();
        Subscription { all: self.clone(), row, signal }
    }

    /// Changes whenever a change of any kind is announced.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.0.activity.subscribe()
    }

    /// How many rows are waited for.
    pub fn count(&self) -> usize {
        lock(&self.0.by_row).len()
    }

    pub(crate) async fn someone_waits(&self) {
        let subscribed = self.0.subscribed.notified();
        if self.count() == 0 {
            subscribed.await;
        }
    }

    pub fn wake(&self, rows: impl IntoIterator<Item = Uuid>) {
        let by_row = lock(&self.0.by_row);
        rows.into_iter().filter_map(|row| by_row.get(&row)).for_each(|signal| signal.send_replace(()));
    }

    pub fn wake_all(&self) {
        lock(&self.0.by_row).values().for_each(|signal| signal.send_replace(()));
    }

    pub fn report_activity(&self) {
        self.0.activity.send_replace(());
    }
}

impl Subscription {
    pub async fn woken(&mut self) {
        let _ = self.signal.changed().await;
    }

    /// How many wait for the same row, with this one.
    pub fn crowd(&self) -> usize {
        lock(&self.all.0.by_row).get(&self.row).map_or(1, watch::Sender::receiver_count)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut by_row = lock(&self.all.0.by_row);
        // Released under the lock, or two last subscribers could each leave the entry to the other.
        self.signal = self.all.activity();
        if by_row.get(&self.row).is_some_and(|signal| signal.receiver_count() == 0) {
            by_row.remove(&self.row);
        }
    }
}
