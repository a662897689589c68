use futures::future::join_all;
use serde_json::{Value, json};
use testkit::models::Reply;
use testkit::telegram::FakeBot;
use testkit::workflows::one_step;
use testkit::{Output, Process, assert_has, assert_says, outcome, text};

use super::{TOKEN, User, chat, hello};

/// The estimate of `w` on `hello` is exactly its threshold.
async fn guarded(patch: Value) -> User {
    let workflows = json!({
        "w": one_step("m", json!({"approval_threshold_usd": 0.113})),
        "cheap": one_step("mock-a", json!({"approval_threshold_usd": 0.114})),
        "unknown": one_step("mock-unpriced", json!({"approval_threshold_usd": 100})),
    });
    let user = User::with(workflows, patch).await;
    user.models.script("m", [Reply::text("paid for")]);
    user
}

fn pending() -> Value {
    json!({"status": "skipped", "stopReason": "pending_approval", "steps": []})
}

fn denied() -> Value {
    json!({"status": "skipped", "stopReason": "approval_denied"})
}

#[tokio::test]
async fn with_nobody_to_ask_nothing_runs_and_no_argument_helps() {
    let user = guarded(json!({})).await;
    let mut client = user.world.stdio("bayze");
    for more in [json!({}), json!({"workflow": "unknown"}), json!({"overrides": {"max_cost_usd": 0.01}})] {
        let run = client.call("run_workflow", hello(more)).await;
        assert_has(&run, pending());
        assert_has(&run, json!({"approval": {"requestId": null}}));
        assert_says(&run["next"], "DECISIONPING_URL");
    }
    for more in [json!({"approved": true}), json!({"overrides": {"approved": true}})] {
        assert_eq!(
            client.try_call("run_workflow", hello(more)).await.unwrap_err()["code"],
            "invalid_arguments"
        );
    }
    assert!(user.models.calls().is_empty() && user.journal().await == json!([]));
    assert_eq!(client.call("run_workflow", hello(json!({"workflow": "cheap"}))).await["status"], "succeeded");
}

#[tokio::test]
async fn the_local_user_is_asked_for_each_run_in_the_handshake_era() {
    let user = guarded(json!({"runtime": {"max_concurrency": 1, "max_queue_size": 0}})).await;
    let mut client = user.world.stdio("bayze");
    client
        .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}}))
        .await;
    for (action, expected, calls_before) in [
        ("decline", denied(), 0),
        ("accept", json!({"finalOutput": "paid for"}), 0),
        ("decline", denied(), 1),
    ] {
        client.begin_call("run_workflow", hello(json!({}))).await;
        let question = client.receive().await.unwrap();
        assert_says(&question["params"]["message"], "at most $0.113");
        assert_eq!(user.models.calls().len(), calls_before);
        assert_eq!(
            client.call("run_workflow", hello(json!({"workflow": "cheap"}))).await["status"],
            "succeeded"
        );
        client
            .send(json!({"id": question["id"], "result": {"action": action, "content": {"approve": true}}}))
            .await;
        assert_has(&outcome(&client.receive().await.unwrap()).unwrap(), expected);
    }
}

