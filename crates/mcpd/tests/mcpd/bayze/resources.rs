//! Prompts and resources, of Bayze and of Responses.

use serde_json::{Value, json};
use testkit::workflows::one_step;
use testkit::{Api, assert_has, assert_says, text};

use super::{User, hello};

#[tokio::test]
async fn a_workflow_is_a_prompt_and_a_resource_and_a_run_is_its_callers() {
    let user = User::with_one(one_step("mock-a", json!({}))).await;
    let mut client = user.world.stdio("bayze");
    assert_has(
        &client.request("prompts/list", json!({})).await["result"],
        json!({"prompts": [{"name": "w", "arguments": [{"name": "input", "required": true}, {}]}]}),
    );
    let prompt = client.request("prompts/get", json!({"name": "w", "arguments": {"input": "Fix it"}})).await;
    assert_says(
        text(&prompt["result"]["messages"][0]["content"]["text"]),
        "run_workflow with the workflow \"w\"",
    );
    assert_eq!(client.request("prompts/get", json!({"name": "w"})).await["error"]["code"], -32602);

    let run = format!("bayze://runs/{}", text(&client.call("run_workflow", hello(json!({}))).await["runId"]));
    assert_has(
        &client.request("resources/list", json!({})).await["result"],
        json!({"resources": [{"uri": "bayze://workflows/w"}, {"uri": run}]}),
    );
    for (uri, expected) in
        [("bayze://workflows/w", json!({"strategy": "waterfall"})), (&run, json!({"status": "succeeded"}))]
    {
        let read = client.request("resources/read", json!({"uri": uri})).await;
        assert_has(
            &serde_json::from_str::<Value>(text(&read["result"]["contents"][0]["text"])).unwrap(),
            expected,
        );
    }

    let key = user.world.operate("key create --project default --scope bayze").await;
    let server = user.world.serve("decisionping bayze").await;
    let project = server.api(text(&key["apiKey"]));
    assert_has(
        &Api::send(project.rpc("resources/list", json!({}))).await.1["result"],
        json!({"resources": [{"name": "w"}]}),
    );
    assert!(Api::send(project.rpc("resources/read", json!({"uri": run})).header("mcp-name", &run)).await.1["error"].is_object());
}

#[tokio::test]
async fn responses_offers_its_policy_and_two_prompts() {
    let mut client = crate::plain_world().stdio("responses");
    let policy = client.request("resources/read", json!({"uri": "responses://policy"})).await;
    assert_says(&policy["result"]["contents"][0]["text"], "Cite the sources");
    assert_has(
        &client.request("prompts/list", json!({})).await["result"],
        json!({"prompts": [{"name": "research"}, {"name": "check_claim"}]}),
    );
    let prompt = client
        .request("prompts/get", json!({"name": "check_claim", "arguments": {"claim": "Oslo is warm"}}))
        .await;
    assert!(text(&prompt["result"]["messages"][0]["content"]["text"]).ends_with("\n\nOslo is warm"));
}
