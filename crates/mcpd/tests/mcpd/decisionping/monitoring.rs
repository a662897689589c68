//! Nothing stops in silence: probes, metrics and logs.

use std::time::Duration;

use serde_json::{Value, json};
use testkit::telegram::{Failure, FakeBot};
use testkit::{assert_has, assert_says, eventually, text};

use super::{OWNERS_CHAT, Team};

#[tokio::test]
async fn work_goes_on_after_every_connection_falls_silent() {
    let mut world = crate::world();
    if !world.database.is_postgres() {
        return;
    }
    let (relay, bot) = (world.relay_database(Duration::ZERO).await, FakeBot::telegram(&mut world).await);
    let team = Team::in_world(world).await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    let replica = team.world.serve("decisionping").await;
    let (id, mut owner) = (team.agent.ask("Before", json!({})).await, replica.owner().await);
    let waiting = team.agent.park(&id).await;
    team.delivery(&id, "sent").await;

    relay.silence();
    let question = json!({"kind": "text", "title": "After", "externalId": "after"});
    eventually("an ask", async || team.agent.try_call("ask_user", question.clone()).await.ok()).await;
    bot.message(OWNERS_CHAT, "After").await;
    assert_eq!(owner.answer(&id, &[("decision", "approve")]).await.status, 303);
    assert_eq!(waiting.await["status"], "answered");
    team.agent.readiness(200, "").await;
}

#[tokio::test]
async fn a_database_that_is_gone_fails_writes_and_shows_in_probes_and_gauges() {
    let (team, _bot) = Team::with_telegram().await;
    team.agent.ask("Counted", json!({})).await;
    let never_scraped = team.world.serve("decisionping").await;
    eventually("a probe", async || team.metric("decisionping_database_up").await.filter(|up| *up == 1.0))
        .await;
    match team.world.database.is_postgres() {
        true => team.world.database.stop(),
        false => std::fs::remove_dir_all(team.world.database.folder()).unwrap(),
    }
    assert_eq!(team.agent.post("/api/v1/notifications", json!({"title": "Lost?"})).await.0, 503);
    team.agent.readiness(503, "decisionping is not ready: its database").await;
    assert_eq!(team.metric("decisionping_database_up").await, Some(0.0));
    assert_eq!(team.metric("decisionping_pending_requests").await, Some(1.0));
    // SQLite goes on reading a file that has been deleted.
    let bot_up = if team.world.database.is_postgres() { 0.0 } else { 1.0 };
    assert_eq!(team.metric("decisionping_bot_up{channel=\"telegram\"}").await, Some(bot_up));
    let unknown = never_scraped.api("metrics").get("/metrics").await.1;
    assert!(text(&unknown).contains("database_up 0") && !text(&unknown).contains("pending_requests 0"));
}

#[tokio::test]
async fn an_open_inbox_hears_of_changes_until_its_session_ends() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let mut events = owner.request(reqwest::Method::GET, "/inbox/events").send().await.unwrap();
    let mut next =
        async || events.chunk().await.unwrap().map(|event| String::from_utf8_lossy(&event).into_owned());
    assert_says(next().await.unwrap(), "changed");
    team.agent.ask("Seen", json!({})).await;
    assert_says(next().await.unwrap(), "changed");
    owner.get("/inbox").await;
    assert_eq!(owner.post("/logout", &[]).await.status, 303);
    team.agent.ask("Unseen", json!({})).await;
    // The first ask may have been told in several changes.
    let ending = async { while next().await.is_some() {} };
    tokio::time::timeout(Duration::from_secs(30), ending).await.expect("the stream to end");
}

#[tokio::test]
async fn a_lock_that_is_never_released_is_named() {
    let team = Team::start().await;
    let lock = match team.world.database.is_postgres() {
        true => "BEGIN; SELECT pg_advisory_xact_lock(hashtext('decisionping'), hashtext(current_schema()))",
        false => "BEGIN IMMEDIATE",
    };
    let held = team.world.database.hold(lock).await;
    team.agent.readiness(503, "takes no writes").await;
    assert_says(
        &team.agent.post("/api/v1/notifications", json!({"title": "T"})).await.1["message"],
        "write lock",
    );
    drop(held);
    team.agent.readiness(200, "").await;
}

#[tokio::test]
async fn a_loop_that_cannot_work_shows_in_probes_and_gauges() {
    let team = Team::start().await;
    team.world.database.execute("ALTER TABLE dp_outbox RENAME TO dp_hidden").await;
    team.agent.readiness(503, "outbox").await;
    assert_eq!(team.metric("decisionping_loop_up{loop=\"outbox\"}").await, Some(0.0));
    assert_eq!(team.metric("decisionping_loop_up{loop=\"timers\"}").await, Some(1.0));
    team.world.database.execute("ALTER TABLE dp_hidden RENAME TO dp_outbox").await;
    team.agent.readiness(200, "").await;
}

#[tokio::test]
async fn a_bot_whose_sends_all_fail_is_not_up() {
    let (team, bot) = Team::with_telegram().await;
    let bot_up = async |up| {
        let gauge = "decisionping_bot_up{channel=\"telegram\"}";
        eventually(gauge, async || team.metric(gauge).await.filter(|value| *value == up)).await
    };
    bot_up(1.0).await;
    for status in [502, 429] {
        bot.fail("sendMessage", None, usize::MAX, Failure::Status(status));
        team.agent.ask("Anyone?", json!({})).await;
        bot_up(0.0).await;
        bot.state.update(|state| state.faults.clear());
        team.agent.ask("Now?", json!({})).await;
        bot_up(1.0).await;
    }
}

