//! Why a host's settings were left as they are.

use std::io;
use std::path::PathBuf;

/// Names the file and the cause. It quotes nothing from the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there is no home folder in which to find {0}")]
    NoHome(&'static str),
    #[error("cannot tell where this program is: {0}")]
    NoProgram(io::Error),
    #[error("the path {} cannot be written in settings: {reason}", path.display())]
    UnusablePath { path: PathBuf, reason: String },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot parse {}: {reason}", path.display())]
    Parse { path: PathBuf, reason: String },
    #[error("in {}, `{key}` must be {expected}", path.display())]
    Shape { path: PathBuf, key: String, expected: &'static str },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}
