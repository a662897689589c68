//! Answering in Telegram and WWChat.

use serde_json::json;
use testkit::telegram::{Failure, FakeBot, TOKEN};
use testkit::{Browser, OWNER, PASSWORD, assert_has, assert_says, eventually, text};

use super::{GROUP, OWNERS_CHAT, Team};

#[tokio::test]
async fn a_press_settles_the_request_and_every_copy_shows_it() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 2, "--person Bo").await;
    let literal = "<b>*a_b*</b> & [x](y) `z` \\ привет 你好 😀";
    let id = team.agent.ask(literal, json!({"message": literal})).await;
    let copies = [
        bot.message(OWNERS_CHAT, &format!("{literal}\n\n{literal}")).await,
        bot.message(GROUP, literal).await,
    ];
    assert_eq!(bot.press(&copies[1], 2, "Approve").await, "Approved by Bo");
    assert_has(
        &team.agent.settled(&id).await["answer"],
        json!({"approved": true, "by": {"name": "Bo", "channel": "telegram"}}),
    );
    for copy in &copies {
        let edited = bot.edited(copy, "Approved by Bo").await;
        assert!(edited.buttons.is_empty() && edited.text.starts_with(literal));
    }

    let id = team.agent.ask("Moot", json!({})).await;
    let message = bot.message(OWNERS_CHAT, "Moot").await;
    team.agent.call("cancel_request", json!({"requestId": id})).await;
    bot.edited(&message, "Cancelled").await;
}

#[tokio::test]
async fn the_longest_request_arrives_whole_with_its_buttons_last() {
    let (team, bot) = Team::with_telegram().await;
    bot.fail("sendDocument", None, 1, Failure::Status(400));
    let message: String = "😀я<中".chars().cycle().take(20_000).collect();
    let choices: Vec<_> = (10..30)
        .map(|n| json!({"id": format!("{}{n}", "😀".repeat(98)), "label": format!("{}{n}", "ж".repeat(98))}))
        .collect();
    let id = team.agent.ask("Long", json!({"kind": "choice", "message": message, "choices": choices})).await;
    team.delivery(&id, "sent").await;
    let parts = bot.messages_with(" · part ");
    assert_eq!(
        parts.iter().flat_map(|part| part.text.chars()).filter(|c| "😀я<中".contains(*c)).collect::<String>(),
        message
    );
    let (last, earlier) = parts.split_last().unwrap();
    assert!(earlier.iter().all(|part| part.buttons.is_empty()));
    bot.press(last, 1, text(&choices[19]["label"])).await;
    assert_eq!(team.agent.settled(&id).await["answer"]["choiceId"], choices[19]["id"]);
    bot.edited(last, "Answered by Olga").await;
}

#[tokio::test]
async fn strangers_and_forged_presses_change_nothing() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 1, "").await;
    team.world.operate("workspace create other").await;
    bot.link(&team.world, 3, 3, "--workspace other --person Cy").await;
    let ids = [team.agent.ask("First", json!({})).await, team.agent.ask("Second", json!({})).await];
    let (first, second) = (bot.message(GROUP, "First").await, bot.message(GROUP, "Second").await);
    let approve = first.data("Approve");

    assert_says(bot.press(&first, 9, "Approve").await, "not linked");
    assert_says(bot.press(&first, 3, "Approve").await, "not linked");
    assert_says(bot.press_data(&bot.message(3, "Linked").await, 3, approve).await, "no such request");
    for forged in [
        "",
        "a:",
        "a:zzzzzzzz",
        &format!("a:{}", ids[0]),
        &approve.replace("a:", "c0:"),
        second.data("Approve"),
        "a:\0",
    ] {
        assert!(!bot.press_data(&first, 1, forged).await.contains("Approved"), "{forged}");
    }
    bot.say_with(GROUP, 1, &format!("/approve {}", first.reference()), json!({"sender_chat": {"id": GROUP}}));
    bot.message(GROUP, "anonymous").await;
    for id in ids {
        assert_eq!(team.agent.request_now(&id).await["status"], "pending");
    }
    assert!(bot.messages_with("First").iter().all(|message| message.chat != 3));
}

