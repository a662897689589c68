//! Rules on tools and their arguments.

use guard::{Action, Rules};
use serde_json::{Value, json};

use crate::rules;

fn action(rules: &Rules, tool: &str, arguments: Value) -> Action {
    rules.judge_tool(tool, arguments.as_object().unwrap()).action
}

#[test]
fn a_path_cannot_leave_an_allowed_folder_or_hide_a_denied_one() {
    let rules = rules(json!({"rules": [
        {"tool": "fs__*", "arguments": {"path": "/srv/scratch/**"}, "action": "allow"},
        {"tool": "fs__*", "arguments": {"path": "/srv/keys/**"}, "action": "deny"},
        {"tool": "Write", "arguments": {"path": "src/**"}, "action": "allow"},
    ]}));
    for (path, expected) in [
        (json!("/srv/scratch/a/b"), Action::Allow),
        (json!("/srv//scratch/./a/../b"), Action::Allow),
        (json!(["/srv/scratch/a", "/srv/scratch/b"]), Action::Allow),
        (json!(["/srv/scratch/a", "/srv/b"]), Action::Pass),
        (json!([]), Action::Pass),
        (json!("/srv/scratch/../b"), Action::Pass),
        (json!("/srv/scratch-2/a"), Action::Pass),
        (json!("/srv/scratch/../keys/a"), Action::Deny),
        (json!("file:///srv/scratch/%2e%2e/keys/a"), Action::Deny),
        (json!("/srv/keys"), Action::Deny),
        (json!(["/srv/scratch/a", "/srv/KEYS/a"]), Action::Deny),
        (json!("keys/a"), Action::Ask),
    ] {
        assert_eq!(action(&rules, "fs__write_file", json!({"path": path})), expected, "{path}");
    }
    for (path, expected) in [
        ("src/a", Action::Allow),
        ("./src/a", Action::Allow),
        ("src/../a", Action::Pass),
        ("../src/a", Action::Pass),
    ] {
        assert_eq!(action(&rules, "Write", json!({"path": path})), expected, "{path}");
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    let home = tempfile::tempdir().unwrap();
    let path = |name: &str| format!("{}/{name}", home.path().display());
    for folder in ["real", "keys/sub"] {
        std::fs::create_dir_all(path(folder)).unwrap();
    }
    for (link, target) in [("scratch", "real"), ("real/out", "elsewhere"), ("real/sub", "keys/sub")] {
        std::os::unix::fs::symlink(path(target), path(link)).unwrap();
    }
    let rules = rules(json!({"rules": [
        {"tool": "t", "arguments": {"path": path("scratch/**")}, "action": "allow"},
        {"tool": "t", "arguments": {"path": path("keys/**")}, "action": "deny"},
    ]}));
    for (name, expected) in [
        ("scratch/new", Action::Allow),
        ("scratch/out", Action::Pass),
        ("scratch/sub/a", Action::Deny),
        ("scratch/sub/../a", Action::Deny),
    ] {
        assert_eq!(action(&rules, "t", json!({"path": path(name)})), expected, "{name}");
    }
}

#[test]
fn other_values_are_matched_as_text() {
    let rules = rules(json!({"rules": [
        {"tool": "my-db__query", "arguments": {"sql": "SELECT *"}, "action": "allow"},
        {"tool": "my-db__query", "arguments": {"sql": "*DROP *"}, "action": "deny"},
        {"tool": "*__deploy", "arguments": {"options.force": true, "replicas": 0}, "action": "ask"},
        {"tool": "fetch", "arguments": {"url": "https://example.com/docs/*"}, "action": "allow"},
        {"tool": "apply_patch", "arguments": {"file_path": "*.env"}, "action": "deny"},
        {"command": "terraform apply *", "action": "ask"},
        {"command": "ls *", "action": "allow"},
    ]}));
    for (tool, arguments, expected) in [
        ("my_db__query", json!({"sql": "SELECT a / b\nFROM t"}), Action::Allow),
        ("my-db__query", json!({"sql": "SELECT 1;\n/* */ drop table t"}), Action::Deny),
        ("my-db__query", json!({"sql": "DELETE FROM t; --/../SELECT 1"}), Action::Pass),
        ("ci__deploy", json!({"options": {"force": true}, "replicas": 0}), Action::Ask),
        ("ci__deploy", json!({"options": {"force": true}, "replicas": 1}), Action::Pass),
        ("fetch", json!({"url": "https://example.com/docs/a/b"}), Action::Allow),
        ("fetch", json!({"url": "https://example.com/docs/%2E%2E/admin"}), Action::Pass),
        (
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: app/.env\n"}),
            Action::Deny,
        ),
        (
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Add File: a\nterraform apply\n"}),
            Action::Pass,
        ),
        ("Bash", json!({"command": ["bash", "-lc", "terraform apply"]}), Action::Ask),
        // Another tool's `command` can hold a call, and cannot allow it.
        ("desktop__run", json!({"command": "terraform apply"}), Action::Ask),
        ("desktop__run", json!({"command": "ls"}), Action::Pass),
        ("desktop__run", json!({"command": "it's no script"}), Action::Pass),
    ] {
        assert_eq!(action(&rules, tool, arguments.clone()), expected, "{tool} {arguments}");
    }
}

#[test]
fn a_rule_on_a_shell_tool_counts_beside_those_on_its_command() {
    let with = |action_for_bash| {
        rules(
            json!({"rules": [{"tool": "Bash", "action": action_for_bash}, {"command": "ls *", "action": "allow"}, {"command": "rm *", "action": "ask"}]}),
        )
    };
    for (rule, command, expected) in [
        ("allow", "date", Action::Allow),
        ("allow", "date; rm a", Action::Ask),
        ("allow", "$X", Action::Ask),
        ("deny", "ls", Action::Deny),
    ] {
        assert_eq!(action(&with(rule), "Bash", json!({"command": command})), expected, "{rule} {command}");
    }
}

#[test]
fn an_allowed_address_has_that_host() {
    let rules = rules(
        json!({"rules": [{"tool": "WebFetch", "arguments": {"url": "https://*.example.com/*"}, "action": "allow"}]}),
    );
    for (url, action) in
        [("https://docs.example.com/a/b", Action::Allow), ("https://other.test/.example.com/x", Action::Pass)]
    {
        assert_eq!(
            rules.judge_tool("WebFetch", json!({"url": url}).as_object().unwrap()).action,
            action,
            "{url}"
        );
    }
}

#[test]
fn a_servers_shell_is_judged_like_a_hosts() {
    for (command, action) in [
        ("T=terraform; $T apply", Action::Ask),
        ("echo terraform apply | bash", Action::Ask),
        ("it's no script", Action::Pass),
    ] {
        let arguments = json!({"command": command});
        assert_eq!(
            crate::team_rules("auto").judge_tool("box__run", arguments.as_object().unwrap()).action,
            action,
            "{command}"
        );
    }
}
