use serde_json::{Value, json};
use testkit::models::{KEY, Reply};
use testkit::workflows::{one_step, patched, reviewed, workflow};
use testkit::{StdioClient, assert_has, assert_says};

use super::{CONFIG, EXAMPLES, User, hello};

#[tokio::test]
async fn run_prints_the_run_and_exits_by_its_status() {
    let user = User::with_one(one_step("m", json!({}))).await;
    user.models.script("m", [Reply::text("hi"), Reply::Hang]);
    let output =
        user.world.run_with_input("bayze run --workflow w --no-journal", "from stdin").await.exits(0);
    assert!(output.json()["finalOutput"] == "hi" && output.stderr.contains("step s1: running\n"));
    assert_says(&user.models.calls()[0].body, "from stdin");
    let refused = user.world.run("bayze run --workflow x --input hello").await.exits(2);
    assert_eq!(serde_json::from_str::<Value>(&refused.stderr).unwrap()["code"], "unknown_workflow");
    user.world.run("bayze run --workflow w --input hello --max-steps 0").await.exits(2);
    user.world.run("bayze").await.exits(2);
    user.world.run("bayze run --workflow w --input hello --max-cost 0.1").await.exits(1);

    let running = user.world.start("bayze run --workflow w --input hello");
    user.models.in_flight(1).await;
    running.signal("INT");
    assert_eq!(running.finish().await.exits(1).json()["status"], "cancelled");
    assert_has(&user.journal().await, json!([{"status": "budget_exceeded"}, {"status": "cancelled"}]));
    assert_has(&user.world.run("bayze journal tail 1").await.json(), json!({"status": "cancelled"}));
    user.world.run("bayze journal clear").await.exits(0);
    assert_eq!(user.journal().await, json!([]));
}

#[cfg(unix)]
#[tokio::test]
async fn through_a_link_it_is_bayze() {
    let user = User::with_one(one_step("mock-a", json!({}))).await;
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_mcpd"), user.world.path("bayze")).unwrap();
    let mut client = StdioClient::new(testkit::Process::start(
        user.world.command(user.world.path("bayze")).args(["mcp", "--no-journal"]),
    ));
    assert_eq!(client.call("run_workflow", hello(json!({}))).await["status"], "succeeded");
    assert_eq!(user.journal().await, json!([]));
}

#[tokio::test]
async fn config_commands_say_where_and_what() {
    let world = crate::plain_world();
    world.run("bayze config check").await.fails_with("config check failed (not_found)");
    world.run("doctor bayze").await.exits(1);
    assert_eq!(world.run("bayze config path").await.stdout.trim(), world.path(CONFIG).to_str().unwrap());
    assert!(world.run("bayze journal path").await.stdout.ends_with(".config/bayze/journal.jsonl\n"));
    assert_eq!(
        world.with("MCPD_DATA_DIR", "/data").run("bayze journal path").await.stdout,
        "/data/journal.jsonl\n"
    );

    for example in ["mock", "mainland", "international", "bayze-api", "local"] {
        let file = format!("{EXAMPLES}/bayze/{example}.yaml");
        let checked = world.run(&format!("bayze config check --config '{file}'")).await.exits(0);
        let comes_with_time = |warning: &str| warning.contains("retired") || warning.contains("stale");
        assert!(
            checked.stdout.starts_with("config OK\n") && checked.stderr.lines().all(comes_with_time),
            "{checked:?}"
        );
        assert_eq!(checked.stdout.contains("auth/login"), example == "bayze-api");
        assert_eq!(
            world.run(&format!("bayze export --config '{file}'")).await.stdout,
            std::fs::read_to_string(&file).unwrap()
        );
    }
    let strict = format!("bayze config check --strict --config '{EXAMPLES}/bayze/mainland.yaml'");
    let refused = world
        .with("BAYZE_ARK_API_KEY", "k")
        .run(&strict)
        .await
        .fails_with("BAYZE_DEEPSEEK_API_KEY")
        .fails_with("BAYZE_DASHSCOPE_API_KEY");
    assert!(!refused.stderr.contains("ARK"));

    let section = testkit::workflows::config("", json!({"w": one_step("mock-a", json!({}))}));
    world.write(
        "all.yaml",
        json!({"decisionping": {"database_url": "postgres://u:secret@db"}, "bayze": section}).to_string(),
    );
    assert_eq!(world.run("bayze export --config all.yaml").await.exits(0).json(), section);
}

