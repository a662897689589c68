//! Writes what this release stores into the fixtures that every later release must open.

use std::fs;
use std::path::Path;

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
    fs::write(folder.join("sqlite.json"), format!("{:#}\n", decide(world.clone()).await))?;
    world.database.execute(&format!("VACUUM INTO '{}'", folder.join("decisionping.db").display())).await;
    run_workflows(world, &folder).await?;

    let world = World::on(&binary, Database::postgres(&shell::postgres_programs()?));
    fs::write(folder.join("postgres.json"), format!("{:#}\n", decide(world.clone()).await))?;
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

/// Fills every table, and returns what a later release must still show.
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
        ("Name?", json!({"kind": "text"}), "--text Ada"),
    ] {
        let id = agent.ask(title, question).await;
        bot.message(1, title).await;
        world.operate(&format!("answer {id} {reply}")).await;
    }
    agent.call("notify", json!({"title": "Done"})).await;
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

async fn run_workflows(mut world: World, folder: &Path) -> Result<()> {
    world.set("MCPD_DATA_DIR", &world.path("data").to_string_lossy());
    let workflows = json!({
        "reviewed": workflow("waterfall", reviewed(["mock-a", "mock-review-revise", "mock-b"]), json!({})),
        "failing": one_step("mock-rate-limit", json!({})),
    });
    world.write(
        "bayze.yaml",
        patched(config("", workflows), json!({"runtime": {"daily_budget_usd": 10}})).to_string(),
    );
    for id in ["reviewed", "failing", "reviewed --max-cost 0"] {
        world.run(&format!("bayze run --config bayze.yaml --input hello --workflow {id}")).await;
    }
    ["journal.jsonl", "bayze-ledger.sqlite"]
        .iter()
        .try_for_each(|file| crate::dist::copy(&world.path("data").join(file), &folder.join(file)))
}
