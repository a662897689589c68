//! What an operator sees of the database of runs.

use serde_json::json;
use testkit::models::Reply;
use testkit::{Database, assert_says, text};

use super::{TOKEN, Team};

#[tokio::test]
async fn a_database_that_is_gone_shows_in_a_gauge_and_under_a_budget_in_the_probe() {
    let mut team = Team::with(json!({})).await;
    team.world.set("MCPD_METRICS_TOKEN", "metrics").write("file", "");
    let broken = team.world.with("MCPD_RUNS__DATABASE_URL", "sqlite://file/runs.db");
    for (world, domain, status, up) in [
        (broken.with("MCPD_RUNS__DAILY_BUDGET_USD", "1"), "responses", 503, 0),
        (broken.with("MCPD_BAYZE__RUNTIME__DAILY_BUDGET_USD", "1"), "bayze", 503, 0),
        (team.world.with("MCPD_RUNS__DAILY_BUDGET_USD", "1"), "bayze", 200, 1),
        (broken.with("MCPD_LOG", "info"), "bayze responses", 200, 0),
    ] {
        let server = world.serve(domain).await;
        server.api("").readiness(status, "").await;
        let shown = server.api("metrics").get("/metrics").await.1;
        let readings = text(&shown).lines().filter(|line| line.starts_with("mcpd_runs_database_up"));
        assert_eq!(Vec::from_iter(readings), [format!("mcpd_runs_database_up {up}")], "{domain}");
    }
    assert_says(include_str!("../../../../../deploy/alerts.yaml"), "mcpd_runs_database_up == 0");
}

#[tokio::test]
async fn a_scrape_does_not_make_the_default_database() {
    let world = crate::plain_world().with("MCPD_TOKEN", TOKEN).with("MCPD_METRICS_TOKEN", "metrics");
    let server = world.with("MCPD_DATA_DIR", "data").serve("responses").await;
    let (status, shown) = server.api("metrics").get("/metrics").await;
    assert_eq!(status, 200);
    assert!(!text(&shown).contains("runs_database_up"), "{shown}");
    assert!(!world.path("data/runs.db").exists());
}

#[tokio::test]
async fn after_its_owner_has_run_spend_a_role_with_few_rights_books_calls() {
    let team = Team::with(json!({"runs": {"daily_budget_usd": 1}})).await;
    let database = &team.world.database;
    if !database.is_postgres() {
        return;
    }
    team.spend("day").await;
    let rights = "CREATE ROLE app LOGIN PASSWORD 'db-secret';
                  GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app";
    database.execute(rights).await;
    team.models.script("m", [Reply::text("hi")]);
    let app = team.world.with("MCPD_RUNS__DATABASE_URL", &database.url().replace("//test:", "//app:"));
    app.run("bayze run --workflow w --input hello").await.exits(0);
    assert_eq!(team.spend("day").await["totalUsd"], 0.12);
}

#[tokio::test]
async fn after_a_stop_all_runs_are_in_sqlites_one_file() {
    let (team, kept, copy) = (Team::with(json!({})).await, Database::sqlite(), Database::sqlite());
    let world = team.world.with("MCPD_RUNS__DATABASE_URL", &kept.url());
    team.models.script("m", [Reply::text("hi"), Reply::text("hi")]);
    let server = world.serve("bayze").await;
    // Its connection keeps SQLite from tidying up when the server's close.
    let another = world.serve("bayze").await;
    another.api(TOKEN).call("run_workflow", super::hello(json!({}))).await;
    server.api(TOKEN).call("run_workflow", super::hello(json!({}))).await;
    another.api(TOKEN).call("list_runs", json!({})).await;
    server.stop().await;
    std::fs::copy(kept.sqlite_file(), copy.sqlite_file()).unwrap();
    assert_eq!(copy.column("SELECT status FROM runs_records").await, ["succeeded"; 2]);
}

#[tokio::test]
async fn a_reload_says_that_another_database_needs_a_restart() {
    // Nothing uses the database, so nothing connects to it.
    let owner = format!("postgres://owner:secret-one@127.0.0.1:{}/db", testkit::restartable_port());
    for (old, url, variable, is_warned) in [
        ("sqlite://old.db", "sqlite://new.db", "sqlite://old.db", true),
        ("sqlite://old.db", "env:DB", "sqlite://new.db", true),
        ("sqlite://old.db", "sqlite://old.db", "sqlite://new.db", false),
        (&owner, "env:DB", &owner, false),
        (&owner, "env:DB", &owner.replace("owner", "app"), true),
        (&owner, "env:DB", &owner.replace("secret-one", "secret-two"), true),
        (&owner, "env:DB", &format!("{owner}?sslmode=require"), true),
    ] {
        let world = crate::plain_world().with("MCPD_TOKEN", TOKEN).with("MCPD_LOG", "info");
        let name = |url, variable| {
            world.write("mcpd.yaml", format!("runs: {{database_url: '{url}'}}"));
            world.write(".env", format!("DB={variable}"));
        };
        name("env:DB", old);
        let server = world.serve("responses --config mcpd.yaml").await;
        name(url, variable);
        server.process.signal("HUP");
        server.process.line_with(&["reloaded"]).await;
        let log = server.stop().await.stderr;
        assert_eq!(log.contains("stays in use until a restart"), is_warned, "{url}, {variable}: {log}");
        assert!(!log.contains("secret-"), "{log}");
    }
}
