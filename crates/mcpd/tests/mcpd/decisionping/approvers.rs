//! Who may answer a project's requests.

use serde_json::json;
use testkit::{assert_has, assert_says};

use super::{GROUP, Team};

use super::APPROVE;

#[tokio::test]
async fn only_approvers_answer_on_any_channel_and_other_approvers_see_nothing() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let mut bo = owner.invite("approver", "Bo").await;
    bot.link(&team.world, 2, 2, "--person Bo").await;
    bot.link(&team.world, GROUP, 3, "--person Ann").await;
    assert_eq!(team.world.operate("project set default --approver ann").await["approvers"], json!(["Ann"]));
    let id = team.agent.ask("Secret plan", json!({})).await;
    assert_has(&team.agent.request_now(&id).await["deliveries"], json!([{"chat": "Group 100"}]));

    for path in [
        "/inbox",
        "/history",
        "/history?q=secret",
        &format!("/inbox?shown={id}"),
        &format!("/inbox?answered={id}"),
    ] {
        assert!(!bo.get(path).await.body.contains("Secret plan"), "{path}");
    }
    assert_eq!(bo.get(&format!("/requests/{id}")).await.status, 404);
    assert_eq!(bo.answer(&id, APPROVE).await.status, 404);
    let seen_by_owner = owner.get(&format!("/requests/{id}")).await.body;
    assert!(seen_by_owner.contains("Secret plan") && !seen_by_owner.contains("value=\"approve\""));
    assert_eq!(owner.answer(&id, APPROVE).await.status, 403);
    team.world.run(&format!("decisionping answer {id} --reject")).await.fails_with("not an approver");
    let message = bot.message(GROUP, "Secret plan").await;
    for label in ["Approve", "Reject", "Reject with a reason…"] {
        assert_says(bot.press(&message, 2, label).await, "not an approver");
    }
    assert_says(bot.converse(GROUP, 2, "/pending@fake_bot").await, "Nothing is pending");
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");

    team.world.operate("project set default --approver all").await;
    assert_eq!(bot.press(&bot.message(2, "Secret plan").await, 2, "Approve").await, "Approved by Bo");
}

#[tokio::test]
async fn a_project_whose_last_approver_leaves_opens_to_nobody() {
    let team = Team::start().await;
    team.world.operate("chat link --person Ann").await;
    team.world
        .run("decisionping project set default --approver Anne")
        .await
        .fails_with("no such person as Anne");
    let too_few = team.world.run("decisionping project set default --approver Ann --quorum 2").await;
    assert_says(too_few.stderr, "too few for this quorum");
    assert_says(team.world.run("decisionping person remove Ann").await.stderr, "Nobody may answer");
    let id = team.agent.ask("Anyone?", json!({})).await;
    assert_says(&team.agent.request_now(&id).await["next"], "Nobody may answer");
    assert_says(team.world.run("doctor decisionping").await.stdout, "Nobody may answer");

    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let form = owner.get(&project).await.form("/policy");
    assert_eq!(owner.submit(&format!("{project}/policy"), &form, &[("quorum", "1")]).await.status, 303);
    assert_eq!(owner.post(&format!("{project}/policy"), &[("quorum", "1")]).await.status, 303);
    assert_eq!(owner.answer(&id, APPROVE).await.status, 403);
}

#[tokio::test]
async fn an_unlinked_chat_is_warned_of_and_widens_nothing() {
    let (team, bot) = Team::with_telegram().await;
    for group in [GROUP, -200] {
        bot.link(&team.world, group, 1, "").await;
    }
    team.world
        .operate("project set default --chat 'Group 100' --escalate-after 60 --escalate-to 'Group 200'")
        .await;
    let chats = team.world.operate("chat list").await;
    let unlink = |index: usize| testkit::text(&chats[index]["id"]).to_owned();
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let unlinked = owner.post(&format!("/chats/{}/unlink", unlink(1)), &[]).await;
    assert_says(owner.follow(unlinked).await.body, "Requests reach no chat");
    let unlinked = team.world.run(&format!("decisionping chat unlink {}", unlink(2))).await;
    assert_says(unlinked.stderr, "Escalation reaches nobody");

    let page = owner.get(&project).await;
    assert!(page.body.contains("Requests reach no chat") && page.body.contains("Escalation reaches nobody"));
    let saved =
        owner.submit(&format!("{project}/policy"), &page.form("/policy"), &[("remind_after", "600")]).await;
    assert_says(owner.follow(saved).await.body, "A reminder every 10 minutes");
    assert_eq!(
        team.agent.request_now(&team.agent.ask("Where?", json!({})).await).await["deliveries"],
        json!([])
    );

    let own = owner.post(&format!("/chats/{}/unlink", unlink(0)), &[]).await;
    assert_says(owner.follow(own).await.body, "cannot answer in groups");
}
