//! A Python wheel with no Python in it: installers put the binary among the environment's scripts.

use std::env::consts::ARCH;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::files::{self, File};
use super::{Build, DESCRIPTION, PACKAGE, VERSION};
use crate::shell::root;

pub fn pack(build: &Build) -> Result<PathBuf> {
    let name = format!("{}-{VERSION}", PACKAGE.replace('-', "_"));
    let (tag, info) = (format!("py3-none-{}", platform_tag(build)?), format!("{name}.dist-info"));
    let metadata = format!(
        "Metadata-Version: 2.4\nName: {PACKAGE}\nVersion: {VERSION}\nSummary: {DESCRIPTION}\n\
         License-Expression: MIT\nLicense-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{}",
        fs::read_to_string(root().join("packaging/README.md"))?
    );
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut contents = vec![
        build.binary_in(&format!("{name}.data/scripts")),
        File::plain(format!("{info}/METADATA"), metadata),
        File::plain(format!("{info}/WHEEL"), wheel),
    ];
    contents.extend(File::copies("LICENSE", &format!("{info}/licenses/LICENSE"))?);
    let line = |File { path, bytes, .. }: &File| {
        format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record = contents.iter().map(line).collect::<String>() + &format!("{info}/RECORD,,\n");
    contents.push(File::plain(format!("{info}/RECORD"), record));
    files::zip(build.out.join(format!("{name}-{tag}.whl")), &contents)
}

/// For macOS, the oldest that Rust builds for.
fn platform_tag(build: &Build) -> Result<String> {
    Ok(match (build.platform.os, build.platform.cpu) {
        ("linux", _) => {
            format!("manylinux_2_{}_{ARCH}", newest_glibc(&build.bytes).context("it needs no glibc")?)
        }
        ("darwin", "arm64") => "macosx_11_0_arm64".into(),
        ("darwin", _) => "macosx_10_12_x86_64".into(),
        _ => "win_amd64".into(),
    })
}

/// The highest minor version among the binary's symbol versions, such as `GLIBC_2.34`.
fn newest_glibc(binary: &[u8]) -> Option<u32> {
    let versions = binary.split(|byte| *byte == 0).filter_map(|text| text.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|version| str::from_utf8(version).ok()?.split('.').next()?.parse().ok()).max()
}
