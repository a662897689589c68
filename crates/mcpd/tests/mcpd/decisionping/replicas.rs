//! Crashes, and several processes on one database.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use testkit::{assert_has, eventually, text};

use super::Team;

#[tokio::test]
async fn what_was_acknowledged_survives_kill_9_and_an_aborted_wait() {
    let mut team = Team::start().await;
    let ids = join_all((0..30).map(|_| team.agent.ask("Kept?", json!({})))).await;
    drop(team.agent.park(&ids[0]).await);
    assert_eq!(team.server.owner().await.answer(&ids[0], &[("decision", "approve")]).await.status, 303);
    team.crash_and_restart().await;
    assert_eq!(team.agent.settled(&ids[0]).await["answer"]["approved"], true);
    for id in &ids[1..] {
        assert_eq!(team.agent.request_now(id).await["status"], "pending");
    }
}

#[tokio::test]
async fn a_wait_is_woken_by_another_replica_also_after_a_database_restart() {
    let team = Team::start().await;
    let replica = team.world.serve("decisionping").await;
    let mut owner = replica.owner().await;
    for restart in [false, true] {
        let id = team.agent.ask("Woken?", json!({})).await;
        let waiting = team.agent.park(&id).await;
        if restart && team.world.database.is_postgres() {
            team.world.database.stop();
            assert_eq!(team.agent.get("/readyz").await.0, 503);
            assert_has(
                &team.agent.post("/api/v1/notifications", json!({"title": "T"})).await.1,
                json!({"code": "unavailable"}),
            );
            team.world.database.start();
        }
        assert_eq!(owner.answer(&id, &[("decision", "approve")]).await.status, 303);
        assert_eq!(waiting.await["answer"]["approved"], true);
    }
}

#[tokio::test]
async fn sigterm_returns_waits_with_their_state() {
    let team = Team::start().await;
    let waiting = team.agent.park(&team.agent.ask("Still?", json!({})).await).await;
    team.server.stop().await;
    assert_eq!(waiting.await["status"], "pending");
}

#[tokio::test]
async fn a_revoked_key_is_refused_on_every_replica_a_second_later() {
    let team = Team::start().await;
    let replica = team.world.serve("decisionping").await;
    let key = team.world.operate("key create --project default").await;
    let agents = [&team.server, &replica].map(|server| server.api(text(&key["apiKey"])));
    let statuses =
        async || join_all(agents.iter().map(async |agent| agent.get("/api/v1/requests").await.0)).await;
    assert_eq!(statuses().await, [200, 200]);
    eventually("the last use", async || team.world.operate("key list").await[1].get("lastUsedAt").map(drop))
        .await;
    statuses().await;
    team.world.operate(&format!("key revoke {}", text(&key["id"]))).await;
    // The second is the promise under test, not a wait for an event.
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(statuses().await, [401, 401]);
}

#[tokio::test]
async fn processes_may_start_together_on_an_empty_database() {
    let world = crate::world();
    join_all((0..6).map(|_| world.operate("notify Hello"))).await;
    assert_eq!(world.database.column("SELECT name FROM dp_people").await, ["Owner"]);
    assert_eq!(world.database.column("SELECT id FROM dp_requests").await.len(), 6);
}

#[tokio::test]
async fn a_read_only_database_is_refused_at_the_start() {
    let world = crate::world();
    world.key().await;
    if world.database.is_postgres() {
        world.database.execute("ALTER DATABASE postgres SET default_transaction_read_only = on").await;
    } else {
        // Root may write to any file, but a write version above 2 in the header makes SQLite refuse.
        world.database.execute("PRAGMA journal_mode = DELETE").await;
        let mut bytes = std::fs::read(world.database.sqlite_file()).unwrap();
        bytes[18] = 3;
        std::fs::write(world.database.sqlite_file(), bytes).unwrap();
    }
    let refused = world.run("serve --http decisionping --listen 127.0.0.1:0").await.exits(1);
    testkit::assert_says(refused.stderr.replace('-', ""), "readonly");
}
