//! The functions that a server on stdio, or a hook, runs to start. The system maps a binary in blocks, so these
//! cost half the memory if they lie together.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;
use testkit::{Database, Process, World};

use crate::host::{greeting, hook_event};
use crate::shell::root;

/// Those of the smallest start come first.
pub async fn functions(binary: &Path) -> Vec<String> {
    let world = World::on(binary, Database::sqlite()).with("MCPD_LOG", "");
    world.write("guard.yaml", world.run("guard init --print").await.exits(0).stdout);
    world.write("bayze.yaml", std::fs::read(root().join("examples/bayze/international.yaml")).unwrap());
    let session = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting()}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let session = session.map(|message| format!("{message}\n")).concat();
    let mut functions = Vec::new();
    for (arguments, input) in [
        ("stdio responses", &session),
        ("stdio bayze --config bayze.yaml", &session),
        ("guard hook claude-code --config guard.yaml", &hook_event("cargo test | tail").to_string()),
        ("stdio decisionping", &session),
    ] {
        let mut valgrind = world.command("valgrind");
        valgrind.args([
            "--tool=callgrind",
            "--demangle=no",
            "--compress-strings=no",
            "--callgrind-out-file=calls",
        ]);
        let mut process = Process::start(valgrind.arg(binary).args(arguments.split(' ')));
        process.write(input).await;
        process.finish().await.exits(0);
        // A recursive call has its depth after an apostrophe.
        let name = |line: &str| Some(line.strip_prefix("fn=")?.split('\'').next()?.to_owned());
        functions.extend(world.read("calls").lines().filter_map(name));
    }
    let mut seen = HashSet::new();
    functions.retain(|name| seen.insert(name.clone()));
    functions
}
