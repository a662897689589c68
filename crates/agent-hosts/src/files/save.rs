//! Replacing several files, so that either all change or none does.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use mcp_core::config::create_private_dir;
use tempfile::NamedTempFile;

use crate::Error;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedFile {
    pub path: PathBuf,
    /// None if the file is new.
    pub backup: Option<PathBuf>,
}

/// A file's next content, ready beside it.
struct Staged {
    saved: SavedFile,
    /// Where `saved.path` leads, so that a link into a user's dotfiles stays a link.
    target: PathBuf,
    content: NamedTempFile,
    old_content: Option<NamedTempFile>,
}

pub fn all(files: &[(&Path, String)], backup_extension: &str) -> Result<Vec<SavedFile>, Error> {
    let failed = |path: &Path, cause| Error::Write { path: path.into(), cause };
    // Whatever is likely to fail, such as a full disk or a locked folder, fails before any file changes.
    let mut staged = Vec::new();
    for (path, text) in files {
        staged.push(stage(path, text, backup_extension).map_err(|cause| failed(path, cause))?);
    }
    for file in &mut staged {
        if let Some((old_content, backup)) = file.old_content.take().zip(file.saved.backup.as_ref()) {
            old_content.persist(backup).map_err(|error| failed(backup, error.error))?;
        }
    }
    let mut replaced: Vec<(SavedFile, PathBuf)> = Vec::new();
    for Staged { saved, target, content, .. } in staged {
        if let Err(error) = content.persist(&target) {
            replaced.iter().for_each(|(saved, target)| undo(saved, target));
            return Err(failed(&saved.path, error.error));
        }
        replaced.push((saved, target));
    }
    Ok(replaced.into_iter().map(|(saved, _)| saved).collect())
}

fn stage(path: &Path, text: &str, backup_extension: &str) -> io::Result<Staged> {
    let target = follow_links(path)?;
    let metadata = match fs::metadata(&target) {
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let old_bytes = if metadata.is_some() { fs::read(&target)? } else { Vec::new() };
    let content =
        write_beside(&target, with_line_endings_of(&old_bytes, text).as_bytes(), metadata.as_ref())?;
    let old_content = metadata.map(|metadata| write_beside(path, &old_bytes, Some(&metadata)));
    let backup = old_content.as_ref().map(|_| path.with_added_extension(backup_extension));
    Ok(Staged {
        saved: SavedFile { path: path.into(), backup },
        target,
        content,
        old_content: old_content.transpose()?,
    })
}

/// `text` was read with LF endings. Written so, every line of a Windows file would show as changed.
fn with_line_endings_of(old: &[u8], text: &str) -> String {
    if old.windows(2).any(|pair| pair == b"\r\n") { text.replace('\n', "\r\n") } else { text.into() }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(next) => path = path.with_file_name("").join(next),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

/// A temporary file in the folder of `path`, with the permissions of `like`, or else private.
fn write_beside(path: &Path, content: &[u8], like: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let folder = path.with_file_name("");
    create_private_dir(&folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    if let Some(metadata) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // This matters under `sudo`, where it succeeds. Other users may not give a file away.
            let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// If this fails as well, the backup is still there, and the first failure is the one to report.
fn undo(saved: &SavedFile, target: &Path) {
    let _ = match &saved.backup {
        Some(backup) => fs::copy(backup, target).map(drop),
        None => fs::remove_file(target),
    };
}
