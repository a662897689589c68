//! What Guard adds to a call that it allows.

use std::io::Write;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::{Process, Server, World, eventually, restartable_port};
use tokio::process::Command;

use super::load::{Load, rates};
use super::{Rig, Target, median, report};
use crate::host::hook_event;
use crate::shell::{self, command, target};

const HOOK_CALLS: usize = 201;
const TOKEN: &str = "a-token-for-the-benchmark";
const PYTHON_HOOK: &str = r#"import json, sys
if "terraform apply" not in json.load(sys.stdin)["tool_input"]["command"]:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}))"#;

pub async fn hook(rig: &Rig) -> Result<()> {
    let world = rig.world();
    let starter = world.run("guard init --print").await.exits(0).stdout;
    world.write("mcpd.yaml", format!("{starter}    - {{ command: '{{cd,git,head}} *', action: allow }}\n"));
    world.write("hook.py", PYTHON_HOOK);
    // The interpreter itself, since `python3` may be a script that looks for it.
    let interpreter = command("python3", "-c").arg("import sys; print(sys.executable, end='')").output()?;
    let (mut ours, mut python) =
        (world.command(&rig.binary), world.command(String::from_utf8(interpreter.stdout)?));
    ours.args(["guard", "hook", "claude-code", "--config", "mcpd.yaml"]);
    python.args(["-I", "-S", "hook.py"]);
    let mut hooks = [ours, python].map(|hook| (hook, Vec::new()));
    for _ in 0..HOOK_CALLS {
        for (hook, times) in &mut hooks {
            times.push(milliseconds_to_allow(hook)?);
        }
    }
    let [ours, python] = hooks.map(|(_, times)| median(times));
    report(
        "Guard's hook allows a command",
        "ms",
        ours,
        ("a minimal Python hook", python),
        Target::AtMost(0.333),
    );
    Ok(())
}

fn milliseconds_to_allow(hook: &mut Command) -> Result<f64> {
    let event = hook_event("cd src && git log --oneline | head -n 5");
    let started = Instant::now();
    let mut child = hook.as_std_mut().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().unwrap().write_all(event.to_string().as_bytes())?;
    let (output, elapsed) = (child.wait_with_output()?, started.elapsed());
    ensure!(String::from_utf8_lossy(&output.stdout).contains("\"allow\""), "not allowed: {output:?}");
    Ok(elapsed.as_secs_f64() * 1e3)
}

pub async fn proxy(rig: &Rig) -> Result<()> {
    shell::cargo("build --release --locked --package core-fixture")?;
    let install =
        "install --locked --no-default-features --features protocol-2026-07-28 mcp-proxy@0.6.0 --root";
    shell::run(command("cargo", install).arg(target().join("peers")))?;
    let (world, upstream) = (rig.world().with("MCPD_TOKEN", TOKEN), target().join("release/core-fixture"));
    let direct = Server::ready(Process::start(world.command(&upstream).arg("http"))).await;
    let url = format!("{}/mcp", direct.url);
    for (transport, key, value) in
        [("stdio", "command", upstream.display().to_string()), ("http", "url", url)]
    {
        let rules = json!([{"tool": "up__echo", "action": "allow"}, {"tool": "up__secret", "action": "ask"}]);
        world.write(
            "mcpd.yaml",
            json!({"guard": {"servers": {"up": {key: value}}, "rules": rules}}).to_string(),
        );
        let ours = world.serve("guard --config mcpd.yaml").await;
        let theirs = peer(&world, &format!("transport = '{transport}'\n{key} = '{value}'")).await;
        let echo = |url: &str, tool| Load::tool(url, TOKEN, tool, json!({"text": "hello"}));
        let at_root = Load { url: theirs.url.clone(), ..echo("", "up__echo") };
        let [ours, theirs, limit] = rates([echo(&ours.url, "up__echo"), at_root, echo(&direct.url, "echo")])?;
        let work = format!("Guard's proxy allows a call, {transport} upstream");
        report(&work, "calls/s", ours, ("the mcp-proxy crate", theirs), Target::AtLeast(1.2));
        report("The same", "calls/s", ours, ("the upstream itself, on HTTP", limit), Target::None);
    }
    Ok(())
}

async fn peer(world: &World, backend: &str) -> Server {
    let port = restartable_port();
    world.write(
        "proxy.toml",
        format!(
            "[proxy]\nname = 'peer'\nseparator = '__'\nlisten = {{ host = '127.0.0.1', port = {port} }}\n\
             [observability]\nlog_level = 'error'\n[[backends]]\nname = 'up'\n{backend}\n"
        ),
    );
    let process =
        Process::start(world.command(target().join("peers/bin/mcp-proxy")).args(["--config", "proxy.toml"]));
    eventually("mcp-proxy", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.ok()).await;
    Server { process, url: format!("http://127.0.0.1:{port}/") }
}