#[tokio::test]
async fn a_requests_life_is_counted_and_logged_without_its_text() {
    let mut world = crate::world();
    let bot = FakeBot::telegram(&mut world).await;
    let team = Team::in_world(world).await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    team.server.stop().await;
    let process = team
        .world
        .with("MCPD_LOG_FORMAT", "json")
        .with("MCPD_LOG", "")
        .start("serve --http decisionping --listen 127.0.0.1:0");
    let greeting: Value = serde_json::from_str(&process.line_with(&["Listening on"]).await).unwrap();
    let server = testkit::Server {
        url: text(&greeting["message"]).split_whitespace().nth(2).unwrap().into(),
        process,
    };
    let team = Team { agent: server.api(&team.key), server, ..team };
    team.server.process.signal("HUP");
    team.server.process.line_with(&["nothing to reload"]).await;

    let asked = team
        .agent
        .post(
            "/api/v1/requests",
            json!({"kind": "confirmation", "title": "hush-title", "message": "hush-message"}),
        )
        .await
        .1;
    let id = text(&asked["requestId"]);
    team.world.database.execute("UPDATE dp_requests SET created_at = created_at - 100000").await;
    assert!(team.metric("decisionping_oldest_pending_seconds").await >= Some(100.0));
    bot.message(OWNERS_CHAT, "hush-title").await;
    team.server.owner().await.answer(id, &[("decision", "reject"), ("text", "hush-comment")]).await;
    team.server.api("dp_hush-key").get("/api/v1/requests").await;

    for (message, fields) in [
        ("asked", json!({"project": "default/default"})),
        ("delivered", json!({"channel": "telegram"})),
        ("answered", json!({"outcome": "rejected"})),
    ] {
        let line: Value = serde_json::from_str(
            &team.server.process.line_with(&[&format!("\"message\":\"{message}\"")]).await,
        )
        .unwrap();
        assert_has(&line, fields);
        assert_has(&line, json!({"span": {"name": "request", "id": id}}));
    }
    team.server.process.line_with(&["refused a credential", "127.0.0.1"]).await;
    for (metric, value) in [
        ("decisionping_outcomes_total{outcome=\"rejected\"}", 1.0),
        ("decisionping_outcomes_total{outcome=\"approved\"}", 0.0),
        ("decisionping_pending_requests", 0.0),
        ("decisionping_answer_seconds_bucket{le=\"60.0\"}", 0.0),
        ("decisionping_answer_seconds_bucket{le=\"300.0\"}", 1.0),
        ("api_calls_total{domain=\"decisionping\",route=\"/api/v1/requests\",status=\"201\"}", 1.0),
    ] {
        assert_eq!(team.metric(metric).await, Some(value), "{metric}");
    }
    let shown = team.server.api("metrics").get("/metrics").await.1;
    let alerts = include_str!("../../../../../deploy/alerts.yaml");
    let words = alerts.split(|c: char| !c.is_alphanumeric() && c != '_');
    for metric in words.filter(|word| word.starts_with("mcpd_") && *word != "mcpd_runs_database_up") {
        assert_says(text(&shown), metric);
    }
    let log = team.server.stop().await.stderr;
    assert!(
        !log.contains("hush") && log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()),
        "{log}"
    );
}

#[tokio::test]
async fn a_key_expires_and_ends_its_waits() {
    let team = Team::start().await;
    team.world.run("decisionping key create --project default --expires-in soon").await.exits(2);
    let key = team.world.operate("key create --project default --expires-in 6s").await;
    let (agent, id) = (team.server.api(text(&key["apiKey"])), team.agent.ask("Outlived?", json!({})).await);
    assert_says(&agent.try_park(&id).await.await.unwrap_err()["message"], "expired");
    let refused = eventually("a refusal", async || {
        Some(agent.get("/api/v1/requests").await).filter(|reply| reply.0 == 401)
    })
    .await;
    assert_says(&refused.1["message"], "expired at");
    assert_eq!(team.world.operate("key list").await[1]["expiresAt"], key["expiresAt"]);
    assert_says(team.server.owner().await.get(&team.project_page().await).await.body, "Expired");
}

#[tokio::test]
async fn a_database_that_refuses_every_change_is_not_ready() {
    let team = Team::start().await;
    let refuse = match team.world.database.is_postgres() {
        true => "ALTER TABLE dp_leases ADD CHECK (term_ms < 0) NOT VALID",
        false => "CREATE TRIGGER refuse BEFORE INSERT ON dp_leases BEGIN SELECT RAISE(FAIL, 'full'); END",
    };
    team.world.database.execute(refuse).await;
    team.agent.readiness(503, "takes no writes").await;
    assert!(team.metric("decisionping_failed_commits").await > Some(0.0));
}

#[tokio::test]
async fn postgresql_ends_the_statements_that_we_give_up_on() {
    let team = Team::start().await;
    if !team.world.database.is_postgres() {
        return;
    }
    let _held = team.world.database.hold("BEGIN; LOCK dp_requests").await;
    assert_eq!(team.agent.get("/api/v1/requests").await.0, 503);
    let stuck =
        "SELECT query FROM pg_stat_activity WHERE state = 'active' AND query_start < now() - interval '6 s'";
    assert_eq!(team.world.database.column(stuck).await, Vec::<String>::new());
}
