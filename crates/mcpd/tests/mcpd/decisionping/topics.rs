//! Notifications that replace one another.

use serde_json::json;
use testkit::telegram::Failure;
use testkit::text;

use super::OWNERS_CHAT;
use super::Team;

#[tokio::test]
async fn the_latest_of_a_topic_takes_the_place_of_the_one_before() {
    let (team, bot) = Team::with_telegram().await;
    let tell = async |title: &str| {
        team.agent.call("notify", json!({"title": title, "topic": "deploy"})).await["requestId"].take()
    };
    tell("Step 1").await;
    let first = bot.message(OWNERS_CHAT, "Step 1").await;
    let neighbour = team.server.api(&team.world.key_of_new("project", "other").await);
    neighbour.call("notify", json!({"title": "Theirs", "topic": "deploy"})).await;
    assert_ne!(bot.message(OWNERS_CHAT, "Theirs").await.id, first.id);

    bot.fail("editMessageText", None, usize::MAX, Failure::Status(502));
    let stuck = tell("Step 2").await;
    tell("Step 3").await;
    team.delivery(text(&stuck), "skipped").await;
    bot.state.update(|state| state.faults.clear());
    bot.edited(&first, "Step 3").await;
    assert_eq!(bot.messages_with("Step").len(), 1);

    bot.state.update(|state| state.messages.retain(|message| message.id != first.id));
    team.world.operate("notify 'Step 4' --topic deploy").await;
    let second = bot.message(OWNERS_CHAT, "Step 4").await;
    tell("Step 5").await;
    bot.edited(&second, "Step 5").await;
    let inbox = team.server.owner().await.get("/inbox").await.body;
    assert!(inbox.contains("Step 5") && inbox.contains("Theirs") && !inbox.contains("Step 4"));
}
