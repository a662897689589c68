//! mcpd and its peers in turn, on loopback. `docs/performance.md` has the method.

mod bounds;
mod calls;
mod fairness;
mod files;
mod gateway;
mod load;
mod parked;
mod start;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use testkit::{Database, Process, Server, World};

use crate::shell::{self, root};

const METRICS_TOKEN: &str = "metrics";
const OTHER_BUILD: &str = "The other mcpd";

#[derive(clap::Args)]
pub struct Bench {
    /// Default: all
    parts: Vec<Part>,
    /// Another mcpd, to measure in place of the peers. For `calls`, `gateway` and `writes` only
    #[arg(long, value_name = "BINARY")]
    beside: Option<PathBuf>,
    /// Default: a release build
    #[arg(long)]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Start,
    Calls,
    Parked,
    Stored,
    Gateway,
    Fairness,
    Writes,
    Bounds,
    Files,
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

struct Rig {
    binary: PathBuf,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        rlimit::increase_nofile_limit(u64::MAX)?;
        let other = self.beside.as_deref().map(Rig::of).transpose()?;
        let possible = if other.is_some() {
            &[Part::Calls, Part::Gateway, Part::Writes]
        } else {
            Part::value_variants()
        };
        ensure!(
            self.parts.iter().all(|part| possible.contains(part)),
            "--beside measures only calls, gateway and writes"
        );
        if other.is_none() {
            shell::install_node_packages()?;
        }
        let rig = Rig::of(&self.binary.map_or_else(shell::release_binary, Ok)?)?;
        println!("\n| Work | mcpd | Beside it | Ratio | Target |\n|---|---|---|---|---|");
        for part in if self.parts.is_empty() { possible } else { &self.parts } {
            match (part, &other) {
                (Part::Start, _) => start::run(&rig)?,
                (Part::Calls, None) => calls::beside_the_peer(&rig).await?,
                (Part::Calls, Some(other)) => calls::beside_another_build(&rig, other).await?,
                (Part::Parked, _) => parked::run(&rig).await?,
                (Part::Stored, _) => calls::with_a_long_history(&rig).await?,
                (Part::Fairness, _) => fairness::run(&rig).await?,
                (Part::Files, _) => files::run(&rig).await?,
                (Part::Bounds, _) => bounds::run(&rig).await?,
                (Part::Writes, Some(other)) => fairness::writes_beside(&rig, (OTHER_BUILD, other)).await?,
                (Part::Writes, None) => {
                    fairness::writes_beside(
                        &rig,
                        ("release 0.1.0", &Rig::of(&shell::first_release_binary()?)?),
                    )
                    .await?
                }
                (Part::Gateway, None) => gateway::beside_the_peers(&rig).await?,
                (Part::Gateway, Some(other)) => gateway::beside_another_build(&rig, other).await?,
            }
        }
        Ok(())
    }
}

impl Rig {
    /// The path is made absolute, since each server runs in a folder of its own.
    fn of(binary: &Path) -> Result<Self> {
        Ok(Self {
            binary: binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?,
        })
    }

    /// As shipped, but for the limits on one caller.
    fn world(&self) -> World {
        self.world_on(Database::sqlite())
    }

    fn world_on(&self, database: Database) -> World {
        let mut world = World::on(&self.binary, database);
        world.set("MCPD_LOG", "").set("MCPD_METRICS_TOKEN", METRICS_TOKEN);
        world.set("MCPD_HTTP__CALLS_PER_SECOND", "0").set("MCPD_HTTP__MAX_CALLS_PER_CALLER", "20000");
        world
    }

    fn peer_command(&self, transport: &str) -> tokio::process::Command {
        let mut command = self.world().command("node");
        command.current_dir(root()).args(["interop/bench/peer.js", transport]);
        command
    }

    async fn peer(&self) -> Server {
        Server::ready(Process::start(&mut self.peer_command("http"))).await
    }
}

/// A row of the table. The ratio is the first figure over the second.
fn report(work: &str, unit: &str, ours: f64, (other, theirs): (&str, f64), target: Target) {
    let ratio = ours / theirs;
    let verdict =
        |words, bound, is_met| format!("{words} {bound}: {}", if is_met { "met" } else { "**missed**" });
    let target = match target {
        Target::AtLeast(bound) => verdict("at least", bound, ratio >= bound),
        Target::AtMost(bound) => verdict("at most", bound, ratio <= bound),
        Target::None => "none".into(),
    };
    let [ours, theirs, ratio] = [ours, theirs, ratio].map(|figure| {
        let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
        format!("{figure:.decimals$}")
    });
    println!("| {work} | {ours} {unit} | {other}: {theirs} | {ratio} | {target} |");
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
