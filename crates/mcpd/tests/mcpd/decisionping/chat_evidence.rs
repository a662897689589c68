//! Files, long messages, code and dialogs in chats.

use serde_json::{Value, json};
use testkit::slack::FakeSlack;
use testkit::telegram::{Failure, FakeBot};
use testkit::{assert_has, assert_says, text};

use super::Team;
use super::{OWNERS_CHAT, png};

const PUBLIC: &str = "https://approvals.example.com";

fn public_world() -> testkit::World {
    crate::world().with("MCPD_HTTP__PUBLIC_URL", PUBLIC)
}

async fn with_bot(is_telegram: bool) -> (Team, FakeBot) {
    let mut world = public_world();
    let bot =
        if is_telegram { FakeBot::telegram(&mut world).await } else { FakeBot::wwchat(&mut world).await };
    let team = Team::in_world(world).await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    (team, bot)
}

/// As much of everything as a question can have.
fn largest(message_size: usize) -> Value {
    let name = |n| format!("{n:02}{}", "😀".repeat(98));
    let field = |n| json!({"id": name(n), "label": name(n), "type": "text", "default": "😀".repeat(2000)});
    let files: Vec<_> = (0..10).map(|n| json!({"name": name(n).repeat(2), "text": "x"})).collect();
    let message: String =
        "```\n😀\n```\nhttps://example.com/a\n".chars().cycle().take(message_size).collect();
    json!({"message": message, "fields": (0..20).map(field).collect::<Vec<_>>(), "attachments": files, "to": ["Olga"], "expiresInSeconds": 600})
}

#[tokio::test]
async fn telegram_gets_real_files_and_one_card_for_a_long_plan() {
    let (team, bot) = with_bot(true).await;
    let plan = format!("Plan 😀:\n```\n{}```\nThe end", "+ add a server\n".repeat(1300));
    let files = json!([{"name": "план.diff", "text": "+a"}, team.attachment("shot.png", png(800, 600)).await, team.attachment("tall.png", png(400, 9700)).await]);
    let id = team.agent.ask("Apply?", json!({"message": plan, "attachments": files})).await;
    let card = bot.message(OWNERS_CHAT, "Apply?").await;
    let sent = bot.state.read(|state| state.files.clone());
    let kinds: Vec<_> = sent.iter().map(|file| (file.name.as_str(), file.is_photo)).collect();
    assert_eq!(
        kinds,
        [("план.diff", false), ("shot.png", true), ("tall.png", false), ("message.txt", false)]
    );
    assert!(sent[1].bytes == png(800, 600) && sent[3].bytes == plan.as_bytes());
    assert!(card.code[0].starts_with("+ add a server\n") && !card.text.contains("```"));
    for shown in [
        "(19.5 KB) is in message.txt",
        "Sent with this: план.diff (2 bytes)",
        "Asked with the key",
        &format!("{PUBLIC}/requests/{id}"),
    ] {
        assert_says(&card.text, shown);
    }
    bot.press(&card, 1, "Approve").await;
    assert_says(bot.edited(&card, "Approved by Olga").await.text, "is in message.txt");
    assert_eq!((bot.messages_with(" · ref ").len(), bot.state.read(|state| state.files.len())), (1, 4));
}

#[tokio::test]
async fn a_chat_that_cannot_have_a_file_is_told_so_and_gets_the_whole_message() {
    for is_telegram in [true, false] {
        let (team, bot) = with_bot(is_telegram).await;
        bot.fail("sendDocument", None, usize::MAX, Failure::Status(413));
        let message = format!("{}The end", "a line\n".repeat(1000));
        let id = team
            .agent
            .ask("Apply?", json!({"message": message, "attachments": [{"name": "plan.diff", "text": "+a"}]}))
            .await;
        let card = bot.message(OWNERS_CHAT, "The end").await;
        assert!(card.text.starts_with("Apply?") && !card.buttons.is_empty());
        for shown in
            ["Could not be sent here", "plan.diff", "Asked with the key", &format!("{PUBLIC}/requests/{id}")]
        {
            assert_says(&card.text, shown);
        }
        assert_eq!(
            bot.messages_with(" · ref ")
                .iter()
                .map(|part| part.text.matches("a line").count())
                .sum::<usize>(),
            1000
        );
    }
}

