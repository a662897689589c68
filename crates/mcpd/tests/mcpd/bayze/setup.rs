//! `bayze init`.

use serde_json::{Value, json};
use testkit::models::{FakeModels, KEY, Reply};
use testkit::{assert_has, text};

use super::CONFIG;

#[tokio::test]
async fn what_init_writes_runs_within_its_budget_with_every_preset() {
    for (numbers, ids) in
        [("4,5", ["anthropic", "openai"]), ("1 2", ["deepseek", "dashscope"]), ("5,3", ["openai", "ark"])]
    {
        let (mut world, models) = (crate::plain_world(), FakeModels::start().await);
        let output =
            world.run_with_input("bayze init", &format!("{numbers}\n{KEY}\n{KEY}\n0.05\n")).await.exits(0);
        assert!(!format!("{output:?}{}", world.read(CONFIG)).contains(KEY));
        let written = world.run("bayze export --json").await.json();
        assert_has(
            &written,
            json!({"runtime": {"wait_seconds": 45}, "workflows": {"quick_answer": {"limits": {"max_cost_usd": 0.05}}}}),
        );
        for (id, reply) in ids.into_iter().zip(["text", r#"{"verdict": "revise", "reasons": ["again"]}"#]) {
            models.script(text(&written["providers"][id]["models"][0]["id"]), [Reply::text(reply)]);
            world.set(&format!("MCPD_BAYZE__PROVIDERS__{id}__BASE_URL"), &format!("{}/v1", models.url()));
            world.set(&format!("MCPD_BAYZE__PROVIDERS__{id}__ALLOW_INSECURE_BASE_URL"), "true");
        }
        world.run("bayze run --workflow review_then_revise --input hello").await.exits(0);
        assert_eq!(models.calls().len(), 3);
        world.run_with_input("bayze init", "1\nkey\n").await.fails_with("exists already");
    }
}

#[tokio::test]
async fn init_refuses_what_could_not_work_and_keeps_keys_private() {
    let world = crate::plain_world();
    for (answers, code) in [("", 2), ("10\n", 2), ("1\n\n", 1), ("4\nkey\n0.001\n", 2), ("1\nkey\nlots\n", 2)]
    {
        world.run_with_input("bayze init --dir here", answers).await.exits(code);
        assert!(!world.path("here").exists());
    }
    world.write("here/.env", "MINE=1");
    world.run_with_input("bayze init --dir here", "6\nlw-$key\n").await.exits(0);
    assert_eq!(world.read("here/.env"), "MINE=1\nBAYZE_API_KEY=lw-$key\n");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&world.path("here/.env").metadata().unwrap()) & 0o777,
        0o600
    );
    assert!(
        world
            .run("bayze config check --strict --config here/config.yaml")
            .await
            .exits(0)
            .stdout
            .contains("For the Bayze API")
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn clients_are_registered_only_when_told() {
    let world = crate::plain_world();
    let (cursor, code, claude) =
        (".cursor/mcp.json", ".config/Code/User/mcp.json", ".config/Claude/claude_desktop_config.json");
    let before = r#"{"mcpServers": {"mine": {"command": "x"}}}"#;
    for (file, content) in [(cursor, before), (code, "{}"), (claude, "{ // a comment\n}")] {
        world.write(file, content);
    }
    world.run_with_input("bayze init --dir a", "1\nkey\n\n").await.exits(0);
    assert_eq!(world.read(cursor), before);

    let output = world.run_with_input("bayze init --dir b --json", "1\nkey\n\ny\n").await.exits(0);
    assert_eq!(output.json()["registered"], json!(["Cursor", "VS Code"]));
    let entry = json!({"args": ["bayze", "mcp", "--config", world.path("b/config.yaml")]});
    let read = |file| serde_json::from_str::<Value>(&world.read(file)).unwrap();
    assert_has(&read(cursor), json!({"mcpServers": {"mine": {"command": "x"}, "bayze-mcp": entry}}));
    assert_has(&read(code), json!({"servers": {"bayze-mcp": entry}}));
    assert!(world.read(".cursor/mcp.json.bak") == before && world.read(claude).contains("a comment"));
}

#[tokio::test]
async fn init_takes_keys_from_the_environment_and_three_make_a_panel_with_room_to_reason() {
    let (mut world, models) = (crate::plain_world(), FakeModels::start().await);
    world.set("ARK_API_KEY", KEY).set("ANTHROPIC_API_KEY", KEY).set("GEMINI_API_KEY", KEY);
    let output = world.run_with_input("bayze init", "\n\n\n\n\n").await.exits(0);
    assert!(
        output.stderr.contains("(ARK_API_KEY is set)") && !output.stderr.contains("warning"),
        "{output:?}"
    );
    assert!(!world.read(".config/bayze/.env").contains(KEY));
    let written = world.run("bayze export --json").await.json();
    for (id, path) in [("ark", "/v1"), ("anthropic", ""), ("gemini", "")] {
        assert_eq!(written["providers"][id]["models"][0]["pricing"], "catalog");
        models.script(text(&written["providers"][id]["models"][0]["id"]), [Reply::text("text")]);
        world.set(&format!("MCPD_BAYZE__PROVIDERS__{id}__BASE_URL"), &format!("{}{path}", models.url()));
        world.set(&format!("MCPD_BAYZE__PROVIDERS__{id}__ALLOW_INSECURE_BASE_URL"), "true");
    }
    world.run("bayze run --workflow panel --input hello").await.exits(0);
    let calls = models.calls();
    assert_eq!(calls.len(), 4);
    assert!(calls[3].body["max_completion_tokens"].as_u64().unwrap() >= 16_000);

    let pattern = text(&written["workflows"]["vote"]["extract"]);
    assert!(include_str!("../../../../../examples/bayze/international.yaml").contains(pattern));
    let vote = async |replies: [&str; 3]| {
        for (call, reply) in calls.iter().zip(replies) {
            models.script(&call.model, [Reply::text(reply)]);
        }
        world.run("bayze run --workflow vote --input hello").await.exits(0).json()
    };
    for alike in [
        ["6 < 7, so:\n<answer>42</answer>", "So **<ANSWER> 42 </ANSWER>**.", "\n42\n"],
        ["In <answer> tags:\n<answer>42</answer>", "<answer>41</answer>\nNo.\n<answer>42</answer>", "42"],
        ["<answer>\r\n42\r\n</answer>\r\n", "```xml\n<answer>42</answer>\n```", "得<answer>42</answer>。"],
        ["<answer>42</answer>!", "$$<answer>42</answer>$$\n\n---", "\"<answer>42</answer>\""],
        ["“<answer>42</answer>”", "«<answer>42</answer>»…", "（「<answer>42</answer>」）"],
    ] {
        assert_has(&vote(alike).await, json!({"votes": [{"answer": "42", "count": 3}], "warnings": []}));
    }
    for (one, other) in [
        ("x = 2\ny = 9", "x = 2\ny = 3"),
        ("import os\n\nprint(1)", "import os\n\nprint(2)"),
        ("cd .", "cd .."),
        ("char *", "char **"),
        ("Apple", "Apple Inc."),
    ] {
        let replies = [one, other, other].map(|answer| format!("Work.\n<answer>{answer}</answer>"));
        let run = vote(replies.each_ref().map(String::as_str)).await;
        assert_has(&run["votes"], json!([{"answer": other, "count": 2}, {"answer": one, "count": 1}]));
    }
    for json in ["[1, 2]", r#"{"a": [true, null, -1.5E3], "b": "\"]\\ 得"}"#] {
        let run = vote([json, &format!("```json\n{json}\n```\n"), &format!("<answer>{json}</answer>")]).await;
        assert_has(&run, json!({"votes": [{"count": 3}], "warnings": []}));
    }
    for voteless in [
        "I can't help.",
        "抱歉，我无法回答。",
        "**41**",
        "[I cannot help with that]",
        "[无法回答]",
        "<answer>41</answer> Wait, no: it is 43.",
        "<answer>41</answer>\nWait, no: it is 43.",
        "<answer>41</answer> no <answer>43",
        "<answer>C</answer>++",
        "<answer>C</answer>#",
        "<answer>41</answer>%",
        "~~<answer>41</answer>~~",
    ] {
        let run = vote([voteless, voteless, "[Working] 6 × 7 [1]\n<answer>42</answer>"]).await;
        assert_has(&run["votes"], json!([{"answer": "42", "count": 1}]));
        testkit::assert_says(text(&run["warnings"][0]), "2 of 3 candidates have no vote");
    }

    for (call, ships) in calls.iter().zip([true, false, false]) {
        models.script(
            &call.model,
            [Reply::text(&json!({"ship": ships, "why": "<answer>see logs</answer>"}).to_string())],
        );
    }
    world.write("schema.json", r#"{"type": "object"}"#);
    let vote = world.run("bayze run --workflow vote --input hello --response-schema schema.json").await;
    assert_eq!(vote.exits(0).json()["json"]["ship"], false);
}
