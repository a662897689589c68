//! What a person is shown is what was sent.

use serde_json::json;
use testkit::slack::FakeSlack;
use testkit::telegram::FakeBot;
use testkit::{assert_says, text};

use super::{OWNERS_CHAT, Team};

const SENT: &str = "rm \u{202e}txt.sh a\u{200b}b \u{e0041} \u{1b}[31mred\u{1b}[0m 👩‍💻 می‌خواهم";
const SHOWN: &str = "rm <U+202E>txt.sh a<U+200B>b <U+E0041> red 👩‍💻 می‌خواهم";

#[track_caller]
fn assert_shown(place: &str, shown: &str, times: usize) {
    let shown = shown.replace("&#60;", "<").replace("&#62;", ">").replace("&lt;", "<").replace("&gt;", ">");
    assert!(!shown.contains(['\u{202e}', '\u{200b}', '\u{e0041}', '\u{1b}']), "{place}: {shown}");
    assert!(shown.matches(SHOWN).count() >= times, "{place}: {shown}");
}

#[tokio::test]
async fn hidden_characters_are_shown_wherever_a_person_reads_and_stored_exactly() {
    let mut world = crate::world();
    let (bot, slack) = (FakeBot::telegram(&mut world).await, FakeSlack::start(&mut world).await);
    let team = Team::in_world(world).await;
    bot.link(&team.world, OWNERS_CHAT, 1, "").await;
    slack
        .command("C1", "U1", &format!("start {}", text(&team.world.operate("chat link").await["code"])))
        .await;
    let choices = json!([{"id": SENT, "label": SENT}, {"id": "b", "label": "B"}]);
    let more = json!({"kind": "choice", "message": SENT, "choices": choices, "externalId": SENT, "metadata": {"m": "\u{202e}"}});
    let id = team.agent.ask(SENT, more).await;

    let message = bot.message(OWNERS_CHAT, "txt.sh").await;
    assert_shown("Telegram", &format!("{} {}", message.text, message.buttons[0].0), 4);
    assert_shown("Slack", &slack.message(&["txt.sh"]).await.to_string(), 5);
    assert_shown("/pending", &bot.converse(OWNERS_CHAT, 1, "/pending").await, 1);
    assert_shown("the terminal", &team.world.run("decisionping inbox").await.stdout, 4);
    let mut owner = team.server.owner().await;
    assert_shown("the inbox", &owner.get("/inbox").await.body, 3);
    assert_shown("the alert", &bot.press(&message, 1, SHOWN).await, 1);
    for (path, times) in
        [(format!("/requests/{id}").as_str(), 6), ("/history", 1), ("/history/export.csv", 4)]
    {
        assert_shown(path, &owner.get(path).await.body, times);
    }
    let stored = team.agent.request_now(&id).await;
    assert_eq!((text(&stored["title"]), text(&stored["answer"]["choiceId"])), (SENT, SENT));
}

#[tokio::test]
async fn a_chat_in_two_workspaces_is_told_whose_question_is_whose() {
    let (team, bot) = Team::with_telegram().await;
    team.world.operate("workspace create acme").await;
    team.world.operate("project create billing --workspace acme").await;
    bot.link(&team.world, OWNERS_CHAT, 1, "--workspace acme").await;
    let key = team.world.operate("key create --project billing --workspace acme").await;
    team.agent.ask("Ours", json!({})).await;
    team.server.api(text(&key["apiKey"])).ask("Theirs", json!({})).await;
    assert_says(bot.message(OWNERS_CHAT, "Theirs").await.text, "Question from acme/billing");
    let pending = bot.converse(OWNERS_CHAT, 1, "/pending").await;
    assert!(
        pending.contains("Ours (default/default)") && pending.contains("Theirs (acme/billing)"),
        "{pending}"
    );
}

#[tokio::test]
async fn no_choice_or_title_can_pass_for_another_or_be_blank() {
    let (team, bot) = Team::with_telegram().await;
    let choices = json!([
        {"id": "a", "label": "Stop\n2. Keep data"}, {"id": "b", "label": "Deploy"}, {"id": "c", "label": "\u{1b}[31mDeploy"},
    ]);
    team.agent.ask("Pay $1\u{1b}[000000m", json!({"kind": "choice", "choices": choices})).await;
    let shown = "Pay $1<U+001B>[000000m\n\n1. Stop<U+000A>2. Keep data\n2. Deploy (b)\n3. Deploy (c)";
    assert_says(bot.message(OWNERS_CHAT, "Pay").await.text, shown);
    assert_says(team.server.owner().await.get("/inbox").await.body, "Deploy (c)</button>");
    assert_says(team.world.run("decisionping inbox").await.stdout, "--choice a: Stop<U+000A>2. Keep data");
    assert_eq!(
        team.agent.post("/api/v1/requests", json!({"kind": "text", "title": "\u{1b}[0m"})).await.0,
        400
    );
}
