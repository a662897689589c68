//! Real coding agents, set up by `mcpd connect` alone and driven by a scripted model.

mod agent;
mod guard;
mod model;
mod person;
mod scenarios;
mod session;
mod wire;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use self::agent::Agent;
use self::scenarios::Scenario;
use crate::shell::{self, command};

#[derive(clap::Args)]
pub struct Agents {
    /// The agents to run. Default: all
    #[arg(long, value_delimiter = ',')]
    agent: Vec<Agent>,
    /// The scenarios to run. Default: all
    #[arg(long, value_delimiter = ',')]
    scenario: Vec<Scenario>,
    /// The mcpd to try. Default: a debug build
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Set when this task has started itself again inside its network namespace
    #[arg(long, hide = true, requires = "binary")]
    isolated: bool,
}

impl Agents {
    pub async fn run(self) -> Result<()> {
        if self.isolated { self.run_scenarios().await } else { self.install_and_isolate() }
    }

    /// The agents are other people's programs, and by default they call their vendors. They run where there
    /// is no network but loopback, and where every process ends with this task.
    fn install_and_isolate(self) -> Result<()> {
        let mut isolated = command("unshare", "--map-root-user --net --pid --mount-proc --kill-child sh -c");
        isolated.args([r#"ip link set lo up && "$@""#, "sh"]);
        isolated.arg(std::env::current_exe()?).args(std::env::args_os().skip(1)).arg("--isolated");
        isolated.current_dir(std::env::current_dir()?);
        if self.binary.is_none() {
            isolated.arg("--binary").arg(shell::debug_binary()?);
        }
        shell::install_node_packages()?;
        agent::install()?;
        shell::run(&mut isolated)
    }

    async fn run_scenarios(self) -> Result<()> {
        ensure_loopback_alone()?;
        let binary = std::path::absolute(self.binary.unwrap_or_default())?;
        let mut failures = 0;
        for agent in chosen_or_all(&self.agent) {
            for scenario in chosen_or_all(&self.scenario) {
                println!("{}, {scenario:?}", agent.package());
                // In a task of its own, since testkit reports a failure by panicking.
                let outcome = tokio::spawn(scenario.run(agent, binary.clone())).await;
                match outcome.map_err(anyhow::Error::from).flatten() {
                    Ok(()) => println!("  ok"),
                    Err(error) => {
                        failures += 1;
                        println!("  FAILED: {error:#}");
                    }
                }
            }
        }
        ensure!(failures == 0, "{failures} of the scenarios failed");
        Ok(())
    }
}

fn chosen_or_all<T: ValueEnum>(chosen: &[T]) -> Vec<T> {
    if chosen.is_empty() { T::value_variants() } else { chosen }.to_vec()
}

fn ensure_loopback_alone() -> Result<()> {
    let links = command("ip", "-oneline link show up").output()?;
    let links = String::from_utf8_lossy(&links.stdout);
    let names: Vec<_> = links.lines().filter_map(|line| line.split(": ").nth(1)).collect();
    ensure!(names == ["lo"], "agents may run only where loopback is the sole network, not {names:?}");
    Ok(())
}
