//! Files as a run's input.

use serde_json::{Value, json};
use testkit::models::Reply;
use testkit::workflows::{one_step, reviewed, workflow};
use testkit::{Process, StdioClient, assert_says};

use super::{TOKEN, User, hello};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0";

/// The agent's working folder is `project`.
fn agent(user: &User) -> StdioClient {
    user.world.write("project/main.rs", "fn main() {}\n");
    let mut command = user.world.command(user.world.binary());
    StdioClient::new(Process::start(command.current_dir(user.world.path("project")).args(["stdio", "bayze"])))
}

#[tokio::test]
async fn text_and_images_follow_the_input_in_every_prompt() {
    let user = User::with_one(workflow("waterfall", reviewed(["m", "r", "m"]), json!({}))).await;
    user.models.script("m", [Reply::text("A draft")]);
    user.models.script("r", [Reply::text(r#"{"verdict": "revise", "reasons": ["more"]}"#)]);
    user.world.write("project/shot", PNG);
    user.world.write("project/notes.txt", b"\xff\xfeZ\0o\0\xeb\0");
    let run = agent(&user)
        .call(
            "run_workflow",
            hello(json!({"files": ["main.rs", "./main.rs", "shot", user.world.path("project/notes.txt")]})),
        )
        .await;
    assert_eq!((&run["status"], user.models.calls().len()), (&json!("succeeded"), 3));
    for call in user.models.calls() {
        assert_eq!(call.body.to_string().matches("fn main").count(), 1);
        for phrase in [
            r"hello\n\n## File: main.rs\n```\nfn main() {}\n```",
            "Zoë",
            "data:image/png;base64,iVBORw0KGgoAAA==",
        ] {
            assert_says(&call.body, phrase);
        }
    }
}

#[tokio::test]
async fn a_file_that_must_not_or_cannot_be_read_is_named_and_nothing_is_spent() {
    let user = User::with_one(one_step("m", json!({}))).await;
    for file in ["secret.txt", "project/.env", "project/.git/config"] {
        user.world.write(file, "KEY=1");
    }
    user.world.write("project/a.bin", b"\x7fELF\0\0");
    user.world.write("project/long.txt", "x".repeat(100_001));
    user.world.write("project/large.png", [PNG, &[0; 6 << 20]].concat());
    let mut refusals = vec![
        ("../secret.txt", "outside"),
        ("missing.txt", "does not exist"),
        (".env", "hidden"),
        (".git/config", "hidden"),
        ("a.bin", "binary"),
        (".", "not a plain file"),
        ("long.txt", "too large"),
        ("large.png", "too large"),
    ];
    #[cfg(unix)]
    for (link, target, cause) in [("out.txt", "../secret.txt", "outside"), ("env.txt", ".env", "hidden")] {
        std::os::unix::fs::symlink(target, user.world.path("project").join(link)).unwrap();
        refusals.push((link, cause));
    }
    let mut agent = agent(&user);
    for (file, cause) in refusals {
        let error =
            agent.try_call("run_workflow", hello(json!({"files": ["main.rs", file]}))).await.unwrap_err();
        assert_says(&error["message"], &format!("files: {file} "));
        assert_says(&error["message"], cause);
    }
    let in_home = user.world.run("bayze run --workflow w --input Hi --file secret.txt").await.exits(2);
    assert_says(in_home.stderr, "runtime.file_roots");
    let server = user.world.serve("bayze").await;
    let remote =
        server.api(TOKEN).try_call("run_workflow", hello(json!({"files": ["project/main.rs"]}))).await;
    assert_says(&remote.unwrap_err()["message"], "only the local user");
    assert!(user.models.calls().is_empty());
}

#[tokio::test]
async fn the_roots_and_the_limit_can_be_set() {
    let user = User::with(
        json!({"w": one_step("mock-a", json!({}))}),
        json!({"runtime": {"file_roots": ["~/docs"], "max_input_chars": 300_000}}),
    )
    .await;
    user.world.write("docs/long.txt", "x".repeat(150_000));
    user.world.run("bayze run --workflow w --input Hi --file long.txt").await.exits(0);
    let mut agent = agent(&user);
    assert_eq!(
        agent.call("run_workflow", hello(json!({"input": "x".repeat(200_000)}))).await["status"],
        "succeeded"
    );
    let both = hello(json!({"input": "x".repeat(200_000), "files": ["long.txt"]}));
    assert_eq!(agent.try_call("run_workflow", both).await.unwrap_err()["code"], "input_too_large");
    assert_says(
        agent.try_call("run_workflow", hello(json!({"files": ["main.rs"]}))).await.unwrap_err(),
        "outside",
    );
}

#[tokio::test]
async fn an_approval_covers_what_the_files_held() {
    let user = User::with(
        json!({"w": one_step("mock-a", json!({"approval_threshold_usd": 0}))}),
        json!({"runtime": {"file_roots": ["~/docs"]}}),
    )
    .await;
    user.world.write("docs/a.txt", "one");
    let mut agent = user.world.stdio("decisionping bayze");
    let mut run = async || -> Value { agent.call("run_workflow", hello(json!({"files": ["a.txt"]}))).await };
    let asked = run().await;
    assert_says(&user.world.operate("inbox").await[0]["message"], "File: a.txt");
    user.world.operate(&format!("answer {} --approve", testkit::text(&asked["approval"]["requestId"]))).await;
    user.world.write("docs/a.txt", "two");
    assert_eq!(run().await["stopReason"], "pending_approval");
    user.world.write("docs/a.txt", "one");
    assert_eq!(run().await["status"], "succeeded");
}
