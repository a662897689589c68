//! Tools that change, resources and prompts.

use serde_json::{Value, json};
use testkit::{Api, Server, StdioClient, assert_has};

const WATCHED: &str = "test://watched-resource";

fn client() -> StdioClient {
    StdioClient::new(crate::world().with("FIXTURE_SOURCE", "1").start(""))
}

/// Calls the tool, and returns the next notification.
async fn after(client: &mut StdioClient, tool: &str) -> Value {
    client.request("tools/call", json!({"name": tool})).await;
    match client.notifications.pop() {
        Some(notification) => notification,
        None => client.receive().await.unwrap(),
    }
}

#[tokio::test]
async fn unknown_fields_pass_both_ways() {
    let mut client = client();
    let params =
        json!({"name": "mirror", "arguments": {"a": 1}, "x-new": [2], "_meta": {"example.com/trace": "t"}});
    assert_eq!(client.request("tools/call", params.clone()).await["result"]["x-params"], params);
    let listed = client.request("tools/list", json!({})).await;
    assert_has(
        listed["result"]["tools"].as_array().unwrap().last().unwrap(),
        json!({"name": "mirror", "x-extra": 1}),
    );
    assert_eq!(
        client.request("resources/read", json!({"uri": "test://none"})).await["error"]["code"],
        -32002
    );
    assert_eq!(client.request("prompts/get", json!({"name": "none"})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn changes_are_announced_after_a_handshake() {
    let mut client = client();
    let greeting = client.request("initialize", json!({"protocolVersion": "2025-11-25"})).await;
    assert_has(
        &greeting["result"]["capabilities"],
        json!({"tools": {"listChanged": true}, "resources": {"subscribe": true}}),
    );
    client.send(json!({"method": "notifications/initialized"})).await;
    assert_eq!(
        after(&mut client, "test_trigger_tool_change").await["method"],
        "notifications/tools/list_changed"
    );
    assert!(client.request("tools/list", json!({})).await.to_string().contains("\"added\""));
    client.request("resources/subscribe", json!({"uri": WATCHED})).await;
    assert_has(
        &after(&mut client, "touch").await,
        json!({"method": "notifications/resources/updated", "params": {"uri": WATCHED}}),
    );
}

#[tokio::test]
async fn a_stateless_client_hears_only_what_it_listens_for() {
    let mut client = client();
    client.stateless = Some(json!({}));
    client.begin("subscriptions/listen", json!({"notifications": {"promptsListChanged": true}})).await;
    assert_eq!(client.receive().await.unwrap()["method"], "notifications/subscriptions/acknowledged");
    client.request("tools/call", json!({"name": "test_trigger_tool_change"})).await;
    assert_eq!(
        after(&mut client, "test_trigger_prompt_change").await["method"],
        "notifications/prompts/list_changed"
    );
    assert!(client.notifications.is_empty());
}

#[tokio::test]
async fn a_caller_without_the_domain_sees_none_of_it() {
    let server =
        Server::ready(crate::world().with("FIXTURE_SOURCE", "1").with("FIXTURE_AUTH", "1").start("http"))
            .await;
    for (credential, count) in [("ann:library", 3), ("bo:other", 0)] {
        let api = server.api(credential);
        let listed = Api::send(api.rpc("resources/list", json!({}))).await.1;
        assert_eq!(listed["result"]["resources"].as_array().unwrap().len(), count);
        let read = api.rpc("resources/read", json!({"uri": WATCHED})).header("mcp-name", WATCHED);
        assert_eq!(Api::send(read).await.1.get("result").is_some(), count > 0);
    }
}
