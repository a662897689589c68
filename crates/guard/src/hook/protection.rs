//! What the hook always denies: mcpd's operator commands, and changes to the files that Guard relies on.

use crate::words::has;
use std::path::{Path, PathBuf};

use mcp_core::config::{Config, config_dir, data_dir};

use crate::Settings;
use crate::rules::glob::{Glob, Style};
use crate::rules::paths::{is_plausible, locate, normalized, resolved, spelled};
use crate::rules::{Action, ToolCall, Verdict};
use crate::shell::{Command, Role, Script, Word};

const OPERATOR_COMMAND: &str = "It is one of mcpd's operator commands, which a person must run.";
const OWN_FILE: &str = "It would change mcpd's configuration, its data or this hook, which a person must do.";
/// Programs that change no file that they are given.
const READERS: &str = "cat bat less more head tail grep egrep rg ls stat wc diff cmp file du test echo printf jq cd pushd realpath readlink \
    dirname basename sha256sum md5sum nl sort uniq json.tool cut tree mkdir mcpd";
/// Programs that, given a folder, remove or replace what is in it.
const REMOVERS: &str = "rm mv shred trash";
const COPIERS: &str = "cp install rsync";
/// In the name of a tool that only reads.
const READING_WORDS: [&str; 9] = ["read", "view", "list", "grep", "glob", "search", "get", "tree", "ls"];
const PATH_WORDS: [&str; 5] = ["path", "file", "source", "destination", "target"];
/// Following links costs system calls, and a script may have very many words.
const MAX_RESOLVED: usize = 64;
const MAX_FOLDERS: usize = 8;

pub fn verdict(
    call: &ToolCall<'_>,
    script: Option<&Script>,
    config: &Config,
    settings: &Settings,
) -> Option<Verdict> {
    if script.is_some_and(|script| script.commands.iter().any(is_operator_command)) {
        return Some(Verdict::new(Action::Deny, Some(OPERATOR_COMMAND)));
    }
    let mut targets = script.map(targets_of_script).unwrap_or_default();
    targets.extend(targets_of_tool(call));
    let is_own_file = !targets.is_empty() && {
        let (files, folders) = (own_files(config, settings), folders(call, script));
        targets.iter().enumerate().any(|(index, target)| {
            folders.iter().any(|folder| target.reaches(folder, &files, index < MAX_RESOLVED))
        })
    };
    is_own_file.then(|| Verdict::new(Action::Deny, Some(OWN_FILE)))
}

fn is_operator_command(Command { words, .. }: &Command) -> bool {
    let is_this_program = |name: &str| {
        std::env::args_os().next().is_some_and(|own| Word::literal(&own.to_string_lossy()).program() == name)
    };
    if words[0].program() != "mcpd" && !is_this_program(words[0].program()) {
        return false;
    }
    let is_value = |pair: &[Word]| pair[0].text == "--config";
    let mut operands = words
        .windows(2)
        .filter(|pair| !is_value(pair) && !pair[1].text.starts_with('-'))
        .map(|pair| &pair[1]);
    let mut next = || operands.next().map(|word| if word.is_known() { word.text.as_str() } else { "?" });
    // These count only in last place, where they cannot be another option's value.
    let ends_with = |flags: &str| matches!(&words[..], [.., before, last] if has(flags, &last.text) && (!before.text.starts_with('-') || before.text == "--guard"));
    match (next(), next()) {
        _ if ends_with("--help -h") => false,
        (Some("decisionping"), subcommand) => subcommand.is_some_and(|name| !has("ask notify help", name)),
        (Some("guard"), Some(subcommand)) => has("trust init hook ?", subcommand) && !ends_with("--print"),
        (Some("connect"), _) => !ends_with("--print"),
        // A server prints a link with which to become its owner.
        (Some("serve" | "?"), _) => true,
        _ => false,
    }
}

/// A path that a call may change.
struct Target {
    text: String,
    /// All that is inside it goes too.
    is_removed: bool,
}

fn targets_of_script(script: &Script) -> Vec<Target> {
    let target = |text: &str, is_removed| Target { text: expanded(text), is_removed };
    let mut targets: Vec<_> = script.writes.iter().map(|file| target(&file.text, false)).collect();
    for Command { words, .. } in script.commands.iter().filter(|command| command.role != Role::Wraps) {
        let (program, arguments) = (words[0].program(), &words[1..]);
        let has_word = |prefixes: &[&str]| {
            arguments.iter().any(|word| prefixes.iter().any(|prefix| word.text.starts_with(prefix)))
        };
        let only_reads = match program {
            "sed" | "yq" | "awk" => !has_word(&["--in"]) && !arguments.iter().any(edits_in_place),
            "python" | "python3" => matches!(arguments, [_, module, _] if module.text == "json.tool"),
            "git" => !arguments.iter().any(|word| has("rm mv checkout restore", &word.text)),
            "find" => !has_word(&["-delete", "-exec"]),
            _ => has(READERS, program),
        };
        let (Some((last, others)), false) = (arguments.split_last(), only_reads) else { continue };
        if has(COPIERS, program) || program == "mv" {
            // Into a folder, each file keeps its name.
            targets.extend(others.iter().map(|source| {
                target(
                    &format!("{}/{}", last.text, source.program()),
                    !has(". ..", source.program()) && !source.program().is_empty() && !source.has_wildcards,
                )
            }));
        }
        for (index, word) in
            arguments.iter().enumerate().filter(|(index, _)| !has(COPIERS, program) || *index == others.len())
        {
            let is_removed = has(REMOVERS, program) && (program != "mv" || index < others.len());
            targets
                .push(target(word.text.split_once('=').map_or(&word.text, |(_, value)| value), is_removed));
        }
    }
    targets
}

