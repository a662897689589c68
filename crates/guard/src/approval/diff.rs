//! An edit, as a diff.

use std::path::Path;

use serde_json::{Map, Value};
use similar::TextDiff;

use crate::rules::{ToolCall, paths};

/// The hosts' own tools that replace a file on this machine. A server's `path` may be anywhere.
const LOCAL_WRITERS: [&str; 3] = ["Write", "write_file", "create"];
/// The names that the hosts' tools and the official file server give to the same arguments.
const FILE: [&str; 4] = ["file_path", "path", "filePath", "notebook_path"];
const REPLACEMENTS: [(&str, &str); 3] =
    [("old_string", "new_string"), ("oldText", "newText"), ("old_str", "new_str")];
const CONTENT: [&str; 3] = ["content", "contents", "file_text"];
/// Comparing takes time by the square of the lines.
const MAX_COMPARED_LINES: usize = 20_000;
const CONTEXT_LINES: usize = 3;

pub fn file_of(arguments: &Map<String, Value>) -> Option<&str> {
    FILE.iter().find_map(|key| arguments.get(*key)?.as_str())
}

/// The diff, and the arguments that it does not show. A local file that is overwritten is read.
pub fn of(call: &ToolCall<'_>) -> Option<(String, Map<String, Value>)> {
    let mut rest = call.arguments.clone();
    if let Some(patch) = call.patch() {
        rest.retain(|_, value| value != patch);
        return Some((patch.into(), rest));
    }
    let file = file_of(call.arguments)?;
    let mut heading = format!("+++ {}", super::one_line(file));
    rest.retain(|key, value| !FILE.contains(&key.as_str()) || value != file);
    let hunks = if let Some(hunk) = take_replacement(&mut rest) {
        hunk
    } else if let Some(Value::Array(edits)) = rest.get_mut("edits") {
        let hunks = edits
            .iter_mut()
            .map(|edit| take_replacement(edit.as_object_mut()?))
            .collect::<Option<String>>()?;
        if edits.iter().all(|edit| edit.as_object().is_some_and(Map::is_empty)) {
            rest.shift_remove("edits");
        }
        hunks
    } else {
        let key = CONTENT.iter().find(|key| rest.get(**key).is_some_and(Value::is_string))?;
        let content = rest.shift_remove(*key)?;
        let is_local = LOCAL_WRITERS.contains(&call.tool.shown.as_str()) && !call.tool.lacks_server;
        let folder = call.folder.filter(|_| is_local);
        let present = folder.and_then(|folder| present_text(&paths::locate(file, Some(folder))));
        if present.is_none() {
            heading += " (in full; what the file holds now, if anything, is not shown)";
        }
        compare(&present.unwrap_or_default(), content.as_str()?, CONTEXT_LINES)
    };
    Some((format!("{heading}\n{hunks}"), rest))
}

fn take_replacement(edit: &mut Map<String, Value>) -> Option<String> {
    let text = |key| edit.get(key)?.as_str();
    let (hunk, keys) = REPLACEMENTS
        .iter()
        .find_map(|(old, new)| Some((compare_whole(text(*old)?, text(*new)?), [*old, *new])))?;
    edit.retain(|key, _| !keys.contains(&key.as_str()));
    Some(hunk)
}

/// A fragment seldom ends a line, which is not worth a remark unless only one side does.
fn compare_whole(old: &str, new: &str) -> String {
    match old.ends_with('\n') || new.ends_with('\n') || new.is_empty() {
        true => compare(old, new, MAX_COMPARED_LINES),
        false => compare(&format!("{old}\n"), &format!("{new}\n"), MAX_COMPARED_LINES),
    }
}

fn present_text(file: &Path) -> Option<String> {
    // Reading a pipe or a device might never end.
    file.is_file().then(|| mcp_core::config::read_text(file).ok())?
}

pub fn compare(old: &str, new: &str, context_lines: usize) -> String {
    if old.lines().count() + new.lines().count() > MAX_COMPARED_LINES && !old.is_empty() && !new.is_empty() {
        return compare(old, "", 0) + &compare("", new, 0);
    }
    TextDiff::from_lines(old, new).unified_diff().context_radius(context_lines).to_string()
}
