//! Responses, against the fake provider.

use serde_json::{Value, json};
use testkit::models::{Answer, Ending, FakeModels, KEY, Reply};
use testkit::{StdioClient, World, assert_has, assert_says, text};

const MODEL: &str = "gpt-5.5";
const DEFAULT_FILE: &str = ".config/openai-responses-mcp/config.yaml";

async fn start(more_yaml: &str, replies: impl IntoIterator<Item = Reply>) -> (World, FakeModels) {
    let (world, fake) = (crate::plain_world().with("OPENAI_API_KEY", KEY), FakeModels::start().await);
    world.write(DEFAULT_FILE, format!("openai:\n  base_url: {}/v1\n{more_yaml}", fake.url()));
    fake.script(MODEL, replies);
    (world, fake)
}

fn cite(url: &str) -> Value {
    json!({"type": "url_citation", "url": url, "title": "T"})
}

fn cited(text: &str, annotations: Vec<Value>, sources: Value) -> Reply {
    Answer { annotations, sources: Some(sources), ..Answer::new(text) }.into()
}

#[tokio::test]
async fn an_answer_has_its_citations_in_order_without_twins_or_commentary() {
    let annotations = vec![
        cite("https://b.example/?id=1&utm_source=openai"),
        json!({"url_citation": cite("https://a.example/")}),
        cite("https://b.example/?id=1"),
    ];
    let sources = json!([{"url": "https://a.example/", "published_at": "2020-02-03T04:05:06Z"}, "https://c.example/", {"type": "api", "name": "oai-weather"}]);
    let (world, fake) = start(
        "policy: {time_zone: Pacific/Kiritimati}",
        [cited("Sunny.\n", annotations, sources.clone()), cited("Rain.", vec![], sources)],
    )
    .await;
    let mut client = world.with("OPENAI_ORG_ID", "org-1").stdio("responses");
    assert_eq!(
        client.request("initialize", json!({})).await["result"]["serverInfo"]["name"],
        "openai-responses-mcp"
    );

    let answer = client.call("answer", json!({"query": "Weather?"})).await;
    let today = text(&answer["citations"][0]["accessed_at"]);
    let expected = format!(
        "Sunny.\n\nSources:\n- https://b.example/?id=1&utm_source=openai ({today})\n- https://a.example/ (2020-02-03)\n- oai-weather ({today})"
    );
    assert_has(
        &answer,
        json!({"answer": expected, "used_search": true, "model": MODEL, "usage": {"input_tokens": 100, "reasoning_tokens": 5}}),
    );
    assert_has(
        &answer["citations"],
        json!([{"title": "T", "published_at": null}, {"published_at": "2020-02-03T04:05:06Z"}, {"title": "api"}]),
    );
    assert_eq!(client.progress(), ["searching the web", "searched: the query", "writing the answer"]);
    let call = &fake.calls()[0];
    assert_has(
        &call.body,
        json!({"store": false, "stream": true, "input": [{"content": [{"text": "Weather?"}]}], "tools": [{"type": "web_search"}]}),
    );
    assert_says(&call.body["instructions"], &format!("{today} in the time zone Pacific/Kiritimati"));
    assert_eq!(call.headers["openai-organization"], "org-1");

    let consulted =
        client.call("answer", json!({"query": "And now?", "max_results": 2, "recency_days": 7})).await;
    assert_has(
        &consulted["citations"],
        json!([{"url": "https://a.example/"}, {"url": "https://c.example/", "title": null}, {}]),
    );
    assert_says(&fake.calls()[1].body["input"], "recency_days=7, max_results=2");
}

#[tokio::test]
async fn domains_are_a_real_filter_and_are_checked_again() {
    let (before, link) = ("北京😀晴", "([x](https://notexample.com/))");
    let outside = json!({"type": "url_citation", "url": "https://notexample.com/", "start_index": 4, "end_index": 4 + link.len()});
    let wild = json!({"type": "url_citation", "url": "https://example.com.evil.test/", "start_index": 1, "end_index": 999});
    let (world, fake) = start(
        "",
        [cited(
            &format!("{before}{link}。"),
            vec![outside, wild, cite("https://docs.example.com/")],
            json!([]),
        )],
    )
    .await;
    let answer = world
        .stdio("responses")
        .call("answer", json!({"query": "天气?", "domains": ["https://Example.com/path"]}))
        .await;
    assert_eq!(fake.calls()[0].body["tools"][0]["filters"], json!({"allowed_domains": ["example.com"]}));
    assert_has(&answer["citations"], json!([{"url": "https://docs.example.com/"}]));
    assert!(text(&answer["answer"]).starts_with("北京😀晴。\n\nSources:"), "{answer}");
    assert_says(&answer["warnings"], "2 citation(s) outside");
}

