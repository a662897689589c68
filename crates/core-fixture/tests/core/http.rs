use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use testkit::{Api, Server, assert_has, assert_says, eventually, outcome};

async fn serve(settings: &[(&str, &str)]) -> Server {
    let mut world = crate::world().with("FIXTURE_AUTH", "1");
    for (key, value) in settings {
        world.set(&format!("MCPD_HTTP__{key}"), value);
    }
    Server::ready(world.start("http")).await
}

fn call(api: &Api, tool: &str, name: &str) -> RequestBuilder {
    api.rpc("tools/call", json!({"name": tool, "arguments": {"name": name}}))
}

/// Starts a handshake-era call that never ends.
async fn hang(api: &Api, session: &str, name: &str) -> Response {
    let params = json!({"name": "hang", "arguments": {"name": name}});
    let request = api.message(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    request
        .header("mcp-protocol-version", "2025-11-25")
        .header("mcp-session-id", session)
        .send()
        .await
        .unwrap()
}

async fn cancel(api: &Api, session: &str) {
    let message = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(Api::send(api.message(&message).header("mcp-session-id", session)).await.0, 202);
}

#[tokio::test]
async fn a_caller_sees_and_calls_only_its_domains() {
    let server = serve(&[]).await;
    for credential in ["", "wrong"] {
        let refused = call(&server.api(credential), "secret", "").send().await.unwrap();
        assert_eq!(refused.status(), 401);
        assert!(refused.headers().contains_key("www-authenticate"));
    }
    let other = server.api("bo:other");
    assert_eq!(other.tool_names().await, ["secret"]);
    assert_eq!(
        Api::send(other.rpc("server/discover", json!({}))).await.1["result"]["instructions"],
        "Other tools."
    );
    assert_eq!(Api::send(call(&other, "test_simple_text", "")).await.1["error"]["code"], -32602);
}

#[tokio::test]
async fn refuses_foreign_names_but_not_on_probes() {
    let server = serve(&[("PUBLIC_URL", "https://mcp.example.com")]).await;
    let api = server.api("al:other");
    for (header, value, status) in [
        ("host", "evil.example", 403),
        ("host", "localhost.evil.example", 403),
        ("origin", "https://evil.example", 403),
        ("origin", "http://localhost:1", 403),
        ("origin", "null", 403),
        ("host", "mcp.example.com", 200),
        ("origin", "https://mcp.example.com", 200),
        ("origin", &server.url, 200),
    ] {
        assert_eq!(
            Api::send(call(&api, "secret", "").header(header, value)).await.0,
            status,
            "{header}: {value}"
        );
    }
    for (path, credential, status) in [
        ("/healthz", "", 200),
        ("/readyz", "", 200),
        ("/metrics", "al:other", 401),
        ("/metrics", "metrics", 200),
    ] {
        assert_eq!(
            Api::send(server.api(credential).request(Method::GET, path).header("host", "probe")).await.0,
            status
        );
    }
    assert_eq!(
        server.api("metrics").metric("mcpd_tool_calls_total{tool=\"secret\",outcome=\"ok\"}").await,
        Some(3.0)
    );
}

#[tokio::test]
async fn goes_on_after_bad_bodies_and_panics() {
    let server = serve(&[]).await;
    let api = server.api("al:main");
    for (body, status) in
        [("x".repeat(3 << 20), 413), ("[".repeat(100_000), 400), ("\0".into(), 400), ("[]".into(), 400)]
    {
        assert_eq!(Api::send(api.message(&json!({})).body(body)).await.0, status);
    }
    assert_eq!(api.get("/mcp").await.0, 405);
    assert_eq!(api.try_call("panic", json!({})).await.unwrap_err()["code"], "internal");
    let messages = Api::messages(
        api.rpc("tools/call", json!({"name": "test_tool_with_progress", "_meta": {"progressToken": 7}})),
    )
    .await;
    let progress = json!({"params": {"progressToken": 7}});
    assert_has(&messages.into(), json!([progress, progress, progress, {"result": {"isError": false}}]));
}

#[tokio::test]
async fn a_cancellation_reaches_its_own_call_alone_even_when_early() {
    let server = serve(&[]).await;
    let (al, bo) = (server.api("al:main"), server.api("bo:main"));
    let (own, _other_session, _other_caller) =
        tokio::join!(hang(&al, "s1", "own"), hang(&al, "s2", "session"), hang(&bo, "s1", "caller"));
    cancel(&al, "s1").await;
    assert!(!own.text().await.unwrap().contains("data:"));
    server.process.word_after("dropped own").await;
    cancel(&al, "s3").await;
    assert!(!hang(&al, "s3", "early").await.text().await.unwrap().contains("data:"));
    assert!(
        !server.process.stderr().contains("dropped session")
            && !server.process.stderr().contains("dropped caller")
    );
}

#[tokio::test]
async fn limits_hold_while_calls_stream_and_a_disconnect_cancels() {
    let server = serve(&[("MAX_CALLS_PER_CALLER", "1"), ("MAX_CALLS_IN_FLIGHT", "2")]).await;
    let (al, bo, cy) = (server.api("al:main"), server.api("bo:main"), server.api("cy:main"));
    let _first = hang(&al, "s", "first").await;
    let refused = call(&al, "test_simple_text", "").send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].to_str().unwrap()), (429, "1"));
    let second = call(&bo, "hang", "second").send().await.unwrap();
    assert_says(Api::send(call(&cy, "test_simple_text", "")).await.1, "max_calls_in_flight");
    drop(second);
    server.process.word_after("dropped second").await;
    cancel(&al, "s").await;
    eventually("a free place", async || {
        (Api::send(call(&al, "test_simple_text", "")).await.0 == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_stream_that_is_never_read_gives_up_its_place() {
    let server = serve(&[("MAX_CALLS_PER_CALLER", "1")]).await;
    let api = server.api("al:main");
    let unread =
        api.rpc("tools/call", json!({"name": "large", "_meta": {"progressToken": 1}})).send().await.unwrap();
    assert_eq!(unread.headers()["content-type"], "text/event-stream");
    eventually("a free place", async || {
        (Api::send(call(&api, "test_simple_text", "")).await.0 == 200).then_some(())
    })
    .await;
    unread.bytes().await.map(|reply| reply.len()).expect_err("the reply is cut off");
}

#[tokio::test]
async fn the_rate_is_limited_for_each_caller() {
    let server = serve(&[("CALLS_PER_SECOND", "1")]).await;
    let al = server.api("al:other");
    eventually("a refusal", async || (Api::send(call(&al, "secret", "")).await.0 == 429).then_some(())).await;
    assert_eq!(Api::send(call(&server.api("bo:other"), "secret", "")).await.0, 200);
}

#[tokio::test]
async fn jobs_are_private_and_bounded() {
    let server = serve(&[]).await;
    let (al, bo) = (server.api("al:main"), server.api("bo:main"));
    for name in ["a", "b"] {
        assert_eq!(al.call("start_job", json!({"name": name})).await["text"], "running");
    }
    assert_eq!(al.try_call("start_job", json!({"name": "c"})).await.unwrap_err()["code"], "overloaded");
    assert_eq!(bo.try_call("end_job", json!({"name": "a"})).await.unwrap_err()["code"], "not_found");
    assert_eq!(al.call("end_job", json!({"name": "a"})).await["text"], "ended");
    al.call("start_job", json!({"name": "c"})).await;
    assert_eq!(al.try_call("end_job", json!({"name": "a"})).await.unwrap_err()["code"], "not_found");
}

#[tokio::test]
async fn at_shutdown_waits_return_and_other_calls_end_with_an_error() {
    let server = serve(&[]).await;
    let api = server.api("al:main");
    let interrupt = async {
        server.process.word_after("began w").await;
        server.process.word_after("began h").await;
        server.process.signal("INT");
    };
    let (waited, hung, ()) = tokio::join!(
        Api::messages(call(&api, "wait", "w")),
        Api::messages(call(&api, "hang", "h")),
        interrupt
    );
    assert_eq!(outcome(&waited[0]).unwrap()["text"], "closing");
    assert_eq!(outcome(&hung[0]).unwrap_err()["code"], Value::from("unavailable"));
    server.process.finish().await.exits(0);
}

#[tokio::test]
async fn a_long_wait_is_framed_for_the_clients_version_of_http() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    for (version, ending) in [("1.1", "}\n\n\r\n0\r\n\r\n"), ("1.0", "}\n\n")] {
        let server = serve(&[]).await;
        let params = json!({"name": "wait", "arguments": {"name": "w"}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
        let request = format!(
            "POST /mcp HTTP/{version}\r\nHost: localhost\r\nAuthorization: Bearer al:main\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut stream = tokio::net::TcpStream::connect(server.address()).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.peek(&mut [0]).await.unwrap();
        server.process.signal("INT");
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        assert!(response.starts_with(&format!("HTTP/{version} 200 OK\r\n")), "{response}");
        assert!(response.contains("closing") && response.ends_with(ending), "{response}");
    }
}

#[tokio::test]
async fn slow_and_half_open_connections_do_not_starve_others() {
    use tokio::io::AsyncWriteExt;
    let server = serve(&[("MAX_CALLS_IN_FLIGHT", "1")]).await;
    let unfinished_body = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer al:other\r\nContent-Length: 99\r\n\r\n{";
    let mut stalled = Vec::new();
    for sent in ["", "POST /mcp HT", unfinished_body].into_iter().cycle().take(300) {
        let mut stream = tokio::net::TcpStream::connect(server.address()).await.unwrap();
        stream.write_all(sent.as_bytes()).await.unwrap();
        stalled.push(stream);
    }
    assert_eq!(server.api("al:other").call("secret", json!({})).await["text"], "secret");
}

/// A parameter that is unknown sends a call through rmcp, which a plain call skips.
#[tokio::test]
async fn a_plain_call_is_taken_or_refused_just_as_rmcp_would() {
    const TOOL: &str = "test_simple_text";
    let server = serve(&[]).await;
    let api = server.api("al:main");
    let (version, method, name) =
        (("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", TOOL));
    for (capabilities, headers, status) in [
        (json!({}), vec![version, method, name], 200),
        (json!({"elicitation": true}), vec![version, method, name], 400),
        (json!({}), vec![version, method], 400),
        (json!({}), vec![version, method, ("mcp-name", "panic")], 400),
        (json!({}), vec![version, ("mcp-method", "tools/list"), name], 400),
        (json!({}), vec![("mcp-protocol-version", "2025-11-25"), method, name], 400),
    ] {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version.1, "io.modelcontextprotocol/clientCapabilities": capabilities});
        let send = async |params: Value| {
            let request =
                api.message(&json!({"jsonrpc": "2.0", "id": 1, "method": method.1, "params": params}));
            Api::send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
                .await
        };
        let plain = send(json!({"name": TOOL, "_meta": meta})).await;
        assert_eq!(plain, send(json!({"name": TOOL, "_meta": meta, "unknown": 1})).await, "{headers:?}");
        assert_eq!(plain.0, status, "{capabilities} {headers:?}");
    }
}
