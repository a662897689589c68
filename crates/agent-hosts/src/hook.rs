//! A program that a host runs before each tool call.

use serde_json::{Value, json};

use crate::files::{Document, Files, Location};
use crate::{Error, Program};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hook {
    pub program: Program,
    pub timeout_seconds: u32,
}

impl Hook {
    pub fn new(program: Program, timeout_seconds: u32) -> Self {
        Self { program, timeout_seconds }
    }

    /// Every host hands this to a shell. On Windows the variables are left out, since its shells differ.
    pub(crate) fn command_line(&self) -> String {
        let Program { command, args, env } = &self.program;
        let variables =
            env.iter().filter(|_| cfg!(unix)).map(|(name, value)| format!("{name}={}", quoted(value)));
        variables
            .chain([command].into_iter().chain(args).map(|word| quoted(word)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// A handler of Claude Code or Codex, which blocks the call if it fails.
    pub(crate) fn blocking_handler(&self) -> Value {
        json!({"type": "command", "command": self.command_line(), "timeout": self.timeout_seconds, "onFailure": "block"})
    }
}

fn quoted(word: &str) -> String {
    match cfg!(windows) {
        true if word.contains(' ') => format!("\"{}\"", word.replace('\\', "/")),
        true => word.replace('\\', "/"),
        false => shlex::try_quote(word).unwrap_or_default().into(),
    }
}

/// Where and how a host keeps its hooks.
pub(crate) struct Hooks {
    pub file: Location,
    /// Each event, and the item of its list that runs the hook.
    pub items: fn(&Hook) -> Vec<(&'static str, Value)>,
    /// The file's `version`, in a host that needs one.
    pub version: Option<u8>,
    /// What the user has yet to do.
    pub steps: fn(&Document) -> Vec<String>,
}

impl Hooks {
    /// Makes `hook` the only one whose command holds `marker`.
    pub fn set(&self, files: &mut Files, hook: Option<&Hook>, marker: &str) -> Result<(), Error> {
        let document = files.open(self.file)?;
        let wanted = hook.map(self.items).unwrap_or_default();
        if let Some(version) = self.version.filter(|_| hook.is_some()) {
            document.object(&[])?.entry("version").or_insert(version.into());
        }
        let present = document
            .get(&["hooks"])
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|events| events.keys().cloned());
        let events: Vec<String> = present.chain(wanted.iter().map(|(event, _)| (*event).into())).collect();
        let is_ours =
            |handler: &Value| handler["command"].as_str().is_some_and(|command| command.contains(marker));
        let is_all_ours = |item: &Value| {
            is_ours(item)
                || item["hooks"]
                    .as_array()
                    .is_some_and(|group| !group.is_empty() && group.iter().all(is_ours))
        };
        for event in &events {
            let items: Vec<_> =
                wanted.iter().filter(|(name, _)| name == event).map(|(_, item)| item.clone()).collect();
            let had_items = document
                .get(&["hooks", event])
                .and_then(Value::as_array)
                .is_some_and(|items| !items.is_empty());
            document.set_items(&["hooks", event], &items, is_all_ours)?;
            let hooks = document.object(&["hooks"])?;
            let Some(Value::Array(groups)) = hooks.get_mut(event) else { continue };
            // The user may have added hooks of their own to our group.
            for group in groups.iter_mut().filter(|group| !items.contains(group)) {
                group
                    .get_mut("hooks")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|handlers| handlers.retain(|handler| !is_ours(handler)));
            }
            if had_items && groups.is_empty() {
                hooks.shift_remove(event);
            }
        }
        Ok(())
    }
}
