//! Writing files into a tarball or a zip.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use zip::write::SimpleFileOptions;

use crate::shell::root;

pub struct File {
    /// Within the package, with `/` on every system.
    pub path: String,
    pub bytes: Vec<u8>,
    mode: u32,
}

impl File {
    pub fn plain(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), mode: 0o644 }
    }

    pub fn program(path: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { mode: 0o755, ..Self::plain(path, bytes) }
    }

    pub fn json(path: &str, value: &Value) -> Self {
        Self::plain(path, format!("{value:#}\n"))
    }

    /// The project's file `source`, or all below that folder, as `path`.
    pub fn copies(source: &str, path: &str) -> Result<Vec<Self>> {
        let Ok(entries) = fs::read_dir(root().join(source)) else {
            return Ok(vec![Self::plain(path, fs::read(root().join(source))?)]);
        };
        let mut files = Vec::new();
        for entry in entries {
            let name = entry?.file_name().to_string_lossy().into_owned();
            files.extend(Self::copies(&format!("{source}/{name}"), &format!("{path}/{name}"))?);
        }
        Ok(files)
    }
}

pub fn tarball(path: PathBuf, files: &[File]) -> Result<PathBuf> {
    let mut tar = tar::Builder::new(GzEncoder::new(fs::File::create(&path)?, Compression::default()));
    for File { path, bytes, mode } in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(*mode);
        header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
        tar.append_data(&mut header, path, &bytes[..])?;
    }
    tar.into_inner()?.finish()?;
    Ok(path)
}

pub fn zip(path: PathBuf, files: &[File]) -> Result<PathBuf> {
    let mut zip = zip::ZipWriter::new(fs::File::create(&path)?);
    for File { path, bytes, mode } in files {
        zip.start_file(path, SimpleFileOptions::default().unix_permissions(*mode))?;
        zip.write_all(bytes)?;
    }
    zip.finish()?;
    Ok(path)
}
