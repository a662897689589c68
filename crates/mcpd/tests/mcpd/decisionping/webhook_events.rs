//! Which events a webhook gets.

use serde_json::{Value, json};
use testkit::receiver::Receiver;
use testkit::{assert_has, assert_says, text};

use super::Team;

#[tokio::test]
async fn a_webhook_gets_the_events_that_it_chose() {
    let team =
        Team::in_world(crate::world().with("MCPD_DECISIONPING__WEBHOOKS__ALLOW_PRIVATE", "true")).await;
    let (usual, chosen) = (Receiver::start(&[]).await, Receiver::start(&[]).await);
    team.world.operate(&format!("webhook add {} --project default", usual.served.url)).await;
    let hook = team
        .world
        .operate(&format!(
            "webhook add {} --project default --event request.created --event request.answered",
            chosen.served.url
        ))
        .await;
    assert_says(
        team.world
            .run("decisionping webhook add http://localhost:9 --project default --event made")
            .await
            .exits(2)
            .stderr,
        "request.created",
    );
    let post = async |receiver: &Receiver, index| {
        serde_json::from_str::<Value>(&receiver.post(index).await.1).unwrap()
    };

    let id = team.agent.ask("First", json!({"message": "Why", "externalId": "x"})).await;
    let created = json!({"type": "request.created", "data": {"requestId": id, "status": "pending", "question": {"message": "Why"}}});
    assert_has(&post(&chosen, 0).await, created.clone());
    team.agent.ask("First", json!({"message": "Why", "externalId": "x"})).await;
    team.agent.call("cancel_request", json!({"requestId": id})).await;
    assert_eq!(post(&usual, 0).await["type"], "request.cancelled");
    let log = team.world.operate(&format!("webhook log {}", text(&hook["id"]))).await;
    assert_has(&log, json!([{"requestId": id}]));
    team.world.operate(&format!("webhook resend {}", text(&log[0]["id"]))).await;
    assert_has(&post(&chosen, 1).await, created);
}
