//! Quorum, routing, reminders, escalation and webhooks.

use serde_json::{Value, json};
use testkit::receiver::Receiver;
use testkit::{assert_has, assert_says, eventually, text};

use super::{GROUP, OWNERS_CHAT, Team};

#[tokio::test]
async fn a_quorum_needs_different_people_and_one_rejection_rejects() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    team.world.operate("project set default --quorum 2").await;
    let (approved, rejected) =
        (team.agent.ask("Yes?", json!({})).await, team.agent.ask("No?", json!({})).await);
    team.world.operate("project set default --quorum 1").await;
    let mut owner = team.server.owner().await;

    bot.press(&bot.message(OWNERS_CHAT, "Yes?").await, 1, "Approve").await;
    assert_says(owner.answer(&approved, &[("decision", "approve")]).await.body, "approved already");
    team.world.run(&format!("decisionping answer {approved} --approve")).await.fails_with("approved already");
    assert_has(
        &team.agent.request_now(&approved).await,
        json!({"status": "pending", "answer": null, "quorum": {"required": 2, "received": 1}}),
    );
    assert_says(owner.get("/inbox").await.body, "1 of 2 approvals: Olga");
    bot.press(&bot.message(2, "1 of 2 approvals: Olga").await, 2, "Approve").await;
    assert_has(
        &team.agent.settled(&approved).await["answer"],
        json!({"approved": true, "approvers": [{"name": "Olga"}, {"name": "Bo"}]}),
    );
    bot.message(OWNERS_CHAT, "Approved by Olga, Bo").await;

    owner.answer(&rejected, &[("decision", "approve")]).await;
    bot.press(&bot.message(2, "No?").await, 2, "Reject").await;
    assert_has(&team.agent.settled(&rejected).await["answer"], json!({"approved": false, "approvers": null}));
    assert_eq!(
        team.agent
            .try_call("ask_user", json!({"title": "T", "kind": "text", "quorum": 1}))
            .await
            .unwrap_err()["field"],
        "quorum"
    );
}

#[tokio::test]
async fn two_replicas_remind_and_escalate_once_and_stop_when_settled() {
    let (team, bot) = Team::with_telegram().await;
    let _replica = team.world.serve("decisionping").await;
    bot.link(&team.world, GROUP, 1, "").await;
    team.world
        .run("decisionping project set default --escalate-after 60")
        .await
        .fails_with("at least one chat");
    team.world
        .operate("project set default --remind-after 3600 --escalate-after 7200 --escalate-to 'Group 100'")
        .await;
    let pass_an_hour = async || {
        team.world
            .database
            .execute(
                "UPDATE dp_requests SET remind_at = remind_at - 3600000, escalate_at = escalate_at - 3600000",
            )
            .await;
    };
    let (id, settled_early) =
        (team.agent.ask("Urgent", json!({})).await, team.agent.ask("Quick", json!({})).await);
    team.delivery(&settled_early, "sent").await;
    team.world.operate(&format!("answer {settled_early} --approve")).await;

    pass_an_hour().await;
    bot.message(OWNERS_CHAT, "Reminder").await;
    assert_has(&team.agent.request_now(&id).await, json!({"status": "pending", "deliveries": [{}]}));
    team.world.database.execute("UPDATE dp_requests SET escalate_at = 0 WHERE escalate_at IS NOT NULL").await;
    bot.press(&bot.message(GROUP, "Urgent").await, 1, "Approve").await;
    pass_an_hour().await;
    // An expiry shows that the sweep has run since.
    team.delivery(&team.agent.ask("Marker", json!({"expiresInSeconds": 600})).await, "sent").await;
    team.world.database.execute("UPDATE dp_requests SET expires_at = 1 WHERE title = 'Marker'").await;
    bot.message(OWNERS_CHAT, "Expired").await;
    let edited = async || {
        Some(bot.messages_with("Urgent"))
            .filter(|copies| copies.iter().all(|copy| copy.text.contains("Approved")))
    };
    let chats: Vec<_> =
        testkit::eventually("the outcome in each copy", edited).await.iter().map(|copy| copy.chat).collect();
    assert_eq!(chats, [OWNERS_CHAT, OWNERS_CHAT, GROUP]);
    assert_eq!(bot.messages_with("Quick").len(), 1);
}

#[tokio::test]
async fn a_project_sends_only_to_its_chats() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 1, "").await;
    team.world.operate("project set default --chat 'Group 100'").await;
    let id = team.agent.ask("Routed", json!({})).await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    assert_has(&team.agent.request_now(&id).await["deliveries"], json!([{"chat": "Group 100"}]));
}

#[tokio::test]
async fn webhooks_tell_each_outcome_and_keep_their_id_when_repeated() {
    let team =
        Team::in_world(crate::world().with("MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE", "true")).await;
    let receiver = Receiver::start(&[503, 302, 200, 200, 410]).await;
    let webhook =
        team.world.operate(&format!("webhook add {}/hook --project default", receiver.served.url)).await;
    assert!(text(&webhook["secret"]).starts_with("whsec_"));
    let body = async |index| serde_json::from_str::<Value>(&receiver.post(index).await.1).unwrap();
    let header = async |index| receiver.post(index).await.0["webhook-id"].clone();

    team.agent.call("notify", json!({"title": "No outcome"})).await;
    let id = team.agent.ask("A", json!({})).await;
    let answered = team.world.operate(&format!("answer {id} --approve")).await;
    eventually("the third attempt, which is minutes away", async || {
        team.world.database.execute("UPDATE dp_outbox SET due_at = 0 WHERE status = 'queued'").await;
        receiver.state.read(|state| state.posts.get(2).map(drop))
    })
    .await;
    assert_eq!(
        body(2).await,
        json!({"type": "request.answered", "timestamp": answered["resolvedAt"], "data": answered})
    );
    assert_eq!(header(0).await, header(2).await);
    team.agent.ask("B", json!({"expiresInSeconds": 1})).await;
    assert_eq!(body(3).await["type"], "request.expired");
    team.agent.call("cancel_request", json!({"requestId": team.agent.ask("C", json!({})).await})).await;
    assert_eq!(body(4).await["type"], "request.cancelled");

    eventually("410 to disable it", async || {
        team.world.operate("webhook list --project default").await[0].get("error").map(drop)
    })
    .await;
    let log = team.world.operate(&format!("webhook log {}", text(&webhook["id"]))).await;
    assert_has(&log, json!([{"status": "failed"}, {"status": "sent"}, {"status": "sent", "attempts": 3}]));
    team.world.operate(&format!("webhook resend {}", text(&log[0]["id"]))).await;
    assert_eq!(header(5).await, header(4).await);
    assert_ne!(header(5).await, header(3).await);
}

#[tokio::test]
async fn a_webhook_cannot_reach_loopback_by_address_or_by_name() {
    let team = Team::start().await;
    let receiver = Receiver::start(&[]).await;
    team.world
        .run(&format!("decisionping webhook add {} --project default", receiver.served.url))
        .await
        .fails_with("allow_private");
    let by_name = receiver.served.url.replace("127.0.0.1", "localhost");
    let webhook = team.world.operate(&format!("webhook add {by_name} --project default")).await;
    team.agent.call("cancel_request", json!({"requestId": team.agent.ask("C", json!({})).await})).await;
    let log = format!("webhook log {}", text(&webhook["id"]));
    assert_says(
        eventually("a refusal", async || team.world.operate(&log).await[0].get("error").cloned()).await,
        "allow_private",
    );
    assert!(receiver.state.read(|state| state.posts.is_empty()));
}
