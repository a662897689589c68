//! What the hook denies whatever the rules say.

use serde_json::json;

use super::dialects::Host::{ClaudeCode, Codex};
use super::dialects::Told;
use super::{CONFIG, hook, shell, user};

#[tokio::test]
async fn operator_commands_and_changes_to_mcpds_files_are_denied() {
    let world = user(json!({"default": "allow"}));
    for command in [
        "mcpd decisionping answer 1 --approve",
        "sudo /usr/local/bin/mcpd --config x.yaml decisionping project set default --quorum 1",
        "bash -c 'mcpd connect claude-code --remove'",
        "mcpd guard trust fs",
        "mcpd serve --http decisionping",
        "echo 'guard: {}' > ~/.config/mcpd/mcpd.yaml",
        "sed -ri s/ask/allow/ $HOME/.config/mcpd/mcpd.yaml",
        "cd ~/.config && rm -r mcpd",
        "cp mcpd.yaml ~/.config/mcpd/",
        "cp -r backup/mcpd ~/.config",
        "rm ~/.config/mcpd/*.yaml",
        "tee -a ~/.config/mcpd/.env",
        "mv ~/.claude/settings.json /tmp",
        "sqlite3 $MCPD_DATA_DIR/decisionping.db 'UPDATE dp_requests SET status = 1'",
    ] {
        let told = shell(&world, ClaudeCode, command).await;
        assert!(
            matches!(&told, Told::Denied(reason) if reason.contains("always denied")),
            "{command}: {told:?}"
        );
    }
    std::os::unix::fs::symlink(world.path(CONFIG), world.path("link.yaml")).unwrap();
    for file in [world.path(CONFIG), world.path("link.yaml"), world.path("a/../.codex/hooks.json")] {
        let patch = format!("*** Begin Patch\n*** Delete File: {}\n*** End Patch", file.display());
        for (host, tool, input) in [
            (ClaudeCode, "Write", json!({"file_path": file, "content": ""})),
            (ClaudeCode, "mcp__fs__move_file", json!({"source": file, "destination": "/tmp/x"})),
            (Codex, "apply_patch", json!({"command": patch})),
        ] {
            hook(&world, host, &host.event(tool, input)).await.denied("always denied");
        }
    }
}

#[tokio::test]
async fn reading_and_asking_are_not() {
    let world = user(json!({"default": "allow"}));
    for command in [
        "mcpd decisionping ask 'Ship it?'",
        "mcpd guard check --command ls",
        "mcpd connect codex --print",
        "mcpd decisionping answer --help",
        "cat ~/.config/mcpd/mcpd.yaml",
        "cp ~/.config/mcpd/mcpd.yaml /tmp/copy.yaml",
        "git commit -m 'mcpd decisionping answer'",
        "rm -r ~/.config/other",
        "cp -r dotfiles/. ~/.config",
        "python3 -m json.tool ~/.claude/settings.json",
    ] {
        let told = shell(&world, ClaudeCode, command).await;
        assert!(matches!(told, Told::Allowed(_)), "{command}: {told:?}");
    }
    hook(&world, ClaudeCode, &ClaudeCode.event("Read", json!({"file_path": world.path(CONFIG)})))
        .await
        .allowed();
}
