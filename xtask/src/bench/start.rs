//! From starting a stdio server to its first reply.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::probe;
use tokio::process::Command;

use super::{Rig, Target, median, report};
use crate::host::greeting;
use crate::shell::root;

const STARTS: usize = 21;

pub fn run(rig: &Rig) -> Result<()> {
    let world = rig.world();
    let (mut bayze, mut responses) = (world.command(&rig.binary), world.command(&rig.binary));
    bayze.args(["stdio", "bayze", "--config"]).arg(root().join("examples/bayze/international.yaml"));
    responses.args(["stdio", "responses"]);
    let mut servers =
        [bayze, responses, rig.peer_command("stdio")].map(|command| (command, Vec::new(), Vec::new()));
    for _ in 0..STARTS {
        for (command, times, sizes) in &mut servers {
            let (milliseconds, megabytes) = first_reply(command)?;
            times.push(milliseconds);
            sizes.push(megabytes);
        }
    }
    let [bayze, responses, peer] = servers.map(|(_, times, sizes)| (median(times), median(sizes)));
    for (name, (time, size)) in [("Bayze", bayze), ("Responses", responses)] {
        report(
            &format!("{name} on stdio, start to first reply"),
            "ms",
            time,
            ("TypeScript SDK", peer.0),
            Target::AtMost(0.025),
        );
        report(
            &format!("{name} on stdio, memory"),
            "MB",
            size,
            ("TypeScript SDK", peer.1),
            Target::AtMost(0.2),
        );
    }
    Ok(())
}

fn first_reply(command: &mut Command) -> Result<(f64, f64)> {
    let (request, mut reply) =
        (json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting()}), String::new());
    let started = Instant::now();
    let mut child = command.as_std_mut().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.as_ref().unwrap().write_all(format!("{request}\n").as_bytes())?;
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut reply)?;
    let measured = (started.elapsed().as_secs_f64() * 1e3, probe::resident_kb(child.id()) / 1024.0);
    child.kill()?;
    child.wait()?;
    ensure!(reply.contains("serverInfo"), "no greeting: {reply}");
    Ok(measured)
}
