//! Against a real ntfy server. `cargo test -- --ignored` runs these, once `ntfy` is on the PATH.

use serde_json::{Value, json};
use testkit::{Ntfy, OWNER, assert_has, assert_says, text};

use super::Team;

/// With the owner's topic.
async fn team_with_buttons(has_buttons: bool) -> (Team, Ntfy, String) {
    let mut world = crate::world();
    let ntfy =
        Ntfy::start(world.set("MCPD_DECISIONPING__NTFY__ANSWER_BUTTONS", &has_buttons.to_string()), "").await;
    let team = Team::in_world(world).await;
    let topic = topic_of(&team, "Olga").await;
    (team, ntfy, topic)
}

async fn topic_of(team: &Team, person: &str) -> String {
    text(&team.world.operate(&format!("chat add ntfy --person {person}")).await["topic"]).into()
}

async fn confirm(team: &Team, title: &str) -> String {
    team.agent.ask(title, json!({"kind": "confirmation"})).await
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn a_notification_opens_its_page_and_is_replaced_by_the_outcome() {
    let (team, ntfy, topic) = team_with_buttons(false).await;
    assert_eq!(topic_of(&team, "Olga").await, topic);
    let title = "=?utf-8?q?Yes?= <b>да</b>\nX-Priority: 5";
    let id = confirm(&team, title).await;
    let asked = ntfy.notification(&topic, "Question from default/default").await;
    let page = format!("{}/requests/{id}", team.server.url);
    assert_has(
        &asked,
        json!({"title": title.replace('\n', " "), "click": page, "priority": 4, "actions": null}),
    );
    let mut owner = team.server.owner().await;
    owner.answer(&id, super::APPROVE).await;
    assert_has(
        &ntfy.notification(&topic, "Approved by Olga").await,
        json!({"sequence_id": asked["sequence_id"], "priority": 2}),
    );

    let other = topic_of(&team, "Ben").await;
    let shown = owner.get("/chats").await.body + &team.world.run("decisionping chat list").await.stdout;
    assert!(shown.contains(&topic) && shown.contains("<svg") && !shown.contains(&other));
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn a_press_while_mcpd_is_down_counts_after_its_restart() {
    let (mut team, ntfy, topic) = team_with_buttons(true).await;
    let id = confirm(&team, "Deploy?").await;
    let asked = ntfy.notification(&topic, "Deploy?").await;
    team.server.process.kill().await;
    Ntfy::press(Ntfy::button(&asked, "Approve")).await;
    team.world.database.execute("DELETE FROM dp_leases").await;
    team.crash_and_restart().await;
    assert_has(
        &team.agent.settled(&id).await["answer"],
        json!({"approved": true, "by": {"name": "Olga", "channel": "ntfy"}}),
    );
    assert_eq!(ntfy.notification(&topic, "Approved by Olga").await["actions"], Value::Null);
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn a_reused_forged_or_other_persons_token_changes_nothing() {
    let (team, ntfy, topic) = team_with_buttons(true).await;
    let other = topic_of(&team, "Ben").await;
    team.world.operate("project set default --quorum 2").await;
    let id = confirm(&team, "Deploy?").await;
    let (mine, theirs) =
        (ntfy.notification(&topic, "Deploy?").await, ntfy.notification(&other, "Deploy?").await);
    let (approve, reject) = (Ntfy::button(&mine, "Approve"), Ntfy::button(&mine, "Reject"));
    // Presses are read in order, so once a later one has counted these have been seen.
    let votes_after = async |presses: &[(&str, &str)], marker: &str| {
        for press in presses {
            Ntfy::press(*press).await;
        }
        let last = confirm(&team, marker).await;
        Ntfy::press(Ntfy::button(&ntfy.notification(&topic, marker).await, "Reject")).await;
        team.agent.settled(&last).await;
        let request = team.agent.request_now(&id).await;
        assert_eq!(request["status"], "pending");
        request["quorum"]["received"].clone()
    };
    let forged = [
        reject.1.replacen('r', "a", 1),
        format!("{}0", approve.1),
        approve.1.rsplit_once('.').unwrap().0.into(),
        "x".repeat(4000),
    ];
    let mut presses: Vec<_> = forged.iter().map(|token| (approve.0, token.as_str())).collect();
    presses.extend([
        (approve.0, Ntfy::button(&theirs, "Approve").1),
        (Ntfy::button(&theirs, "Approve").0, approve.1),
    ]);
    assert_eq!(votes_after(&presses, "Marker 1").await, 0);
    assert_eq!(votes_after(&[approve, approve], "Marker 2").await, 1);

    // The vote lapses, and its token must not bring it back.
    team.world.operate("project set default --approver Ben").await;
    team.world.operate("project set default --approver Ben --approver Olga").await;
    assert_eq!(votes_after(&[approve], "Marker 3").await, 0);
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn only_what_is_shown_whole_and_unchanged_can_be_approved() {
    let (team, ntfy, topic) = team_with_buttons(true).await;
    let file = team.attachment("a.txt", "text").await;
    for (title, more) in [
        ("Long", json!({"message": "<長>".repeat(3000)})),
        ("Tall", json!({"message": format!("Restart.{}And drop it.", "\n".repeat(30))})),
        ("File", json!({"attachments": [file]})),
    ] {
        team.try_ask(testkit::workflows::patched(more, json!({"title": title}))).await;
        assert_has(
            &ntfy.notification(&topic, title).await,
            json!({"actions": [{"label": "Reject"}], "attachment": null}),
        );
    }
    let fields = json!([{"id": "n", "label": "n", "type": "number", "default": "5"}]);
    team.world.operate("project set default --quorum 2").await;
    let id = team.agent.ask("Scale", json!({"kind": "confirmation", "fields": fields})).await;
    let stale = ntfy.notification(&topic, "n: 5").await;
    let mut other = team.server.owner().await.invite("approver", "Ben").await;
    other.answer(&id, &[("decision", "approve"), ("value.n", "50")]).await;
    Ntfy::press(Ntfy::button(&stale, "Approve")).await;
    ntfy.notification(&topic, "Not approved: the values have been changed").await;
    Ntfy::press(Ntfy::button(&ntfy.notification(&topic, "1 of 2 approvals: Ben").await, "Approve")).await;
    assert_eq!(team.agent.settled(&id).await["answer"]["values"], json!({"n": 50}));
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn setup_needs_only_a_server_and_doctor_checks_its_token() {
    let mut world = crate::world();
    let bare = world.clone();
    let ntfy = Ntfy::start(&mut world, "--auth-file users.db").await;
    let done = bare.run_with_input("decisionping setup", &format!("ntfy\n{}\n", ntfy.url)).await.exits(0);
    let topic = done.stderr.split_whitespace().find(|word| word.starts_with("mcpd-")).unwrap();
    ntfy.notification(topic, "Test message").await;
    assert_says(&done.stderr, &format!("ntfy: {{ url: \"{}\" }}", ntfy.url));
    bare.run("decisionping setup --ntfy").await.fails_with("No server was given");

    assert_says(
        world.run("doctor decisionping").await.exits(0).stdout,
        &format!("ntfy at {} works", ntfy.url),
    );
    let token = "tk_wrongwrongwrongwrongwrongwron";
    let report =
        world.with("MCPD_DECISIONPING__NTFY__TOKEN", token).run("doctor decisionping").await.exits(1).stdout;
    assert!(report.contains("check ntfy.token") && !report.contains(token), "{report}");
}

#[tokio::test]
async fn the_reset_of_a_password_unlinks_the_topic_that_an_intruder_could_have_read() {
    let mut world = crate::world();
    world.set("MCPD_DECISIONPING__NTFY__URL", "http://127.0.0.1:9");
    let team = Team::in_world(world).await;
    let (topic, other) = (topic_of(&team, "Olga").await, topic_of(&team, "Ben").await);
    let reset = format!("decisionping reset-password --email {OWNER} --password-stdin");
    assert_says(
        team.world.run_with_input(&reset, "a new password").await.exits(0).stderr,
        "ntfy topic is unlinked",
    );
    assert_ne!(topic_of(&team, "Olga").await, topic);
    assert_eq!(topic_of(&team, "Ben").await, other);
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn doctor_names_each_rule_that_a_closed_server_lacks() {
    let mut world = crate::world();
    world.set("MCPD_DECISIONPING__NTFY__ANSWER_BUTTONS", "true");
    let _ntfy = Ntfy::start(&mut world, "--auth-file users.db --auth-default-access deny-all").await;
    world.operate("chat add ntfy --person Olga").await;
    for (lacking, topics, right) in
        [("ntfy.token", "mcpd-*", "read-write"), ("no button works", "mcpd-answers-*", "read-write")]
    {
        assert_says(world.run("doctor decisionping").await.exits(1).stdout, lacking);
        for (topics, right) in [("mcpd-answers-*", "read-only"), (topics, right)] {
            let rule =
                ["access", "--config", "ntfy.yml", "--auth-file", "users.db", "everyone", topics, right];
            assert!(world.command("ntfy").args(rule).output().await.unwrap().status.success());
        }
    }
    world.run("doctor decisionping").await.exits(0);
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn whoever_has_approved_is_not_reminded() {
    let (team, ntfy, topic) = team_with_buttons(true).await;
    let other = topic_of(&team, "Ben").await;
    team.world.operate("project set default --quorum 2 --remind-after 3600").await;
    confirm(&team, "Deploy?").await;
    Ntfy::press(Ntfy::button(&ntfy.notification(&topic, "Deploy?").await, "Approve")).await;
    ntfy.notification(&other, "1 of 2").await;
    team.world.database.execute("UPDATE dp_requests SET remind_at = 1").await;
    ntfy.notification(&other, "Reminder").await;
    assert_eq!(
        team.world.database.column("SELECT id FROM dp_outbox WHERE purpose = 'remind'").await.len(),
        1
    );
}
