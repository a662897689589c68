//! Runs go on under a daily budget while two servers that share it are killed. The provider's bill is the judge.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use rand::prelude::*;
use serde_json::{Value, json};
use testkit::models::{FakeModels, Reply};
use testkit::workflows::{config, key_file, panel, patched, seat, workflow};
use testkit::{Api, Database, Watched, World};

use super::pause;

const TOKEN: &str = "a-token-for-the-crash-run";
const CENTS_FOR_A_CALL: u32 = 12;
/// About what the callers spend between two kills, so that the budget runs out late in the run or just after.
const CENTS_FOR_A_KILL: u32 = 100;
/// More than the calls that are under way at the end can have reserved.
const CENTS_SET_ASIDE: f64 = 500.0;

pub async fn trial(binary: &Path, kills: u32, dice: impl Fn(u64) -> StdRng) -> Result<()> {
    let (mut world, models) = (World::on(binary, Database::sqlite()), FakeModels::start().await);
    world.set("MCPD_LOG", "error").set("MCPD_TOKEN", TOKEN);
    // The spending at the end is faster than the default limit.
    world.set("MCPD_HTTP__CALLS_PER_SECOND", "0");
    models.script("sound", [Reply::text("An answer.")]);
    // Its calls are under way at most kills, and may be billed.
    models.script("silent", [Reply::Hang]);
    let mixture = |second| workflow("moa", panel(&["sound", second]), json!({"aggregate": seat("sound")}));
    let budget = kills * CENTS_FOR_A_KILL;
    let settings = config(models.url(), json!({"sound": mixture("sound"), "silent": mixture("silent")}));
    let runtime = json!({"runtime": {"daily_budget_usd": f64::from(budget) / 100.0, "max_concurrency": 50}});
    world.write("bayze.yaml", patched(settings, runtime).to_string());
    world.write(".env", key_file());

    let today = || jiff::Timestamp::now().as_second() / 86_400;
    let first_day = today();
    let serve =
        async |address: &str| world.serve(&format!("bayze --config bayze.yaml --listen {address}")).await;
    let mut servers = Vec::new();
    for _ in 0..2 {
        servers.push(serve(&format!("127.0.0.1:{}", testkit::restartable_port())).await);
    }
    let apis: Vec<_> = servers.iter().map(|server| server.api(TOKEN)).collect();
    let finished = Watched::<Vec<Value>>::default();
    let havoc = async {
        let mut dice = dice(50);
        for _ in 0..kills {
            pause(&mut dice, 600).await;
            let victim = servers.choose_mut(&mut dice).unwrap();
            victim.process.kill().await;
            *victim = serve(victim.address()).await;
        }
    };
    tokio::select! {
        _ = join_all((51..54).map(|party| caller(&apis, &finished, dice(party)))) => unreachable!("they go on for ever"),
        () = havoc => {}
    }
    // One may be refused while the other has money set aside, so each spends until it is refused.
    for server in &servers {
        let api = server.api(TOKEN);
        let last = loop {
            let ended = run(&api, "sound", 20).await?;
            if ended["status"] != "succeeded" {
                break ended;
            }
        };
        ensure!(
            last["status"] == "budget_exceeded",
            "a run failed for another cause than the budget: {last}"
        );
    }

    let (billed, finished) = (models.calls().len() as u32 * CENTS_FOR_A_CALL, finished.read(Clone::clone));
    println!(
        "Bayze, two servers: {kills} kills; {} runs acknowledged; billed {billed} of {budget} cents",
        finished.len()
    );
    ensure!(!finished.is_empty(), "too little happened");
    ensure!(
        i64::from(billed) <= i64::from(budget) * (1 + today() - first_day),
        "the bill is over the budget"
    );
    let spent = world.run("spend --json").await.json()["totalUsd"].as_f64().unwrap_or(0.0);
    ensure!((spent * 100.0).round() >= f64::from(billed), "`spend` gives {spent}, which is below the bill");
    ensure!(spent * 100.0 >= f64::from(budget) - CENTS_SET_ASIDE, "runs are refused with only {spent} spent");
    let journal = world.read(".config/bayze/journal.jsonl");
    for id in &finished {
        ensure!(journal.contains(testkit::text(id)), "the run {id} is not in the journal");
    }
    models.forgive_cut_requests();
    Ok(())
}

async fn caller(apis: &[Api], finished: &Watched<Vec<Value>>, mut dice: StdRng) {
    loop {
        pause(&mut dice, 800).await;
        let (workflow, wait) = if dice.random_bool(0.2) { ("silent", 0) } else { ("sound", 20) };
        let run = run(apis.choose(&mut dice).unwrap(), workflow, wait).await;
        let done = run.ok().filter(|run| run["status"] == "succeeded");
        finished.update(|finished| finished.extend(done.map(|run| run["runId"].clone())));
    }
}

/// Fails if the server was killed meanwhile.
async fn run(api: &Api, workflow: &str, wait_seconds: u32) -> Result<Value> {
    // The fake bills 100 tokens whatever it is sent, so the input is at least that long.
    let arguments = json!({"workflow": workflow, "input": "a".repeat(100), "wait_seconds": wait_seconds});
    let reply = api.rpc("tools/call", json!({"name": "run_workflow", "arguments": arguments})).send().await?;
    let body = reply.text().await?;
    let reply = body.rsplit("data: ").next().and_then(|json| serde_json::from_str::<Value>(json).ok());
    let run = reply.and_then(|reply| reply.pointer("/result/structuredContent").cloned());
    run.with_context(|| format!("this reply has no run: {body}"))
}
