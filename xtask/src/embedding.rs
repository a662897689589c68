//! What an embedder meets, which one build of the whole workspace hides.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::shell::{self, cargo, command, root, target};

pub fn run() -> Result<()> {
    features()?;
    outside()
}

pub fn features() -> Result<()> {
    let alone =
        ["decisionping", "bayze", "responses", "guard"].map(|domain| format!("-p mcpd --features {domain}"));
    for selection in
        alone.iter().map(String::as_str).chain(["-p decisionping -p bayze -p responses -p guard"])
    {
        cargo(&format!("clippy --locked --no-default-features {selection} -- -D warnings"))?;
    }
    Ok(())
}

fn outside() -> Result<()> {
    let (project, git) = (tempfile::tempdir()?, format!("git = 'file://{}'", root().display()));
    let manifest = format!(
        "[package]\nname = 'outside'\nedition = '2024'\n\n[dependencies]\n\
         bayze = {{ {git} }}\ndecisionping = {{ {git} }}\nmcp-core = {{ {git} }}\nresponses = {{ {git} }}\n\
         anyhow = '1'\naxum = '0.8'\nschemars = '1'\nserde = {{ version = '1', features = ['derive'] }}\n\
         tokio = {{ version = '1', features = ['full'] }}\n\n[profile.dev]\ndebug = false\n"
    );
    std::fs::write(project.path().join("Cargo.toml"), manifest)?;
    copy(&root().join("examples/src"), &project.path().join("src"))?;
    shell::run(
        command("cargo", "build")
            .current_dir(project.path())
            .env("CARGO_TARGET_DIR", target().join("outside")),
    )
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    fs::create_dir_all(to.parent().unwrap())?;
    Ok(fs::copy(from, to).map(drop)?)
}
