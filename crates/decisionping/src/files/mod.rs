//! The files of requests. They are stored in chunks, so that none is ever whole in a statement.

mod evidence;
mod media;
mod reading;
mod storing;
mod sweeping;

use std::sync::Arc;

use storage::{Db, Turn};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

pub use self::evidence::attach;
pub use self::media::{Exhibit, Viewer};
pub use self::reading::File;
pub use self::storing::{Incoming, whole};
pub use self::sweeping::release;
use crate::settings::FileSettings;

const CHUNK_BYTES: usize = 128 << 10;

/// Cheap to clone.
#[derive(Clone)]
pub struct Files {
    db: Db,
    quota_mb: u32,
    sweeping: Turn,
    /// When the next chunk may be written.
    next_write: Arc<Mutex<Instant>>,
}

impl Files {
    pub fn new(db: Db, settings: &FileSettings) -> Self {
        Self {
            db,
            quota_mb: settings.project_quota_mb,
            sweeping: Turn::apart(),
            next_write: Arc::new(Mutex::new(Instant::now())),
        }
    }

    /// Writes of chunks go one at a time, and leave the write lock free for as long as they held it. So an answer
    /// waits for one small commit at most, however many files are coming in.
    async fn paced<T>(&self, write: impl Future<Output = T>) -> T {
        const LONGEST_REST: std::time::Duration = std::time::Duration::from_millis(20);
        let mut next_write = self.next_write.lock().await;
        sleep_until(*next_write).await;
        let started = Instant::now();
        let outcome = write.await;
        *next_write = Instant::now() + started.elapsed().min(LONGEST_REST);
        outcome
    }
}
