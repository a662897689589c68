//! Whose approvals count, on what, and what becomes of their comments.

use serde_json::{Value, json};
use testkit::{assert_has, assert_says};

use super::{OWNERS_CHAT, Team};

const APPROVE: &[(&str, &str)] = &[("decision", "approve")];

fn deploy_or_stop() -> Value {
    let choices = json!([{"id": "deploy", "label": "Deploy"}, {"id": "stop", "label": "Stop"}]);
    json!({"kind": "choice", "choices": choices, "allowText": true})
}

#[tokio::test]
async fn an_approval_lapses_with_its_person() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let (mut ann, mut bo) = (owner.invite("approver", "Ann").await, owner.invite("approver", "Bo").await);
    team.world.operate("project set default --quorum 2").await;
    let id = team.agent.ask("Go?", json!({})).await;
    ann.answer(&id, APPROVE).await;
    let message = bot.message(OWNERS_CHAT, "1 of 2 approvals: Ann").await;
    team.world.operate("person remove Ann").await;
    bot.edited(&message, "0 of 2 approvals").await;
    bo.answer(&id, APPROVE).await;
    assert_has(&team.agent.request_now(&id).await, json!({"status": "pending", "quorum": {"received": 1}}));
    assert_says(owner.get(&format!("/requests/{id}")).await.body, "Ann may no longer answer");
    owner.answer(&id, APPROVE).await;
    assert_has(
        &team.agent.settled(&id).await["answer"]["approvers"],
        json!([{"name": "Bo"}, {"name": "Olga"}]),
    );
}

#[tokio::test]
async fn an_unused_gate_is_asked_again_when_its_approver_has_left() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let mut ann = owner.invite("approver", "Ann").await;
    let gate =
        async || team.agent.post("/api/v1/gates", json!({"fingerprint": "f", "title": "Pay?"})).await.1;
    let first = gate().await["requestId"].take();
    ann.answer(testkit::text(&first), APPROVE).await;
    team.world.operate("person remove Ann").await;
    let again = gate().await;
    assert!(again["state"] == "pending" && again["requestId"] != first, "{again}");
    owner
        .answer(testkit::text(&again["requestId"]), &[("decision", "approve"), ("text", "Just this once")])
        .await;
    assert_has(
        &gate().await,
        json!({"state": "granted", "comments": [{"name": "Olga", "text": "Just this once"}]}),
    );
}

#[tokio::test]
async fn a_quorum_covers_choices_only_when_told_to() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    assert_says(
        team.world.run("decisionping project set default --quorum 2").await.stderr,
        "--quorum-choices",
    );
    let uncovered = team.agent.ask("Before", deploy_or_stop()).await;
    let set = team.world.operate("project set default --quorum-choices true").await;
    assert_eq!(set["policy"], json!({"quorum": 2, "quorumChoices": true}));
    assert_eq!(
        team.world.operate(&format!("answer {uncovered} --choice deploy")).await["status"],
        "answered"
    );

    let id = team.agent.ask("After", deploy_or_stop()).await;
    team.world.run(&format!("decisionping answer {id} --text deploy")).await.fails_with("pick the same one");
    team.world.operate(&format!("answer {id} --choice deploy --text 'EU first'")).await;
    team.world
        .run(&format!("decisionping answer {id} --choice deploy"))
        .await
        .fails_with("picked this already");
    let message = bot.message(2, "1 of 2 for Deploy: Olga").await;
    assert_says(bot.press(&message, 2, "Stop").await, "1 of 2 for Stop: Bo");
    assert_has(&team.agent.request_now(&id).await, json!({"status": "pending", "quorum": {"received": 1}}));
    bot.say(2, 2, &format!("/choose {} 1 Convinced", message.reference()));
    let approvers = json!([{"name": "Olga", "text": "EU first"}, {"name": "Bo", "text": "Convinced"}]);
    assert_has(
        &team.agent.settled(&id).await["answer"],
        json!({"choiceId": "deploy", "approvers": approvers}),
    );
}

#[tokio::test]
async fn every_comment_reaches_the_agent_the_next_approver_and_the_exports() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let mut bo = owner.invite("approver", "Bo").await;
    team.world.operate("project set default --quorum 2").await;
    let asking = team.world.start("decisionping ask Deploy?");
    let id = asking.word_after("Waiting for an answer to ").await.trim_end_matches('.').to_owned();
    bo.answer(&id, &[("decision", "approve"), ("text", "only after 18:00")]).await;
    bo.answer(&id, &[("decision", "approve"), ("text", "and not in EU")]).await;
    let both = "only after 18:00\nand not in EU";
    assert_says(owner.get("/inbox").await.body, both);
    assert_says(team.world.run("decisionping inbox").await.stdout, "Comment from Bo: only after 18:00");
    assert_says(owner.get("/history/export.json").await.body, "only after 18:00");
    bot.press(&bot.message(OWNERS_CHAT, "Bo: “only after 18:00 and not in EU”").await, 1, "Approve").await;

    let request = team.agent.settled(&id).await;
    assert_has(
        &request["answer"]["approvers"],
        json!([{"name": "Bo", "text": both}, {"name": "Olga", "text": null}]),
    );
    assert_says(&request["next"], "Read it first");
    let printed = asking.finish().await.exits(0);
    assert_eq!(printed.stdout, "approved\n");
    assert_says(printed.stderr, &format!("Comment from Bo: {both}"));
    assert_says(owner.get("/history/export.csv").await.body, &format!("Bo: {both}"));

    let id = team.agent.ask("Again?", json!({})).await;
    bo.answer(&id, &[("decision", "approve"), ("text", "if tests pass")]).await;
    owner.answer(&id, &[("decision", "reject")]).await;
    assert_has(
        &team.agent.settled(&id).await["answer"]["outvoted"],
        json!([{"name": "Bo", "text": "if tests pass"}]),
    );
}

#[tokio::test]
async fn a_long_comment_fits_the_fullest_card_and_can_be_read_whole() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, super::GROUP, 2, &format!("--person {}", "😀".repeat(100))).await;
    team.world.operate("project set default --quorum 2").await;
    let key = team.world.operate(&format!("key create --project default --label {}", "😀".repeat(100))).await;
    let more = json!({"message": "ж".repeat(2890), "expiresInSeconds": 600});
    let id = team.server.api(testkit::text(&key["apiKey"])).ask("Full", more).await;
    let message = bot.message(super::GROUP, "Full").await;
    bot.say(
        super::GROUP,
        2,
        &format!("/approve@fake_bot {} {} unless", message.reference(), "😀".repeat(3900)),
    );
    bot.edited(&message, &format!("send /comments@fake_bot {}", message.reference())).await;
    bot.say(super::GROUP, 2, &format!("/comments@fake_bot {}", message.reference()));
    bot.message(super::GROUP, "😀 unless”").await;
    assert_eq!(team.agent.request_now(&id).await["quorum"]["received"], 1);
}
