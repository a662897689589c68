//! The outbox and the poller, under faults.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use testkit::telegram::{Failure, FakeBot};
use testkit::{assert_has, assert_says, eventually};

use super::{GROUP, OWNERS_CHAT, Team};

#[tokio::test]
async fn errors_are_retried_and_shown_without_the_token() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("sendMessage", None, 1, Failure::Status(429));
    let asked = std::time::Instant::now();
    team.agent.ask("Throttled", json!({})).await;
    assert!(bot.message(OWNERS_CHAT, "Throttled").await.at >= asked + Duration::from_secs(1));

    bot.fail("sendMessage", None, usize::MAX, Failure::Status(502));
    let id = team.agent.ask("Flaky", json!({})).await;
    let delivery = eventually("an error", async || {
        Some(team.delivery(&id, "queued").await).filter(|d| d["error"].is_string())
    })
    .await;
    assert_says(&delivery["error"], "502 failed at /bot4242:[token]/");
    bot.state.update(|state| state.faults.clear());
    assert_has(&team.delivery(&id, "sent").await, json!({"error": null}));

    bot.fail("sendMessage", None, usize::MAX, Failure::Status(502));
    let id = team.agent.ask("Hopeless", json!({})).await;
    let out_of_retries = async || {
        team.world.database.execute("UPDATE dp_outbox SET due_at = 0, attempts = 9").await;
        Some(team.agent.request_now(&id).await)
            .filter(|request| request["deliveries"][0]["status"] == "failed")
    };
    assert_says(&eventually("the last retry", out_of_retries).await["next"], "Every delivery failed");
    assert!(
        !team.world.database.dump().contains("fake-bot-secret")
            && !team.server.process.stderr().contains("fake-bot-secret")
    );
}

#[tokio::test]
async fn a_blocked_bot_disables_the_chat_until_it_is_let_back() {
    let (team, bot) = Team::with_telegram().await;
    bot.state.update(|state| state.blocked.insert(OWNERS_CHAT));
    let id = team.agent.ask("Blocked", json!({})).await;
    assert_says(&team.delivery(&id, "failed").await["error"], "blocked by the user");
    let next = team.agent.call("ask_user", json!({"title": "Also", "kind": "text"})).await;
    assert_eq!(next["deliveries"][0]["status"], "failed");
    assert_says(team.world.run("doctor decisionping").await.stdout, "blocked by the user");
    bot.state.update(|state| {
        state.blocked.clear();
        state.push(
            "my_chat_member",
            json!({"chat": {"id": OWNERS_CHAT}, "new_chat_member": {"status": "member"}}),
        );
    });
    bot.message(OWNERS_CHAT, "Blocked").await;
    bot.message(OWNERS_CHAT, "Also").await;
}

#[tokio::test]
async fn a_group_is_followed_into_its_supergroup() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 1, "").await;
    bot.state.update(|state| state.migrated.insert(GROUP, -1_001_234_567_890));
    let id = team.agent.ask("Moved", json!({})).await;
    bot.press(&bot.message(-1_001_234_567_890, "Moved").await, 1, "Approve").await;
    assert_eq!(team.agent.settled(&id).await["status"], "answered");
}

#[tokio::test]
async fn a_stuck_chat_holds_up_no_other_and_gets_no_settled_request() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    bot.fail("sendMessage", Some(OWNERS_CHAT), usize::MAX, Failure::Hang);
    team.agent.ask("One", json!({})).await;
    let id = team.agent.ask("Two", json!({})).await;
    bot.press(&bot.message(2, "Two").await, 2, "Approve").await;
    assert_has(&team.agent.settled(&id).await["deliveries"][0], json!({"status": "skipped", "error": null}));
}

#[tokio::test]
async fn two_replicas_keep_to_a_chats_rate() {
    let mut world = crate::world();
    let bot = FakeBot::telegram(&mut world).await;
    let team = Team::in_world(world.with("MCPD_DECISIONPING__TELEGRAM__CHAT_INTERVAL_MS", "300")).await;
    let _replica = team.world.serve("decisionping").await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    bot.state.update(|state| {
        state.messages.clear();
        state.chat_interval = Duration::from_millis(295);
    });
    for id in join_all((0..4).map(|_| team.agent.ask("Paced", json!({})))).await {
        team.delivery(&id, "sent").await;
    }
    assert_eq!((bot.messages_with("Paced").len(), bot.state.read(|state| state.throttled)), (4, 0));
}