#[tokio::test]
async fn a_stateless_yes_counts_once_and_for_that_input_alone() {
    let user = guarded(json!({})).await;
    let mut client = user.world.stdio("bayze");
    client.stateless = Some(json!({"elicitation": {}}));
    let mut call = async |input: &str, asked: Option<&Value>| {
        let mut params = json!({"name": "run_workflow", "arguments": hello(json!({"input": input}))});
        if let Some(asked) = asked {
            let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
            params["inputResponses"] = json!({key: {"action": "accept", "content": {"approve": true}}});
            params["requestState"] = asked["requestState"].clone();
        }
        client.request("tools/call", params).await["result"].take()
    };
    let asked = call("hello", None).await;
    assert_eq!(call("hellp", Some(&asked)).await["resultType"], "input_required");
    let asked = call("hello", None).await;
    assert!(user.models.calls().is_empty());
    assert_eq!(call("hello", Some(&asked)).await["structuredContent"]["status"], "succeeded");
    assert_eq!(call("hello", Some(&asked)).await["resultType"], "input_required");
    assert_eq!(user.models.calls().len(), 1);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn run_asks_the_terminal_and_never_standard_input() {
    let user = guarded(json!({})).await;
    let typing = async |program: &str, arguments: &[&str], typed: &str| -> Output {
        let mut process = Process::start(user.world.command(program).env("TERM", "xterm").args(arguments));
        process.write(typed).await;
        process.finish().await
    };
    let line = format!("'{}' bayze run --workflow w --input hello", env!("CARGO_BIN_EXE_mcpd"));
    assert_has(&typing("setsid", &["--wait", "sh", "-c", &line], "y\n").await.exits(1).json(), pending());
    assert_says(
        typing("script", &["-qec", &line, "/dev/null"], "n\n").await.exits(1).stdout,
        "approval_denied",
    );
    assert!(user.models.calls().is_empty());
    let screen = typing("script", &["-qec", &line, "/dev/null"], "y\n").await.exits(0).stdout;
    ["for at most $0.113? [y/N]", "step s1: succeeded", "paid for"]
        .iter()
        .for_each(|phrase| assert_says(&screen, phrase));
}

#[tokio::test]
async fn a_yes_in_telegram_buys_exactly_one_run_of_exactly_that() {
    let mut user = guarded(json!({"runtime": {"max_concurrency": 8}})).await;
    let bot = FakeBot::telegram(&mut user.world).await;
    let server = user.world.serve("decisionping bayze").await;
    bot.link(&user.world, 1, 1, "").await;
    let api = server.api(TOKEN);
    let run = async |more| api.call("run_workflow", hello(more)).await;

    let asked = run(json!({})).await;
    assert_has(&asked, pending());
    assert_eq!(
        run(json!({})).await["approval"],
        json!({"requestId": asked["approval"]["requestId"], "estimatedCostUsd": 0.113})
    );
    let message = bot.message(1, "Run workflow w for at most $0.113?").await;
    assert!(
        message.text.contains("Caller: token")
            && message.text.contains("fake/m")
            && !message.text.contains("hello")
    );
    bot.press(&message, 1, "Approve").await;

    let another_caller =
        server.api(text(&user.world.operate("key create --project default --scope bayze").await["apiKey"]));
    assert_has(&another_caller.call("run_workflow", hello(json!({}))).await, pending());
    for change in [json!({"input": "hellp"}), json!({"context": "x"}), json!({"overrides": {"max_steps": 1}})]
    {
        assert_has(&run(change).await, pending());
    }
    assert!(user.models.calls().is_empty());
    let runs = join_all([(); 6].map(|()| run(json!({})))).await;
    assert_eq!(
        (runs.iter().filter(|run| run["status"] == "succeeded").count(), user.models.calls().len()),
        (1, 1)
    );

    let asked_again = run(json!({})).await;
    user.world
        .operate(&format!("answer {} --reject --text too-dear", text(&asked_again["approval"]["requestId"])))
        .await;
    assert_says(&run(json!({})).await["warnings"], "too-dear");
    let other = json!({"input": "other"});
    let request = run(other.clone()).await["approval"]["requestId"].take();
    user.world.operate(&format!("answer {} --approve --text last-one-today", text(&request))).await;
    assert_says(&run(other).await["warnings"], "last-one-today");
    assert!(!user.journal().await.to_string().contains("last-one-today"));
    assert_has(&run(json!({})).await, denied());
    assert_has(
        &json!(api.post("/v1/chat/completions", chat(json!({}))).await),
        json!([403, {"error": {"code": "approval_denied"}}]),
    );
    assert_eq!(user.models.calls().len(), 2);
}

#[tokio::test]
async fn a_waiting_run_starts_when_a_remote_approval_comes() {
    let user = guarded(json!({"approval": {"show_input": true}})).await;
    let mut elsewhere = crate::plain_world();
    let bot = FakeBot::telegram(&mut elsewhere).await;
    let server = elsewhere.serve("decisionping").await;
    bot.link(&elsewhere, 1, 1, "").await;
    let world =
        user.world.with("DECISIONPING_URL", &server.url).with("DECISIONPING_API_KEY", &elsewhere.key().await);
    let running = world.start("bayze run --workflow w --input hello --wait-seconds 600");
    let message = bot.message(1, "hello").await;
    assert!(user.models.calls().is_empty());
    bot.press(&message, 1, "Approve").await;
    assert_eq!(running.finish().await.exits(0).json()["finalOutput"], "paid for");

    // The client could be asked instead, and must not be.
    server.stop().await;
    let mut client = world.stdio("bayze");
    client.stateless = Some(json!({"elicitation": {}}));
    let run = client.call("run_workflow", hello(json!({"wait_seconds": 600}))).await;
    assert_has(&run, json!({"stopReason": "pending_approval", "approval": {"requestId": null}}));
    assert_says(&run["next"], "DecisionPing");
    assert_eq!(user.models.calls().len(), 1);
}

#[tokio::test]
async fn an_expiry_runs_nothing_and_the_operator_picks_the_project() {
    let user = guarded(json!({"approval": {"expires_in_seconds": 1, "project": "spending"}})).await;
    user.world.run("stdio decisionping bayze").await.fails_with("approval.project");
    user.world.operate("project create spending").await;
    let mut client = user.world.stdio("decisionping bayze");
    let run = client.call("run_workflow", hello(json!({"wait_seconds": 600}))).await;
    assert_has(&run, denied());
    assert_eq!(
        client.try_call("get_request", json!({"requestId": run["approval"]["requestId"]})).await.unwrap_err()
            ["code"],
        "not_found"
    );
    assert!(user.models.calls().is_empty());
}

#[tokio::test]
async fn a_hung_decisionping_takes_no_other_runs_place() {
    let user = guarded(json!({"runtime": {"max_concurrency": 1, "max_queue_size": 0}})).await;
    let hung = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", hung.local_addr().unwrap());
    let mut client =
        user.world.with("DECISIONPING_URL", &url).with("DECISIONPING_API_KEY", "dp_any").stdio("bayze");
    client.begin_call("run_workflow", hello(json!({}))).await;
    let _asked = hung.accept().await.unwrap();
    assert_eq!(client.call("run_workflow", hello(json!({"workflow": "cheap"}))).await["status"], "succeeded");
}
