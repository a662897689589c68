//! The archive: the binary with the manual, examples and shell completions.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::files::{self, File};
use super::{Build, VERSION};
use crate::shell::command;

const CONTENTS: [&str; 8] = [
    "README.md",
    "README.ru.md",
    "README.zh-CN.md",
    "LICENSE",
    "docs",
    "deploy",
    "examples/bayze",
    "examples/mcpd.yaml",
];
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "mcpd.bash"), ("zsh", "_mcpd"), ("fish", "mcpd.fish"), ("powershell", "_mcpd.ps1")];

pub fn pack(build: &Build) -> Result<PathBuf> {
    let name = format!("mcpd-{VERSION}-{ARCH}-{OS}");
    let mut contents = vec![build.binary_in(&name)];
    for path in CONTENTS {
        contents.extend(File::copies(path, &format!("{name}/{path}"))?);
    }
    for (shell, file) in COMPLETIONS {
        let script = command(&build.path, &format!("completions {shell}")).output()?;
        ensure!(script.status.success(), "no completions for {shell}");
        contents.push(File::plain(format!("{name}/completions/{file}"), script.stdout));
    }
    files::tarball(build.out.join(format!("{name}.tar.gz")), &contents)
}
