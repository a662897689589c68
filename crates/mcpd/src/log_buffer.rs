//! A server's log lines wait here for stderr. When nobody reads that, further ones are dropped.
//!
//! `tracing-appender` does the same, but complains on stdout, which on stdio belongs to the protocol.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

const LINES_BUFFERED: usize = 4096;
/// On Linux a pipe keeps a write of this size whole, so other processes' lines do not get into ours.
const ATOMIC_WRITE_BYTES: usize = 4096;
const PAUSE: Duration = Duration::from_millis(2);
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct LogBuffer(SyncSender<Entry>);

enum Entry {
    Line(Vec<u8>),
    /// Is dropped once all before it has been written.
    Mark {
        _reached: SyncSender<()>,
    },
}

/// Dropping it writes out what is buffered.
pub struct Flush(LogBuffer);

impl LogBuffer {
    pub fn start() -> io::Result<(Self, Flush)> {
        let (entrance, entries) = mpsc::sync_channel(LINES_BUFFERED);
        std::thread::Builder::new().name("log".into()).spawn(move || {
            let mut stderr = BufWriter::with_capacity(ATOMIC_WRITE_BYTES, io::stderr());
            for first in &entries {
                for entry in [first].into_iter().chain(entries.try_iter()) {
                    let _ = match entry {
                        Entry::Line(line) => stderr.write_all(&line),
                        Entry::Mark { .. } => stderr.flush(),
                    };
                }
                let _ = stderr.flush();
                // Lines that come meanwhile wake nobody, and share a write.
                std::thread::sleep(PAUSE);
            }
        })?;
        Ok((Self(entrance.clone()), Flush(Self(entrance))))
    }
}

impl Write for LogBuffer {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(Entry::Line(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Flush {
    fn drop(&mut self) {
        let (_reached, written) = mpsc::sync_channel(0);
        if self.0.0.try_send(Entry::Mark { _reached }).is_ok() {
            let _ = written.recv_timeout(FLUSH_PATIENCE);
        }
    }
}
