//! A server's log lines wait here for stderr. When nobody reads that, further ones are dropped.
//!
//! `tracing-appender` does the same, but complains on stdout, which on stdio belongs to the protocol.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

const LINES_BUFFERED: usize = 4096;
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
            for entry in entries {
                if let Entry::Line(line) = entry {
                    let _ = io::stderr().write_all(&line);
                }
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
