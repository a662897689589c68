//! The journal on disk. Everything here blocks.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mcp_core::config::{create_private_dir, private_file};
use mcp_core::lock;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Time;
use crate::time::SECONDS_PER_DAY;

const MAX_AGE_SECONDS: i64 = 7 * SECONDS_PER_DAY;
const MAX_BYTES: u64 = 10 << 20;
// Pruning rewrites the file, so it waits a little and takes a little more, to be rare.
const AGE_SLACK_SECONDS: i64 = 3600;
const BYTES_AFTER_PRUNING: u64 = 8 << 20;
const AGE_CHECK_INTERVAL: Duration = Duration::from_secs(60);
const BLOCK_BYTES: u64 = 256 << 10;
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub struct JournalFile {
    pub path: PathBuf,
    age_checked: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Dated {
    ts: Time,
}

pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).ok()
}

impl JournalFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, age_checked: Mutex::default() }
    }

    pub fn append(&self, lines: &[u8]) -> io::Result<()> {
        let _lock = self.lock()?;
        let mut file = private_file().read(true).append(true).create(true).open(&self.path)?;
        let size = file.metadata()?.len();
        let mut last = [b'\n'];
        if size > 0 {
            file.seek(SeekFrom::Start(size - 1))?;
            file.read_exact(&mut last)?;
        }
        // A line that a crash or a full disk tore must not swallow this one.
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(lines)?;
        if let Err(error) = self.prune(file, size + lines.len() as u64) {
            tracing::warn!(%error, "cannot prune the journal");
            let _ = fs::remove_file(self.sibling("tmp"));
        }
        Ok(())
    }

    /// The last `limit` lines that `keep` makes something of, newest first.
    pub fn latest<T>(&self, limit: usize, keep: impl Fn(&[u8]) -> Option<T>) -> io::Result<Vec<T>> {
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let mut end = file.metadata()?.len();
        let (floor, mut kept, mut rest) = (end.saturating_sub(2 * MAX_BYTES), Vec::new(), Vec::new());
        // Backwards, a block at a time, so that a lookup of a recent run reads little.
        while end > floor && kept.len() < limit {
            let start = file.seek(SeekFrom::Start(end.saturating_sub(BLOCK_BYTES).max(floor)))?;
            let block = [read_all((&file).take(end - start))?, rest].concat();
            let mut lines = block.split(|byte| *byte == b'\n');
            // The first line may begin in the block before.
            rest = if start > 0 { lines.next().unwrap_or_default().to_vec() } else { Vec::new() };
            kept.extend(lines.rev().filter_map(&keep).take(limit - kept.len()));
            end = start;
        }
        Ok(kept)
    }

    #[cfg(feature = "cli")]
    pub fn clear(&self) -> io::Result<()> {
        let _lock = self.lock()?;
        [self.path.clone(), self.sibling("tmp"), self.sibling("lock")].iter().try_for_each(|path| {
            match fs::remove_file(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                outcome => outcome,
            }
        })
    }

    /// The operating system's lock, which ends with its process. The lock file's mere presence means nothing.
    fn lock(&self) -> io::Result<File> {
        let open = || private_file().write(true).create(true).truncate(false).open(self.sibling("lock"));
        let file = open()
            .or_else(|_| self.path.parent().map_or(Ok(()), create_private_dir).and_then(|()| open()))?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_PATIENCE => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                outcome => return outcome.map(|()| file).map_err(Into::into),
            }
        }
    }

    fn prune(&self, mut file: File, size: u64) -> io::Result<()> {
        let oldest_kept = Time::now().second() - MAX_AGE_SECONDS;
        let is_newer =
            |line: &[u8], limit| parse::<Dated>(line).is_some_and(|record| record.ts.second() >= limit);
        let mut has_old = false;
        let mut age_checked = lock(&self.age_checked);
        if age_checked.is_none_or(|at| at.elapsed() > AGE_CHECK_INTERVAL) {
            *age_checked = Some(Instant::now());
            let mut first = Vec::new();
            file.rewind()?;
            BufReader::new((&file).take(MAX_BYTES)).read_until(b'\n', &mut first)?;
            has_old = !is_newer(&first, oldest_kept - AGE_SLACK_SECONDS);
        }
        if !has_old && size <= MAX_BYTES {
            return Ok(());
        }
        let mut kept = tail(file, if size > MAX_BYTES { BYTES_AFTER_PRUNING } else { MAX_BYTES })?;
        let mut copy = private_file().write(true).create(true).truncate(true).open(self.sibling("tmp"))?;
        if has_old {
            let content = read_all(kept)?;
            let lines = content.split_inclusive(|byte| *byte == b'\n');
            copy.write_all(&lines.filter(|line| is_newer(line, oldest_kept)).collect::<Vec<_>>().concat())?;
        } else {
            io::copy(&mut kept, &mut copy)?;
            drop(kept);
        }
        copy.sync_data()?;
        fs::rename(self.sibling("tmp"), &self.path)
    }

    fn sibling(&self, extension: &str) -> PathBuf {
        self.path.with_added_extension(extension)
    }
}

/// The whole lines within the last `bytes`.
fn tail(mut file: File, bytes: u64) -> io::Result<BufReader<Take<File>>> {
    let size = file.metadata()?.len();
    let start = file.seek(SeekFrom::Start(size.saturating_sub(bytes)))?;
    let mut reader = BufReader::new(file.take(bytes));
    if start > 0 {
        reader.skip_until(b'\n')?;
    }
    Ok(reader)
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    reader.read_to_end(&mut content)?;
    Ok(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_whole_across_blocks_newest_first() {
        let folder = tempfile::tempdir().unwrap();
        let journal = JournalFile::new(folder.path().join("journal.jsonl"));
        let lines: Vec<_> = (0..40).map(|n| format!("{n}").repeat(n * n * 100 + 1)).collect();
        fs::write(&journal.path, lines.join("\n")).unwrap();
        let read = |limit| journal.latest(limit, |line| String::from_utf8(line.to_vec()).ok()).unwrap();
        assert!(read(99).iter().eq(lines.iter().rev()) && read(3).iter().eq(lines.iter().rev().take(3)));
    }
}
