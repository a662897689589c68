//! One party holds up no other.

use std::time::Duration;

use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::json;
use testkit::telegram::{Failure, FakeBot};
use testkit::{Api, Browser, OWNER, PASSWORD, assert_says, eventually};

use super::{GROUP, OWNERS_CHAT, Team};

/// Queues what `ask` asks while no process can send, and gives the titles in the order in which they arrive.
async fn arrival(count: usize, ask: impl AsyncFnOnce(&Api, &Api)) -> Vec<String> {
    let (team, bot) = Team::with_telegram().await;
    let other = team.world.key_of_new("project", "other").await;
    team.server.stop().await;
    let mute = team.world.with("DECISIONPING_TELEGRAM_TOKEN", "").serve("decisionping").await;
    ask(&mute.api(&team.key), &mute.api(&other)).await;
    let _sending = team.world.serve("decisionping").await;
    titles(&bot, OWNERS_CHAT, count).await
}

async fn titles(bot: &FakeBot, chat: i64, count: usize) -> Vec<String> {
    let arrived = |state: &testkit::telegram::State| {
        let ours =
            state.messages.iter().filter(|message| message.chat == chat && message.text.starts_with('#'));
        let titles: Vec<_> =
            ours.map(|message| message.text[1..].lines().next().unwrap().to_owned()).collect();
        Some(titles).filter(|titles| titles.len() >= count)
    };
    bot.state.until("the messages", arrived).await
}

#[tokio::test]
async fn questions_go_first_and_projects_take_turns() {
    let order = arrival(7, async |busy, quiet| {
        for title in ["#n1", "#n2"] {
            busy.call("notify", json!({"title": title})).await;
        }
        for (agent, title) in [(busy, "#a1"), (busy, "#a2"), (busy, "#a3"), (quiet, "#b1"), (quiet, "#b2")] {
            agent.ask(title, json!({})).await;
        }
    });
    assert_eq!(order.await, ["a1", "b1", "a2", "b2", "a3", "n1", "n2"]);
}

#[tokio::test]
async fn a_new_chats_backlog_does_not_pass_a_new_question() {
    let mut world = crate::world();
    let bot = FakeBot::telegram(&mut world).await;
    let team = Team::in_world(world.with("MCPD_DECISIONPING__TELEGRAM__CHAT_INTERVAL_MS", "200")).await;
    join_all((0..40).map(|_| team.agent.ask("#old", json!({})))).await;
    bot.link(&team.world, GROUP, 1, "").await;
    team.agent.ask("#new", json!({})).await;
    let sent = bot.messages_with("#old").len();
    bot.message(GROUP, "#new").await;
    assert!(titles(&bot, GROUP, 1).await.iter().position(|title| title == "new").unwrap() <= sent + 1);
}

#[tokio::test]
async fn a_projects_queue_is_capped_and_its_questions_still_get_in() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("sendMessage", None, usize::MAX, Failure::Status(429));
    let notify = async |agent: &Api| agent.post("/api/v1/notifications", json!({"title": "Again"})).await.1;
    stream::iter(0..1000).for_each_concurrent(64, async |_| drop(notify(&team.agent).await)).await;
    let refused = notify(&team.agent).await;
    assert_says(&refused["deliveries"][0]["error"], "already has 1000");
    assert_says(&refused["next"], "nobody was notified");

    let other = team.server.api(&team.world.key_of_new("project", "other").await);
    assert_eq!(notify(&other).await["deliveries"][0]["status"], "queued");
    team.delivery(&team.agent.ask("Still?", json!({})).await, "queued").await;
    let refused = "SELECT id FROM dp_outbox WHERE status = 'queued' AND error IS NOT NULL";
    eventually("a 429 on record", async || team.world.database.column(refused).await.pop()).await;
    assert_eq!(team.world.database.column("SELECT id FROM dp_outbox WHERE attempts > 0").await, [""; 0]);
}

