//! What the binary does to keep spending inside its limits.

use serde_json::json;
use testkit::models::{Answer, KEY, Reply};
use testkit::workflows::one_step;
use testkit::{assert_has, assert_says};

use super::{CONFIG, TOKEN, User, chat, hello};

#[tokio::test]
async fn a_call_that_was_killed_stays_spent() {
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"runtime": {"daily_budget_usd": 0.15}}))
            .await;
    user.models.script("m", [Reply::Hang]);
    let mut running = user.world.start("bayze run --workflow w --input hello");
    user.models.in_flight(1).await;
    running.kill().await;
    for _ in 0..2 {
        assert_eq!(
            user.world.run("bayze run --workflow w --input hello").await.json()["status"],
            "budget_exceeded"
        );
    }
    assert_eq!(user.models.calls().len(), 1);
}

#[tokio::test]
async fn a_run_that_outlives_its_call_counts_against_its_caller_who_can_still_collect_it() {
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"runtime": {"max_concurrency": 9}})).await;
    let (held, release) = Answer::held("done");
    user.models.script("m", [held]);
    let mut world = user.world.with("MCPD_HTTP__MAX_CALLS_PER_CALLER", "2");
    world.set("OPENAI_API_KEY", "unused").set("MCPD_RESPONSES__OPENAI__BASE_URL", user.models.url());
    let server = world.serve("bayze responses").await;
    let api = server.api(TOKEN);
    let start = async || api.try_call("run_workflow", hello(json!({"wait_seconds": 0}))).await;
    let first = start().await.unwrap();
    start().await.unwrap();
    assert_eq!(start().await.unwrap_err()["code"], "rate_limited");
    assert_eq!(api.try_call("answer", json!({"query": "Q"})).await.unwrap_err()["code"], "rate_limited");
    assert_eq!(api.post("/v1/chat/completions", chat(json!({}))).await.0, 429);
    release.cancel();
    assert_eq!(api.call("get_run_result", json!({"run_id": first["runId"]})).await["finalOutput"], "done");
    start().await.unwrap();
}

#[tokio::test]
async fn a_broken_ledger_is_503_and_an_unknown_path_is_in_openais_shape() {
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"runtime": {"daily_budget_usd": 9}})).await;
    user.world.write(".local/share/mcpd/bayze-ledger.sqlite", "no database at all, whatever its name says");
    let server = user.world.serve("bayze").await;
    let api = server.api(TOKEN);
    assert_has(
        &json!(api.post("/v1/chat/completions", chat(json!({}))).await),
        json!([503, {"error": {"code": "unavailable"}}]),
    );
    assert!(user.models.calls().is_empty());
    for (path, status) in [
        ("/v1", 404),
        ("/v1/", 404),
        ("/v1/embeddings", 404),
        ("/v1/models/a/b", 404),
        ("/v1/chat/completions", 405),
    ] {
        assert_has(
            &json!(api.get(path).await),
            json!([status, {"error": {"type": "invalid_request_error"}}]),
        );
    }
}

#[tokio::test]
async fn files_saved_in_other_encodings_load_and_a_bad_value_is_named() {
    let user = User::with_one(one_step("m", json!({}))).await;
    user.models.script("m", [Reply::text("hi")]);
    let config = user.world.read(CONFIG);
    // "Key" in GBK, Windows-1251 and Shift-JIS; the last ends in a backslash's byte.
    for comment in [&b"# \xc3\xdc\xd4\xbf"[..], b"# \xca\xeb\xfe\xf7", b"# \x83L\x81[\x95\\"] {
        user.world.write(CONFIG, [comment, b"\n", config.as_bytes()].concat());
        for line in
            [format!("export FAKE_KEY=\"{KEY}\";"), format!("OTHER=it's\r\nFAKE_KEY = '{KEY}' # mine")]
        {
            user.world.write(".config/bayze/.env", [comment, b"\n", line.as_bytes()].concat());
            user.world.run("bayze run --workflow w --input hello").await.exits(0);
        }
    }
    for (line, cause) in [
        ("FAKE_KEY=hunter2\u{200b}".as_bytes(), "FAKE_KEY holds the character U+200B"),
        (b"FAKE_KEY=hunter2\xff", "is not UTF-8"),
        (b"FAKE_KEY=\"hunter2", "cannot be read"),
    ] {
        user.world.write(".config/bayze/.env", line);
        let refused =
            user.world.run("bayze config check --strict").await.fails_with(cause).fails_with("FAKE_KEY");
        assert!(!refused.stderr.contains("hunter2"));
        assert_says(user.world.run("bayze run --workflow w --input hello").await.stdout, cause);
    }
    let (before, after) = config.split_once("s1").unwrap();
    user.world.write(CONFIG, [before.as_bytes(), b"\xca\xeb", after.as_bytes()].concat());
    user.world.run("bayze config check").await.fails_with("workflows.w.steps.0.name: is not UTF-8");
}