#[tokio::test]
async fn link_codes_work_once_in_time_and_within_their_rights() {
    let (team, bot) = Team::with_telegram().await;
    let start = async |options: &str| {
        format!("/start {}", text(&team.world.operate(&format!("chat link {options}")).await["code"]))
    };
    let code = start("--person Bo").await;
    assert_says(bot.converse(OWNERS_CHAT, 1, &code).await, "already linked to someone else");
    assert_says(bot.converse(GROUP, 2, &code.replace("/start", "/start@fake_bot")).await, "You answer as Bo");
    assert_says(bot.converse(5, 5, &code).await, "used or expired");
    let code = start("--person Cy").await;
    team.world.database.execute("UPDATE dp_tokens SET expires_at = expires_at - 900000").await;
    assert_says(bot.converse(5, 5, &code).await, "used or expired");
    team.world.operate("workspace create other").await;
    assert_says(bot.converse(GROUP, 6, &start("--workspace other").await).await, "another workspace");

    let mut approver = team.server.owner().await.invite("approver", "di").await;
    let page = approver.post("/chats/code", &[]).await;
    assert_says(&page.body, "https://t.me/fake_bot?start=");
    let code = page.between("class=\"copy\">", "<");
    assert_says(bot.converse(-200, 7, &code).await, "Only an admin");
    assert_says(bot.converse(GROUP, 7, &code).await, "You answer as di");
    let chats = team.world.operate("chat list").await;
    assert_has(&chats, json!([{"people": ["Olga"]}, {"people": ["Olga", "Bo", "di"]}]));

    team.agent.ask("Before", json!({})).await;
    let message = bot.message(GROUP, "Before").await;
    team.world.operate(&format!("chat unlink {}", text(&chats[1]["id"]))).await;
    assert_says(bot.press(&message, 2, "Approve").await, "no such request");
}

#[tokio::test]
async fn text_binds_by_reply_and_never_by_order() {
    let (team, bot) = Team::with_telegram().await;
    let ids = [
        team.agent.ask("Name?", json!({"kind": "text"})).await,
        team.agent.ask("Path?", json!({"kind": "text"})).await,
    ];
    let messages = [bot.message(OWNERS_CHAT, "Name?").await, bot.message(OWNERS_CHAT, "Path?").await];
    assert_says(bot.converse(OWNERS_CHAT, 1, "bare text").await, "answered nothing");
    assert_says(
        bot.converse(OWNERS_CHAT, 1, "/pending").await,
        &format!("{}: Path?", messages[1].reference()),
    );
    bot.reply(&messages[1], 1, "/srv/app");
    assert_eq!(team.agent.settled(&ids[1]).await["answer"]["text"], "/srv/app");
    assert_eq!(team.agent.request_now(&ids[0]).await["status"], "pending");
    bot.say(OWNERS_CHAT, 1, &format!("/answer {} Ada L.", messages[0].reference()));
    assert_eq!(team.agent.settled(&ids[0]).await["answer"]["text"], "Ada L.");
}

#[tokio::test]
async fn a_confirmation_takes_a_reason_but_no_written_yes() {
    let (team, bot) = Team::with_telegram().await;
    let id = team.agent.ask("Drop it?", json!({})).await;
    let message = bot.message(OWNERS_CHAT, "Drop it?").await;
    bot.reply(&message, 1, "yes");
    bot.message(OWNERS_CHAT, "Approve or Reject alone").await;
    bot.press(&message, 1, "Reject with a reason…").await;
    bot.reply(&bot.message(OWNERS_CHAT, "your reason").await, 1, "Not on Friday");
    assert_has(&team.agent.settled(&id).await["answer"], json!({"approved": false, "text": "Not on Friday"}));
    bot.edited(&message, "Rejected by Olga\n“Not on Friday”").await;
}

#[tokio::test]
async fn a_late_press_shows_the_real_outcome_even_if_it_cannot_be_acknowledged() {
    let (team, bot) = Team::with_telegram().await;
    let id = team.agent.ask("Late", json!({})).await;
    let message = bot.message(OWNERS_CHAT, "Late").await;
    bot.fail("editMessageText", None, 1, Failure::Status(400));
    team.world.operate(&format!("answer {id} --reject")).await;
    bot.state.until("the edit to fail", |state| (state.faults[0].times == 0).then_some(())).await;
    bot.fail("answerCallbackQuery", None, 1, Failure::Status(400));
    bot.send_press(&message, 1, message.data("Approve"));
    bot.message(OWNERS_CHAT, "already settled. Rejected by Olga").await;
    assert!(bot.edited(&message, "Rejected").await.buttons.is_empty());
    assert_eq!(team.agent.request_now(&id).await["answer"]["approved"], false);
}