#[tokio::test]
async fn the_largest_question_fits_telegram() {
    let (team, bot) = with_bot(true).await;
    for (language, cancelled) in [("en", "Cancelled"), ("ru", "тмен"), ("zh-CN", "取消")] {
        team.world.operate(&format!("workspace set default --language {language}")).await;
        for size in [700, 4000, 20_000] {
            let id = team.agent.ask(&"😀".repeat(200), largest(size)).await;
            team.delivery(&id, "sent").await;
            let card = bot.message(OWNERS_CHAT, &id).await;
            assert_says(&card.text, "/values ");
            team.agent.call("cancel_request", json!({"requestId": id, "reason": "😀".repeat(4000)})).await;
            bot.edited(&card, cancelled).await;
        }
    }
}

#[tokio::test]
async fn slack_gets_files_code_links_and_a_dialog() {
    let mut world = public_world();
    let slack = FakeSlack::start(&mut world).await;
    let team = Team::in_world(world).await;
    slack
        .command("C1", "U1", &format!("start {}", text(&team.world.operate("chat link").await["code"])))
        .await;
    let mut question = super::fields::form();
    question["message"] = "See https://example.com/pr/1 <!channel>\n```\nrm *a*\n```".into();
    question["attachments"] = json!([{"name": "plan.diff", "text": "+a"}]);
    let id = team.agent.ask("Scale?", question.clone()).await;
    let card =
        slack.message(&["Scale?", "Sent with this: plan.diff", &format!("{PUBLIC}/requests/{id}")]).await;
    let body = &card["blocks"][0]["elements"];
    assert_eq!(body[0]["elements"][1], json!({"type": "link", "url": "https://example.com/pr/1"}));
    assert_has(&body[1], json!({"type": "rich_text_preformatted", "elements": [{"text": "rm *a*\n"}]}));
    assert!(
        slack
            .state
            .read(|state| state.files[0].bytes == "+a" && state.files[0].channel.as_deref() == Some("C1"))
    );

    slack.press(&card, "U1", "Change values…").await;
    assert_says(
        &slack.fill("U1", &[("Replicas", "few")]).await["errors"]["value:replicas"],
        "must be a number",
    );
    slack.press(&card, "U1", "Change values…").await;
    slack.fill("U1", &[("Replicas", "5"), ("Canary", "no"), ("Comment", "Slowly")]).await;
    let answer = team.agent.settled(&id).await["answer"].take();
    assert_eq!(
        (&answer["values"], text(&answer["text"])),
        (&json!({"replicas": 5, "region": "eu", "canary": false}), "Slowly")
    );

    for title in ["Step 1", "Step 2"] {
        team.agent.call("notify", json!({"title": title, "topic": "t"})).await;
        assert_eq!(slack.message(&[title]).await["ts"], slack.message(&["Step"]).await["ts"]);
    }
    slack.state.update(|state| state.lacks_file_scope = true);
    team.agent.ask("Again?", question).await;
    slack.message(&["Again?", "Could not be sent here"]).await;
    let files = vec![json!({"name": "n".repeat(200), "text": "x"}); 4];
    team.agent.ask("Full", json!({"message": "m".repeat(2390), "attachments": files})).await;
    slack.message(&["Full", "Could not be sent here"]).await;
    let id = team.agent.ask("Largest", largest(4000)).await;
    slack.press(&slack.message(&[&id]).await, "U1", "Change values…").await;
    slack.fill("U1", &[]).await;
    assert_eq!(team.agent.settled(&id).await["answer"]["approved"], true);
}

#[tokio::test]
async fn files_outlast_an_outage_and_stay_with_their_question() {
    let (team, bot) = with_bot(true).await;
    let question = json!({"attachments": [{"name": "plan.diff", "text": "+a"}]});
    bot.fail("sendDocument", None, 3, Failure::Status(502));
    bot.fail("sendMessage", None, 1, Failure::Status(502));
    team.agent.ask("Apply?", question.clone()).await;
    assert_says(bot.message(OWNERS_CHAT, "Apply?").await.text, "Sent with this: plan.diff");

    let neighbour = team.server.api(&team.world.key_of_new("project", "other").await);
    bot.fail("sendDocument", None, 1, Failure::Status(429));
    tokio::join!(team.agent.ask("Ours", question.clone()), neighbour.ask("Theirs", question));
    let cards = [bot.message(OWNERS_CHAT, "Ours").await.id, bot.message(OWNERS_CHAT, "Theirs").await.id];
    assert!(bot.state.read(|state| state.files[1..].iter().all(|file| cards.contains(&(file.id + 1)))));
}
