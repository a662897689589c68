//! Answering in Slack.

use serde_json::json;
use testkit::slack::{FakeSlack, buttons};
use testkit::{assert_has, assert_says, text};

use super::Team;

async fn start() -> (Team, FakeSlack) {
    let mut world = crate::world();
    let slack = FakeSlack::start(&mut world).await;
    let team = Team::in_world(world).await;
    let code = team.world.operate("chat link").await;
    assert_says(slack.command("C1", "U1", &format!("start {}", text(&code["code"]))).await, "Linked");
    (team, slack)
}

#[tokio::test]
async fn buttons_and_forms_answer_and_the_outcome_replaces_them() {
    let (team, slack) = start().await;
    let id = team.agent.ask("<!channel> *ship* & <@U1>?", json!({})).await;
    let message = slack.message(&["<!channel> *ship* & <@U1>?"]).await;
    assert_eq!(message["text"], "&lt;!channel&gt; *ship* &amp; &lt;@U1&gt;?");
    slack.press(&message, "U9", "Approve").await;
    let told = slack.state.until("a refusal", |state| state.ephemeral.first().cloned()).await;
    assert!(told["user"] == "U9" && text(&told["text"]).contains("not linked"));
    slack.press(&message, "U1", "Reject with a reason…").await;
    slack.submit("U1", "Too risky").await;
    assert_has(
        &team.agent.settled(&id).await["answer"],
        json!({"approved": false, "text": "Too risky", "by": {"channel": "slack"}}),
    );
    assert!(buttons(&slack.message(&["ship", "Rejected by Olga"]).await).is_empty());

    let id = team.agent.ask("Name?", json!({"kind": "text"})).await;
    slack.press(&slack.message(&["Name?"]).await, "U1", "Write an answer…").await;
    assert_says(slack.command("C1", "U1", "pending").await, "Name?");
    slack.submit("U1", "Ada").await;
    assert_eq!(team.agent.settled(&id).await["answer"]["text"], "Ada");
}

#[tokio::test]
async fn the_longest_request_fits_slacks_limits() {
    let (team, slack) = start().await;
    let choices: Vec<_> = (0..20).map(|n| json!({"id": n.to_string(), "label": "😀".repeat(100)})).collect();
    let id = team
        .agent
        .ask(
            &"<".repeat(200),
            json!({"kind": "choice", "message": "ж".repeat(20_000), "choices": choices, "allowText": true}),
        )
        .await;
    team.delivery(&id, "sent").await;
    let messages = slack.state.read(|state| state.messages.clone());
    assert_eq!(json!(messages).to_string().matches('ж').count(), 20_000);
    let last = messages.last().unwrap();
    slack.press(last, "U1", text(&buttons(last)[19]["text"]["text"])).await;
    assert_eq!(team.agent.settled(&id).await["answer"]["choiceId"], "19");
}

#[tokio::test]
async fn errors_inside_200_replies_and_reconnects() {
    let (team, slack) = start().await;
    slack.state.update(|state| state.errors.extend(["ratelimited", "internal_error"]));
    let id = team.agent.ask("Retried", json!({})).await;
    let message = slack.message(&["Retried"]).await;
    slack.disconnect(true).await;
    slack.disconnect(false).await;
    slack.press(&message, "U1", "Approve").await;
    assert_eq!(team.agent.settled(&id).await["answer"]["approved"], true);

    slack.state.update(|state| state.errors.push_back("not_in_channel"));
    assert_says(team.delivery(&team.agent.ask("Refused", json!({})).await, "failed").await, "invite the app");
    assert!(!team.server.process.stderr().contains("-secret"));
}

#[tokio::test]
async fn a_press_is_acknowledged_in_time_while_the_database_is_busy() {
    let (team, slack) = start().await;
    let id = team.agent.ask("Busy", json!({})).await;
    team.delivery(&id, "sent").await;
    let lock = team.world.database.block_writes().await;
    slack.press(&slack.message(&["Busy"]).await, "U1", "Approve").await;
    drop(lock);
    assert_eq!(team.agent.settled(&id).await["answer"]["approved"], true);
}
