use futures::future::join_all;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use testkit::models::{Answer, Ending, Reply};
use testkit::workflows::{fallback, one_step, reviewed, step, workflow};
use testkit::{Api, Server, assert_has, assert_says};

use super::{TOKEN, User, chat};

const COMPLETIONS: &str = "/v1/chat/completions";

async fn send(api: &Api, more: Value) -> Response {
    api.request(Method::POST, COMPLETIONS).json(&chat(more)).send().await.unwrap()
}

async fn read_until(response: &mut Response, phrase: &str) -> String {
    let mut read = String::new();
    while !read.contains(phrase) {
        let chunk = tokio::time::timeout(testkit::PATIENCE, response.chunk()).await.unwrap().unwrap();
        read += std::str::from_utf8(&chunk.unwrap_or_else(|| panic!("no {phrase:?} in {read}"))).unwrap();
    }
    read
}

fn chunks(events: &str) -> Vec<Value> {
    events.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}

fn content(events: &str) -> String {
    chunks(events).iter().filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str()).collect()
}

#[tokio::test]
async fn a_conversation_reaches_the_model_and_usage_is_true() {
    let user = User::with_one(one_step("m", json!({}))).await;
    user.models
        .script("m", [Reply::text("four"), Answer { ending: Ending::CutShort, ..Answer::new("fo") }.into()]);
    let server = user.world.with("MCPD_METRICS_TOKEN", "metrics").serve("bayze").await;
    let api = server.api(TOKEN);
    assert_has(
        &api.get("/v1/models").await.1,
        json!({"object": "list", "data": [{"id": "w", "object": "model"}]}),
    );
    assert_has(
        &api.get("/api/workflows").await.1,
        json!({"workflows": [{"id": "w"}], "providers": [{"id": "fake", "models": ["m"]}]}),
    );

    let mut messages = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "1+1?"},
        {"role": "assistant", "content": "two"},
        {"role": "user", "content": [{"type": "text", "text": "And"}, {"type": "text", "text": "2+2?"}]},
    ]);
    let (_, reply) = api
        .post(COMPLETIONS, chat(json!({"messages": messages, "max_tokens": 999, "temperature": 0.2})))
        .await;
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
    assert_has(
        &reply,
        json!({"object": "chat.completion", "model": "w", "usage": usage, "choices": [{"message": {"content": "four"}, "finish_reason": "stop"}]}),
    );
    let calls = format!("mcpd_api_calls_total{{domain=\"bayze\",route=\"{COMPLETIONS}\",status=\"200\"}}");
    assert_eq!(server.api("metrics").metric(&calls).await, Some(1.0));
    messages[3]["content"] = "And\n2+2?".into();
    assert_has(&user.models.calls()[0].body, json!({"messages": messages, "max_tokens": 100}));

    assert_eq!(
        api.post(COMPLETIONS, chat(json!({"max_completion_tokens": 7}))).await.1["choices"][0]["finish_reason"],
        "length"
    );
    assert_eq!(user.models.calls()[1].body["max_tokens"], 7);
    assert_has(&user.journal().await, json!([{"runId": reply["bayze"]["runId"], "caller": "token"}, {}]));
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_name() {
    let user = User::with_one(one_step("m", json!({}))).await;
    let server = user.world.serve("bayze").await;
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]);
    for (more, param) in [
        (json!({"tools": [{"type": "function"}]}), "tools"),
        (json!({"n": 2}), "n"),
        (json!({"response_format": {"type": "yaml"}}), "response_format"),
        (json!({"messages": image}), "messages[0].content"),
        (json!({"messages": [{"role": "tool", "content": "x"}]}), "messages[0].role"),
        (json!({"messages": []}), "messages"),
        (json!({"model": null}), "model"),
        (json!({"max_tokens": -1}), "max_tokens"),
    ] {
        assert_has(
            &json!(server.api(TOKEN).post(COMPLETIONS, chat(more)).await),
            json!([400, {"error": {"param": param}}]),
        );
    }
    assert_eq!(Api::send(server.api(TOKEN).request(Method::POST, COMPLETIONS).body("{")).await.0, 400);
    assert_has(
        &json!(server.api("wrong").get("/v1/models").await),
        json!([401, {"error": {"type": "authentication_error"}}]),
    );
    assert!(user.models.calls().is_empty());
}

#[tokio::test]
async fn a_failure_has_its_true_status_and_no_rejected_draft() {
    let mut slow = one_step("mock-hang", json!({"total_timeout_ms": 1}));
    slow["steps"][0]["timeout_ms"] = 1.into();
    let workflows = json!({
        "poor": one_step("mock-a", json!({"max_cost_usd": 0})),
        "dear": one_step("mock-a", json!({"approval_threshold_usd": 0})),
        "unreviewed": workflow("waterfall", reviewed(["mock-a"; 3]), json!({})),
        "slow": slow,
    });
    let user = User::with(workflows, json!({})).await;
    let server = user.world.serve("bayze").await;
    for (model, status) in [("nope", 404), ("poor", 402), ("dear", 403), ("unreviewed", 502), ("slow", 504)] {
        let response = send(&server.api(TOKEN), json!({"model": model})).await;
        assert_eq!(response.status(), status);
        assert_eq!(
            response.headers().get("x-should-retry").is_some_and(|retry| retry == "false"),
            status != 404
        );
        assert!(!response.text().await.unwrap().contains("MOCK_OK"));
    }
}

