//! The tests in `interop/`, which use other people's clients. They need Node 24, Python 3.11 and Chromium.

use anyhow::Result;

use crate::dist::Dist;
use crate::shell::{self, command, root};

pub async fn run() -> Result<()> {
    let binaries = shell::debug_binaries()?;
    shell::install_node_packages()?;
    let python = shell::python_environment("interop-venv", "-r interop/requirements.txt")?;
    shell::run(&mut command("interop/node_modules/.bin/eslint", "."))?;
    shell::run(&mut command(python.join("ruff"), "check --no-cache"))?;
    shell::run(&mut command(python.join("ruff"), "format --check --no-cache interop"))?;
    let packages = tempfile::tempdir()?;
    Dist { binary: Some(binaries.join("mcpd")), out: Some(packages.path().into()) }.run()?;
    for mut tests in [
        command("node", "--test --test-timeout=180000 *.test.js"),
        command(python.join("python"), "-m unittest -v"),
    ] {
        tests.env("MCPD_BIN_DIR", &binaries).env("MCPD_PYTHON", python.join("python"));
        tests.env("MCPD_PACKAGES", packages.path());
        shell::run(tests.current_dir(root().join("interop")))?;
    }
    crate::frameworks::run(&binaries.join("mcpd"), &python.join("python")).await
}
