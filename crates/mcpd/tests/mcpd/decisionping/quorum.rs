//! Whose approvals count, on what, and what becomes of their comments.

use serde_json::{Value, json};
use testkit::{assert_has, assert_says};

use super::{OWNERS_CHAT, Team};

use super::APPROVE;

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

#[tokio::test]
async fn a_gate_whose_approval_has_lapsed_does_not_come_back_with_its_approver() {
    let team = Team::start().await;
    team.server.owner().await.invite("approver", "Ann").await;
    let gate =
        async || team.agent.post("/api/v1/gates", json!({"fingerprint": "f", "title": "Pay?"})).await.1;
    team.world.operate(&format!("answer {} --approve", testkit::text(&gate().await["requestId"]))).await;
    for approvers in ["Ann", "all"] {
        team.world.operate(&format!("project set default --approver {approvers}")).await;
    }
    assert_eq!(gate().await["state"], "pending");
}

#[tokio::test]
async fn a_page_that_has_missed_a_comment_shows_it_before_it_approves() {
    let team = Team::start().await;
    let mut ann = team.server.owner().await.invite("approver", "Ann").await;
    team.world.operate("project set default --quorum 2").await;
    let id = team.agent.ask("Deploy?", json!({})).await;
    let caveats = |page: &str| {
        page.split("name=\"caveats\" value=\"").nth(1).unwrap().split('"').next().unwrap().to_owned()
    };
    let stale = caveats(&ann.get("/inbox").await.body);
    team.world.operate(&format!("answer {id} --approve --text after-18:00")).await;

    let refused = ann.answer(&id, &[("decision", "approve"), ("caveats", &stale)]).await;
    assert!(refused.status == 409 && refused.body.contains("after-18:00"), "{}", refused.body);
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");
    ann.answer(&id, &[("decision", "approve"), ("caveats", &caveats(&refused.body))]).await;
    assert_eq!(team.agent.request_now(&id).await["status"], "answered");
}

#[tokio::test]
async fn words_are_passed_on_through_a_change_of_pick_or_their_writer_is_told() {
    let (team, bot) = Team::with_telegram().await;
    let mut ann = team.server.owner().await.invite("approver", "Ann").await;
    team.world.operate("project set default --quorum 2 --quorum-choices true").await;
    let choices = json!([{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]);
    let id = team.agent.ask("Which?", json!({"kind": "choice", "choices": choices})).await;
    bot.reply(&bot.message(1, "Which?").await, 1, "never on EU");
    bot.message(1, "Your words were not passed on. To send them with your answer: /choose").await;
    for pick in ["a --text never-on-EU", "b"] {
        team.world.operate(&format!("answer {id} --choice {pick}")).await;
    }
    ann.answer(&id, &[("choice", "1")]).await;
    assert_eq!(team.agent.settled(&id).await["answer"]["approvers"][0]["text"], "never-on-EU");
}
