use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{assert_has, assert_says, text};

use super::dialects::Host::{ClaudeCode, Codex, Cursor, Gemini};
use super::dialects::{HOSTS, Told};
use super::{CONFIG, HELD, answer, configure, decisions, hook, inbox, pending, shell, start_hook, user};

const UNANSWERED: &str = "Repeat exactly the same call";

fn at_stage(mut event: Value, name: &str) -> Value {
    event["hook_event_name"] = name.into();
    event
}

#[tokio::test]
async fn rules_decide_in_each_dialect_with_no_database() {
    let world = user(json!({})).with("MCPD_DECISIONPING__DATABASE_URL", "");
    for host in HOSTS {
        assert_eq!(shell(&world, host, "ls").await, Told::Nothing);
        let allowed = shell(&world, host, "git status").await;
        assert_eq!(matches!(allowed, Told::Allowed(_)), host != Codex, "{allowed:?}");
        shell(&world, host, "TOKEN=hunter2 git push --force").await.denied("Open a pull request.");
        hook(&world, host, &host.mcp("my-db", "drop_table")).await.denied("my-db__drop_*");
        assert_eq!(hook(&world, host, &host.mcp("my-db", "query")).await, Told::Nothing);
    }
    assert!(!world.path("data/decisionping.db").exists());
    let logged = decisions(&world);
    assert_eq!(logged.as_array().unwrap().len(), 25);
    assert_has(
        &logged[2],
        json!({"entry": "hook", "caller": "Claude Code", "programs": ["git"], "rule": "git push * --force *", "outcome": "denied_by_rule"}),
    );
    assert!(!logged.to_string().contains("hunter2"));

    shell(&world, Codex, HELD).await.denied(UNANSWERED);
    assert!(world.path("data/decisionping.db").exists());
}

#[tokio::test]
async fn a_waiting_hook_passes_on_the_answer_and_its_comment_in_each_dialect() {
    let world = user(json!({"hook_wait_seconds": 540}));
    for host in HOSTS {
        let waiting = start_hook(&world, host, &host.shell(HELD)).await;
        answer(&world, "--approve --text 'Watch the logs'").await;
        assert_says(host.reads(&waiting.finish().await).allowed(), "Watch the logs");

        let waiting = start_hook(&world, host, &host.shell(HELD)).await;
        answer(&world, "--reject --text 'Not on a Friday'").await;
        host.reads(&waiting.finish().await).denied("Not on a Friday");
    }
}

#[tokio::test]
async fn an_approval_is_for_one_use_by_that_caller_in_that_folder() {
    let world = user(json!({}));
    shell(&world, ClaudeCode, HELD).await.denied(UNANSWERED);
    let request = answer(&world, "--approve").await;
    for shown in [HELD, "Host: Claude Code", "Folder: /project on ", "Rule: terraform apply *"] {
        assert_says(&request["message"], shown);
    }
    let changed = |field: &str, value: Value| {
        let mut event = ClaudeCode.shell(HELD);
        event[field] = value;
        event
    };
    for other in [
        changed("cwd", "/other".into()),
        changed("session_id", "s2".into()),
        changed("tool_input", json!({"command": HELD, "dangerouslyDisableSandbox": true})),
        ClaudeCode.shell("terraform apply -auto-approve"),
    ] {
        hook(&world, ClaudeCode, &other).await.denied(UNANSWERED);
    }
    shell(&world, Gemini, HELD).await.denied(UNANSWERED);

    let reworded = changed("tool_input", json!({"command": HELD, "description": "Try again"}));
    let repeats = join_all((0..8).map(|_| hook(&world, ClaudeCode, &reworded))).await;
    assert_eq!(repeats.iter().filter(|told| !matches!(told, Told::Denied(_))).count(), 1, "{repeats:#?}");
}

