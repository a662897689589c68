//! SIGHUP.

use serde_json::json;
use testkit::models::Answer;
use testkit::workflows::{config, one_step, patched};
use testkit::{assert_has, outcome};

use super::{CONFIG, TOKEN, User, hello};

#[tokio::test]
async fn new_settings_hold_for_new_runs_and_a_bad_file_changes_nothing() {
    let user = User::with_one(one_step("m", json!({}))).await;
    let (held, release) = Answer::held("old");
    user.models.script("m", [held]);
    let server = user.world.serve("bayze").await;
    let api = server.api(TOKEN);
    let running = api.call("run_workflow", hello(json!({"wait_seconds": 0}))).await;

    user.world.write(CONFIG, "version: 1\nworkflows: [");
    server.process.signal("HUP");
    server.process.line_with(&["bayze: kept the old settings"]).await;
    assert_has(&api.call("list_workflows", json!({})).await, json!({"workflows": [{"id": "w"}]}));

    let poor = json!({"runtime": {"daily_budget_usd": 0}});
    user.world
        .write(CONFIG, patched(config("", json!({"new": one_step("mock-a", json!({}))})), poor).to_string());
    server.process.signal("HUP");
    server.process.line_with(&["bayze: reloaded"]).await;
    assert_eq!(
        api.call("run_workflow", hello(json!({"workflow": "new"}))).await["status"],
        "budget_exceeded"
    );
    release.cancel();
    assert_eq!(api.call("get_run_result", json!({"run_id": running["runId"]})).await["finalOutput"], "old");
}

#[tokio::test]
async fn guards_rules_and_servers_change_and_its_client_is_told() {
    let world = crate::plain_world();
    let server = |domain| json!({"command": world.binary(), "args": ["stdio", domain]});
    world.write(
        "g.yaml",
        json!({"guard": {"servers": {"ping": server("decisionping")}, "default": "allow"}}).to_string(),
    );
    let mut agent = world.stdio("guard --config g.yaml");
    agent.request("initialize", json!({"protocolVersion": "2025-11-25"})).await;
    agent.send(json!({"method": "notifications/initialized"})).await;
    let notify = json!({"name": "ping__notify", "arguments": {"title": "Hi"}});
    outcome(&agent.request("tools/call", notify.clone()).await).unwrap();

    let rules = json!([{"tool": "ping__*", "action": "deny"}]);
    world.write("g.yaml", json!({"guard": {"servers": {"ping": server("decisionping"), "web": server("responses")}, "rules": rules}}).to_string());
    agent.process.signal("HUP");
    while agent.receive().await.unwrap()["method"] != "notifications/tools/list_changed" {}
    assert_eq!(
        outcome(&agent.request("tools/call", notify.clone()).await).unwrap_err()["code"],
        "denied_by_rule"
    );
    assert_eq!(agent.request("tools/list", json!({})).await["result"]["tools"][0]["name"], "web__answer");

    world.write("g.yaml", "guard: {rules: [{tool: '[', action: allow}]}");
    agent.process.signal("HUP");
    agent.process.line_with(&["guard: kept the old settings"]).await;
    assert_eq!(outcome(&agent.request("tools/call", notify).await).unwrap_err()["code"], "denied_by_rule");
}
