//! What each release stored, written by `cargo xtask fixture`, must open whole.

use serde_json::{Value, json};
use testkit::telegram::FakeBot;
use testkit::{assert_has, text};

#[tokio::test]
async fn every_released_database_opens_whole() {
    for release in crate::releases() {
        let mut world = crate::world();

        let read = |file| std::fs::read_to_string(release.join(file)).unwrap();
        let expected: Value = if world.database.is_postgres() {
            world.database.execute(&read("postgres.sql")).await;
            serde_json::from_str(&read("postgres.json")).unwrap()
        } else {
            std::fs::copy(release.join("decisionping.db"), world.database.sqlite_file()).unwrap();
            serde_json::from_str(&read("sqlite.json")).unwrap()
        };
        for (command, listing) in expected["listings"].as_object().unwrap() {
            assert_has(&world.run(&format!("{command} --json")).await.exits(0).json(), listing.clone());
        }
        // The fixture's webhook is at a public name, so it goes before anything is settled.
        world.database.execute("DELETE FROM dp_webhooks").await;
        let bot = FakeBot::telegram(&mut world).await;
        let server = world.serve("decisionping").await;
        let agent = server.api(text(&expected["apiKey"]));
        assert_has(&agent.get("/api/v1/requests").await.1["requests"], expected["requests"].clone());

        let gate =
            async || agent.post("/api/v1/gates", json!({"fingerprint": "f", "title": "Gate?"})).await.1;
        server.owner().await.answer(text(&gate().await["requestId"]), &[("decision", "approve")]).await;
        assert_eq!(gate().await["state"], "granted");

        agent.ask("New?", json!({})).await;
        let mut old_message = bot.message(1, "New?").await;
        old_message.id = expected["button"]["message"].as_i64().unwrap();
        bot.press_data(&old_message, 1, text(&expected["button"]["reject"])).await;
        assert_eq!(agent.settled(text(&expected["button"]["request"])).await["answer"]["approved"], false);
    }
}