fn edits_in_place(word: &Word) -> bool {
    word.text.strip_prefix('-').is_some_and(|letters| {
        letters.chars().take_while(char::is_ascii_alphabetic).any(|letter| letter == 'i')
    })
}

/// With the variables filled in that lead to mcpd's folders.
fn expanded(text: &str) -> String {
    let variables = ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MCPD_DATA_DIR"]
        .into_iter()
        .filter(|_| text.starts_with('$'));
    let values =
        variables.filter_map(|name| Some((name, std::env::var(name).ok()?))).chain([("PWD", ".".into())]);
    values.fold(text.into(), |text: String, (name, value)| {
        text.replace(&format!("${{{name}}}"), &value).replace(&format!("${name}"), &value)
    })
}

fn targets_of_tool(call: &ToolCall<'_>) -> Vec<Target> {
    let name = call.tool.shown.rsplit(crate::rules::SEPARATOR).next().unwrap_or_default().to_lowercase();
    if call.tool.is_shell() || READING_WORDS.iter().any(|word| name.starts_with(word) || name.ends_with(word))
    {
        return Vec::new();
    }
    let keys =
        call.arguments.keys().filter(|key| PATH_WORDS.iter().any(|word| key.to_lowercase().contains(word)));
    let named = keys.flat_map(|key| {
        call.values(key)
            .into_iter()
            .filter_map(move |value| Some((key == "source", value.as_str()?.to_owned())))
    });
    let deletes = name.contains("delete") || name.contains("remove");
    let paths = named.chain(call.patched_files().map(|file| (false, file.into())));
    paths.map(|(is_moved, text)| Target { text, is_removed: deletes || is_moved }).collect()
}

/// The call's folder, and those that it changes to.
fn folders(call: &ToolCall<'_>, script: Option<&Script>) -> Vec<PathBuf> {
    let mut folders = vec![call.folder.unwrap_or(Path::new("")).to_owned()];
    let given = ["dir_path", "workdir", "working_directory", "cwd"]
        .into_iter()
        .filter_map(|key| call.arguments.get(key)?.as_str());
    let changes = script
        .iter()
        .flat_map(|script| &script.commands)
        .filter(|command| has("cd pushd", command.words[0].program()));
    let entered = changes.map(|command| command.words[1..].last().map_or("~", |folder| folder.text.as_str()));
    for text in given.chain(entered).take(MAX_FOLDERS) {
        folders.push(locate(&expanded(text), folders.last().map(PathBuf::as_path)));
    }
    folders
}

/// Each as it is named and as it really is. A folder stands for all that is in it.
fn own_files(config: &Config, settings: &Settings) -> Vec<PathBuf> {
    let data = data_dir().ok();
    let in_data = ["guard", "decisionping.db", "decisionping.db-wal"]
        .into_iter()
        .filter_map(|name| Some(data.as_ref()?.join(name)));
    let configuration = [
        config.named_file().map(Into::into),
        config_dir().map(|folder| folder.join("mcpd.yaml")),
        config.env_file(),
        settings.file().map(Into::into),
        settings.servers_file(),
        std::env::current_exe().ok(),
        std::env::home_dir().map(|home| home.join(".copilot").join("hooks")),
    ];
    let hooks = agent_hosts::Host::ALL.iter().filter_map(|host| host.hooks_file());
    let files = configuration
        .into_iter()
        .flatten()
        .chain(in_data)
        .chain(hooks)
        .filter_map(|file| std::path::absolute(file).ok());
    files.flat_map(|file| [resolved(&file), normalized(&file)]).collect()
}

impl Target {
    fn reaches(&self, folder: &Path, files: &[PathBuf], follows_links: bool) -> bool {
        if !is_plausible(&self.text) {
            return false;
        }
        let path = locate(&self.text, Some(folder));
        let reaches = |path: PathBuf| {
            files.iter().any(|file| path.starts_with(file) || (self.is_removed && file.starts_with(&path)))
        };
        let pattern = self.text.contains(['*', '?']).then(|| {
            Glob::new(&spelled(&normalized(&path)), Style { has_folders: true, ..Style::default() })
        });
        let is_matched = |pattern: Glob| {
            let depth = if self.is_removed { usize::MAX } else { 1 };
            files.iter().any(|file| file.ancestors().take(depth).any(|path| pattern.matches(&spelled(path))))
        };
        reaches(normalized(&path))
            || (follows_links && reaches(resolved(&path)))
            || pattern.and_then(Result::ok).is_some_and(is_matched)
    }
}
