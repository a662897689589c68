//! The rule engine.
#![allow(clippy::unwrap_used)]

mod commands;
mod tools;
mod wrapping;

use guard::{Rules, Settings};
use serde_json::{Value, json};

fn rules(settings: Value) -> Rules {
    Settings::from_value(settings).unwrap().rules().unwrap()
}

/// One rule of each action, with `default` for the rest.
fn team_rules(default: &str) -> Rules {
    rules(json!({"default": default, "rules": [
        {"command": "terraform apply *", "action": "ask"},
        {"command": "rm -rf *", "action": "ask"},
        {"command": "git push * --force *", "action": "deny"},
        {"command": "git status *", "action": "allow"},
        {"command": "echo *", "action": "allow"},
        {"command": "sudo systemctl status *", "action": "allow"},
    ]}))
}
