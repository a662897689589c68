//! How a hold and a pair file name a database and its log: a line for each, of `inode seconds.nanoseconds`, with
//! zeros for no file.

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::files::identity;

/// Tells a file from others even after a restart of the machine, which may number its devices anew. It has the
/// time of creation, since a deleted file's number is given out again.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint {
    number: u64,
    /// Since 1970, or zero where the file system does not keep it.
    created: Duration,
}

impl Fingerprint {
    /// Of no file.
    pub const NONE: Self = Self { number: 0, created: Duration::ZERO };

    pub fn of(file: &Path) -> Self {
        let Ok(file) = file.metadata() else { return Self::NONE };
        let created = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { number: identity(&file).1, created: created.unwrap_or_default() }
    }

    pub fn has_birth_time(self) -> bool {
        !self.created.is_zero()
    }
}

impl Display for Fingerprint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}.{:09}", self.number, self.created.as_secs(), self.created.subsec_nanos())
    }
}

/// Blocks. None if `file` has them already. It is made anew, so that a link in its place is not followed.
pub(crate) fn write_fingerprints(
    file: &Path,
    database: Fingerprint,
    log: Fingerprint,
) -> io::Result<Option<File>> {
    let text = format!("{database}\n{log}\n");
    if std::fs::read_to_string(file).is_ok_and(|old| old == text) {
        return Ok(None);
    }
    let _ = std::fs::remove_file(file);
    let mut file = File::create_new(file)?;
    file.write_all(text.as_bytes()).map(|()| Some(file))
}

/// Blocks. Those of the database and its log, or None if `file` was cut short.
pub(crate) fn read_fingerprints(file: &Path) -> io::Result<Option<[String; 2]>> {
    let text = std::fs::read_to_string(file)?;
    let lines = text.strip_suffix('\n').and_then(|text| text.split_once('\n'));
    Ok(lines.map(|(database, log)| [database.into(), log.into()]))
}
