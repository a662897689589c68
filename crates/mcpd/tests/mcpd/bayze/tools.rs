use serde_json::json;
use testkit::models::{Answer, KEY, Reply};
use testkit::workflows::one_step;
use testkit::{assert_has, assert_says, text};

use super::{EXAMPLES, TOKEN, User, hello};

#[tokio::test]
async fn every_workflow_of_the_mock_example_runs_and_reports_each_step() {
    let world = crate::plain_world();
    let mut client = world.stdio(&format!("bayze --config '{EXAMPLES}/bayze/mock.yaml'"));
    let greeting =
        client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}})).await;
    assert_eq!(greeting["result"]["serverInfo"]["name"], "bayze");
    let listed = client.call("list_workflows", json!({})).await;
    let limits = json!({"maxSteps": 3, "totalTimeoutMs": 30_000, "maxCostUsd": 0.1, "allowUnknownPrice": false, "maxRevisions": 1});
    let review = json!({"name": "review", "mode": "byok", "runIf": "always", "gate": "structured_review"});
    assert_has(
        &listed["workflows"][1],
        json!({"id": "review_then_revise", "limits": limits, "steps": [{}, review, {}]}),
    );
    for workflow in &listed["workflows"].as_array().unwrap()[..7] {
        client.notifications.clear();
        let run = client.call("run_workflow", hello(json!({"workflow": workflow["id"]}))).await;
        assert_has(&run, json!({"status": "succeeded", "finalOutputUntrusted": true}));
        for step in run["steps"].as_array().unwrap() {
            let report = format!("step {}: {}", text(&step["stepName"]), text(&step["status"]));
            assert!(client.progress().contains(&report.as_str()), "no {report} in {:?}", client.progress());
        }
        assert_eq!(
            client.call("get_run_summary", json!({"run_id": run["runId"]})).await["run"]["workflowId"],
            workflow["id"]
        );
    }
    assert_has(
        &client.call("list_runs", json!({"limit": 2})).await,
        json!({"runs": [{"workflowId": "weigh_options"}, {"workflowId": "synthesize"}]}),
    );
    assert_has(
        &client.call("list_runs", json!({"workflow": "review_loop"})).await,
        json!({"runs": [{"caller": null}]}),
    );
}

#[tokio::test]
async fn setup_errors_are_tool_errors() {
    let mut definition = one_step("m", json!({}));
    definition["profile"] = json!({"category": "x", "quality_tier": "fast", "max_input_chars": 5});
    let user = User::with_one(definition).await;
    let mut client = user.world.stdio("bayze");
    for (tool, arguments, code) in [
        ("run_workflow", hello(json!({"workflow": "nope"})), "unknown_workflow"),
        ("run_workflow", hello(json!({"input": "😀😀😀"})), "input_too_large"),
        ("run_workflow", hello(json!({"input": " "})), "invalid_arguments"),
        ("run_workflow", hello(json!({"overrides": {"max_steps": 0}})), "invalid_arguments"),
        ("get_run_summary", json!({"run_id": "x"}), "not_found"),
        ("get_run_result", json!({"run_id": "x"}), "not_found"),
        ("cancel_run", json!({"run_id": "x"}), "not_found"),
    ] {
        let reply = client.request("tools/call", json!({"name": tool, "arguments": arguments})).await;
        assert_has(&reply["result"], json!({"isError": true, "structuredContent": {"code": code}}));
    }
    assert!(user.models.calls().is_empty());
}

#[tokio::test]
async fn a_run_outlives_its_call_and_is_collected_or_cancelled() {
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"runtime": {"wait_seconds": 0}})).await;
    let (held, release) = Answer::held("late");
    user.models.script("m", [held, Reply::Hang]);
    let mut client = user.world.stdio("bayze");
    let running = client.call("run_workflow", hello(json!({"context": "background"}))).await;
    assert_eq!(client.call("get_run_result", json!({"run_id": running["runId"]})).await["status"], "running");
    release.cancel();
    assert_eq!(
        client.call("get_run_result", json!({"run_id": running["runId"], "wait_seconds": 60})).await["finalOutput"],
        "late"
    );
    assert_says(&user.models.calls()[0].body, "background");

    let running = client.call("run_workflow", hello(json!({}))).await;
    user.models.in_flight(1).await;
    assert_has(
        &client.call("cancel_run", json!({"run_id": running["runId"]})).await,
        json!({"status": "cancelled", "estimatedCost": 0.113}),
    );
    user.models.in_flight(0).await;

    client.call("run_workflow", hello(json!({}))).await;
    user.models.in_flight(1).await;
    assert!(!client.close().await.1.stderr.contains(KEY));
    assert_has(
        &user.journal().await,
        json!([{"status": "succeeded"}, {"status": "cancelled"}, {"status": "cancelled"}]),
    );
}

