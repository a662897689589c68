//! The release archive, for the machine that builds it.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{self, command, root};

const CONTENTS: [&str; 6] =
    ["README.md", "LICENSE", "docs", "deploy", "examples/bayze", "examples/mcpd.yaml"];
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "mcpd.bash"), ("zsh", "_mcpd"), ("fish", "mcpd.fish"), ("powershell", "_mcpd.ps1")];

pub fn run() -> Result<()> {
    let (binary, name) =
        (shell::release_binary()?, format!("mcpd-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION")));
    let folder = root().join("dist").join(&name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    copy(&binary, &folder.join(binary.file_name().unwrap()))?;
    for path in CONTENTS {
        copy(&root().join(path), &folder.join(path))?;
    }
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        let script = command(&binary, &format!("completions {shell}")).output()?;
        ensure!(script.status.success(), "no completions for {shell}");
        fs::write(folder.join("completions").join(file), script.stdout)?;
    }
    shell::run(command("tar", &format!("-czf {name}.tar.gz {name}")).current_dir(root().join("dist")))?;
    fs::remove_dir_all(folder)?;
    println!("dist/{name}.tar.gz");
    Ok(())
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    fs::create_dir_all(to.parent().unwrap())?;
    Ok(fs::copy(from, to).map(drop)?)
}