#[tokio::test]
async fn eval_sums_up_and_compares() {
    let user =
        User::with(json!({"w": one_step("m", json!({})), "other": one_step("mock-a", json!({}))}), json!({}))
            .await;
    let task =
        |id, category, input| json!({"id": id, "category": category, "input": input, "constraints": []});
    user.world.write(
        "tasks.json",
        json!([task("a", "x", "hello"), task("b", "x", "hello"), task("c", "y|z", " ")]).to_string(),
    );
    user.world.run("bayze eval --workflow w --compare typo --tasks tasks.json").await.exits(2);
    user.models.script("m", [Reply::text("hi"), Reply::raw(400, "no")]);
    let report =
        user.world.run("bayze eval --workflow w --tasks tasks.json --concurrency 1").await.exits(1).json();
    let tasks = json!([{"id": "a", "stepsExecuted": 1, "mode": "byok"}, {"status": "failed"}, {"status": "setup_error:invalid_arguments"}]);
    assert_has(
        &report,
        json!({"totalTasks": 3, "succeeded": 1, "failed": 2, "successRate": "33.3%", "tasks": tasks}),
    );
    assert_has(
        &report,
        json!({"totalEstimatedCost": 0.12, "totalInputTokens": 100, "byCategory": {"x": {"count": 2, "succeeded": 1, "avgCost": 0.12}}}),
    );

    let compared = user
        .world
        .run(&format!("bayze eval --workflow other --compare w --tasks '{EXAMPLES}/bayze/tasks.json'"))
        .await
        .exits(0)
        .stdout;
    let (table, json) = compared.split_once("\n\n").unwrap();
    assert!(table.contains("| other | 100.0% |") && table.contains("| w | 0.0% |"), "{table}");
    assert_has(
        &serde_json::from_str(json).unwrap(),
        json!({"baseline": {"failed": 0}, "candidate": {"failed": 3}}),
    );
}

#[tokio::test]
async fn compat_tries_each_model_and_fills_in_the_page() {
    let models = json!({"providers": {"fake": {"models": [{"id": "talks"}, {"id": "judges"}, {"id": "deepseek-reasoner"}]}}});
    let user = User::with(
        json!({"w": workflow("waterfall", reviewed(["talks", "judges", "mock-a"]), json!({}))}),
        models,
    )
    .await;
    user.models.script("talks", [Reply::text("words")]);
    user.models.script("judges", [Reply::text(r#"{"verdict": "accept", "reasons": ["fine"]}"#)]);
    user.world.write(
        "docs/compatibility.md",
        "before\n<!-- COMPAT-TABLE-START -->stale<!-- COMPAT-TABLE-END -->\nafter",
    );
    user.world.run("bayze compat --runs 3").await.exits(0);
    let rows = json!([
        {"workflow": "cross_review", "model": "talks", "status": "succeeded", "parseableVerdict": true, "notes": "reviewer fake/judges"}, {},
        {"workflow": "constrained", "parseableVerdict": null}, {},
        {"model": "judges", "stopReason": "review_failed", "parseableVerdict": false}, {}, {}, {},
    ]);
    assert_has(
        &serde_json::from_str(&user.world.read("docs/compatibility.json")).unwrap(),
        json!({"rows": rows}),
    );
    let page = user.world.read("docs/compatibility.md");
    assert!(
        page.starts_with("before")
            && page.ends_with("after")
            && page.contains("| fake/talks |")
            && !page.contains("stale")
    );
    user.world
        .run(&format!("bayze compat --config '{EXAMPLES}/bayze/mock.yaml'"))
        .await
        .fails_with("--include-mock");
}

#[tokio::test]
async fn the_bayze_api_has_its_balance_its_models_and_its_guidance() {
    // The host is fixed, so the fake stands in as the proxy and nothing leaves loopback.
    let provider = json!({"mode": "bayze_api", "base_url": "http://app.lanwealth.com/v1"});
    let user =
        User::with(json!({"w": one_step("m", json!({}))}), json!({"providers": {"fake": provider}})).await;
    let world = user.world.with("HTTP_PROXY", user.models.url());
    let account =
        json!({"points_balance": 120, "allowance": 30, "allowance_expires_at": "2999-01-01T00:00:00Z"});
    let lapsed = patched(account.clone(), json!({"allowance_expires_at": "2020-01-01T00:00:00Z"}));
    user.models
        .script("/v1/balance", [Reply::raw(200, account), Reply::raw(200, lapsed), Reply::raw(404, "")]);
    assert_says(
        world.run("bayze balance").await.exits(0).stdout,
        "Balance: 120 points\nAllowance: 30 points",
    );
    assert_eq!(world.run("bayze balance --json").await.json(), json!({"balance": 120.0}));
    world.run("bayze balance").await.fails_with("does not offer");
    world.with("FAKE_KEY", "wrong").run("bayze balance").await.fails_with("auth/login");
    user.models.script("/v1/models", [Reply::raw(200, json!({"data": [{"id": "a"}, {"id": "b"}]}))]);
    assert_eq!(world.run("bayze models").await.stdout, "a\nb\n");
    crate::plain_world().run("bayze models").await.fails_with("BAYZE_API_KEY is not set");

    user.models.script("m", [Reply::text("hi"), Reply::raw(402, "{}")]);
    for (code, guidance) in
        [(0, "bills its calls in points"), (1, "Top up at https://app.lanwealth.com/dashboard/billing")]
    {
        let output = world.run("bayze run --workflow w --input hello").await.exits(code);
        assert!(output.stdout.contains(guidance) && !format!("{output:?}").contains(KEY), "{output:?}");
    }
}
