//! Running programs from the project's root.

use std::env::consts::EXE_EXTENSION;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// `arguments` are split at spaces.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    // Build scripts watch what `cargo run` set for this task, and would otherwise run again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
    let line = words.collect::<Vec<_>>().join(" ");
    eprintln!("\n$ {line}");
    ensure!(command.status().with_context(|| format!("cannot run {line}"))?.success(), "failed: {line}");
    Ok(())
}

pub fn cargo(arguments: &str) -> Result<()> {
    run(&mut command("cargo", arguments))
}

/// Builds every binary, and returns their folder.
pub fn debug_binaries() -> Result<PathBuf> {
    cargo("build --workspace --locked")?;
    Ok(target().join("debug"))
}

pub fn debug_binary() -> Result<PathBuf> {
    Ok(debug_binaries()?.join("mcpd").with_extension(EXE_EXTENSION))
}

pub fn release_binary() -> Result<PathBuf> {
    cargo("build --release --locked --package mcpd")?;
    Ok(target().join("release/mcpd").with_extension(EXE_EXTENSION))
}

/// Release 0.1.0, built once from the history.
pub fn first_release_binary() -> Result<PathBuf> {
    const COMMIT: &str = "5a36b92";
    let folder = target().join("first-release");
    if !folder.exists() {
        run(command("git", "clone --quiet --no-checkout .").arg(&folder))?;
    }
    run(command("git", &format!("checkout --quiet {COMMIT}")).current_dir(&folder))?;
    run(command("cargo", "build --release --locked --package mcpd --target-dir target").current_dir(&folder))?;
    Ok(folder.join("target/release/mcpd").with_extension(EXE_EXTENSION))
}

/// The folder of PostgreSQL's programs.
pub fn postgres_programs() -> Result<PathBuf> {
    let variable = testkit::Database::POSTGRES_VARIABLE;
    Ok(std::env::var_os(variable)
        .with_context(|| format!("set {variable} to the folder of PostgreSQL's initdb"))?
        .into())
}

/// A Python environment with these requirements; returns the folder of its programs.
pub fn python_environment(name: &str, requirements: &str) -> Result<PathBuf> {
    let programs = target().join(name).join("bin");
    if !programs.exists() {
        run(command("python3", "-m venv").arg(target().join(name)))?;
    }
    run(&mut command(programs.join("python"), &format!("-m pip install --quiet {requirements}")))?;
    Ok(programs)
}

pub fn install_node_packages() -> Result<()> {
    let installed = root().join("interop/node_modules/.package-lock.json");
    let changed = |path: PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    if changed(installed) < changed(root().join("interop/package-lock.json")) {
        run(&mut command("npm", "ci --prefix interop --ignore-scripts --no-audit --no-fund"))?;
    }
    Ok(())
}
