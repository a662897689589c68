//! The body of the fuzz target for the matcher.

use std::sync::LazyLock;

use serde_json::json;

use crate::{Action, Rules, Settings};

/// No command may make it panic, and none that is held may be freed by a wrapper.
pub fn fuzz(command: &str) {
    static RULES: LazyLock<Option<Rules>> = LazyLock::new(|| {
        let rules = [
            ("git push * --force *", "deny"),
            ("terraform apply *", "ask"),
            ("rm -r* *", "ask"),
            ("echo *", "allow"),
        ];
        let rules = rules.map(|(command, action)| json!({"command": command, "action": action}));
        Settings::from_value(json!({"rules": rules})).ok()?.rules().ok()
    });
    let rules = RULES.as_ref().expect("the rules are valid");
    let action = rules.judge_command(command).action;
    let wrapped = rules.judge_command(&format!("sudo bash -c '{}'", command.replace('\'', r"'\''"))).action;
    assert!(wrapped >= action.min(Action::Ask), "{action:?} became {wrapped:?}");
}