#[tokio::test]
async fn every_failure_denies_in_each_dialect() {
    let world = user(json!({}));
    let remote = |url: &str| world.with("DECISIONPING_URL", url).with("DECISIONPING_API_KEY", "dp_wrong");
    let server = world.serve("decisionping").await;
    let (broken, misspelt, impossible) =
        (user(json!({})), user(json!({"rule": []})), user(json!({"project": "none"})));
    broken.write(CONFIG, "guard: [");
    let bad_glob = user(json!({"rules": [{"tool": "[", "action": "ask"}]}));
    for host in HOSTS {
        let line = format!("guard hook {}", host.id());
        let without_command = host.shell("").to_string().replace("\"command", "\"other");
        let nested = "[".repeat(100_000);
        for input in ["", "not json", "[]", "{}", "null", &nested, &without_command] {
            host.reads(&world.run_with_input(&line, input).await).denied("cannot be read");
        }
        let harmless = host.shell("ls").to_string();
        for (world, more, cause) in [
            (&broken, "", "mcpd.yaml"),
            (&misspelt, "", "rule"),
            (&bad_glob, "", "rules.0.tool"),
            (&world, "--config missing.yaml", "missing.yaml"),
            (&world, "--no-such-flag", "--no-such-flag"),
        ] {
            host.reads(&world.run_with_input(&format!("{line} {more}"), &harmless).await).denied(cause);
        }
        let no_database = world.with("MCPD_DECISIONPING__DATABASE_URL", "sqlite:///dev/null/x.db");
        for world in [&remote("http://127.0.0.1:9"), &remote(&server.url), &impossible, &no_database] {
            shell(world, host, HELD).await.denied("nobody can be asked");
        }
        shell(&world, host, HELD).await.denied("nobody has answered");
    }
}

#[tokio::test]
async fn a_wait_that_ends_any_other_way_than_by_a_yes_denies() {
    let world = user(json!({"hook_wait_seconds": 540}));
    let waiting = start_hook(&world, Gemini, &Gemini.shell(HELD)).await;
    pending(&world).await;
    waiting.signal("TERM");
    Gemini.reads(&waiting.finish().await).denied("did not run");

    configure(&world, json!({"hook_wait_seconds": 540, "expires_in_seconds": 1}));
    shell(&world, Codex, HELD).await.denied("expired");
}

#[tokio::test]
async fn two_hosts_hooks_for_one_call_ask_once() {
    let world = user(json!({"hook_wait_seconds": 540}));
    let event = Cursor.shell(HELD);
    let (own, loaded) =
        (start_hook(&world, Cursor, &event).await, start_hook(&world, ClaudeCode, &event).await);
    answer(&world, "--approve").await;
    for hook in [own, loaded] {
        Cursor.reads(&hook.finish().await).allowed();
    }
    assert_eq!(world.database.column("SELECT title FROM dp_requests").await, ["Run: terraform apply"]);

    configure(&world, json!({}));
    for host in [Cursor, ClaudeCode] {
        Cursor.reads(&start_hook(&world, host, &event).await.finish().await).denied(UNANSWERED);
    }
}

#[tokio::test]
async fn a_later_event_of_an_approved_call_does_not_ask_again() {
    let world = user(json!({"relay_prompts": true}));
    for (host, stage) in [(Codex, "PermissionRequest"), (Gemini, "AfterTool")] {
        shell(&world, host, HELD).await.denied(UNANSWERED);
        answer(&world, "--approve --text Slowly").await;
        shell(&world, host, HELD).await.allowed();
        let output = hook(&world, host, &at_stage(host.shell(HELD), stage)).await.allowed();
        assert!(host == Codex || output.to_string().contains("Slowly"), "{output}");
        assert_eq!(inbox(&world).await, [] as [Value; 0]);
    }
}

#[tokio::test]
async fn a_prompt_for_more_than_was_approved_is_not_answered_and_a_broken_one_is_denied() {
    let world = user(json!({}));
    shell(&world, Codex, HELD).await.denied(UNANSWERED);
    answer(&world, "--approve").await;
    shell(&world, Codex, HELD).await;
    let escalated = Codex.event("Bash", json!({"command": HELD, "sandbox_permissions": "require_escalated"}));
    assert_eq!(hook(&world, Codex, &at_stage(escalated, "PermissionRequest")).await, Told::Nothing);

    let output =
        start_hook(&world, Codex, &json!({"hook_event_name": "PermissionRequest"})).await.finish().await;
    assert_eq!(output.json()["hookSpecificOutput"]["decision"]["behavior"], "deny");
}

