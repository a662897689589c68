//! The rule engine, which the hook, the proxy and `check` share.

mod call;
mod command;
pub(crate) mod glob;
pub(crate) mod paths;
mod tool;

use mcp_core::config::Issue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[cfg(feature = "cli")]
pub(crate) use self::call::{PATCH_TOOL, SHELL_TOOLS};
pub(crate) use self::call::{SEPARATOR, ToolCall, ToolName};
use self::command::CommandPattern;
pub(crate) use self::tool::{ToolPattern, scalar};
use crate::shell::{Command, Role, Script};

/// What is done with a call, from the laxest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    Allow,
    /// No rule decides it, so the host's own rules do.
    Pass,
    Ask,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub action: Action,
    /// The deciding rule's `command` or `tool`, and its `arguments`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The part of a compound command that the rule matched.
    #[serde(skip)]
    pub(crate) part: Option<String>,
}

impl Verdict {
    pub(crate) fn new(action: Action, reason: Option<&str>) -> Self {
        Self { action, rule: None, reason: reason.map(Into::into), part: None }
    }

    /// Of two with one action, that which can say why; else the first.
    pub(crate) fn stricter(self, other: Self) -> Self {
        let rank = |verdict: &Self| (verdict.action, verdict.rule.is_some(), verdict.reason.is_some());
        if rank(&other) > rank(&self) { other } else { self }
    }
}

/// One of `guard.rules`, as it is written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub(crate) struct RuleSettings {
    /// The words of a shell command. A lone `*` is any number of words, and other words are globs.
    pub command: Option<String>,
    /// A glob on `SERVER__TOOL`, or on the name of a host's own tool.
    pub tool: Option<String>,
    /// With `tool`: a glob for the value of each named argument.
    #[serde(default)]
    #[schemars(with = "Map<String, Value>")]
    pub arguments: indexmap::IndexMap<String, Value>,
    /// What is done with a call that matches.
    pub action: RuleAction,
    /// Shown to the person who is asked, and to the agent that is denied.
    #[schemars(length(max = 1000))]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RuleAction {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It depends on something that is not known until the call runs.
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

struct Rule<Pattern> {
    pattern: Pattern,
    verdict: Verdict,
}

/// The strictest verdict of the rules that `test` accepts. One that only may match adds to `unmatched`, since a
/// value that is not known must not make a call laxer.
fn strictest<Pattern>(
    rules: &[Rule<Pattern>],
    test: impl Fn(&Pattern) -> Match,
    unmatched: &Verdict,
) -> Option<Verdict> {
    let reason = "The rule may match, depending on a value that is not known until the call runs.";
    let (mut sure, mut possible) = (Vec::new(), None);
    for Rule { pattern, verdict } in rules {
        match test(pattern) {
            Match::No => {}
            Match::Maybe => {
                possible = possible.or(Some(Verdict {
                    rule: verdict.rule.clone(),
                    ..Verdict::new(Action::Ask, Some(reason))
                }))
            }
            Match::Yes => sure.push(verdict.clone()),
        }
    }
    let otherwise = (sure.is_empty() && possible.is_some()).then(|| unmatched.clone());
    sure.into_iter().chain(possible).chain(otherwise).reduce(Verdict::stricter)
}

/// Every matching rule counts, and the strictest wins.
pub struct Rules {
    /// `Pass` is `auto`.
    default: Action,
    commands: Vec<Rule<CommandPattern>>,
    tools: Vec<Rule<ToolPattern>>,
}

impl Rules {
    pub(crate) fn new(default: Action, written: &[RuleSettings]) -> Result<Self, Vec<Issue>> {
        let mut rules = Self { default, commands: Vec::new(), tools: Vec::new() };
        let place = |index, issue: Issue| {
            Issue::new(format!("rules.{index}.{}", issue.path).trim_end_matches('.'), issue.message)
        };
        let issues: Vec<_> = written
            .iter()
            .enumerate()
            .filter_map(|(index, rule)| Some(place(index, rules.add(rule).err()?)))
            .collect();
        if issues.is_empty() { Ok(rules) } else { Err(issues) }
    }

    fn add(
        &mut self,
        RuleSettings { command, tool, arguments, action, reason }: &RuleSettings,
    ) -> Result<(), Issue> {
        let action = match action {
            RuleAction::Allow => Action::Allow,
            RuleAction::Ask => Action::Ask,
            RuleAction::Deny => Action::Deny,
        };
        let (is_strict, verdict) = (action != Action::Allow, |rule| Verdict {
            action,
            rule: Some(rule),
            reason: reason.clone(),
            part: None,
        });
        match (command, tool) {
            (Some(_), None) if !arguments.is_empty() => {
                return Err(Issue::new("arguments", "go with `tool`, not with `command`"));
            }
            (Some(command), None) => {
                let pattern =
                    CommandPattern::new(command, is_strict).map_err(|cause| Issue::new("command", cause))?;
                self.commands.push(Rule { pattern, verdict: verdict(command.clone()) });
            }
            (None, Some(tool)) if tool.trim().is_empty() => {
                return Err(Issue::new("tool", "must not be empty"));
            }
            (None, Some(tool)) => {
                let conditions = arguments.iter().map(|(key, value)| {
                    format!(" {key}={}", value.as_str().map_or(value.to_string(), Into::into))
                });
                let pattern = ToolPattern::new(tool.trim(), arguments, is_strict)?;
                self.tools.push(Rule {
                    pattern,
                    verdict: verdict(conditions.fold(tool.clone(), |text, next| text + &next)),
                });
            }
            _ => return Err(Issue::new("", "must have either `command` or `tool`")),
        }
        Ok(())
    }

