use serde_json::{Value, json};
use testkit::{StdioClient, assert_has, assert_says, outcome};

fn client(framed: bool) -> StdioClient {
    let mut client = StdioClient::new(crate::world().start(""));
    client.framed = framed;
    client
}

#[tokio::test]
async fn negotiates_every_handshake_version_without_client_info() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = client(version < "2025-04");
        let reply = client.request("initialize", json!({"protocolVersion": version})).await;
        assert_has(
            &reply["result"],
            json!({"protocolVersion": version, "instructions": "Main tools.\n\nOther tools."}),
        );
        assert_eq!(client.request("ping", json!({})).await["result"], json!({}));
        assert_has(
            &client.request("tools/call", json!({"name": "secret", "arguments": null})).await,
            json!({"result": {"resultType": null}}),
        );
    }
}

#[tokio::test]
async fn speaks_the_stateless_era() {
    let mut client = client(false);
    client.stateless = Some(json!({}));
    assert_says(client.request("server/discover", json!({})).await, "2026-07-28");
    assert_eq!(
        client.request("tools/call", json!({"name": "secret"})).await["result"]["resultType"],
        "complete"
    );
}

#[tokio::test]
async fn goes_on_after_broken_input() {
    let mut client = client(false);
    let deep = "[".repeat(100_000);
    for (input, code) in [
        (&b"not json"[..], -32700),
        (b"\xff\x00", -32700),
        (deep.as_bytes(), -32700),
        (b"[]", -32600),
        (b"{\"id\":7}", -32600),
    ] {
        client.process.write([b"\n\r\n", input, b"\n"].concat()).await;
        assert_eq!(client.receive().await.unwrap()["error"]["code"], code);
    }
    assert_eq!(client.request("nothing/here", json!({})).await["error"]["code"], -32601);
    assert_eq!(client.request("tools/call", json!({"name": "nothing"})).await["error"]["code"], -32602);
    assert_eq!(
        client.request("tools/call", json!({"name": "echo", "arguments": 5})).await["error"]["code"],
        -32602
    );
    assert_eq!(client.try_call("panic", json!({})).await.unwrap_err()["code"], "internal");
    assert_eq!(client.call("secret", json!({})).await["text"], "secret");
}

#[tokio::test]
async fn takes_arguments_as_real_clients_send_them() {
    let mut client = client(false);
    let sent = json!({"text": "😀😀😀😀😀", "count": 3.0, "flag": "true", "list": "[1, \"2\"]", "object": "{\"a\": null}"});
    assert_has(&client.call("echo", sent).await, json!({"count": 3, "flag": true, "list": [1, 2]}));
    assert_eq!(client.call("echo", json!({"text": "5", "count": null})).await["text"], "5");
    for (arguments, message) in [
        (json!({}), "text: is required"),
        (json!({"text": 5}), "text: must be a string, not a number"),
        (json!({"text": "123456"}), "text: must have at most 5 characters, not 6"),
        (json!({"text": "a", "count": 11}), "count: must be at most 10"),
        (json!({"text": "a", "count": -1}), "count: must be at least 0"),
        (json!({"text": "a", "count": 1.5}), "count: must be an integer"),
        (json!({"text": "a", "flag": "yes"}), "flag: must be a boolean"),
        (json!({"text": "a", "list": [1, 5_000_000_000u64]}), "list.1: "),
        (json!({"text": "a", "cuont": 1}), "cuont: unknown argument; did you mean `count`?"),
    ] {
        let error = client.try_call("echo", arguments).await.unwrap_err();
        assert_eq!(error["code"], "invalid_arguments");
        assert_says(&error["message"], message);
    }
}

#[tokio::test]
async fn sends_all_progress_before_the_reply() {
    let mut client = client(false);
    client.call("test_tool_with_progress", json!({})).await;
    assert_eq!(client.progress(), ["one", "two", "three"]);
    assert_has(&client.notifications[2]["params"], json!({"progressToken": "p", "progress": 3}));
}

#[tokio::test]
async fn a_cancelled_call_stops_in_silence_and_a_wait_returns_when_stdin_closes() {
    for framed in [false, true] {
        let mut client = client(framed);
        let hanging = client.begin_call("start_job", json!({"name": "blocking"})).await;
        let waiting = client.begin_call("wait", json!({})).await;
        client.process.word_after("began blocking").await;
        client.cancel(hanging).await;
        client.process.word_after("dropped blocking").await;
        assert_has(
            &client.close().await.0.into(),
            json!([{"id": waiting, "result": {"structuredContent": {"text": "closing"}}}]),
        );
    }
}

fn accept(approve: bool) -> Value {
    json!({"action": "accept", "content": {"approve": approve}})
}

#[tokio::test]
async fn confirms_by_elicitation_only_if_the_client_declared_it() {
    let mut client = client(false);
    assert_eq!(client.call("confirm", json!({})).await["text"], "nobody");
    client.request("initialize", json!({"capabilities": {"elicitation": {}}})).await;
    for (reply, expected) in [
        (accept(true), "yes"),
        (accept(false), "no"),
        (json!({"action": "decline"}), "no"),
        (json!({"action": "cancel"}), "nobody"),
    ] {
        client.begin_call("confirm", json!({})).await;
        let question = client.receive().await.unwrap();
        assert_has(&question, json!({"method": "elicitation/create", "params": {"message": "May I?"}}));
        client.send(json!({"id": question["id"], "result": reply})).await;
        assert_eq!(outcome(&client.receive().await.unwrap()).unwrap()["text"], expected);
    }
}

#[tokio::test]
async fn a_stateless_yes_counts_once_and_for_its_own_question() {
    let mut client = client(false);
    client.stateless = Some(json!({"elicitation": {}}));
    let mut call = async |name: &str, state: &Value| {
        let params = json!({"name": "confirm", "arguments": {"name": name}, "requestState": state, "inputResponses": {"confirm": accept(true)}});
        client.request("tools/call", params).await["result"].take()
    };
    let asked = call("a", &json!("invented")).await;
    assert_eq!(asked["resultType"], "input_required");
    assert_eq!(call("a", &asked["requestState"]).await["structuredContent"]["text"], "yes");
    let asked_again = call("a", &asked["requestState"]).await;
    assert_eq!(asked_again["resultType"], "input_required");
    assert_eq!(call("b", &asked_again["requestState"]).await["resultType"], "input_required");
}