#[tokio::test]
async fn the_first_token_arrives_before_the_provider_has_sent_its_last() {
    let user = User::with_one(one_step("m", json!({}))).await;
    let (held, release) = Answer::held("<think>hm</think>Hello there");
    user.models.script("m", [held]);
    let server = user.world.serve("bayze").await;
    let mut response =
        send(&server.api(TOKEN), json!({"stream": true, "stream_options": {"include_usage": true}})).await;
    let mut events = read_until(&mut response, "\"content\":\"H").await;
    user.models.in_flight(1).await;
    release.cancel();
    events += &response.text().await.unwrap();
    assert_eq!(content(&events), "Hello there");
    assert!(events.contains(": [bayze] step s1: running") && events.ends_with("data: [DONE]\n\n"));
    let ending =
        json!([{"choices": [{"finish_reason": "stop"}]}, {"choices": [], "usage": {"total_tokens": 120}}]);
    assert_has(&json!(chunks(&events).last_chunk::<2>()), ending);
}

#[tokio::test]
async fn a_cut_stream_ends_in_an_error_and_text_that_may_be_replaced_is_held_back() {
    let workflows = json!({
        "w": one_step("cut", json!({"max_retries_per_step": 2})),
        "guarded": workflow("waterfall", vec![step("a", "cut"), fallback("sound")], json!({})),
    });
    let user = User::with(workflows, json!({"providers": {"fake": {"quirks": {"stream": true}}}})).await;
    user.models.script("cut", [Answer { ending: Ending::Closed, ..Answer::new("Half of it") }.into()]);
    user.models.script("sound", [Reply::text("Whole")]);
    let server = user.world.serve("bayze").await;
    let events = send(&server.api(TOKEN), json!({"stream": true})).await.text().await.unwrap();
    assert!(
        events.contains("event: error") && !events.contains("\"stop\"") && !events.contains("[DONE]"),
        "{events}"
    );
    assert_says(&chunks(&events).pop().unwrap()["error"]["message"], "incomplete");
    assert_eq!(user.models.calls().len(), 1);
    assert_eq!(
        content(
            &send(&server.api(TOKEN), json!({"model": "guarded", "stream": true}))
                .await
                .text()
                .await
                .unwrap()
        ),
        "Whole"
    );
}

#[tokio::test]
async fn a_silent_stage_has_heartbeats_and_a_disconnect_cancels_the_run() {
    for stream in [true, false] {
        let user = User::with(
            json!({"w": one_step("m", json!({}))}),
            json!({"runtime": {"max_concurrency": 1, "max_queue_size": 0}}),
        )
        .await;
        user.models.script("m", [Reply::Hang]);
        let server = user.world.serve("bayze").await;
        let api = server.api(TOKEN);
        let listening = async { read_until(&mut send(&api, json!({"stream": stream})).await, "\n:\n").await };
        if stream {
            listening.await;
        } else {
            let overloaded = async {
                user.models.in_flight(1).await;
                assert_eq!(send(&api, json!({})).await.status(), 429);
            };
            tokio::select! { _ = listening => unreachable!(), () = overloaded => {} }
        }
        user.models.in_flight(0).await;
        assert_has(
            &user.first_record().await,
            json!({"status": "cancelled", "steps": [{"estimatedCost": 0.113}]}),
        );
    }
}

#[tokio::test]
async fn of_64_runs_in_two_processes_only_those_start_that_the_daily_cap_covers() {
    let runtime = json!({"runtime": {"max_concurrency": 32, "daily_budget_usd": 1}});
    let user = User::with(json!({"w": one_step("m", json!({}))}), runtime).await;
    let (held, release) = Answer::held("done");
    user.models.script("m", [held]);
    let servers = [user.world.serve("bayze").await, user.world.serve("bayze").await];
    let (apis, statuses) =
        (servers.each_ref().map(|server| server.api(TOKEN)), testkit::Watched::<Vec<u16>>::default());
    let runs = join_all(apis.iter().cycle().take(64).map(async |api| {
        let status = send(api, json!({})).await.status().as_u16();
        statuses.update(|statuses| statuses.push(status));
    }));
    tokio::join!(runs, async {
        statuses.until("the refusals", |statuses| (statuses.len() == 56).then_some(())).await;
        release.cancel();
    });
    assert_eq!(statuses.read(Clone::clone), [vec![402; 56], vec![200; 8]].concat());
    assert_eq!((user.models.calls().len(), user.journal().await.as_array().unwrap().len()), (8, 64));
}

#[tokio::test]
async fn bayze_serve_takes_its_own_token_and_records_a_run_that_a_shutdown_ends() {
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"runtime": {"max_concurrency": 3}})).await;
    user.models.script("m", [Reply::Hang]);
    user.world.run("bayze serve").await.fails_with("BAYZE_SERVE_TOKEN");
    user.world.with("BAYZE_SERVE_TOKEN", "short").run("bayze serve").await.fails_with("8 characters");
    user.world.run("bayze serve --port 80").await.exits(2);
    let line = format!("bayze serve --port {}", testkit::restartable_port());
    let server = Server::ready(user.world.with("BAYZE_SERVE_TOKEN", "eight ch").start(&line)).await;
    assert_eq!(server.api(TOKEN).get("/v1/models").await.0, 401);
    let api = server.api("eight ch");
    let (plain, streamed, called, _) = tokio::join!(
        send(&api, json!({})),
        async { send(&api, json!({"stream": true})).await.text().await.unwrap() },
        api.call("run_workflow", super::hello(json!({}))),
        async {
            user.models.in_flight(3).await;
            server.stop().await
        },
    );
    assert!(plain.status() == 503 && plain.headers()["x-should-retry"] == "false");
    assert_says(streamed, "event: error");
    assert_has(&called, json!({"status": "cancelled", "estimatedCost": 0.113}));
    assert_has(
        &user.journal().await,
        json!([{"status": "cancelled"}, {"status": "cancelled"}, {"status": "cancelled"}]),
    );
}