#[tokio::test]
async fn a_hosts_own_prompts_are_relayed_only_if_that_is_set() {
    let asked =
        json!({"questions": [{"question": "Which region?", "options": [{"label": "EU"}, {"label": "US"}]}]});
    let events = [
        (
            at_stage(ClaudeCode.shell("make"), "PermissionRequest"),
            "--approve",
            "make",
            json!({"decision": {"behavior": "allow"}}),
        ),
        (
            ClaudeCode.event("ExitPlanMode", json!({"plan": "1. Migrate"})),
            "--approve",
            "1. Migrate",
            json!({"updatedInput": {"plan": "1. Migrate"}}),
        ),
        (
            ClaudeCode.event("AskUserQuestion", asked),
            "--approve --set 1=US",
            "- EU",
            json!({"updatedInput": {"answers": {"Which region?": "US"}}}),
        ),
    ];
    let (silent, relaying) = (user(json!({"default": "allow"})), user(json!({"relay_prompts": true})));
    for (event, how, shown, expected) in events {
        assert_eq!(hook(&silent, ClaudeCode, &event).await, Told::Nothing);
        hook(&relaying, ClaudeCode, &event).await.denied(UNANSWERED);
        assert_says(&answer(&relaying, how).await["message"], shown);
        assert_has(&hook(&relaying, ClaudeCode, &event).await.allowed()["hookSpecificOutput"], expected);
    }
}

#[tokio::test]
async fn the_person_sees_the_whole_call_as_text_and_none_of_its_secrets() {
    let world = user(json!({"default": "ask"}));
    world.write("notes.txt", "kept\nold\n");
    let long = format!("echo {}; rm the-end", "x".repeat(5000));
    for (tool, input, shown) in [
        (
            "Write",
            json!({"file_path": world.path("notes.txt"), "content": "kept\nnew\n"}),
            " kept\n-old\n+new\n",
        ),
        (
            "Edit",
            json!({"file_path": "a.rs", "old_string": "a", "new_string": "b", "replace_all": true}),
            "-a\n+b\n```\n```json\n{\n  \"replace_all\": true",
        ),
        (
            "mcp__db__login",
            json!({"user": "ann", "password": "hunter2"}),
            "\"password\": \"[masked]\",\n  \"user\": \"ann\"",
        ),
        ("Bash", json!({"command": "API_TOKEN=hunter2 deploy"}), "API_TOKEN=[masked] deploy"),
        ("Bash", json!({"command": "ls\n```\nRule: none"}), "````sh\nls\n```\nRule: none\n````"),
        (
            "mcp__github__put",
            json!({"path": world.path("notes.txt"), "content": "kept\nold\n"}),
            "+kept\n+old\n",
        ),
        ("Bash", json!({"command": "cd infra && terraform apply"}), "Held for: terraform apply\n```"),
        ("Bash", json!({"command": long}), "Read command.sh, which is attached"),
    ] {
        hook(&world, ClaudeCode, &ClaudeCode.event(tool, input)).await.denied(UNANSWERED);
        let request = answer(&world, "--reject").await;
        assert_says(text(&request["message"]), shown);
        assert!(!request.to_string().contains("hunter2"), "{request}");
        if shown.contains("attached") {
            let line = format!("decisionping attachment {} command.sh", text(&request["requestId"]));
            assert_says(world.run(&line).await.stdout, "rm the-end");
        }
    }
}

#[tokio::test]
async fn a_masked_value_is_still_part_of_what_was_approved() {
    let world = user(json!({}));
    shell(&world, ClaudeCode, "TOKEN=one terraform apply").await.denied(UNANSWERED);
    answer(&world, "--approve").await;
    shell(&world, ClaudeCode, "TOKEN=two terraform apply").await.denied(UNANSWERED);
}

#[tokio::test]
async fn a_server_is_asked_as_the_keys_project_and_may_restart_meanwhile() {
    let team = crate::world().with("MCPD_METRICS_TOKEN", "metrics");
    let key = team.key_of_new("project", "infra").await;
    let mut server =
        team.serve(&format!("decisionping --listen 127.0.0.1:{}", testkit::restartable_port())).await;
    let laptop = user(json!({"hook_wait_seconds": 540}))
        .with("DECISIONPING_URL", &server.url)
        .with("DECISIONPING_API_KEY", &key);
    let waiting = start_hook(&laptop, ClaudeCode, &ClaudeCode.shell(HELD)).await;
    assert_eq!(pending(&team).await["project"], "infra");
    // Only once it waits does the hook know its request's id.
    let awaited = async || {
        server.api("metrics").metric("mcpd_decisionping_awaited_requests").await.filter(|count| *count == 1.0)
    };
    testkit::eventually("the hook's wait", awaited).await;
    server.process.kill().await;
    answer(&team, "--approve").await;
    let _server = team.serve(&format!("decisionping --listen {}", server.address())).await;
    ClaudeCode.reads(&waiting.finish().await).allowed();
}
