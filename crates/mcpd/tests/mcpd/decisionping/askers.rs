//! Who asked, and what becomes of a wait when its key is revoked.

use serde_json::json;
use testkit::{assert_has, assert_says, text};

use super::{OWNERS_CHAT, Team};

#[tokio::test]
async fn a_request_says_which_key_and_client_asked() {
    let (team, bot) = Team::with_telegram().await;
    let unlabelled = team.world.key().await;
    let (_, by_rest) =
        team.server.api(&unlabelled).post("/api/v1/requests", json!({"title": "A", "kind": "text"})).await;
    assert_eq!(by_rest["askedBy"], json!({"key": unlabelled[..10]}));

    let remote = crate::plain_world().with("DECISIONPING_URL", &team.server.url);
    for world in [&remote, &team.world] {
        let mut client = world.with("DECISIONPING_API_KEY", &team.key).stdio("decisionping");
        let name = json!({"name": "агент <b>", "version": "1"});
        client
            .request(
                "initialize",
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": name}),
            )
            .await;
        let asked = client.call("ask_user", json!({"title": "Whose?", "kind": "text"})).await;
        assert_eq!(asked["askedBy"], json!({"key": "First key", "agent": "агент <b>"}));
        assert_eq!(team.agent.request_now(text(&asked["requestId"])).await["askedBy"], asked["askedBy"]);
    }
    bot.message(OWNERS_CHAT, "Asked with the key “First key”, by a client that calls itself “агент <b>”")
        .await;
    assert_says(team.server.owner().await.get("/inbox").await.body, "calls itself “агент &#60;b&#62;”");
    let claimed = json!({"title": "T", "kind": "text", "agent": "root"});
    assert_eq!(team.agent.try_call("ask_user", claimed).await.unwrap_err()["field"], "agent");
}

#[tokio::test]
async fn every_wait_ends_with_its_key_and_its_questions_are_marked() {
    let (team, bot) = Team::with_telegram().await;
    let key = team.world.operate("key create --project default --label ci").await;
    let (secret, doomed) = (text(&key["apiKey"]), team.server.api(text(&key["apiKey"])));
    let (own, others) = (doomed.ask("Own", json!({})).await, team.agent.ask("Another's", json!({})).await);
    let message = bot.message(OWNERS_CHAT, "Own").await;
    let (waits, survivor) =
        ([doomed.try_park(&own).await, doomed.try_park(&others).await], team.agent.park(&own).await);
    let remote = crate::plain_world().with("DECISIONPING_URL", &team.server.url);
    let commands = [&remote, &team.world]
        .map(|world| world.with("DECISIONPING_API_KEY", secret))
        .map(|world| (world.start("decisionping ask Go?"), world));
    for (command, _) in &commands {
        command.word_after("Waiting for an answer to ").await;
    }

    team.world.operate(&format!("key revoke {}", text(&key["id"]))).await;
    for wait in waits {
        assert_eq!(wait.await.unwrap_err()["code"], "unauthorized");
    }
    for (command, _) in commands {
        command.finish().await.fails_with("revoked");
    }
    assert_says(
        team.server.owner().await.get("/inbox").await.body,
        "The key that asked this has been revoked",
    );
    bot.press(&bot.edited(&message, "the revoked key “ci”").await, 1, "Approve").await;
    assert_has(&survivor.await, json!({"status": "answered", "askedBy": {"key": "ci", "keyRevoked": true}}));
}

#[tokio::test]
async fn an_archived_projects_agent_is_told_so() {
    let team = Team::start().await;
    let archive = format!("{}/archive", team.project_page().await);
    let mut owner = team.server.owner().await;
    owner.post(&archive, &[("archived", "true")]).await;
    assert_says(team.agent.get("/api/v1/requests").await.1, "is archived");
    team.world
        .with("DECISIONPING_API_KEY", &team.key)
        .run("decisionping ask T")
        .await
        .fails_with("is archived");
    assert!(!owner.get(&team.project_page().await).await.body.contains("Create key"));
}

#[tokio::test]
async fn ask_says_when_nobody_can_be_notified() {
    crate::plain_world().start("decisionping ask T").word_after("nobody can be notified: ").await;
    let (team, bot) = Team::with_telegram().await;
    bot.state.update(|state| state.blocked.insert(OWNERS_CHAT));
    team.world
        .start("decisionping ask T --external-id ''")
        .word_after("nobody has been notified (User 1: ")
        .await;
}
