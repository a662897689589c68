//! Guard's part of `mcpd doctor`: it starts each server, and finds the rules that can never match.

use futures::future::join_all;
use mcp_core::config::Config;
use mcp_core::console::{Finding, Severity};
use serde_json::Value;

use crate::Settings;
use crate::proxy::list_tools;
use crate::proxy::pins::Pins;
use crate::rules::{SEPARATOR, SHELL_TOOLS, ToolName, ToolPattern};

/// The hosts' own tools besides their shells, with the arguments of those that rules are most often about.
const BUILT_IN: &[(&str, &str)] = &[
    (
        "Read Write Edit MultiEdit",
        "file_path path content contents old_string new_string replace_all edits offset limit pages",
    ),
    (
        "write_file replace read_file",
        "file_path content old_string new_string instruction allow_multiple start_line end_line",
    ),
    ("apply_patch", "command file_path"),
    ("WebFetch web_fetch", "url prompt"),
    ("NotebookEdit Glob Grep WebSearch Task Agent Skill TodoWrite AskUserQuestion ExitPlanMode Delete", ""),
    (
        "glob grep grep_search list_directory read_many_files google_web_search save_memory view create edit task",
        "",
    ),
];
const SHELL_ARGUMENTS: &str = "command timeout run_in_background dangerouslyDisableSandbox dir_path is_background workdir working_directory cwd";

/// A tool, and the names of its arguments if they are known.
type Known = (ToolName, Option<Vec<String>>);

pub async fn doctor(config: &Config, is_required: bool) -> Vec<Finding> {
    let loaded =
        Settings::load(config).and_then(|settings| Ok((settings.rules()?, settings.servers()?, settings)));
    let (rules, servers, settings) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => return vec![Severity::Failed.of("config", error)],
    };
    if !settings.holds_anything() && servers.is_empty() {
        let severity = if is_required { Severity::Warning } else { Severity::Ok };
        return vec![
            severity
                .of("config", "there are no rules and no servers; `mcpd guard init` writes starter rules"),
        ];
    }
    let mut findings = vec![
        Severity::Ok.of("config", format!("rules: {}, servers: {}", settings.rules.len(), servers.len())),
    ];
    let (mut known, mut listed, mut silent) = (built_in(), Vec::new(), Vec::new());
    for (server, tools) in
        servers.iter().zip(join_all(servers.iter().map(|server| list_tools(server, &settings))).await)
    {
        let (name, check) = (server.name.as_str(), format!("server {}", server.name));
        let Ok(tools) = tools.map_err(|cause| findings.push(Severity::Failed.of(&check, cause))) else {
            silent.push(name);
            continue;
        };
        findings.push(Severity::Ok.of(&check, format!("tools: {}", tools.len())));
        let changed = crate::log::folder().and_then(|folder| Pins::new(&folder, name).changed(&tools));
        findings.extend(
            match changed {
                Ok(changed) if changed.is_empty() => None,
                Ok(changed) => Some(format!("changed since first seen, and so held: {}", changed.join(", "))),
                Err(error) => Some(format!("its pins cannot be read, so every tool is held: {error}")),
            }
            .map(|trouble| {
                Severity::Warning
                    .of(&check, format!("{trouble}. Run `mcpd guard trust {name}` to accept that"))
            }),
        );
        known.extend(tools.iter().map(|tool| of_server(name, tool)));
        listed.push(name);
    }
    for (pattern, text) in rules.tool_rules() {
        let server = text
            .trim_start_matches("mcp__")
            .split(' ')
            .next()
            .and_then(|tool| tool.split_once(SEPARATOR))
            .map(|(server, _)| server);
        if !server.is_some_and(|server| silent.contains(&server)) {
            let fault = fault(pattern, server, &listed, &known);
            findings.extend(fault.map(|(severity, fault)| severity.of("rule", format!("`{text}` {fault}"))));
        }
    }
    findings
}

fn fault(
    pattern: &ToolPattern,
    server: Option<&str>,
    listed: &[&str],
    known: &[Known],
) -> Option<(Severity, String)> {
    let named: Vec<_> = known.iter().filter(|(tool, _)| pattern.names(tool)).collect();
    // A rule for the hook may be about a server that only the host has, or a tool that is newer than our list.
    let severity = if server.is_some_and(|server| listed.contains(&server)) {
        Severity::Failed
    } else {
        Severity::Warning
    };
    let fault = match server {
        Some(server) if named.is_empty() && listed.contains(&server) => {
            format!("can never match: {server} has no such tool")
        }
        Some(server) if named.is_empty() => {
            format!("can never match in the proxy: guard.servers has no {server} with such a tool")
        }
        None if named.is_empty() => {
            "can never match: no host is known to have such a tool. A server's is written SERVER__TOOL".into()
        }
        _ => {
            let has = |argument: &str| {
                named.iter().any(|(_, names)| {
                    names.as_ref().is_none_or(|names| {
                        names
                            .iter()
                            .any(|name| Some(name.as_str()) == argument.split('.').next() || name == argument)
                    })
                })
            };
            let Some(unknown) = pattern.argument_names().find(|argument| !has(argument)) else {
                return near_miss(pattern, &named).map(|fault| (Severity::Warning, fault));
            };
            let names = named
                .iter()
                .flat_map(|(_, names)| names.iter().flatten().cloned())
                .collect::<indexmap::IndexSet<_>>();
            format!(
                "can never match: the tool has no argument {unknown}. It has: {}",
                Vec::from_iter(names).join(", ")
            )
        }
    };
    Some((severity, fault))
}

/// A tool that the rule names, whose argument is the plural of the rule's.
fn near_miss(pattern: &ToolPattern, named: &[&Known]) -> Option<String> {
    pattern.argument_names().find_map(|argument| {
        let plural = format!("{argument}s");
        let lacks_it =
            |names: &Vec<String>| names.contains(&plural) && !names.iter().any(|name| name == argument);
        let (tool, _) = named.iter().find(|(_, names)| names.as_ref().is_some_and(lacks_it))?;
        Some(format!("never matches {}, whose argument is {plural}", tool.shown))
    })
}

fn of_server(server: &str, tool: &Value) -> Known {
    let schema = &tool["inputSchema"];
    let names = schema["properties"].as_object().filter(|_| schema["additionalProperties"] != true);
    let name = format!("{server}{SEPARATOR}{}", tool["name"].as_str().unwrap_or_default());
    (ToolName::new(&name), names.map(|names| names.keys().cloned().collect()))
}

fn built_in() -> Vec<Known> {
    let known = |tool, arguments: &str| {
        (ToolName::new(tool), (!arguments.is_empty()).then(|| arguments.split(' ').map(Into::into).collect()))
    };
    let others = BUILT_IN
        .iter()
        .flat_map(|(tools, arguments)| tools.split(' ').map(move |tool| known(tool, arguments)));
    SHELL_TOOLS.into_iter().map(|tool| known(tool, SHELL_ARGUMENTS)).chain(others).collect()
}
