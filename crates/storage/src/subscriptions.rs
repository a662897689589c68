//! Wakes the tasks of this process that wait for a row to change.

use std::collections::HashMap;
use std::sync::Mutex;

use mcp_core::lock;
use tokio::sync::watch;
use uuid::Uuid;

#[derive(Default)]
pub struct Subscriptions {
    by_row: Mutex<HashMap<Uuid, watch::Sender<()>>>,
    activity: watch::Sender<()>,
}

pub struct Subscription<'a> {
    all: &'a Subscriptions,
    row: Uuid,
    signal: watch::Receiver<()>,
}

impl Subscriptions {
    /// Subscribe first and read second, and no change can fall between the two.
    pub fn subscribe(&self, row: Uuid) -> Subscription<'_> {
        Subscription { all: self, row, signal: lock(&self.by_row).entry(row).or_default().subscribe() }
    }

    /// Changes whenever a change of any kind is announced.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.activity.subscribe()
    }

    /// How many rows are waited for.
    pub fn count(&self) -> usize {
        lock(&self.by_row).len()
    }

    pub fn wake(&self, rows: impl IntoIterator<Item = Uuid>) {
        let by_row = lock(&self.by_row);
        rows.into_iter().filter_map(|row| by_row.get(&row)).for_each(|signal| signal.send_replace(()));
    }

    pub fn wake_all(&self) {
        lock(&self.by_row).values().for_each(|signal| signal.send_replace(()));
    }

    pub fn report_activity(&self) {
        self.activity.send_replace(());
    }
}

impl Subscription<'_> {
    pub async fn woken(&mut self) {
        let _ = self.signal.changed().await;
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut by_row = lock(&self.all.by_row);
        // Released under the lock, or two last subscribers could each leave the entry to the other.
        self.signal = self.all.activity();
        if by_row.get(&self.row).is_some_and(|signal| signal.receiver_count() == 0) {
            by_row.remove(&self.row);
        }
    }
}
