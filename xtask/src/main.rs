//! Project chores: `cargo xtask TASK`.
#![allow(clippy::print_stdout, clippy::print_stderr, clippy::unwrap_used, reason = "a developer's tool")]

mod ci;
mod interop;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// All that CI checks; `.ci/run` installs what it needs first
    Ci,
    /// Official clients, Chromium, an emulator and the conformance suite against the built binary
    Interop,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run().await,
        Task::Interop => interop::run(),
    }
}