#[tokio::test]
async fn a_forum_topic_linked_later_gets_what_is_still_pending() {
    let (team, bot) = Team::with_telegram().await;
    let settled = team.agent.ask("Settled", json!({})).await;
    team.world.operate(&format!("answer {settled} --approve")).await;
    team.agent.ask("Open", json!({})).await;
    let code = team.world.operate("chat link").await;
    bot.say_with(
        GROUP,
        1,
        &format!("/start {}", text(&code["code"])),
        json!({"is_topic_message": true, "message_thread_id": 7}),
    );
    assert_eq!(bot.message(GROUP, "Open").await.thread, Some(7));
    assert!(bot.messages_with("Settled").iter().all(|message| message.chat != GROUP));
}

#[tokio::test]
async fn wwchat_works_with_string_ids_and_without_edits() {
    let mut world = crate::world();
    let bot = FakeBot::wwchat(&mut world).await;
    let team = Team::in_world(world).await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    let id = team.agent.ask("Press", json!({})).await;
    bot.press(&bot.message(OWNERS_CHAT, "Or send /approve").await, 1, "Approve").await;
    assert_eq!(team.agent.settled(&id).await["answer"]["by"]["channel"], "wwchat");
    bot.message(OWNERS_CHAT, "Press\n\nApproved by Olga").await;

    let id = team.agent.ask("Write", json!({"kind": "text"})).await;
    team.delivery(&id, "sent").await;
    bot.reply(&bot.message(OWNERS_CHAT, "Write").await, 1, "done");
    assert_eq!(team.agent.settled(&id).await["answer"]["text"], "done");
    let id = team
        .agent
        .ask(
            "Pick",
            json!({"kind": "choice", "choices": [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]}),
        )
        .await;
    bot.say(OWNERS_CHAT, 1, &format!("/choose {} 2", bot.message(OWNERS_CHAT, "Pick").await.reference()));
    assert_eq!(team.agent.settled(&id).await["answer"]["choiceId"], "b");
}

#[tokio::test]
async fn stdio_then_setup_then_the_web_is_one_person_with_one_history() {
    let mut world = crate::world();
    let bot = FakeBot::telegram(&mut world).await;
    let without_bot = world.with("DECISIONPING_TELEGRAM_TOKEN", "");
    let id = without_bot
        .stdio("decisionping")
        .call("ask_user", json!({"title": "Early", "kind": "confirmation"}))
        .await["requestId"]
        .take();

    without_bot.run_with_input("decisionping setup", "1:wrong\n").await.fails_with("401");
    let mut setup = without_bot.start("decisionping setup");
    setup.write(format!("{TOKEN}\n")).await;
    bot.say(OWNERS_CHAT, 1, &format!("/start {}", setup.word_after("/start ").await));
    let finished = setup.finish().await.exits(0);
    assert_has(&finished.json()["mcpServers"]["decisionping"], json!({"args": ["stdio", "decisionping"]}));
    assert!(!format!("{finished:?}").contains(TOKEN) && bot.messages_with("is set up").len() == 1);

    let mut client = world.stdio("decisionping");
    bot.press(&bot.message(OWNERS_CHAT, "Early").await, 1, "Approve").await;
    assert_eq!(client.call("wait_for_response", json!({"requestId": id})).await["answer"]["approved"], true);
    client.close().await;

    let server = world.with("MCPD_METRICS_TOKEN", "m").serve("decisionping").await;
    let (token, mut browser) = (server.process.word_after("token=").await, Browser::new(&server.url));
    browser
        .post("/setup", &[("token", &token), ("email", OWNER), ("password", PASSWORD), ("name", "Olga")])
        .await;
    assert_says(browser.get("/history").await.body, "Early");
    assert_has(&world.operate("person list").await, json!([{"name": "Olga", "role": "owner"}]));
    assert_has(&world.operate("chat list").await, json!([{"people": ["Olga"]}]));
    assert_eq!(world.operate("workspace list").await, json!([{"workspace": "default"}]));
    let bot_up = async || {
        server.api("m").metric("mcpd_decisionping_bot_up{channel=\"telegram\"}").await.filter(|up| *up == 1.0)
    };
    eventually("a healthy bot", bot_up).await;
    assert_says(world.run("doctor decisionping").await.exits(0).stdout, "@fake_bot is being listened to");
}
