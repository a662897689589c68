//! `to`.

use serde_json::json;
use testkit::{assert_has, assert_says, text};

use super::Team;
use super::{APPROVE, GROUP, OWNERS_CHAT};

#[tokio::test]
async fn it_narrows_who_is_asked_and_may_answer() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    bot.link(&team.world, GROUP, 1, "").await;
    let id = team.agent.ask("For one", json!({"to": ["bo"]})).await;
    let in_group = bot.message(GROUP, "For Bo").await;
    assert_eq!(team.agent.request_now(&id).await["deliveries"].as_array().unwrap().len(), 2);
    let mut owner = team.server.owner().await;
    assert!(!owner.get("/inbox").await.body.contains("For one"));
    assert_eq!(owner.answer(&id, APPROVE).await.status, 403);
    assert_says(bot.press(&in_group, 1, "Reject").await, "This question is for Bo");
    team.world.run(&format!("decisionping answer {id} --approve")).await.fails_with("is for Bo");
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    assert_eq!(bot.press(&bot.message(2, "For one").await, 2, "Approve").await, "Approved by Bo");
    assert_eq!(team.agent.settled(&id).await["deliveries"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn it_never_widens_the_policy_and_follows_its_people() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let (mut ann, _) = (owner.invite("approver", "Ann").await, owner.invite("approver", "Cy").await);
    team.world.operate("chat link --person Annie").await;
    team.world
        .operate("project set default --approver Olga --approver Ann --approver Annie --quorum 2")
        .await;
    for (to, cause) in [
        (json!(["Olga", "Nobody"]), "“Nobody” is not"),
        (json!(["Olga", "Cy"]), "“Cy” is not"),
        (json!(["Ann", "ann@example.com"]), "quorum is 2"),
    ] {
        let (_, refusal) = team.try_ask(json!({"to": to, "externalId": "new"})).await;
        assert!(
            refusal["code"] == "invalid_arguments" && text(&refusal["message"]).contains(cause),
            "{refusal}"
        );
    }
    let question = json!({"to": ["Olga", "Annie"], "externalId": "x"});
    let id = team.agent.ask("Deploy?", question.clone()).await;
    assert_eq!(ann.answer(&id, APPROVE).await.status, 403);
    team.world.operate("person merge Annie Ann").await;
    assert_eq!(ann.answer(&id, APPROVE).await.status, 303);
    team.world.operate("person remove Ann").await;
    let (_, again) = team.try_ask(question).await;
    assert_has(
        &again,
        json!({"duplicate": true, "quorum": {"received": 0}, "question": {"to": ["Annie", "Olga"]}}),
    );
    assert_says(&again["next"], "Too few");
}

#[tokio::test]
async fn escalation_opens_it_to_all_approvers() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    bot.link(&team.world, GROUP, 1, "").await;
    let group = team.world.database.column("SELECT id FROM dp_chats WHERE person_id IS NULL").await.remove(0);
    team.world.operate(&format!("project set default --escalate-after 3600 --escalate-to {group}")).await;
    let id = team.agent.ask("Urgent", json!({"to": ["Bo"]})).await;
    bot.message(2, "For Bo").await;
    assert_eq!(team.server.owner().await.answer(&id, APPROVE).await.status, 403);
    team.world.database.execute("UPDATE dp_requests SET escalate_at = 0").await;
    bot.message(GROUP, "Urgent").await;
    assert_eq!(bot.press(&bot.message(OWNERS_CHAT, "Urgent").await, 1, "Approve").await, "Approved by Olga");
}