#[tokio::test]
async fn reading_never_sweeps() {
    let team = Team::start().await;
    team.agent.ask("Late", json!({"expiresInSeconds": 600})).await;
    team.server.stop().await;
    team.world.database.execute("UPDATE dp_requests SET expires_at = created_at").await;
    assert_eq!(team.world.operate("inbox").await, json!([]));
    assert_eq!(team.world.database.column("SELECT status FROM dp_requests").await, ["pending"]);
}

#[tokio::test]
async fn bulk_work_takes_a_few_statements_for_many_requests_and_several_writes() {
    let team = Team::start().await;
    let asking = stream::iter(0..400).map(|_| team.agent.ask("Many", json!({"expiresInSeconds": 600})));
    asking.buffered(64).count().await;
    for (due, left) in [
        ("remind_at = 1", "remind_at = 1"),
        ("escalate_at = 1", "escalate_at = 1"),
        ("expires_at = created_at", "status = 'pending'"),
    ] {
        let before = team.metric("decisionping_queries").await.unwrap();
        team.world.database.execute(&format!("UPDATE dp_requests SET {due}")).await;
        let left = format!("SELECT id FROM dp_requests WHERE {left}");
        eventually(due, async || team.world.database.column(&left).await.is_empty().then_some(())).await;
        assert!(team.metric("decisionping_queries").await.unwrap() - before < 300.0, "{due}");
    }
    team.server.process.line_with(&["outcome=\"expired\""]).await;
    // The events of one write have the same time.
    for action in ["escalated", "expired"] {
        let writes =
            format!("SELECT DISTINCT CAST(created_at AS TEXT) FROM dp_events WHERE action = '{action}'");
        assert!(team.world.database.column(&writes).await.len() > 1, "{action}");
    }
}

#[tokio::test]
async fn pruning_takes_a_few_statements_for_many_requests() {
    let mut team = Team::start().await;
    team.agent.ask("Young", json!({})).await;
    // Retention goes by the time in an id.
    let old = "WITH RECURSIVE numbers(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1999)
        INSERT INTO dp_requests (id, workspace_id, project_id, kind, status, created_at, allow_text, policy, title, choices, search_text)
        SELECT '0000' || n || substr(id, 9), workspace_id, project_id, kind, 'cancelled', 1, 0, policy, 'Old', choices, ''
        FROM dp_requests, numbers; UPDATE dp_workspaces SET retention_days = 1";
    team.world.database.execute(old).await;
    team.crash_and_restart().await;
    let pruned = "SELECT detail FROM dp_events WHERE action = 'history_pruned'";
    eventually("pruning", async || team.world.database.column(pruned).await.pop()).await;
    assert_eq!(team.world.database.column("SELECT title FROM dp_requests").await, ["Young"]);
    assert!(team.metric("decisionping_queries").await.unwrap() < 300.0);
}

#[tokio::test]
async fn an_inbox_hears_only_of_the_workspace_that_has_changed() {
    let team = Team::start().await;
    let other = team.server.api(&team.world.key_of_new("workspace", "other").await);
    let id = team.world.database.column("SELECT id FROM dp_workspaces WHERE name = 'other'").await.remove(0);
    let owner = team.server.owner().await;
    let mut events = owner.request(reqwest::Method::GET, "/inbox/events").send().await.unwrap();
    let mut heard = String::new();
    // A stream begins with a change of each workspace.
    for count in 2..=4 {
        while heard.matches("changed").count() < count {
            heard += str::from_utf8(&events.chunk().await.unwrap().unwrap()).unwrap();
        }
        other.ask("Elsewhere", json!({})).await;
    }
    let workspaces: Vec<_> = heard.lines().filter_map(|line| line.strip_prefix("id: ")).collect();
    assert!(
        workspaces[0] != workspaces[1] && workspaces[2..].iter().all(|workspace| *workspace == id),
        "{heard}"
    );
}

