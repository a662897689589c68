//! The proxy, before other copies of mcpd.

use serde_json::{Value, json};
use testkit::{Api, World, assert_has, assert_says, text};

use super::dialects::Host::{ClaudeCode, Cursor};
use super::dialects::Told;
use super::{answer, configure, decisions, hook, inbox, user};

/// A user whose one server, `up`, is the DecisionPing of the other world, over HTTP.
async fn proxied(rules: Value) -> (World, World, testkit::Server) {
    let upstream = crate::plain_world();
    let (key, server) = (upstream.key().await, upstream.serve("decisionping").await);
    let up = json!({"url": format!("{}/mcp", server.url), "headers": {"Authorization": "Bearer ${UP_KEY}"}});
    let world = user(json!({"servers": {"up": up}, "rules": rules}));
    world.write(".config/mcpd/.env", format!("UP_KEY={key}"));
    (world, upstream, server)
}

fn question() -> Value {
    json!({"kind": "text", "title": "Through the proxy"})
}

#[tokio::test]
async fn over_http_it_needs_its_scope_and_an_approval_is_one_callers() {
    let (world, upstream, _upstream) = proxied(json!([{"tool": "up__cancel_*", "action": "deny"}])).await;
    let scoped = async || {
        text(&world.operate("key create --project default --scope guard").await["apiKey"]).to_owned()
    };
    let (plain, key) = (world.key().await, scoped().await);
    world.operate("project create other").await;
    let other = world.operate("key create --project other --scope guard").await;
    let server = world.serve("decisionping guard").await;
    let (agent, other) = (server.api(&key), server.api(text(&other["apiKey"])));

    let proxied = async |api: &Api| {
        Vec::from_iter(api.tool_names().await.into_iter().filter(|name| name.contains("__")))
    };
    assert!(proxied(&server.api(&plain)).await.is_empty());
    let refused =
        server.api(&plain).rpc("tools/call", json!({"name": "up__ask_user", "arguments": question()}));
    assert_eq!(Api::send(refused).await.1["error"]["code"], -32602);
    assert_eq!(
        proxied(&agent).await,
        ["up__notify", "up__ask_user", "up__get_request", "up__wait_for_response"]
    );
    assert_eq!(agent.try_call("up__cancel_request", json!({})).await.unwrap_err()["code"], "denied_by_rule");

    let held = agent.try_call("up__ask_user", question()).await.unwrap_err();
    let request = answer(&world, "--approve").await;
    assert_has(&held, json!({"code": "pending_approval", "requestId": request["requestId"]}));
    assert_eq!(other.try_call("up__ask_user", question()).await.unwrap_err()["code"], "pending_approval");
    assert_has(&inbox(&world).await.into(), json!([{"project": "default"}]));
    assert!(inbox(&upstream).await.is_empty());

    let asked = agent.call("up__ask_user", question()).await;
    assert_has(&inbox(&upstream).await.into(), json!([{"requestId": asked["requestId"]}]));
    assert_eq!(
        agent.call("up__get_request", json!({"requestId": asked["requestId"]})).await["status"],
        "pending"
    );
    server.stop().await;
    let outcomes =
        ["denied_by_rule", "held", "pending_approval", "held", "pending_approval", "approved", "allowed"];
    assert_has(
        &decisions(&world),
        outcomes.map(|outcome| json!({"entry": "proxy", "outcome": outcome})).into(),
    );
    assert_eq!(decisions(&world)[5]["requestId"], request["requestId"]);
}

#[tokio::test]
async fn a_held_call_goes_on_when_the_answer_comes_and_the_hook_does_not_ask_as_well() {
    let (world, upstream, _upstream) =
        proxied(json!([{"tool": "{up__ask_user,guard__up__get_request}", "action": "ask"}])).await;
    for host in [ClaudeCode, Cursor] {
        assert_eq!(hook(&world, host, &host.mcp("guard", "up__ask_user")).await, Told::Nothing);
    }
    // The proxy never sees that name, so the hook must ask.
    hook(&world, ClaudeCode, &ClaudeCode.mcp("guard", "up__get_request")).await.denied("nobody has answered");
    answer(&world, "--reject").await;

    let mut agent = world.with("MCPD_GUARD__WAIT_SECONDS", "300").stdio("guard");
    let call = agent.request("tools/call", json!({"name": "up__ask_user", "arguments": question()}));
    let (reply, _) = tokio::join!(call, answer(&world, "--approve --text 'Only once'"));
    assert_says(&reply["result"]["content"][1]["text"], "Only once");
    assert_eq!(inbox(&upstream).await.len(), 1);
}

#[tokio::test]
async fn a_clients_file_of_servers_may_name_the_proxy_itself() {
    let world = user(json!({}));
    configure(&world, json!({"servers": "servers.json"}));
    let server = |domain| json!({"command": world.binary(), "args": ["stdio", domain]});
    let servers = json!({"mcpServers": {"guard": server("guard"), "web": server("responses")}});
    world.write(".config/mcpd/servers.json", format!("\u{feff}// Mine\r\n{servers}"));
    let listed = world.stdio("guard").request("tools/list", json!({})).await;
    let names: Vec<_> =
        listed["result"]["tools"].as_array().unwrap().iter().map(|tool| text(&tool["name"])).collect();
    assert!(
        names.contains(&"web__answer") && names.iter().all(|name| name.starts_with("web__")),
        "{names:?}"
    );
}