#[tokio::test]
async fn failures_name_their_cause_and_cost_no_more_requests_than_they_must() {
    let ending = |text, ending| Reply::from(Answer { ending, ..Answer::new(text) });
    let failed = json!({"status": "failed", "error": {"code": "invalid_prompt", "message": "Bad prompt"}, "output": []});
    for (reply, code, cause, requests) in [
        (ending("", Ending::Refused), "content_blocked", "I cannot help", 1),
        (ending("Half", Ending::CutShort), "incomplete", "cut off", 1),
        (ending("Half", Ending::Closed), "incomplete", "stream ended", 1),
        (Reply::text(" "), "incomplete", "empty", 1),
        (Reply::raw(200, failed), "invalid_request", "Bad prompt", 1),
        (Reply::raw(500, "Oops"), "provider_unavailable", "500: Oops", 4),
        (
            Reply::raw(429, json!({"error": {"code": "insufficient_quota", "message": "Pay"}})),
            "insufficient_balance",
            "Pay",
            1,
        ),
    ] {
        let (world, fake) = start("", [reply]).await;
        let error = world.stdio("responses").try_call("answer", json!({"query": "Q"})).await.unwrap_err();
        assert_eq!((text(&error["code"]), fake.calls().len()), (code, requests));
        assert_says(error, cause);
    }
    let (world, fake) = start("", [Reply::Hang]).await;
    for arguments in [json!({}), json!({"query": " "}), json!({"query": "Q", "domains": ["a b"]})] {
        assert_eq!(
            world.stdio("responses").try_call("answer", arguments).await.unwrap_err()["code"],
            "invalid_arguments"
        );
    }
    let ask = async |world: World| {
        world.stdio("responses").try_call("answer", json!({"query": "Q"})).await.unwrap_err()
    };
    assert_has(
        &ask(world.with("OPENAI_API_KEY", "")).await,
        json!({"code": "auth", "message": "Missing API key: set OPENAI_API_KEY"}),
    );
    assert!(fake.calls().is_empty());
    assert_eq!(ask(world.with("OPENAI_API_TIMEOUT", "200")).await["code"], "timeout");
}

#[tokio::test]
async fn profiles_inherit_and_any_model_gets_its_effort() {
    let (world, fake) = start("model_profiles: {answer_quick: {reasoning_effort: none}}", []).await;
    let plain =
        json!({"output": [{"type": "message", "content": [{"type": "output_text", "text": "Plain"}]}]});
    fake.script("openai/gpt-6", [Reply::raw(200, plain)]);
    let mut client = world.with("MODEL_ANSWER", "openai/gpt-6").stdio("responses");
    for (tool, effort, verbosity) in
        [("answer", "medium", "medium"), ("answer_detailed", "high", "high"), ("answer_quick", "none", "low")]
    {
        assert_has(
            &client.call(tool, json!({"query": "Q"})).await,
            json!({"answer": "Plain", "used_search": false, "citations": [], "usage": null}),
        );
        assert_has(
            &fake.calls().last().unwrap().body,
            json!({"reasoning": {"effort": effort}, "text": {"verbosity": verbosity}}),
        );
    }
}

#[tokio::test]
async fn the_policy_file_is_merged_and_read_for_each_call() {
    for (merge, first, last) in [("replace", true, true), ("prepend", true, false), ("whatever", false, true)]
    {
        let (world, fake) = start(
            &format!("policy: {{system: {{source: file, path: ~/policy.md, merge: {merge}}}}}"),
            [Reply::text("A")],
        )
        .await;
        let mut client = world.stdio("responses");
        client.call("answer", json!({"query": "Q"})).await;
        world.write("policy.md", "\u{feff}Ours.");
        client.call("answer", json!({"query": "Q"})).await;
        let [without, with] = [0, 1].map(|index| text(&fake.calls()[index].body["instructions"]).to_owned());
        assert_says(without, "language of the question");
        assert_eq!((with.starts_with("Ours."), with.ends_with("Ours.")), (first, last));
    }
}

