//! Bayze's API beside TensorZero and nginx.

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::workflows::{config, one_step, panel, patched, seat, workflow};
use testkit::{Process, Server, World, restartable_port};

use super::load::{Load, rates};
use super::{OTHER_BUILD, Rig, Target, report};
use crate::shell;

/// Where the gateway runs, and where wrk and the upstream do, as `taskset` takes it.
#[derive(Clone, Copy)]
pub struct Cores {
    gateway: &'static str,
    others: &'static str,
    is_pinned: bool,
}

pub const PINNED: Cores = Cores { gateway: "0", others: "1", is_pinned: true };
const UNPINNED: Cores = Cores { gateway: "0-1023", others: "0-1023", is_pinned: false };
pub const TOKEN: &str = "a-token-for-the-benchmark";
const ANSWER: &str = "Hello from upstream";
/// Its log is discarded, since a pipe that nobody reads would stall it.
const START_TENSORZERO: &str = "import os, signal, sys
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
from tensorzero.tensorzero import _start_http_gateway as start
gateway = start(config_file='tensorzero.toml', clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False)
print('Listening on', gateway.base_url, file=sys.stderr, flush=True)
signal.pause()";

pub async fn beside_the_peers(rig: &Rig) -> Result<()> {
    beside_the_peers_on(rig, PINNED, "on one core").await?;
    beside_the_peers_on(rig, UNPINNED, "unpinned").await
}

async fn beside_the_peers_on(rig: &Rig, cores: Cores, place: &str) -> Result<()> {
    let world = world(rig.world());
    let upstream = cores.upstream(&world).await;
    let pool = format!(
        "upstream models {{ server {}; keepalive 128; keepalive_requests 100000000; }}",
        upstream.address()
    );
    let handler = "proxy_pass http://models; proxy_http_version 1.1; proxy_set_header Connection '';";
    // One process for each core that mcpd may use, all on one port.
    let (port, mut proxies) = (restartable_port(), Vec::new());
    for _ in 0..if cores.is_pinned { 1 } else { std::thread::available_parallelism()?.get() } {
        proxies.push(nginx(&world, cores.gateway, port, &pool, handler).await);
    }
    let (bayze, tensorzero) =
        (cores.bayze(&world, &upstream.url).await, cores.tensorzero(&world, &upstream.url).await?);

    let ours = format!("{}/v1", bayze.url);
    let [one, their_one, floor, mixture, their_mixture] = rates([
        cores.load(&ours, "one"),
        cores.load(&tensorzero.url, "tensorzero::model_name::m"),
        cores.load(&proxies[0].url, "m"),
        cores.load(&ours, "mixture"),
        cores.load(&tensorzero.url, "tensorzero::function_name::mixture"),
    ])?;
    check_journal(&world).await?;
    let (unit, four_times) = ("requests/s", Target::AtLeast(4.0));
    report(&format!("One-step workflow, {place}"), unit, one, ("TensorZero", their_one), four_times);
    report("The same", unit, one, ("nginx as a plain proxy", floor), Target::AtLeast(0.5));
    report(&format!("Mixture of three, {place}"), unit, mixture, ("TensorZero", their_mixture), four_times);
    Ok(())
}

pub async fn beside_another_build(rig: &Rig, other: &Rig) -> Result<()> {
    let cores = PINNED;
    let (our_world, their_world) = (world(rig.world()), world(other.world()));
    let upstream = cores.upstream(&our_world).await;
    let servers =
        [cores.bayze(&our_world, &upstream.url).await, cores.bayze(&their_world, &upstream.url).await];
    let [ours, theirs] = servers.each_ref().map(|server| format!("{}/v1", server.url));
    let [one, their_one, mixture, their_mixture] = rates([
        cores.load(&ours, "one"),
        cores.load(&theirs, "one"),
        cores.load(&ours, "mixture"),
        cores.load(&theirs, "mixture"),
    ])?;
    check_journal(&our_world).await?;
    check_journal(&their_world).await?;
    report("One-step workflow, journal on", "requests/s", one, (OTHER_BUILD, their_one), Target::None);
    report("Mixture of three", "requests/s", mixture, (OTHER_BUILD, their_mixture), Target::None);
    Ok(())
}

pub fn world(mut world: World) -> World {
    world
        .set("MCPD_TOKEN", TOKEN)
        .set("FAKE_KEY", "none")
        .set("TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS", "1");
    world
}

async fn check_journal(world: &World) -> Result<()> {
    let last_run = world.run("bayze journal tail 1000 --json").await.json();
    ensure!(
        last_run[0]["workflowId"] == "mixture" && last_run[0]["warnings"] == json!([]),
        "not journaled as it should be: {last_run:.500}"
    );
    Ok(())
}

fn on_core(world: &World, core: &str) -> tokio::process::Command {
    let mut command = world.command("taskset");
    command.args(["-c", core]);
    command
}

async fn nginx(world: &World, core: &str, port: u16, preamble: &str, handler: &str) -> Server {
    let site =
        format!("{preamble} server {{ listen 127.0.0.1:{port} reuseport; location / {{ {handler} }} }}");
    let process = crate::nginx::start(world, on_core(world, core).arg("nginx"), port, &site).await;
    Server { process, url: format!("http://127.0.0.1:{port}") }
}

impl Cores {
    pub async fn upstream(self, world: &World) -> Server {
        let completion = json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 5, "completion_tokens": 4, "total_tokens": 9},
        });

        nginx(
            world,
            self.others,
            restartable_port(),
            "",
            &format!("default_type application/json; return 200 '{completion}';"),
        )
        .await
    }

    pub fn load(self, base: &str, model: &str) -> Load {
        let chat = json!({"model": model, "messages": [{"role": "user", "content": "Say hello"}]});
        Load {
            core: Some(self.others),
            ..Load::post(format!("{base}/chat/completions"), TOKEN, chat, ANSWER)
        }
    }

    pub async fn bayze(self, world: &World, upstream: &str) -> Server {
        let budget = json!({"max_cost_usd": 10});
        let mixture = workflow("moa", panel(&["m"; 3]), json!({"aggregate": seat("m"), "limits": budget}));
        let document = config(upstream, json!({"one": one_step("m", budget), "mixture": mixture}));
        world
            .write("bayze.yaml", patched(document, json!({"runtime": {"max_concurrency": 256}})).to_string());
        let arguments = ["serve", "--listen", "127.0.0.1:0", "--config", "bayze.yaml", "--http", "bayze"];
        Server::ready(Process::start(on_core(world, self.gateway).arg(world.binary()).args(arguments))).await
    }

    async fn tensorzero(self, world: &World, upstream: &str) -> Result<Server> {
        let python = shell::python_environment("bench-venv", "tensorzero==2026.6.0")?.join("python");
        let settings = format!(
            r#"gateway.observability.enabled = false
        models.m.routing = ["p"]
        models.m.providers.p = {{ type = "openai", model_name = "m", api_base = "{upstream}/v1", api_key_location = "none" }}
        [functions.mixture]
        type = "chat"
        experimentation = {{ type = "static", candidate_variants = ["three"] }}
        variants.one = {{ type = "chat_completion", model = "m" }}
        variants.three = {{ type = "experimental_mixture_of_n", candidates = ["one", "one", "one"], fuser = {{ model = "m" }} }}"#
        );
        world.write("tensorzero.toml", settings);
        Ok(Server::ready(Process::start(
            on_core(world, self.gateway).arg(python).args(["-c", START_TENSORZERO]),
        ))
        .await)
    }
}
