//! Whose language counts, and that stored things are worded when they are shown.

use std::path::Path;

use reqwest::Method;
use serde_json::json;
use testkit::{Browser, assert_says, check_locales, text};

use super::{GROUP, OWNERS_CHAT, Team};

async fn page_in(browser: &mut Browser, wanted: &str, path: &str) -> String {
    browser.send(browser.request(Method::GET, path).header("accept-language", wanted)).await.body
}

#[test]
fn every_message_is_in_every_language_with_the_same_arguments() {
    for name in ["bayze", "decisionping", "web-ui"] {
        check_locales(&Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name));
    }
}

#[tokio::test]
async fn a_page_follows_its_person_then_the_browser_then_the_workspace() {
    let team = Team::start().await;
    let (mut owner, mut stranger) = (team.server.owner().await, Browser::new(&team.server.url));
    let language = async |browser: &mut Browser, wanted, path| {
        page_in(browser, wanted, path).await.split('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(language(&mut owner, "de", "/inbox").await, "en");
    owner.post("/workspace/language", &[("language", "zh-CN")]).await;
    assert_eq!(language(&mut owner, "de", "/inbox").await, "zh-CN");
    assert_eq!(language(&mut stranger, "de", "/login").await, "zh-CN");
    assert_eq!(language(&mut owner, "de, ru-RU;q=0.8", "/inbox").await, "ru");
    owner.post("/account/language", &[("language", "en")]).await;
    assert_eq!(language(&mut owner, "ru", "/inbox").await, "en");
    team.world.operate("person set Olga --language auto").await;
    assert_eq!(language(&mut owner, "ru", "/requests/none").await, "ru");
}

#[tokio::test]
async fn a_chat_follows_its_account_with_the_same_commands_and_agents_still_read_english() {
    let (team, bot) = Team::with_telegram().await;
    bot.link(&team.world, GROUP, 1, "").await;
    team.world.operate("workspace set default --language zh-CN").await;
    let russian = || json!({"from": {"id": 1, "is_bot": false, "language_code": "ru"}});
    bot.say_with(OWNERS_CHAT, 1, "/help", russian());
    bot.message(OWNERS_CHAT, "/pending: ").await;
    let id = team.agent.ask("Deploy?", json!({"kind": "confirmation"})).await;
    let (private, group) = (bot.message(OWNERS_CHAT, "Deploy?").await, bot.message(GROUP, "Deploy?").await);
    assert_eq!([&private.buttons[0].0, &group.buttons[0].0], ["Одобрить", "批准"]);
    assert_says(&private.text, &format!("/approve {} ", private.reference()));

    bot.press_data(&private, 1, &private.buttons[2].1).await;
    let prompt = bot.message(OWNERS_CHAT, "Причина отклонения ref").await;
    team.world.database.execute("DELETE FROM dp_messages WHERE role = 'reason_prompt'").await;
    bot.reply_with(&prompt, 1, "Рано", russian());
    let settled = team.agent.settled(&id).await;
    assert_eq!((&settled["answer"]["approved"], text(&settled["answer"]["text"])), (&json!(false), "Рано"));
    assert!(text(&settled["next"]).is_ascii());
    bot.edited(&group, "拒绝").await;
    assert_says(team.world.operate("audit").await, "Rejected via telegram");
}

#[tokio::test]
async fn events_delivery_errors_and_refusals_are_worded_when_shown_and_older_ones_still_read() {
    let (team, bot) = Team::with_telegram().await;
    let mut owner = team.server.owner().await;
    let change = json!({"chat": {"id": OWNERS_CHAT}, "new_chat_member": {"status": "kicked"}});
    bot.state.update(|state| state.push("my_chat_member", change));
    testkit::eventually("a disabled chat", async || {
        team.world.operate("chat list").await[0].get("error").map(drop)
    })
    .await;
    let id = team.agent.ask("Deploy?", json!({"kind": "confirmation"})).await;
    owner.answer(&id, super::APPROVE).await;
    team.world.operate("project set default --remind-after 1260").await;
    let (path, english) = (
        format!("/requests/{id}"),
        ["the bot was blocked", "Approved via web", "A reminder every 21 minutes"],
    );
    assert_says(&team.delivery(&id, "failed").await["error"], english[0]);
    let mut shown = async |wanted| {
        page_in(&mut owner, wanted, &path).await + &page_in(&mut owner, wanted, "/audit").await
    };
    let (in_english, in_russian) = (shown("en").await, shown("ru").await);
    assert!(english.iter().all(|words| in_english.contains(words) && !in_russian.contains(words)));
    assert_says(in_russian, "21 минут");

    for phrase in ["NULL", r#"'{"id":"from-a-newer-release"}'"#] {
        team.world
            .database
            .execute(&format!(
                "UPDATE dp_events SET phrase = {phrase}; UPDATE dp_outbox SET error_phrase = {phrase}"
            ))
            .await;
        let older = shown("ru").await;
        assert!(english.iter().all(|words| older.contains(words)));
    }
    let refused =
        owner.send(owner.form("/projects", &[("name", "default")]).header("accept-language", "zh")).await;
    assert!(
        refused.status == 409 && refused.body.contains("已存在") && !refused.body.contains("exists already")
    );
}
