//! Answering in Slack.

use serde_json::json;
use testkit::slack::{FakeSlack, buttons};
use testkit::{assert_has, assert_says, text};
use tokio::io::AsyncBufReadExt;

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
    slack.state.update(|state| state.lacks_file_scope = true);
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

#[tokio::test]
async fn a_link_from_any_direct_conversation_goes_to_the_apps_own() {
    let (team, slack) = start().await;
    assert_says(slack.command("D7", "U2", "start wrongcode").await, "wrong");
    assert!(slack.state.read(|state| state.messages.is_empty()));
    let code = team.world.operate("chat link --person Bo").await;
    assert_says(slack.command("D7", "U2", &format!("start {}", text(&code["code"]))).await, "Linked");
    let id = team.agent.ask("Reachable?", json!({})).await;
    let is_it = |message: &&serde_json::Value| message["channel"] == "DU2" && message["text"] == "Reachable?";
    let message = slack.state.until("the question", |state| state.messages.iter().find(is_it).cloned()).await;
    slack.press(&message, "U2", "Approve").await;
    assert_eq!(team.agent.settled(&id).await["answer"]["by"]["name"], "Bo");
}

#[tokio::test]
async fn words_that_answer_nothing_are_told_so_and_a_late_form_stays_open() {
    let (team, slack) = start().await;
    slack.event(json!({"type": "message", "channel": "DU1", "bot_id": "B1", "text": "our own"})).await;
    slack.event(json!({"type": "message", "channel": "DU1", "user": "U1", "text": "yes"})).await;
    slack.event(json!({"type": "app_mention", "channel": "C1", "user": "U1", "text": "<@B1> yes"})).await;
    let told = slack.state.until("two responses", |state| Some(state.ephemeral.get(..2)?.to_vec())).await;
    assert!(told.iter().all(|told| told["user"] == "U1" && text(&told["text"]).contains("answered nothing")));

    let id = team.agent.ask("Name?", json!({"kind": "text"})).await;
    slack.press(&slack.message(&["Name?"]).await, "U1", "Write an answer…").await;
    slack.state.until("the form", |state| state.views.first().map(drop)).await;
    team.agent.call("cancel_request", json!({"requestId": id})).await;
    let refusal = slack.submit("U1", "A long answer").await;
    assert_eq!(refusal["response_action"], "errors");
    assert_says(&refusal["errors"], "already settled");
}

#[tokio::test]
async fn the_socket_goes_through_the_proxy() {
    let mut world = crate::plain_world();
    let slack = FakeSlack::start(&mut world).await;
    let proxy = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let socket = slack.state.update(|state| {
        state.socket_url = state.socket_url.replace("ws:", "wss:");
        state.socket_url.split('/').nth(2).unwrap().to_owned()
    });
    let _server = world
        .with("HTTPS_PROXY", &format!("http://{}", proxy.local_addr().unwrap()))
        .serve("decisionping")
        .await;
    let (connection, _) = tokio::time::timeout(testkit::PATIENCE, proxy.accept()).await.unwrap().unwrap();
    let request = tokio::io::BufReader::new(connection).lines().next_line().await.unwrap().unwrap();
    assert_eq!(request, format!("CONNECT {socket} HTTP/1.1"));
}
