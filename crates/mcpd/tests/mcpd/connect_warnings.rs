//! What `mcpd connect` warns of, since the entry that it writes cannot mend it.

use std::fs;

use testkit::{Process, assert_says};

use crate::plain_world;

#[tokio::test]
async fn claude_code_keeps_a_cut_emoji_and_hears_of_what_undoes_the_entry() {
    let world = plain_world();
    world.write(".claude.json", r#"{"history": ["cut \ud83c"]}"#);
    world.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["mcp__*", "Bash"], "ask": ["mcp__decisionping__notify"]}}"#,
    );
    let first =
        format!("{:?}", world.with("MCPD_DATA_DIR", "/srv/asks").run("connect claude-code").await.exits(0));
    assert_says(&first, "Take mcp__* out of permissions.deny");
    assert_says(&first, "Take mcp__decisionping__notify out of permissions.ask");
    assert!(!first.contains("Bash"));
    assert_says(world.read(".claude.json"), r#"["cut \ud83c"]"#);
    assert_says(
        world.run("connect claude-code").await.exits(0).stderr,
        "no longer has MCPD_DATA_DIR=/srv/asks",
    );
}

#[tokio::test]
async fn a_binary_in_a_package_runners_cache_is_warned_of() {
    let world = plain_world();
    for (folder, is_warned) in [
        (".npm/_npx/1f/bin", true),
        (".cache/uv/archive-v0/a/bin", true),
        ("Library/Caches/pipx/a/bin", true),
        (".local/bin", false),
    ] {
        let binary = world.path(&format!("{folder}/mcpd"));
        fs::create_dir_all(world.path(folder)).unwrap();
        assert!(world.command("/bin/cp").arg(world.binary()).arg(&binary).status().await.unwrap().success());
        let output =
            Process::start(world.command(binary).args(["connect", "cursor", "--print"])).finish().await;
        assert_eq!(output.exits(0).stderr.contains("the cache of npx"), is_warned, "{folder}");
    }
}

#[tokio::test]
async fn a_variable_that_the_settings_name_is_warned_of() {
    let world = plain_world().with("SMTP_URL", "smtp://127.0.0.1:9").with("SMTP", "unrelated");
    world.write(
        ".config/mcpd/mcpd.yaml",
        "decisionping:\n  email: { smtp_url: env:SMTP_URL, from: a@example.com }",
    );
    let warnings = world.run("connect cursor").await.exits(0).stderr;
    assert!(warnings.contains("SMTP_URL. Keep") && !warnings.contains("SMTP,"), "{warnings}");
}