#[tokio::test]
async fn rows_from_a_newer_release_hold_up_nothing() {
    let (team, bot) = Team::with_telegram().await;
    team.server.stop().await;
    let mute = team.world.with("DECISIONPING_TELEGRAM_TOKEN", "").serve("decisionping").await;
    let mut ids = Vec::new();
    for title in ["Odd kind", "Odd policy", "Odd purpose", "Plain"] {
        ids.push(mute.api(&team.key).ask(title, json!({})).await);
    }
    let planted = format!(
        "UPDATE dp_requests SET kind = 'hologram' WHERE id = '{}'; UPDATE dp_requests SET policy = '7', remind_at = 1 WHERE id = '{}';
         UPDATE dp_outbox SET purpose = 'beam' WHERE request_id = '{}'; UPDATE dp_events SET action = 'beamed' WHERE action = 'asked'",
        ids[0], ids[1], ids[2]
    );
    team.world.database.execute(&planted).await;
    let server = team.world.serve("decisionping").await;
    bot.message(OWNERS_CHAT, "Plain").await;
    assert!(bot.messages_with("Odd").is_empty());
    server.process.line_with(&[&ids[0], "newer release"]).await;

    assert_eq!(team.world.operate("inbox").await.as_array().unwrap().len(), 3);
    let mut owner = server.owner().await;
    assert_says(owner.get("/inbox").await.body, "Only a newer mcpd");
    assert_says(owner.get(&format!("/requests/{}", ids[3])).await.body, "beamed");
    assert_eq!(owner.get("/history").await.status, 200);
    assert_eq!(owner.answer(&ids[0], &[("decision", "approve")]).await.status, 400);
}

#[tokio::test]
async fn a_clock_that_steps_back_holds_up_no_chat() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("sendMessage", None, usize::MAX, Failure::Status(502));
    let id = team.agent.ask("Before", json!({})).await;
    team.server.process.line_with(&[&id, "attempt to send failed"]).await;
    team.server.stop().await;
    // Every stored time is then an hour ahead.
    let step = "UPDATE dp_leases SET expires_at = expires_at + 3600000; UPDATE dp_outbox SET due_at = due_at + 3600000";
    team.world.database.execute(step).await;
    bot.state.update(|state| state.faults.clear());
    let _server = team.world.serve("decisionping").await;
    assert_eq!(bot.press(&bot.message(OWNERS_CHAT, "Before").await, 1, "Approve").await, "Approved by Olga");
}

#[tokio::test]
async fn wrong_keys_share_their_queries() {
    let team = Team::start().await;
    let before = team.metric("decisionping_queries").await.unwrap();
    let stranger = team.server.api("");
    let guess = |number| {
        Api::send(
            stranger.request(reqwest::Method::GET, "/api/v1/requests").bearer_auth(format!("dp_{number}")),
        )
    };
    assert!(join_all((0..300).map(guess)).await.iter().all(|(status, _)| *status == 401));
    assert!(team.metric("decisionping_queries").await.unwrap() - before < 100.0);
    assert_eq!(team.agent.get("/api/v1/requests").await.0, 200);
}

#[tokio::test]
async fn wrong_passwords_do_not_lock_the_real_person_out() {
    let team = Team::in_world(crate::world().with("MCPD_HTTP__TRUSTED_PROXIES", "127.0.0.1")).await;
    let browser = Browser::new(&team.server.url);
    let sign_in = async |from: &str, cookie: &str, password: &str| {
        let form = browser
            .form("/login", &[("email", OWNER), ("password", password)])
            .timeout(Duration::from_secs(60));
        let headers = [("x-forwarded-for", from), ("cookie", cookie)]
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        form.headers(headers.into_iter().collect()).send().await.unwrap()
    };
    let first = sign_in("192.0.2.1", "", PASSWORD).await;
    let device = first
        .headers()
        .get_all("set-cookie")
        .iter()
        .nth(1)
        .unwrap()
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    while sign_in("192.0.2.1", "", "a wrong guess").await.status() == 401 {}

    assert_eq!(sign_in("192.0.2.1", "decisionping_device=forged", PASSWORD).await.status(), 429);
    assert_eq!(sign_in("192.0.2.1", device, PASSWORD).await.status(), 303);
    assert_eq!(sign_in("192.0.2.2", "", PASSWORD).await.status(), 303);
}