#[tokio::test]
async fn cancelling_the_call_or_closing_stdin_stops_the_run() {
    let user = User::with_one(one_step("m", json!({}))).await;
    user.models.script("m", [Reply::Hang]);
    let mut client = user.world.stdio("bayze");
    let call = client.begin_call("run_workflow", hello(json!({}))).await;
    user.models.in_flight(1).await;
    client.cancel(call).await;
    user.models.in_flight(0).await;
    client.begin_call("run_workflow", hello(json!({}))).await;
    user.models.in_flight(1).await;
    let (replies, _) = client.close().await;
    assert_has(
        &json!(replies),
        json!([{"id": call + 1, "result": {"structuredContent": {"status": "cancelled"}}}]),
    );
    assert_has(&user.journal().await, json!([{"status": "cancelled"}, {"status": "cancelled"}]));
}

#[tokio::test]
async fn on_one_port_each_credential_reaches_only_its_own() {
    let world = crate::plain_world().with("MCPD_TOKEN", TOKEN);
    world.operate("project create other").await;
    let server = world.serve(&format!("decisionping bayze responses --config '{EXAMPLES}/mcpd.yaml'")).await;
    let scoped = async |project| {
        server.api(text(
            &world.operate(&format!("key create --project {project} --scope bayze")).await["apiKey"],
        ))
    };
    let (plain, token, mine, theirs) =
        (server.api(&world.key().await), server.api(TOKEN), scoped("default").await, scoped("other").await);
    assert_eq!(
        [plain.tool_names().await.len(), token.tool_names().await.len(), mine.tool_names().await.len()],
        [5, 12, 11]
    );

    let start = hello(json!({"workflow": "quick_answer"}));
    let refused =
        testkit::Api::send(plain.rpc("tools/call", json!({"name": "run_workflow", "arguments": start})))
            .await
            .1;
    assert!(refused.get("error").is_some(), "{refused}");
    assert_eq!(
        plain.post("/v1/chat/completions", super::chat(json!({"model": "quick_answer"}))).await.0,
        403
    );
    let request = plain.ask("Secret?", json!({})).await;
    assert_eq!(token.get(&format!("/api/v1/requests/{request}")).await.0, 403);
    let refused = testkit::Api::send(
        token.rpc("tools/call", json!({"name": "get_request", "arguments": {"requestId": request}})),
    )
    .await
    .1;
    assert!(refused.get("error").is_some(), "{refused}");

    let run = json!({"run_id": mine.call("run_workflow", start).await["runId"]});
    for tool in ["get_run_summary", "get_run_result", "cancel_run"] {
        assert_eq!(theirs.try_call(tool, run.clone()).await.unwrap_err()["code"], "not_found");
    }
    assert_eq!(theirs.call("list_runs", json!({})).await, json!({"runs": []}));
    for api in [mine, token] {
        assert_has(&api.call("list_runs", json!({})).await, json!({"runs": [{"caller": "default/default"}]}));
    }
    assert_eq!(testkit::Browser::new(&server.url).get("/").await.location(), "/inbox");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn many_lookups_do_not_each_hold_the_journal() {
    let user = User::with_one(one_step("mock-a", json!({}))).await;
    let world = user.world.with("MCPD_DATA_DIR", user.world.path("data").to_str().unwrap());
    let server = world.serve("bayze").await;
    let (api, peak) = (server.api(super::TOKEN), || testkit::probe::peak_kb(server.process.id()));
    api.call("run_workflow", hello(json!({}))).await;
    let line = world.read("data/journal.jsonl");
    world.write("data/journal.jsonl", line.repeat((9 << 20) / line.len()));
    let before = peak();
    // Only for a run that the database lacks is the journal read, and for this one to its first line.
    let look_up = async |_| api.try_call("get_run_summary", json!({"run_id": "x"})).await.unwrap_err();
    assert!(
        futures::future::join_all((0..30).map(look_up))
            .await
            .iter()
            .all(|error| error["code"] == "not_found")
    );
    assert!(peak() - before < 120_000.0);
}
