//! The binary that is shipped for Linux: built by a profile of its work, with the code that starts it in one place.

mod startup;
mod training;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::shell::{self, command, target};

#[derive(clap::Args)]
pub struct Pgo {
    /// An `llvm-profdata` of rustc's LLVM version. Default: that of rustup's component `llvm-tools`
    #[arg(long, value_name = "PROGRAM")]
    profdata: Option<PathBuf>,
}

impl Pgo {
    pub async fn run(self) -> Result<()> {
        let of_rustup = PathBuf::from(rustc("target-libdir")?).with_file_name("bin/llvm-profdata");
        let profdata = self.profdata.unwrap_or(of_rustup);
        // What is missing is found before the first long build.
        shell::run(&mut command(&profdata, "--version"))
            .context("run `rustup component add llvm-tools`, or give --profdata")?;
        for (program, version) in
            [("valgrind", "--version"), ("strip", "--version"), ("nginx", "-v"), ("openssl", "version")]
        {
            shell::run(&mut command(program, version))?;
        }
        // rustc brings an lld for x86-64 alone.
        if !cfg!(target_arch = "x86_64") {
            shell::run(&mut command("ld.lld", "--version"))?;
        }
        let (postgres, counts) = (shell::postgres_programs()?, tempfile::tempdir()?);
        shell::run(&mut command(postgres.join("initdb"), "--version"))?;

        // Their names are new each time, so that cargo builds again with them.
        let (profile, order) = (NamedTempFile::new()?, NamedTempFile::new()?);
        training::run(&build("-Cprofile-generate", order.path())?, counts.path(), &postgres).await?;
        shell::run(command(&profdata, "merge --output").arg(profile.path()).arg(counts.path()))?;

        // The last two builds have the same flags, and so the same symbols.
        let guided = format!("-Cprofile-use={}", profile.path().display());
        let functions = startup::functions(&build(&guided, order.path())?).await;
        ensure!(
            functions.iter().any(|name| name.contains("mcp_core")),
            "valgrind found none of mcpd's symbols"
        );
        fs::write(&order, functions.join("\n"))?;
        shell::cargo(&format!("clean --release --package mcpd --target {}", rustc("host-tuple")?))?;
        let (binary, folder) = (build(&guided, order.path())?, target().join("pgo"));
        fs::create_dir_all(&folder)?;
        shell::run(command("strip", "-o").arg(folder.join("mcpd")).arg(binary))?;
        println!("{}", folder.join("mcpd").display());
        Ok(())
    }
}

fn rustc(fact: &str) -> Result<String> {
    Ok(String::from_utf8(Command::new("rustc").args(["--print", fact]).output()?.stdout)?.trim().into())
}

/// With symbols. `order` lists the functions that the linker puts first.
fn build(flag: &str, order: &Path) -> Result<PathBuf> {
    // Naming the target keeps the flag from build scripts and macros.
    let host = rustc("host-tuple")?;
    let mut cargo =
        command("cargo", &format!("rustc --release --locked --package mcpd --bin mcpd --target {host} --"));
    cargo.args(["-Clink-arg=-fuse-ld=lld", "-Clink-arg=-Wl,--no-warn-symbol-ordering"]);
    cargo.arg(format!("-Clink-arg=-Wl,--symbol-ordering-file={}", order.display()));
    shell::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flag).env("CARGO_PROFILE_RELEASE_STRIP", "false"))?;
    Ok(target().join(host).join("release/mcpd"))
}
