//! The habits of real hosts.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::{Api, Server, assert_has, assert_says, outcome, text};

use crate::plain_world;

async fn open_server() -> (testkit::World, Server, Api) {
    let world = plain_world().with("MCPD_HTTP__ALLOWED_HOSTS", "mcpd, Inner.Example:8750");
    let server = world.serve("decisionping --no-auth").await;
    let api = server.api("");
    (world, server, api)
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn ask(id: u32, tool: &str) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": {"title": "T", "kind": "text"}}))
}

fn initialize(version: &str, client: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": client, "version": "1"}})
}

/// The session's tag, and the result.
async fn shake_hands(api: &Api, version: &str, client: &str) -> (String, Value) {
    let response = api.message(&request(0, "initialize", initialize(version, client))).send().await.unwrap();
    let tag = response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
    (tag, response.json::<Value>().await.unwrap()["result"].take())
}

#[tokio::test]
async fn gemini_is_shown_ask_person_and_anyone_may_call_it() {
    let (world, _server, api) = open_server().await;
    for (client, shown, hidden) in
        [("gemini-cli-mcp-client", "ask_person", "ask_user"), ("Clé & co", "ask_user", "ask_person")]
    {
        let mut stdio = world.stdio("decisionping");
        let (tag, greeting) = shake_hands(&api, "2025-06-18", client).await;
        let over_http =
            async |message| Api::send(api.message(&message).header("mcp-session-id", &tag)).await.1;
        let stateless =
            json!({"_meta": {"io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"}}});
        for seen in [
            stdio.request("initialize", initialize("2025-06-18", client)).await,
            stdio.request("tools/list", json!({})).await,
            greeting,
            over_http(request(1, "tools/list", json!({}))).await,
            Api::send(api.rpc("tools/list", stateless.clone())).await.1,
            Api::send(api.rpc("server/discover", stateless)).await.1,
        ] {
            assert!(seen.to_string().contains(shown) && !seen.to_string().contains(hidden), "{seen}");
        }
        for tool in [shown, hidden] {
            assert_eq!(outcome(&over_http(ask(2, tool)).await).unwrap()["status"], "pending");
        }
    }
}

#[tokio::test]
async fn harmless_habits_in_a_request_are_forgiven() {
    let (_world, _server, api) = open_server().await;
    let plain = ask(1, "ask_user").to_string();
    let post = |path: &str, body: &str| api.request(Method::POST, path).body(body.to_owned());
    let arguments =
        json!({"title": "T", "kind": "text", "externalId": "", "expiresInSeconds": "", "metadata": ""});
    let loose = json!({"id": 1, "method": "tools/call", "params": {"name": "ask_user", "_meta": null, "arguments": arguments.to_string()}});
    for sent in [
        post("/mcp/", &plain),
        post("//mcp", &plain),
        post("/mcp", &format!("\u{feff}{plain}")),
        post("/mcp", &plain).header("content-type", "application/x-www-form-urlencoded"),
        post("/mcp", &plain).header("accept", "application/json"),
        post("/mcp", &plain).header("accept", "text/event-stream"),
        post("/mcp", &loose.to_string()),
        post("/mcp", &plain).header("host", "mcpd:8750"),
        post("/mcp", &plain).header("host", "inner.example"),
    ] {
        let reply = Api::messages(sent).await.remove(0);
        assert_has(
            &outcome(&reply).unwrap(),
            json!({"status": "pending", "externalId": null, "duplicate": null}),
        );
    }
    assert_says(Api::send(post("/mcp", &plain).header("host", "other")).await.1, "http.allowed_hosts");
    assert!(
        Api::send(api.message(&request(1, "tools/list", Value::Null))).await.1["result"]["tools"].is_array()
    );
    assert_eq!(api.post("/api/v1/requests/", arguments).await.0, 201);
    assert_has(&json!(api.get("/api/v1/nothing").await), json!([404, {"code": "not_found"}]));

    let wait = json!({"name": "wait_for_response", "arguments": {"requestId": api.ask("T", json!({})).await, "timeoutSeconds": 2}});
    let slow = post("/mcp", &request(1, "tools/call", wait).to_string()).header("accept", "application/json");
    assert_eq!(outcome(&Api::send(slow).await.1).unwrap()["status"], "pending");
}

