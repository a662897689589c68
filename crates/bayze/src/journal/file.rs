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

const MAX_AGE_SECONDS: i64 = 7 * 86_400;
const MAX_BYTES: u64 = 10 << 20;
// Pruning rewrites the file, so it waits a little and takes a little more, to be rare.
const AGE_SLACK_SECONDS: i64 = 3600;
const BYTES_AFTER_PRUNING: u64 = 8 << 20;
const AGE_CHECK_INTERVAL: Duration = Duration::from_secs(60);
const BLOCK_BYTES: u64 = 256 << 10;
const HEAD_BYTES: u64 = 256;
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub struct JournalFile {
    pub path: PathBuf,
    age_checked: Mutex<Option<Instant>>,
    passed_over: Mutex<Option<PassedOver>>,
}

/// The start of the file, in which every run began at or after `since`. Readers need not go through it again.
struct PassedOver {
    /// Pruning changes the first line, so this tells whether it is the same file.
    head: Vec<u8>,
    length: u64,
    since: Time,
}

#[derive(Deserialize)]
struct Dated {
    ts: Time,
}

pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).ok()
}

/// The id in a line as we write it, where it comes third.
fn id_in(line: &[u8]) -> Option<&str> {
    let field = line.split(|byte| *byte == b',').nth(2)?;
    str::from_utf8(field.strip_prefix(br#""runId":""#)?.strip_suffix(b"\"")?).ok()
}

/// The ids of earlier releases have no time in them.
pub fn began_since(id: &str, since: Option<Time>) -> bool {
    runs::time_in_id(id).zip(since).is_some_and(|(began, since)| began >= since)
}

impl JournalFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, age_checked: Mutex::default(), passed_over: Mutex::default() }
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

    /// The last `limit` lines that `keep` makes something of, newest first. Runs that began at or after `since` are
    /// passed over without being parsed.
    pub fn latest<T>(
        &self,
        limit: usize,
        since: Option<Time>,
        mut keep: impl FnMut(&[u8]) -> Option<T>,
    ) -> io::Result<Vec<T>> {
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let (size, head) = (file.metadata()?.len(), read_all((&file).take(HEAD_BYTES))?);
        let still_holds = |known: &&PassedOver| {
            known.head == head && known.length <= size && since.is_some_and(|since| since <= known.since)
        };
        let first = lock(&self.passed_over).as_ref().filter(still_holds).map_or(0, |known| known.length);
        let (mut end, floor) = (size, first.max(size.saturating_sub(2 * MAX_BYTES)));
        let (mut kept, mut rest, mut has_others) = (Vec::new(), Vec::new(), false);
        // Backwards, a block at a time, so that a lookup of a recent run reads little.
        while end > floor && kept.len() < limit {
            let start = file.seek(SeekFrom::Start(end.saturating_sub(BLOCK_BYTES).max(floor)))?;
            let block = [read_all((&file).take(end - start))?, rest].concat();
            let mut lines = block.split(|byte| *byte == b'\n');
            // The first line may begin in the block before.
            rest = if start > first { lines.next().unwrap_or_default().to_vec() } else { Vec::new() };
            let others = lines
                .rev()
                .filter(|line| !line.is_empty() && !id_in(line).is_some_and(|id| began_since(id, since)));
            kept.extend(others.inspect(|_| has_others = true).filter_map(&mut keep).take(limit - kept.len()));
            end = start;
        }
        if let Some(since) = since.filter(|_| end == first && !has_others) {
            *lock(&self.passed_over) = Some(PassedOver { head, length: size, since });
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
        let read = |limit| journal.latest(limit, None, |line| String::from_utf8(line.to_vec()).ok()).unwrap();
        assert!(read(99).iter().eq(lines.iter().rev()) && read(3).iter().eq(lines.iter().rev().take(3)));
    }

    #[test]
    fn what_was_passed_over_is_read_again_for_another_file_or_a_later_time() {
        let folder = tempfile::tempdir().unwrap();
        let journal = JournalFile::new(folder.path().join("journal.jsonl"));
        let line = |id: &str| format!("{{\"v\":1,\"ts\":0,\"runId\":\"{id}\",\"steps\":[]}}\n");
        let (new, old) = (line(&runs::new_id().to_string()).repeat(9), line("released"));
        let [earlier, later] =
            ["2000-01-01T00:00:00Z", "9000-01-01T00:00:00Z"].map(|at| serde_json::from_value(at.into()).ok());
        let count = |since| journal.latest(99, since, |_| Some(())).unwrap().len();
        for (replacement, since, expected) in [
            (new.clone(), later, 9),
            (new.clone(), None, 9),
            (old.clone() + &new, earlier, 1),
            (new[..new.len() / 3 * 2].to_owned() + &old, earlier, 1),
        ] {
            fs::write(&journal.path, &new).unwrap();
            assert_eq!(count(earlier), 0);
            fs::write(&journal.path, replacement).unwrap();
            assert_eq!(count(since), expected);
        }
    }
}
