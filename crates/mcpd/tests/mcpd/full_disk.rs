//! A limit on the size of the server's files stands in for a full disk.

use serde_json::json;
use testkit::{Process, Server, assert_has, assert_says, text};

use crate::bayze::EXAMPLES;

#[tokio::test]
async fn a_full_disk_gives_errors_and_then_recovers() {
    let world = crate::plain_world();
    let key = world.operate("key create --project default --scope bayze").await;
    // The kernel also sends a signal, which a full disk would not.
    let line = format!(
        "trap '' XFSZ; exec \"$0\" serve --listen 127.0.0.1:0 --config '{EXAMPLES}/mcpd.yaml' --http decisionping bayze"
    );
    let server =
        Server::ready(Process::start(world.command("sh").args(["-c", &line]).arg(world.binary()))).await;
    let (agent, pid) = (server.api(text(&key["apiKey"])), server.process.id().to_string());
    let limit = async |size| {
        assert!(
            world
                .command("prlimit")
                .args(["--pid", &pid, &format!("--fsize={size}:")])
                .status()
                .await
                .unwrap()
                .success()
        )
    };
    let run =
        async || agent.call("run_workflow", json!({"workflow": "quick_answer", "input": "hello"})).await;
    let before = agent.ask("Before?", json!({})).await;

    limit("100").await;
    let refused = agent.try_call("ask_user", json!({"title": "During?", "kind": "text"})).await.unwrap_err();
    assert_has(&refused, json!({"code": "unavailable", "httpStatus": 503}));
    assert_eq!(agent.request_now(&before).await["status"], "pending");
    assert_says(&run().await["warnings"], "could not be written to the journal");

    limit("unlimited").await;
    agent.ask("After?", json!({})).await;
    assert_has(&world.operate("inbox").await, json!([{"title": "Before?"}, {"title": "After?"}]));
    let recorded = run().await;
    // The database has by now taken the run that it could not.
    assert_has(
        &agent.call("list_runs", json!({})).await,
        json!({"runs": [{"runId": recorded["runId"]}, {}]}),
    );
}