    /// The verdict on a shell command, by the `command` rules.
    pub fn judge_command(&self, command: &str) -> Verdict {
        self.judge_script(&Script::parse(command), self.by_default())
    }

    /// The verdict on a call of `SERVER__TOOL` or of a host's own tool. It reads the file system, to follow the
    /// links in paths that rules are about.
    pub fn judge_tool(&self, tool: &str, arguments: &Map<String, Value>) -> Verdict {
        self.judge(&ToolCall { tool: &ToolName::new(tool), arguments, folder: None })
    }

    pub(crate) fn judge(&self, call: &ToolCall<'_>) -> Verdict {
        self.judge_parsed(call, Self::script_of(call).as_ref())
    }

    pub(crate) fn script_of(call: &ToolCall<'_>) -> Option<Script> {
        call.command().map(|command| {
            if call.tool.is_shell() { Script::parse(&command) } else { Script::guess(&command) }
        })
    }

    pub(crate) fn judge_parsed(&self, call: &ToolCall<'_>, script: Option<&Script>) -> Verdict {
        let of_tool = strictest(&self.tools, |pattern| pattern.test(call), &self.by_default());
        let unmatched = of_tool.clone().unwrap_or_else(|| self.by_default());
        let Some(script) = script else { return unmatched };
        of_tool.into_iter().fold(self.judge_script(script, unmatched), Verdict::stricter)
    }

    /// The strictest of its parts. `unmatched` is the verdict on a part that no rule matches.
    fn judge_script(&self, script: &Script, unmatched: Verdict) -> Verdict {
        let of_parts = script.commands.iter().filter_map(|command| {
            let part = || command.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
            let matched = strictest(&self.commands, |pattern| pattern.test(command, script), &unmatched)
                .filter(|verdict| command.role == Role::Runs || verdict.action != Action::Allow)
                .map(|verdict| Verdict { part: (script.commands.len() > 1).then(part), ..verdict });
            let by_default =
                || self.allowed_with_wrapper(script, command).unwrap_or_else(|| unmatched.clone());
            matched.or_else(|| (command.role == Role::Runs).then(by_default))
        });
        let doubt = script
            .doubt
            .filter(|_| !self.commands.is_empty())
            .map(|doubt| Verdict::new(Action::Ask, Some(doubt.explain())));
        // A rule that allows `echo` does not allow it to write a file.
        let does_more = !script.writes.is_empty() || script.redefines_programs || script.doubt.is_some();
        let runs_nothing = script.commands.iter().all(|command| command.role != Role::Runs);
        let rest = doubt.into_iter().chain((does_more || runs_nothing).then(|| unmatched.clone()));
        of_parts.chain(rest).reduce(Verdict::stricter).unwrap_or_else(|| unmatched.clone())
    }

    /// A rule for a wrapper allows what it wraps only by naming it, so that `env *` does not allow everything.
    fn allowed_with_wrapper(&self, script: &Script, command: &Command) -> Option<Verdict> {
        let wrapper = &script.commands[command.wrapper?];
        let covers = |rule: &&Rule<CommandPattern>| {
            rule.verdict.action == Action::Allow
                && rule.pattern.names(&command.words[0])
                && rule.pattern.test(wrapper, script) == Match::Yes
        };
        self.commands.iter().find(covers).map(|rule| rule.verdict.clone())
    }

    fn by_default(&self) -> Verdict {
        Verdict::new(self.default, None)
    }

    /// Each `tool` rule, with its text.
    #[cfg(feature = "cli")]
    pub(crate) fn tool_rules(&self) -> impl Iterator<Item = (&ToolPattern, &str)> {
        self.tools.iter().map(|rule| (&rule.pattern, rule.verdict.rule.as_deref().unwrap_or_default()))
    }

    /// Whether judging this call may read the file system or parse a script.
    pub(crate) fn is_slow_for(&self, call: &ToolCall<'_>) -> bool {
        let reads_arguments = |rule: &Rule<ToolPattern>| {
            rule.pattern.argument_names().next().is_some() && rule.pattern.names(call.tool)
        };
        call.command().is_some() || self.tools.iter().any(reads_arguments)
    }

    /// Whether every call of the tool is denied, whatever its arguments.
    pub(crate) fn always_denies(&self, tool: &ToolName) -> bool {
        let mut rules = self.tools.iter().filter(|rule| rule.pattern.names(tool));
        let denies = |rule: &Rule<ToolPattern>| rule.verdict.action == Action::Deny;
        rules.clone().any(|rule| denies(rule) && rule.pattern.argument_names().next().is_none())
            || (self.default == Action::Deny && rules.all(denies))
    }
}
