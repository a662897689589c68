use serde_json::json;
use testkit::{Process, World, assert_has, assert_says, text};

use super::{answer, decisions, inbox, pending, user};

fn deploy(world: &World, options: &str) -> Process {
    world.start(&format!("guard run {options} -- sh -c 'cat >> deployed; echo done; exit 7'"))
}

#[tokio::test]
async fn an_approved_command_runs_once_with_its_input_its_output_and_its_code() {
    let world = user(json!({"default": "allow"}));
    world.write("plan.txt", "+ one server");
    let mut run = deploy(&world, "--title 'Deploy?' --attach plan.txt");
    run.write("input").await;
    let request = pending(&world).await;
    assert_has(&request, json!({"title": "Deploy?", "attachments": [{"name": "plan.txt"}]}));
    assert_says(&request["message"], "sh -c 'cat >> deployed; echo done; exit 7'");
    assert!(!world.path("deployed").exists());

    answer(&world, "--approve --text Gently").await;
    let output = run.finish().await.exits(7);
    assert_eq!((output.stdout.as_str(), world.read("deployed").as_str()), ("done\n", "input"));
    assert_says(output.stderr, "Gently");
    assert_has(
        &decisions(&world),
        json!([{"entry": "run", "outcome": "approved", "requestId": request["requestId"]}]),
    );
}

#[tokio::test]
async fn nothing_else_runs_it() {
    let world = user(json!({}));
    let run = deploy(&world, "--json");
    answer(&world, "--reject").await;
    assert_eq!(run.finish().await.exits(3).json()["code"], "approval_denied");

    deploy(&world, "--expires-in 1").finish().await.exits(4);

    let run = deploy(&world, "");
    run.word_after("Waiting for an answer to ").await;
    run.signal("INT");
    run.finish().await.exits(5);
    assert!(inbox(&world).await.is_empty());

    world.write("plan.txt", "+ one server");
    let run = deploy(&world, "--attach plan.txt");
    pending(&world).await;
    world.write("plan.txt", "- every server");
    answer(&world, "--approve").await;
    run.finish().await.fails_with("plan.txt has changed");

    deploy(&world, "--attach missing.txt").finish().await.fails_with("missing.txt");
    let offline = world.with("DECISIONPING_URL", "http://127.0.0.1:9").with("DECISIONPING_API_KEY", "dp_key");
    deploy(&offline, "").finish().await.fails_with("nobody can be asked");
    assert!(!world.path("deployed").exists());
}

#[tokio::test]
async fn two_runs_of_one_command_each_need_a_yes() {
    let world = user(json!({}));
    let (first, second) = (deploy(&world, ""), deploy(&world, ""));
    let id = first.word_after("Waiting for an answer to ").await;
    second.word_after("Waiting for an answer to ").await;
    world.operate(&format!("answer {} --approve", id.trim_end_matches('.'))).await;
    first.finish().await.exits(7);
    assert!(!id.contains(text(&answer(&world, "--reject").await["requestId"])));
    second.finish().await.exits(3);
}