#[tokio::test]
async fn cancelling_closes_the_upstream_connection_and_closing_stdin_does_not() {
    for framed in [false, true] {
        let (held, release) = Answer::held("Finished");
        let (world, fake) =
            start("", [Answer { ending: Ending::Stalled, ..Answer::new("Slow") }.into(), held]).await;
        let mut client = StdioClient::new(world.start("responses --stdio"));
        client.framed = framed;
        let cancelled = client.begin_call("answer", json!({"query": "Q"})).await;
        fake.in_flight(1).await;
        client.cancel(cancelled).await;
        fake.in_flight(0).await;

        let kept = client.begin_call("answer", json!({"query": "Q"})).await;
        drop(client.process.child.stdin.take());
        fake.in_flight(1).await;
        release.cancel();
        assert_has(
            &client.close().await.0.into(),
            json!([{"id": kept, "result": {"structuredContent": {"answer": "Finished"}}}]),
        );
    }
}

#[tokio::test]
async fn slow_answers_and_follow_ups_belong_to_their_caller() {
    let (held, release) = Answer::held("Paris.");
    let (world, fake) = start("", [held, Reply::text("Two million.")]).await;
    let key = world.operate("key create --project default --scope responses").await;
    let server = world.with("MCPD_TOKEN", "a token of sixteen").serve("decisionping responses").await;
    let (asker, other) = (server.api(text(&key["apiKey"])), server.api("a token of sixteen"));

    let running = asker.call("answer", json!({"query": "Capital?", "wait_seconds": 0})).await;
    let id = &running["response_id"];
    assert_eq!(
        asker.call("get_answer", json!({"response_id": id, "wait_seconds": 0})).await["status"],
        "running"
    );
    release.cancel();
    assert_has(
        &asker.call("get_answer", json!({"response_id": id})).await,
        json!({"answer": "Paris.", "response_id": id}),
    );
    let follow_up = json!({"query": "Size?", "previous_response_id": id});
    for (tool, arguments) in [("get_answer", json!({"response_id": id})), ("answer", follow_up.clone())] {
        assert_eq!(other.try_call(tool, arguments).await.unwrap_err()["code"], "not_found");
    }
    assert_eq!(fake.calls().len(), 1);
    asker.call("answer", follow_up).await;
    let turns = ["Capital?", "Paris.", "Size?"].map(|text| json!({"content": [{"text": text}]}));
    assert_has(&fake.calls()[1].body, json!({"input": turns, "previous_response_id": null}));
}

#[tokio::test]
async fn with_store_on_a_follow_up_names_the_upstream_response() {
    let (world, fake) = start("  store: true", [Reply::text("A")]).await;
    let mut client = world.stdio("responses");
    let id = client.call("answer", json!({"query": "Q"})).await["response_id"].take();
    client.call("answer", json!({"query": "More", "previous_response_id": id})).await;
    assert_has(
        &fake.calls()[1].body,
        json!({"store": true, "previous_response_id": "resp_upstream", "input": [{}]}),
    );
}

