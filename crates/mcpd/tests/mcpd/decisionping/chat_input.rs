//! A chat drops nothing in silence.

use serde_json::json;
use testkit::telegram::FakeBot;
use testkit::{assert_says, eventually, text};

use super::{GROUP, OWNERS_CHAT, Team};

#[tokio::test]
async fn what_cannot_be_an_answer_is_told_so() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 1, "").await;
    let id = team.agent.ask("Name?", json!({"kind": "text"})).await;
    let cases = [
        (json!({"text": null, "voice": {"duration": 3}}), "only text"),
        (json!({"text": null, "photo": [{}], "caption": "this one"}), "only text"),
        (json!({"forward_origin": {"type": "user"}}), "forwarded"),
        (json!({"edit_date": 1}), "editing"),
    ];
    // The group's own talk is none of the bot's business.
    bot.say_with(GROUP, 1, "", json!({"text": null, "sticker": {}}));
    for chat in [OWNERS_CHAT, GROUP] {
        let question = bot.message(chat, "Name?").await;
        for (told, (more, cause)) in cases.iter().enumerate() {
            bot.reply_with(&question, 1, "Ada", more.clone());
            let response = async || {
                bot.messages_with("answered nothing").into_iter().filter(|m| m.chat == chat).nth(told)
            };
            assert_says(eventually(cause, response).await.text, cause);
        }
    }
    assert_eq!(bot.messages_with("answered nothing").len(), 2 * cases.len());
    assert_eq!(team.agent.request_now(&id).await["status"], "pending");
}

#[tokio::test]
async fn the_commands_that_are_printed_work_in_a_group() {
    let (team, bot) = Team::with_telegram().await;
    bot.state.update(|state| state.privacy_mode = true);
    let printed = team.world.run("decisionping chat link").await.stderr;
    let command = printed.split('`').find(|part| part.starts_with("/start@")).unwrap();
    assert_says(bot.converse(GROUP, 1, command).await, "Linked");
    assert_says(team.server.owner().await.post("/chats/code", &[]).await.body, "/start@fake_bot ");
    assert_says(bot.converse(GROUP, 1, "/help@fake_bot").await, "/pending@fake_bot:");
    for chat in [GROUP, OWNERS_CHAT] {
        let id = team.agent.ask(&format!("In {chat}?"), json!({})).await;
        let card = bot.message(chat, &format!("In {chat}?")).await.text;
        bot.say(chat, 1, card.split_once("Or send ").unwrap().1.split_once(" or ").unwrap().0);
        assert_eq!(team.agent.settled(&id).await["answer"]["approved"], true);
    }
}

#[tokio::test]
async fn doctor_finds_a_webhook_that_takes_the_answers() {
    let mut world = crate::plain_world();
    let bot = FakeBot::telegram(&mut world).await;
    bot.state.update(|state| state.webhook = "https://old.example/hook-secret".into());
    let found = world.run("doctor decisionping").await.exits(1).stdout;
    assert!(found.contains("has a webhook set") && !found.contains("hook-secret"), "{found}");
}

#[tokio::test]
async fn a_chat_that_is_gone_is_disabled_until_a_test_gets_through() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let test = format!("/chats/{}/test", text(&team.world.operate("chat list").await[0]["id"]));
    for cause in ["chat not found", "message thread not found"] {
        bot.state.update(|state| state.gone.insert(OWNERS_CHAT, cause));
        team.delivery(&team.agent.ask("Lost", json!({})).await, "failed").await;
        let missed = team.agent.call("ask_user", json!({"title": cause, "kind": "text"})).await;
        assert_says(&missed["deliveries"][0]["error"], cause);

        bot.state.update(|state| state.gone.clear());
        let sent = owner.post(&test, &[]).await;
        team.delivery(sent.location().trim_start_matches("/requests/"), "sent").await;
        team.delivery(text(&missed["requestId"]), "sent").await;
    }
}
