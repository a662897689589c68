//! Writes what this release stores into the fixtures that every later release must open.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testkit::telegram::FakeBot;
use testkit::workflows::{config, one_step, patched, reviewed, workflow};
use testkit::{Database, World, eventually};

use crate::shell::{self, root};

const LISTINGS: [&str; 7] = [
    "decisionping workspace list",
    "decisionping project list",
    "decisionping key list",
    "decisionping person list",
    "decisionping chat list",
    "decisionping webhook list --project default",
    "decisionping inbox",
];

pub async fn run() -> Result<()> {
    let (binary, folder) =
        (shell::debug_binary()?, root().join("crates/mcpd/tests/fixtures").join(env!("CARGO_PKG_VERSION")));
    ensure!(!folder.exists(), "{} exists, and a released fixture is never rewritten", folder.display());
    fs::create_dir_all(&folder)?;

    let world = World::on(&binary, Database::sqlite());
    fs::write(folder.join("sqlite.json"), fill(&world).await)?;
    world.database.execute(&format!("VACUUM INTO '{}'", folder.join("decisionping.db").display())).await;
    fs::copy(world.path("data/journal.jsonl"), folder.join("journal.jsonl"))?;

    let world = World::on(&binary, Database::postgres(&shell::postgres_programs()?));
    fs::write(folder.join("postgres.json"), fill(&world).await)?;
    let dump = world
        .database
        .program("pg_dump")
        .args(["--inserts", "--no-owner", &world.database.url()])
        .output()?
        .stdout;
    let is_statement = |line: &&str| !line.trim().is_empty() && !line.starts_with(['\\', '-']);
    Ok(fs::write(
        folder.join("postgres.sql"),
        String::from_utf8(dump)?.split_inclusive('\n').filter(is_statement).collect::<String>(),
    )?)
}

/// Fills the tables of DecisionPing and of runs, and returns what a later release must still show.
async fn fill(world: &World) -> String {
    let mut shown = decide(world.clone()).await;
    shown["runs"] = run_workflows(world.clone()).await;
    format!("{shown:#}\n")
}

async fn decide(mut world: World) -> Value {
    let bot = FakeBot::telegram(&mut world).await;
    let (key, server) = (world.init().await, world.serve("decisionping").await);
    let (agent, mut owner) = (server.api(&key), server.owner().await);
    bot.link(&world, 1, 1, "").await;
    owner.invite("approver", "bo").await;
    let choices = json!([{"id": "eu", "label": "Frankfurt"}, {"id": "us", "label": "Virginia"}]);
    for (title, question, reply) in [
        (
            "Approved?",
            json!({"externalId": "x-1", "message": "Да, 好 😀", "metadata": {"run": 7}}),
            "--approve --text fine",
        ),
        ("Rejected?", json!({}), "--reject"),
        ("Where?", json!({"kind": "choice", "choices": choices}), "--choice eu"),
        (
            "Scale?",
            json!({
                "attachments": [{"name": "plan.txt", "text": "План 计划"}],
                "fields": [{"id": "replicas", "label": "Replicas", "type": "number", "default": "50"}],
            }),
            "--approve --set replicas=5",
        ),
        ("Name?", json!({"kind": "text"}), "--text Ada"),
    ] {
        let id = agent.ask(title, question).await;
        bot.message(1, title).await;
        world.operate(&format!("answer {id} {reply}")).await;
    }
    agent.call("notify", json!({"title": "Done", "topic": "build"})).await;
    agent
        .call(
            "cancel_request",
            json!({"requestId": agent.ask("Cancelled?", json!({})).await, "reason": "moot"}),
        )
        .await;
    agent.settled(&agent.ask("Expired?", json!({"expiresInSeconds": 1})).await).await;
    agent.post("/api/v1/gates", json!({"fingerprint": "f", "title": "Gate?"})).await;
    world.operate("project set default --quorum 2").await;
    let half_approved = agent.ask("Quorum?", json!({})).await;
    let button = bot.message(1, "Quorum?").await;
    owner.answer(&half_approved, &[("decision", "approve")]).await;
    world.operate("person set bo --language ru").await;
    world.operate("webhook add https://hooks.example.com/mcpd --project default").await;
    let queued = "SELECT id FROM dp_outbox WHERE status = 'queued'";
    eventually("an empty outbox", async || world.database.column(queued).await.is_empty().then_some(()))
        .await;
    let mut requests = agent.get("/api/v1/requests").await.1["requests"].take();
    server.stop().await;

    let mut listings = json!({});
    for command in LISTINGS {
        listings[command] = world.run(&format!("{command} --json")).await.exits(0).json();
    }
    // Its wording is no promise.
    for list in [&mut requests, &mut listings["decisionping inbox"]] {
        list.as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|request| drop(request.as_object_mut().unwrap().shift_remove("next")));
    }
    let button = json!({"request": half_approved, "message": button.id, "reject": button.data("Reject")});
    json!({"apiKey": key, "button": button, "listings": listings, "requests": requests})
}

async fn run_workflows(mut world: World) -> Value {
    let database = world.database.url();
    world.set("MCPD_RUNS__DATABASE_URL", &database).set("MCPD_RUNS__KEEP_RESULTS_SECONDS", "3600");
    world.set("MCPD_DATA_DIR", &world.path("data").to_string_lossy());
    let workflows = json!({
        "reviewed": workflow("waterfall", reviewed(["mock-a", "mock-review-revise", "mock-b"]), json!({})),
        "failing": one_step("mock-rate-limit", json!({})),
    });
    world.write(
        "bayze.yaml",
        patched(config("", workflows), json!({"runtime": {"daily_budget_usd": 10}})).to_string(),
    );
    for id in ["failing", "reviewed --max-cost 0", "reviewed"] {
        world.run(&format!("bayze run --config bayze.yaml --input hello --workflow {id}")).await;
    }
    let mut client = world.stdio("bayze --config bayze.yaml");
    let records = client.call("list_runs", json!({})).await["runs"].take();
    let result = client.call("get_run_result", json!({"run_id": records[0]["runId"]})).await;
    client.close().await;
    let spending = world.run("spend --by model --json").await.exits(0).json();
    json!({"records": records, "result": result, "spending": spending})
}