#[tokio::test]
async fn the_originals_flags_and_variables_work() {
    let (world, _fake) = start("request: {max_retries: 1, colour: blue}", [Reply::text("Blue sky")]).await;
    let shown = world
        .with("MAX_CITATIONS", "7")
        .with("OPENAI_MAX_RETRIES", "99")
        .run("responses --show-config")
        .await
        .exits(0);
    let config: Value =
        serde_json::Deserializer::from_str(&shown.stderr).into_iter().next().unwrap().unwrap();
    assert_has(
        &config,
        json!({"sources": {"env": ["MAX_CITATIONS"]}, "effective": {"policy": {"max_citations": 7}, "request": {"max_retries": 1}}}),
    );
    assert!(
        shown.stdout.is_empty()
            && shown.stderr.contains("request.colour")
            && shown.stderr.contains("OPENAI_MAX_RETRIES is ignored")
    );
    assert_says(world.run("responses").await.exits(0).stdout, "--stdio");
    assert_eq!(world.run("responses -v").await.exits(0).stdout.trim(), env!("CARGO_PKG_VERSION"));
    world.run("responses --unknown").await.exits(1);
    world.run("responses --stdio --unknown x --config=missing.yaml").await.exits(0);
    for (yaml, cause) in [
        ("server: {transport: stdio}", "retired"),
        ("model_profiles: {answer: {reasoning_effort: huge}}", "must be one of"),
    ] {
        world.write("bad.yaml", yaml);
        world.run("stdio responses --stdio --config bad.yaml").await.fails_with(cause);
    }

    assert_eq!(world.with("DEBUG", "0").run("responses ask Why?").await.exits(0).stdout, "Blue sky\n");
    world.with("DEBUG", "ignored.log").run("responses --debug=debug.log ask Why?").await.exits(0);
    assert!(!world.path("0").exists() && !world.path("ignored.log").exists());
    assert!(world.read("debug.log").contains("Blue sky") && !world.read("debug.log").contains(KEY));

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mcpd"), world.path("openai-responses-mcp")).unwrap();
        let mut linked = world.with("MCP_LINE_MODE", "1").command(world.path("openai-responses-mcp"));
        let mut client = StdioClient::new(testkit::Process::start(linked.arg("--stdio")));
        client
            .process
            .write("Content-Length: 40\n\n{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}")
            .await;
        assert_eq!(client.receive().await.unwrap()["result"], json!({}));
    }
}

#[tokio::test]
async fn what_the_original_took_is_taken_with_a_warning() {
    let twelve: Vec<_> = (0..12).map(|number| cite(&format!("https://{number}.example/"))).collect();
    for (most, arguments, warning) in [
        (8, json!({}), None),
        (12, json!({"max_results": 20}), Some("max_results")),
        (8, json!({"max_results": 0}), Some("max_results")),
        (8, json!({"stray": {"a": 1}, "max_results": 2.5}), Some("stray")),
    ] {
        let yaml = format!("policy: {{max_citations: {most}}}\nsearch: {{defaults: {{max_results: 0}}}}");
        let (world, _fake) = start(&yaml, [cited("A", twelve.clone(), json!([]))]).await;
        let mut client = world.stdio("responses");
        let answer =
            client.call("answer", testkit::workflows::patched(json!({"query": "Q"}), arguments)).await;
        assert_eq!(answer["citations"].as_array().unwrap().len(), most);
        assert!(
            warning
                .map_or(answer["warnings"].is_null(), |word| answer["warnings"].to_string().contains(word)),
            "{answer}"
        );
        assert_eq!(client.close().await.1.stderr.contains("max_citations: should be"), most == 12);
    }
}

#[tokio::test]
async fn an_incomplete_answer_is_an_error_that_carries_what_was_paid_for() {
    let answer = Answer {
        ending: Ending::CutShort,
        annotations: vec![cite("https://a.example/")],
        ..Answer::new("Half")
    };
    let mut other_cause = testkit::models::Wire::Responses.whole(&answer);
    other_cause["incomplete_details"]["reason"] = "max_messages".into();
    let (world, _fake) = start("", [answer.into(), Reply::raw(200, other_cause)]).await;
    let mut client = world.stdio("responses");
    for cause in ["by a token limit", "cut off: max_messages"] {
        let error = client.try_call("answer", json!({"query": "Q"})).await.unwrap_err();
        assert_has(
            &error,
            json!({"code": "incomplete", "usage": {"output_tokens": 20}, "citations": [{"url": "https://a.example/"}]}),
        );
        assert!(text(&error["partial_answer"]).starts_with("Half"));
        assert_says(&error["message"], cause);
    }
}

#[tokio::test]
async fn get_answer_says_running_when_the_server_is_told_to_stop() {
    let (world, fake) = start("", [Reply::Hang]).await;
    let mut client = world.stdio("responses");
    let id = client.call("answer", json!({"query": "Q", "wait_seconds": 0})).await["response_id"].take();
    fake.in_flight(1).await;
    client.begin_call("get_answer", json!({"response_id": id})).await;
    client.request("ping", json!({})).await;
    client.process.signal("TERM");
    assert_eq!(testkit::outcome(&client.receive().await.unwrap()).unwrap()["status"], "running");
}
