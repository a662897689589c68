//! `mcpd connect --guard`.

use serde_json::{Value, json};
use testkit::{Process, assert_says, text};

use super::dialects::Host::{self, ClaudeCode, Codex, Cursor, Gemini};
use super::dialects::Told;
use super::{CONFIG, user};

/// Each host, its file of hooks, and where the handler is in it.
const PLACES: [(Host, &str, &str); 4] = [
    (ClaudeCode, ".claude/settings.json", "/hooks/PreToolUse/1/hooks/0"),
    (Codex, ".codex/hooks.json", "/hooks/PreToolUse/1/hooks/0"),
    (Gemini, ".gemini/settings.json", "/hooks/BeforeTool/1/hooks/0"),
    (Cursor, ".cursor/hooks.json", "/hooks/preToolUse/1"),
];

#[tokio::test]
async fn the_installed_hook_holds_from_a_bare_shell_fails_closed_and_can_be_removed() {
    for (host, file, place) in PLACES {
        let world = user(json!({}));
        std::fs::rename(world.path(CONFIG), world.path("my $rules.yaml")).unwrap();
        let event = place.split('/').nth(2).unwrap();
        let own = json!({"version": 1, "hooks": {event: [{"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]}]}});
        world.write(file, format!("{own:#}"));
        let connect = format!("connect {} --guard --config 'my $rules.yaml'", host.id());
        world.run(&connect).await.exits(0);
        let installed = world.read(file);
        assert_says(world.run(&connect).await.exits(0).stdout, "already has");
        assert_eq!(world.read(file), installed);

        let handler = serde_json::from_str::<Value>(&installed).unwrap().pointer(place).unwrap().clone();
        assert_eq!(handler["timeout"], if host == Gemini { 3_600_000 } else { 3600 });
        let run = async |line: &str| {
            let mut shell =
                Process::start(crate::plain_world().command("/bin/sh").current_dir("/").args(["-c", line]));
            shell.write(host.shell("git push --force").to_string()).await;
            shell.finish().await
        };
        host.reads(&run(text(&handler["command"])).await).denied("Open a pull request.");
        if handler["onFailure"] != "block" && handler["failClosed"] != true {
            let uninstalled = text(&handler["command"]).replace(env!("CARGO_BIN_EXE_mcpd"), "/no/mcpd");
            assert!(matches!(host.reads(&run(&uninstalled).await), Told::Denied(_)));
        }

        world.run(&format!("connect {} --remove", host.id())).await.exits(0);
        assert_eq!(serde_json::from_str::<Value>(&world.read(file)).unwrap()["hooks"], own["hooks"]);
    }
}

#[tokio::test]
async fn a_hook_that_could_not_work_is_not_installed() {
    let world = user(json!({"rules": [{"action": "ask"}]}));
    world.run("connect claude-code --guard").await.fails_with("rules.0");
    assert!(!world.path(".claude").exists());
    user(json!({})).run("connect vscode --guard").await.fails_with("has no hooks");
}
