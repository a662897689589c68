//! `mcpd decisionping ...`

use serde_json::json;
use testkit::{Browser, OWNER, Process, World, assert_has, assert_says};

use super::Team;

async fn asking(world: &World, options: &str) -> (Process, String) {
    let process = world.start(&format!("decisionping ask 'Go on?' {options}"));
    let id = process.word_after("Waiting for an answer to ").await.trim_end_matches('.').to_owned();
    (process, id)
}

#[tokio::test]
async fn asks_exit_code_is_the_outcome() {
    let world = crate::world();
    let choices = "--choice a=Apple --choice b=B=b";
    for (options, answer, code, printed) in [
        ("", "--approve", 0, "approved"),
        ("", "--reject --text no", 3, "rejected"),
        ("--text", "--text 'two words'", 0, "two words"),
        (choices, "--choice b", 0, "b"),
        (&format!("{choices} --expect a"), "--choice a", 0, "a"),
        (&format!("{choices} --expect a"), "--choice b", 3, "b"),
        (&format!("{choices} --expect a --text"), "--text a", 3, "a"),
    ] {
        let (process, id) = asking(&world, options).await;
        world.operate(&format!("answer {id} {answer}")).await;
        assert_eq!(process.finish().await.exits(code).stdout.trim(), printed);
        world.run(&format!("decisionping answer {id} {answer}")).await.fails_with("already settled");
    }
    assert_eq!(
        world.run("decisionping ask T --expires-in 1 --json").await.exits(4).json()["status"],
        "expired"
    );
    world.run(&format!("decisionping ask T {choices} --expect c")).await.exits(2);
}

#[tokio::test]
async fn an_interrupted_ask_cancels_unless_kept() {
    let world = crate::world();
    for (options, code) in [("", 5), ("--keep --message 'Why\u{1b}[2J' --choice a=A --choice b=B", 1)] {
        let (process, _) = asking(&world, options).await;
        process.signal("INT");
        process.finish().await.exits(code);
    }
    assert_has(
        &world.operate("inbox").await,
        json!([{"message": "Why\u{1b}[2J", "choices": [{"id": "a"}, {"label": "B"}]}]),
    );
    let listed = world.run("decisionping inbox").await;
    assert!(listed.stdout.contains("--choice b: B") && !listed.stdout.contains('\u{1b}'));
    assert_says(listed.stderr, " database ");
}

#[tokio::test]
async fn ask_rides_out_a_restart_of_the_server() {
    let mut team = Team::start().await;
    let remote = crate::plain_world()
        .with("DECISIONPING_URL", &team.server.url)
        .with("DECISIONPING_API_KEY", &team.key);
    let (process, id) = asking(&remote, "").await;
    team.crash_and_restart().await;
    team.world.operate(&format!("answer {id} --approve")).await;
    process.finish().await.exits(0);
    assert_says(remote.run("doctor decisionping").await.exits(0).stdout, "takes the key");
    remote
        .with("DECISIONPING_API_KEY", "dp_wrong")
        .run("decisionping ask T")
        .await
        .fails_with("DECISIONPING_API_KEY");
}

#[tokio::test]
async fn workspaces_projects_and_keys() {
    let world = crate::world();
    assert_eq!(world.operate("workspace create acme").await, json!({"workspace": "acme"}));
    assert_eq!(world.operate("project create ci --workspace acme").await, json!({"project": "ci"}));
    world.run("decisionping project create ci --workspace acme").await.fails_with("exists already");
    world.run("decisionping key create --project ci").await.fails_with("no project named ci");
    world.run("decisionping key create --project default --scope byaze").await.fails_with("not a scope");
    let key = world.operate("key create --project ci --workspace acme --scope bayze").await;
    let listed = world.operate("key list").await;
    assert_has(&listed, json!([{"id": key["id"], "workspace": "acme", "scopes": ["bayze"]}]));
    assert!(!listed.to_string().contains(testkit::text(&key["apiKey"])));
    assert_has(
        &world.operate("workspace list").await,
        json!([{"workspace": "default"}, {"workspace": "acme"}]),
    );

    let _asking = asking(&world.with("DECISIONPING_API_KEY", testkit::text(&key["apiKey"])), "").await;
    assert_has(&world.operate("inbox").await, json!([{"project": "ci"}]));
}

#[tokio::test]
async fn the_operator_resets_a_lost_password_but_init_works_once() {
    let team = Team::start().await;
    let mut old_session = team.server.owner().await;
    let credentials = format!("--email {OWNER} --password-stdin");
    team.world
        .run_with_input(&format!("decisionping init {credentials}"), "another password")
        .await
        .fails_with("already");
    team.world
        .run_with_input(&format!("decisionping reset-password {credentials}"), "another password\r\n")
        .await
        .exits(0);
    assert_eq!(old_session.get("/inbox").await.location(), "/login");
    Browser::signed_in(&team.server.url, &OWNER.to_uppercase(), "another password").await;
}
