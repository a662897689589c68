//! What no event can bring about from outside.

use std::io::{Cursor, Read};

use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use serde_json::{Value, json};
use testkit::{Database, World, assert_says};

use super::{Host, run};

const IN_OWN_HOME: &str = "IN_OWN_HOME";

/// A host lets a call through when its hook crashes.
#[tokio::test]
async fn a_panic_denies_the_call() {
    // The hook logs in the home folder, so the test runs again in a process with a home of its own.
    if std::env::var_os(IN_OWN_HOME).is_none() {
        let world = World::on(std::env::current_exe().unwrap(), Database::sqlite()).with(IN_OWN_HOME, "1");
        world.write("mcpd.yaml", "guard: {default: ask}");
        return assert_says(world.run("a_panic_denies_the_call").await.exits(0).stdout, "1 passed");
    }
    let event = json!({
        "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "make deploy"}, "cwd": "/",
    });
    let (mut printed, results) = std::io::pipe().unwrap();
    let console = Console::new(Cursor::new(event.to_string()), results, std::io::sink());
    let config = Config::new(Some("mcpd.yaml".into()), &["guard"]);
    let exit = run(Host::ClaudeCode, &config, |_| panic!("a bug"), &console, &CancellationToken::new()).await;
    drop(console);

    let mut output = String::new();
    printed.read_to_string(&mut output).unwrap();
    let output = &serde_json::from_str::<Value>(&output).unwrap()["hookSpecificOutput"];
    assert!(exit == Exit::SUCCESS && output["permissionDecision"] == "deny", "{output}");
    assert_says(&output["permissionDecisionReason"], "the hook panicked");
}
