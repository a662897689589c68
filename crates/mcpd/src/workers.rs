//! A thread for each core, each with a runtime of its own. A connection stays on one, and so does all the work of
//! its calls, which costs far less than handing tasks between threads.

use std::io;

use mcp_core::CancellationToken;
use tokio::runtime::{Builder, Handle};

/// Each has its own connections to providers, and more would only wait for the database.
const MAX_WORKERS: u64 = 16;
/// A runtime holds a few open, which must be a small part of what the process may have.
const FILES_FOR_A_WORKER: u64 = 64;

/// Dropping it ends the threads.
pub struct Workers {
    pub runtimes: Vec<Handle>,
    end: CancellationToken,
}

impl Workers {
    /// None on a single core, where the main thread serves.
    pub fn start(open_files: u64) -> io::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        let count = cores.min(MAX_WORKERS).min(open_files / FILES_FOR_A_WORKER);
        let mut workers = Self { runtimes: Vec::new(), end: CancellationToken::new() };
        for _ in 0..if count > 1 { count } else { 0 } {
            let (runtime, end) = (Builder::new_current_thread().enable_all().build()?, workers.end.clone());
            workers.runtimes.push(runtime.handle().clone());
            std::thread::Builder::new().name("worker".into()).spawn(move || {
                runtime.block_on(end.cancelled());
                runtime.shutdown_background();
            })?;
        }
        Ok(workers)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.end.cancel();
    }
}