#[tokio::test]
async fn badly_encoded_text_gets_a_reply_under_its_own_id() {
    let (world, _server, api) = open_server().await;
    let mut stdio = world.stdio("decisionping");
    let with_title = |title: &[u8]| {
        let call = ask(7, "ask_user").to_string();
        let (before, after) = call.split_once("\"T\"").unwrap();
        [before.as_bytes(), title, after.as_bytes(), b"\n"].concat()
    };
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for (title, expected) in [
        (
            &br#""Party \ud83c""#[..],
            json!({"id": 7, "result": {"structuredContent": {"title": "Party \u{fffd}"}}}),
        ),
        (b"\"caf\xe9\"", json!({"id": 7, "error": {"code": -32700}})),
        (deep.as_bytes(), json!({"id": 7, "error": {"code": -32700}})),
    ] {
        stdio.process.write(with_title(title)).await;
        assert_has(&stdio.receive().await.unwrap(), expected.clone());
        assert_has(&Api::send(api.message(&json!({})).body(with_title(title))).await.1, expected);
    }
    let rest = api.request(Method::POST, "/api/v1/notifications").body(r#"{"title": "\ud83c"}"#);
    assert_eq!(Api::send(rest).await.1["title"], "\u{fffd}");
}

#[tokio::test]
async fn resources_and_prompts_are_lists() {
    let (world, _server, api) = open_server().await;
    let mut stdio = world.stdio("decisionping");
    for (method, list) in [
        ("resources/list", "resources"),
        ("resources/templates/list", "resourceTemplates"),
        ("prompts/list", "prompts"),
    ] {
        assert_eq!(stdio.request(method, json!({})).await["result"][list], json!([]));
        assert_eq!(Api::send(api.rpc(method, json!({}))).await.1["result"][list], json!([]));
    }
}

#[tokio::test]
async fn a_batch_is_answered_under_the_version_that_has_batches() {
    let (world, _server, api) = open_server().await;
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([
        request(1, "ping", json!({})),
        notice,
        ask(2, "ask_user"),
        request(3, "nothing", json!({})),
        4
    ]);
    let answered = json!([{"id": 1, "result": {}}, {"id": 2, "result": {"isError": false}}, {"id": 3, "error": {"code": -32601}}, {"error": {"code": -32600}}]);
    for (version, expected) in [("2025-03-26", answered), ("2025-06-18", json!({"error": {"code": -32600}}))]
    {
        let mut stdio = world.stdio("decisionping");
        stdio.request("initialize", initialize(version, "c")).await;
        stdio.process.write(format!("{batch}\n")).await;
        let (tag, _) = shake_hands(&api, version, "c").await;
        let over_http = Api::messages(api.message(&batch).header("mcp-session-id", tag)).await.remove(0);
        for mut replies in [stdio.receive().await.unwrap(), over_http] {
            if let Some(replies) = replies.as_array_mut() {
                replies.sort_by_key(|reply| reply["id"].as_u64().unwrap_or(u64::MAX));
            }
            assert_has(&replies, expected.clone());
        }
    }
    assert_eq!(Api::send(api.message(&json!([notice]))).await.0, 202);
}

#[tokio::test]
async fn a_batch_does_not_pass_the_call_limits() {
    let server = plain_world().with("MCPD_HTTP__CALLS_PER_SECOND", "2").serve("decisionping --no-auth").await;
    let batch: Value = (0..20).map(|id| request(id, "ping", json!({}))).collect();
    assert_says(Api::messages(server.api("").message(&batch)).await.remove(0), "calls_per_second");
}

#[tokio::test]
async fn an_empty_server_url_is_an_error_and_makes_no_database() {
    let world = plain_world().with("DECISIONPING_URL", "");
    for command in ["decisionping ask T", "decisionping notify T", "stdio decisionping"] {
        world.run(command).await.fails_with("DECISIONPING_URL is set but empty");
    }
    let no_key = plain_world().with("DECISIONPING_API_KEY", "");
    no_key.run("decisionping ask T").await.fails_with("DECISIONPING_API_KEY is set but empty");
    let in_file = plain_world();
    in_file.write(".config/mcpd/.env", "DECISIONPING_URL=\n");
    in_file.run("decisionping ask T").await.fails_with("DECISIONPING_URL is set but empty");
    assert!([world, no_key, in_file].iter().all(|world| !world.database.sqlite_file().exists()));
}

#[tokio::test]
async fn the_env_file_beside_the_configuration_serves_every_domain() {
    let world = plain_world();
    let key = world.key().await;
    let secrets =
        format!("DECISIONPING_API_KEY={key}\nOPENAI_API_KEY=sk-x\nMCPD_TOKEN=a-token-of-16-characters\n");
    world.write("etc/mcpd.yaml", "http: {}");
    for (file, option) in [("etc/.env", "--config etc/mcpd.yaml"), (".config/mcpd/.env", "")] {
        world.write(file, &secrets);
        let findings = world.run(&format!("doctor decisionping responses {option}")).await.exits(0).stdout;
        assert_says(&findings, "DECISIONPING_API_KEY is a key of default/default");
        assert_says(&findings, "OPENAI_API_KEY is set");
        let server = world.serve(&format!("responses {option}")).await;
        assert_says(text(&json!(server.api("a-token-of-16-characters").tool_names().await)[0]), "answer");
    }
}
