//! `init`: from a few answers to a configuration that works as written.

use std::io::Write;
use std::path::{Path, PathBuf};

use agent_hosts::Program;
use clap::Args;
use mcp_core::config::{create_private_dir, private_file, secret_from_env};
use mcp_core::console::Console;
use serde_json::json;

use super::presets::{self, AMPLE_TOKEN_CAP, Chosen, MENU, Preset, TOKEN_CAPS, Template};
use super::terminal::is_yes;
use super::{CommandError, Context, Outcome, clients};
use crate::Amount;
use crate::settings::{KEY_FILE, default_file};

/// The default budget is the first of these that gives every workflow an ample token cap.
const DEFAULT_BUDGETS: [&str; 4] = ["0.50", "1", "2", "5"];
const HEADER: &str = "# `pricing: catalog` is the vendor's list price, from a table inside mcpd; put in your own if it differs.\n\
    # Keys are read from the environment, or else from the .env beside this file.\n";

#[derive(Args)]
pub struct Init {
    /// The folder for config.yaml and .env. Default: where Bayze looks without --config
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Init {
    pub async fn run(self, context: &Context<'_>) -> Outcome {
        let console = context.console;
        let file = self
            .dir
            .map(|dir| dir.join("config.yaml"))
            .or(context.config.named_file().map(Into::into))
            .unwrap_or_else(default_file);
        let file = std::path::absolute(&file).map_err(CommandError::file(&file))?;
        if file.exists() {
            return Err(CommandError::Failed(format!(
                "{} exists already; edit it, or give another --dir",
                file.display()
            )));
        }
        let (chosen, keys) = choose(console).await?;
        if chosen.is_empty() {
            return Err(CommandError::Failed("no key was given, so nothing was written".into()));
        }
        let budget = ask_for_budget(console, &Template::all(&chosen)).await?;
        let yaml = serde_saphyr::to_string(&presets::document(&chosen, budget))
            .map_err(|error| CommandError::Failed(error.to_string()))?;
        write(&file, &format!("{HEADER}{yaml}"), &keys)?;
        console.note(format!("\nWrote {}.", file.display()));
        if !keys.is_empty() {
            console.note(format!("The keys that you typed are in {KEY_FILE} beside it."));
        }

        let program = clients::program(&file).map_err(|error| CommandError::Failed(error.to_string()))?;
        let registered = offer_registration(console, &program).await?;
        let flag =
            if file == default_file() { String::new() } else { format!(" --config \"{}\"", file.display()) };
        console.note(format!(
            "Try: mcpd bayze run{flag} --workflow quick_answer --input Hello\nFor any other MCP client:"
        ));
        let snippet = json!({"mcpServers": {clients::SERVER_NAME: program.to_json()}});
        let value = json!({"config": file.to_string_lossy(), "registered": registered, "snippet": snippet});
        context.report(&value, format!("{snippet:#}"))
    }
}

/// A person at a terminal is asked again after a mistake; a script is refused.
async fn ask<T>(
    console: &Console,
    question: &str,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<T, CommandError> {
    loop {
        let reply = console.prompt(question).await.map_err(CommandError::input)?;
        match read(reply.as_deref().unwrap_or_default().trim()) {
            Err(fault) if console.input_is_terminal() && reply.is_some() => console.note(fault),
            outcome => return outcome.map_err(CommandError::Usage),
        }
    }
}

/// The providers, and the lines for the `.env`.
async fn choose(console: &Console) -> Result<(Vec<Chosen>, String), CommandError> {
    let found = |preset: &Preset| {
        preset.variables.iter().copied().find(|variable| secret_from_env(variable).is_some())
    };
    let mut at_hand = Vec::new();
    for (preset, number) in MENU.iter().zip(1..) {
        let note = found(preset).map(|variable| format!("  ({variable} is set)"));
        at_hand.extend(note.is_some().then(|| number.to_string()));
        console.note(format!("{number}  {}{}", preset.name, note.unwrap_or_default()));
    }
    let default = at_hand.join(",");
    let hint = if default.is_empty() { String::new() } else { format!(" [{default}]") };
    let question = format!("Which providers? Numbers, the one that is to write first{hint}: ");
    let (mut chosen, mut keys) = (Vec::new(), String::new());
    for preset in
        ask(console, &question, |reply| providers(if reply.is_empty() { &default } else { reply })).await?
    {
        let blank = found(preset).map_or("skip".into(), |variable| format!("use {variable}"));
        let key = match preset.is_local() {
            true => "unused".into(),
            false => console
                .prompt_secret(&format!("{} key (blank to {blank}): ", preset.name))
                .await
                .map_err(CommandError::input)?,
        };
        let key = key.trim();
        if !key.chars().all(|c| c.is_ascii_graphic() && !"\"'\\".contains(c)) {
            return Err(CommandError::Usage(format!(
                "the {} key holds a space or a character that no key has",
                preset.name
            )));
        }
        if !key.is_empty() {
            keys += &format!("{}={key}\n", preset.chosen().variable);
            chosen.push(preset.chosen());
        } else if let Some(variable) = found(preset) {
            console.note(format!(
                "A desktop app does not see your shell's variables: for one, put {variable} in {KEY_FILE}."
            ));
            chosen.push(Chosen { preset, variable });
        }
    }
    Ok((chosen, keys))
}

fn providers(reply: &str) -> Result<Vec<&'static Preset>, String> {
    let refusal = || format!("give numbers from 1 to {}, like 1,4", MENU.len());
    let mut chosen: Vec<&Preset> = Vec::new();
    for number in reply.split([',', '，', ' ']).filter(|number| !number.is_empty()) {
        let preset = number
            .parse::<usize>()
            .ok()
            .and_then(|number| MENU.get(number.checked_sub(1)?))
            .ok_or_else(refusal)?;
        if chosen.iter().all(|known| known.id != preset.id) {
            chosen.push(preset);
        }
    }
    if chosen.is_empty() { Err(refusal()) } else { Ok(chosen) }
}

async fn ask_for_budget(console: &Console, templates: &[Template]) -> Result<Amount, CommandError> {
    let needed =
        |cap| templates.iter().map(|template| template.cost(cap)).max().unwrap_or_default().rounded();
    let (least, ample) = (needed(TOKEN_CAPS[TOKEN_CAPS.len() - 1]), needed(AMPLE_TOKEN_CAP));
    let is_ample = |budget: &&str| budget.parse().is_ok_and(|budget: Amount| budget > ample);
    let default =
        DEFAULT_BUDGETS.into_iter().find(is_ample).unwrap_or(DEFAULT_BUDGETS[DEFAULT_BUDGETS.len() - 1]);
    let read = |reply: &str| match if reply.is_empty() { default } else { reply }.parse::<Amount>() {
        Err(fault) => Err(format!("the budget {fault}")),
        Ok(budget) if budget <= least => {
            Err(format!("with these providers the budget must be over ${least}"))
        }
        Ok(budget) => Ok(budget),
    };
    let budget =
        ask(console, &format!("The most that one run may cost, in US dollars [{default}]: "), read).await?;
    if budget <= needed(AMPLE_TOKEN_CAP / 2) {
        console.note(format!(
            "warning: this budget keeps max_output_tokens so low that a reasoning model may use it all up before it \
             answers; a budget over ${ample} would avoid that"
        ));
    }
    Ok(budget)
}

/// Keys are added to any `.env` that is there.
fn write(file: &Path, config: &str, keys: &str) -> Result<(), CommandError> {
    file.parent().map_or(Ok(()), create_private_dir).map_err(CommandError::file(file))?;
    let key_file = file.with_file_name(KEY_FILE);
    let store_keys = || {
        let mut stored = private_file().append(true).create(true).open(&key_file)?;
        #[cfg(unix)]
        stored.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        let gap = if stored.metadata()?.len() > 0 { "\n" } else { "" };
        write!(stored, "{gap}{keys}")
    };
    store_keys().map_err(CommandError::file(&key_file))?;
    std::fs::File::create_new(file)
        .and_then(|mut file| file.write_all(config.as_bytes()))
        .map_err(CommandError::file(file))
}

async fn offer_registration(console: &Console, program: &Program) -> Result<Vec<&'static str>, CommandError> {
    let mut found = clients::installed();
    let names: Vec<_> = found.iter().map(|(host, _)| host.name()).collect();
    let question = format!("Register Bayze with {}? [y/N] ", names.join(", "));
    if found.is_empty() || !ask(console, &question, |reply| Ok(is_yes(reply))).await? {
        return Ok(Vec::new());
    }
    found.retain(|(host, file)| {
        let (outcome, file) = (clients::register(*host, program), file.display());
        console.note(match &outcome {
            Ok(true) => format!("Registered in {file}; the old file is beside it as .bak."),
            Ok(false) => format!("Registered in {file} already."),
            Err(error) => format!("warning: left {file} as it is: {error}"),
        });
        outcome.is_ok()
    });
    Ok(found.iter().map(|(host, _)| host.name()).collect())
}
