//! The packages of a release, for the machine that builds them.

mod archive;
mod bundle;
mod files;
mod npm;
mod wheel;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use self::files::File;
use crate::shell::{self, root};

/// On npm and PyPI. `mcpd` is someone else's there and on crates.io.
const PACKAGE: &str = "mcpd-suite";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str = "Approvals by a person, model panels and cited answers for AI agents, over MCP";

#[derive(clap::Args)]
pub struct Dist {
    /// Default: a release build
    #[arg(long)]
    pub binary: Option<PathBuf>,
    /// Default: dist/
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
}

/// Rust's name for a platform, and Node's, which bundles use too.
const PLATFORMS: [(&str, &str, Platform); 5] = [
    ("linux", "x86_64", Platform { os: "linux", cpu: "x64" }),
    ("linux", "aarch64", Platform { os: "linux", cpu: "arm64" }),
    ("macos", "x86_64", Platform { os: "darwin", cpu: "x64" }),
    ("macos", "aarch64", Platform { os: "darwin", cpu: "arm64" }),
    ("windows", "x86_64", Platform { os: "win32", cpu: "x64" }),
];

#[derive(Clone, Copy)]
struct Platform {
    os: &'static str,
    cpu: &'static str,
}

struct Build {
    path: PathBuf,
    bytes: Vec<u8>,
    platform: Platform,
    out: PathBuf,
}

impl Build {
    fn binary_in(&self, folder: &str) -> File {
        File::program(format!("{folder}/mcpd{EXE_SUFFIX}"), self.bytes.clone())
    }
}

impl Dist {
    pub fn run(self) -> Result<()> {
        let known = PLATFORMS.iter().find(|(os, arch, _)| (*os, *arch) == (OS, ARCH));
        let (.., platform) = *known.with_context(|| format!("there are no packages for {OS} on {ARCH}"))?;
        let path = self.binary.map_or_else(shell::release_binary, Ok)?;
        let path = path.canonicalize().with_context(|| format!("cannot open {}", path.display()))?;
        let out = self.out.unwrap_or(root().join("dist"));
        fs::create_dir_all(&out)?;
        let build = Build { bytes: fs::read(&path)?, path, platform, out };
        for pack in [archive::pack, npm::pack_launcher, npm::pack_binary, wheel::pack, bundle::pack] {
            println!("{}", pack(&build)?.display());
        }
        Ok(())
    }
}
