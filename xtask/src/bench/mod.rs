//! mcpd and its peers in turn, on loopback. `docs/performance.md` has the method.

mod bounds;
mod calls;
mod chart;
mod fairness;
mod files;
mod gateway;
mod guard;
mod load;
mod parked;
mod runs;
mod start;
mod table;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use testkit::{Database, Process, Server, World};

use self::table::{Target, report};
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
    /// Repeat the parts, and end with the medians
    #[arg(long, default_value = "1")]
    runs: NonZeroUsize,
    /// Draw the figures beside the TypeScript SDK and TensorZero, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Start,
    Calls,
    Parked,
    Stored,
    Postgres,
    Gateway,
    Budget,
    History,
    Fairness,
    Writes,
    Bounds,
    Files,
    Hook,
    Proxy,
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
        let mut runs = Vec::new();
        for _ in 0..self.runs.get() {
            println!("{}", table::HEAD);
            for part in if self.parts.is_empty() { possible } else { &self.parts } {
                part.run(&rig, other.as_ref()).await?;
            }
            runs.push(table::take_reported());
        }
        let medians = table::medians(&runs);
        if runs.len() > 1 {
            println!("\nThe medians:\n{}", table::HEAD);
            medians.iter().for_each(|row| println!("{row}"));
        }
        Ok(self.chart.map_or(Ok(()), |file| std::fs::write(file, chart::draw(&medians)))?)
    }
}

impl Part {
    async fn run(self, rig: &Rig, other: Option<&Rig>) -> Result<()> {
        match (self, other) {
            (Self::Start, _) => start::run(rig)?,
            (Self::Calls, None) => calls::beside_the_peer(rig).await?,
            (Self::Calls, Some(other)) => calls::beside_another_build(rig, other).await?,
            (Self::Parked, _) => parked::run(rig).await?,
            (Self::Postgres, _) => calls::on_postgres(rig).await?,
            (Self::Stored, _) => calls::with_a_long_history(rig).await?,
            (Self::Budget, _) => runs::under_a_budget(rig).await?,
            (Self::History, _) => runs::with_a_long_history(rig).await?,
            (Self::Fairness, _) => fairness::run(rig).await?,
            (Self::Files, _) => files::run(rig).await?,
            (Self::Hook, _) => guard::hook(rig).await?,
            (Self::Proxy, _) => guard::proxy(rig).await?,
            (Self::Bounds, _) => bounds::run(rig).await?,
            (Self::Writes, Some(other)) => fairness::writes_beside(rig, (OTHER_BUILD, other)).await?,
            (Self::Writes, None) => {
                fairness::writes_beside(rig, ("release 0.1.0", &Rig::of(&shell::first_release_binary()?)?))
                    .await?
            }
            (Self::Gateway, None) => gateway::beside_the_peers(rig).await?,
            (Self::Gateway, Some(other)) => gateway::beside_another_build(rig, other).await?,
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

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
