//! Project chores: `cargo xtask TASK`.
#![allow(clippy::print_stdout, clippy::print_stderr, clippy::unwrap_used, reason = "a developer's tool")]

mod agents;
mod bench;
mod ci;
mod crash;
mod dist;
mod docs;
mod embedding;
mod fixture;
mod frameworks;
mod host;
mod interop;
mod layers;
mod live;
mod models;
mod nginx;
mod pgo;
mod shell;
mod soak;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// All that CI checks; `.ci/run` installs what it needs first
    Ci,
    /// Check that imports between DecisionPing's folders go one way
    Layers,
    /// Official clients, agent frameworks, Chromium, an emulator and the conformance suite against the built binary
    Interop,
    /// Claude Code, Codex and Gemini CLI ask a person, after `mcpd connect`. Needs Linux, `ip`, Node 24 and Chromium
    Agents(agents::Agents),
    /// Measure mcpd and its peers. Needs Linux, wrk, nginx, PostgreSQL, Node 24 and Python
    Bench(bench::Bench),
    /// Kill servers at random under load, then compare what was acknowledged with what is stored
    Crash(crash::Crash),
    /// Check that memory and descriptors level off under errors and cancellations. Needs Linux
    Soak(soak::Soak),
    /// Run the model adapters and every strategy against a real server. It may cost money
    Live(live::Live),
    /// Rebuild the model catalogue from the latest release of LiteLLM. Needs Python and pip
    Models,
    /// Write the tool and configuration references
    Docs {
        /// Fail if they are not current, instead
        #[arg(long)]
        check: bool,
    },
    /// Keep what this version stores, as fixtures that later versions must open
    Fixture,
    /// Build the binary that is shipped for Linux, with profile-guided optimisation. docs/performance.md lists what it needs
    Pgo(pgo::Pgo),
    /// Build the archive, the npm packages, the wheel and the MCP bundle for this machine
    Dist(dist::Dist),
    /// Build each domain alone, and the examples as a project outside the workspace that depends on HEAD
    Embedding,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run().await,
        Task::Layers => layers::run(),
        Task::Interop => interop::run().await,
        Task::Agents(agents) => agents.run().await,
        Task::Bench(bench) => bench.run().await,
        Task::Crash(crash) => crash.run().await,
        Task::Soak(soak) => soak.run().await,
        Task::Live(live) => live.run().await,
        Task::Docs { check } => docs::run(check).await,
        Task::Models => models::run(),
        Task::Fixture => fixture::run().await,
        Task::Pgo(pgo) => pgo.run().await,
        Task::Dist(dist) => dist.run(),
        Task::Embedding => embedding::run(),
    }
}