#[tokio::test]
async fn a_copy_whose_sending_seemed_to_fail_works_too() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("sendMessage", None, 1, Failure::LostReply);
    let id = team.agent.ask("Twice", json!({})).await;
    team.delivery(&id, "sent").await;
    let copies = bot.messages_with("Twice");
    assert_eq!(copies.len(), 2);
    bot.press(&copies[0], 1, "Approve").await;
    join_all(copies.iter().map(|copy| bot.edited(copy, "Approved"))).await;
}

#[tokio::test]
async fn after_kill_9_old_buttons_work_and_queued_messages_go_out() {
    let (mut team, bot) = Team::with_telegram().await;
    let id = team.agent.ask("Old", json!({})).await;
    let old = bot.message(OWNERS_CHAT, "Old").await;
    bot.fail("sendMessage", None, usize::MAX, Failure::Status(500));
    team.agent.ask("Queued", json!({})).await;
    team.crash_and_restart().await;
    bot.state.update(|state| state.faults.clear());
    bot.message(OWNERS_CHAT, "Queued").await;
    assert_eq!(bot.press(&old, 1, "Approve").await, "Approved by Olga");

    let settled = team.agent.settled(&id).await;
    // An id far below the last, as after an idle week, must still be read.
    bot.state.until("the offset to be confirmed", |state| state.updates.is_empty().then_some(())).await;
    bot.state.update(|state| state.next_update = 5);
    assert_says(bot.press(&old, 1, "Approve").await, "already settled");
    assert_eq!(team.agent.request_now(&id).await["answer"], settled["answer"]);
}

#[tokio::test]
async fn two_processes_have_one_poller_and_the_other_takes_over() {
    let mut world = crate::world();
    let bot = FakeBot::telegram(&mut world).await;
    let mut first = world.stdio("decisionping");
    bot.link(&world, OWNERS_CHAT, 1, "").await;
    let mut second = world.stdio("decisionping");
    for client in [&mut first, &mut second] {
        for _ in 0..5 {
            client.call("notify", json!({"title": "Once"})).await;
        }
    }
    let id =
        second.call("ask_user", json!({"title": "Last", "kind": "confirmation"})).await["requestId"].take();
    let message = bot.message(OWNERS_CHAT, "Last").await;
    eventually("the notifications", async || (bot.messages_with("Once").len() >= 10).then_some(())).await;
    assert_eq!((bot.messages_with("Once").len(), bot.state.read(|state| state.conflicts)), (10, 0));

    first.process.kill().await;
    bot.send_press(&message, 1, message.data("Approve"));
    assert_eq!(
        second.call("wait_for_response", json!({"requestId": id, "timeoutSeconds": 30})).await["status"],
        "answered"
    );
}

#[tokio::test]
async fn the_outbox_empties_when_stdin_closes() {
    let (team, bot) = Team::with_telegram().await;
    team.server.stop().await;
    let mut client = team.world.stdio("decisionping");
    client.begin_call("notify", json!({"title": "Last words"})).await;
    client.close().await;
    assert_eq!(bot.messages_with("Last words").len(), 1);
}

#[tokio::test]
async fn a_second_poller_elsewhere_is_reported_and_outlasted() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("getUpdates", None, usize::MAX, Failure::Status(409));
    bot.say(OWNERS_CHAT, 1, "/help");
    let bot_up =
        async || team.server.api("metrics").metric("mcpd_decisionping_bot_up{channel=\"telegram\"}").await;
    eventually("an unhealthy bot", async || bot_up().await.filter(|up| *up == 0.0)).await;
    assert_says(team.world.run("doctor decisionping").await.exits(1).stdout, "cannot receive answers: 409");
    bot.state.update(|state| state.faults.clear());
    eventually("a healthy bot", async || bot_up().await.filter(|up| *up == 1.0)).await;
}

#[tokio::test]
async fn a_delivery_that_no_process_can_send_says_so() {
    let (team, _bot) = Team::with_telegram().await;
    team.server.stop().await;
    let server = team.world.with("DECISIONPING_TELEGRAM_TOKEN", "").serve("decisionping").await;
    let agent = server.api(&team.key);
    let id = agent.ask("Anyone?", json!({})).await;
    team.world.database.execute("UPDATE dp_outbox SET due_at = 0").await;
    assert_says(&agent.request_now(&id).await["deliveries"][0]["error"], "no running server has the token");
}
