//! `init`: from a few answers to a configuration that works as written.

use std::io::Write;
use std::path::{Path, PathBuf};

use agent_hosts::Program;
use clap::Args;
use mcp_core::config::{create_private_dir, private_file};
use mcp_core::console::Console;
use serde_json::json;

use super::presets::{self, MENU, Preset};
use super::terminal::is_yes;
use super::{Context, Fault, Outcome, clients};
use crate::Amount;
use crate::settings::{KEY_FILE, default_file};

const DEFAULT_BUDGET: &str = "0.50";
const TOKEN_CAPS: [u32; 5] = [4096, 2048, 1024, 512, 256];
/// A budget must leave room for a task of this size.
const TASK_TOKENS: u64 = 1000;
const HEADER: &str = "# The prices are placeholders, and budgets are only as true as they are: put in your providers' own.\n\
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
        let file = std::path::absolute(&file).map_err(Fault::file(&file))?;
        if file.exists() {
            return Err(Fault::Failed(format!(
                "{} exists already; edit it, or give another --dir",
                file.display()
            )));
        }
        MENU.iter().zip(1..).for_each(|(preset, number)| console.note(format!("{number}  {}", preset.name)));
        let mut chosen = Vec::new();
        let mut keys = String::new();
        for preset in
            ask(console, "Which providers? Numbers, the one that is to write first: ", providers).await?
        {
            let key = console
                .prompt_secret(&format!("{} key (blank to skip): ", preset.name))
                .await
                .map_err(Fault::input)?;
            let key = key.trim();
            if !key.chars().all(|c| c.is_ascii_graphic()) {
                return Err(Fault::Usage(format!(
                    "the {} key holds a space or a character that no key has",
                    preset.name
                )));
            }
            if !key.is_empty() {
                keys += &format!("{}={key}\n", preset.variable);
                chosen.push(preset);
            }
        }
        if chosen.is_empty() {
            return Err(Fault::Failed("no key was given, so nothing was written".into()));
        }
        let question = format!("The most that one run may cost, in US dollars [{DEFAULT_BUDGET}]: ");
        let (budget, token_cap) = ask(console, &question, |reply| budget(reply, &chosen)).await?;
        let yaml = serde_saphyr::to_string(&presets::document(&chosen, budget, token_cap))
            .map_err(|error| Fault::Failed(error.to_string()))?;
        write(&file, &format!("{HEADER}{yaml}"), &keys)?;
        console.note(format!(
            "\nWrote {}, and the keys to {KEY_FILE} beside it. Its prices are placeholders.",
            file.display()
        ));

        let program = clients::program(&file).map_err(|error| Fault::Failed(error.to_string()))?;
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
) -> Result<T, Fault> {
    loop {
        let reply = console.prompt(question).await.map_err(Fault::input)?;
        match read(reply.as_deref().unwrap_or_default().trim()) {
            Err(fault) if console.input_is_terminal() && reply.is_some() => console.note(fault),
            outcome => return outcome.map_err(Fault::Usage),
        }
    }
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

/// The budget, and the largest token cap under which it covers every step.
fn budget(reply: &str, chosen: &[&Preset]) -> Result<(Amount, u32), String> {
    let budget: Amount = if reply.is_empty() { DEFAULT_BUDGET } else { reply }
        .parse()
        .map_err(|fault| format!("the budget {fault}"))?;
    let callers =
        if let [writer, reviewer, ..] = chosen { vec![*writer, *reviewer, *writer] } else { chosen.to_vec() };
    // Each call also reads what the ones before it wrote.
    let cost = |cap: u32| -> Amount {
        callers
            .iter()
            .zip(0..)
            .map(|(preset, before)| preset.price().of(TASK_TOKENS + before * u64::from(cap), cap.into()))
            .sum()
    };
    let too_small = || {
        format!("with these providers the budget must be over ${}", cost(TOKEN_CAPS[TOKEN_CAPS.len() - 1]))
    };
    Ok((budget, TOKEN_CAPS.into_iter().find(|cap| cost(*cap) < budget).ok_or_else(too_small)?))
}

/// Keys are added to any `.env` that is there.
fn write(file: &Path, config: &str, keys: &str) -> Result<(), Fault> {
    file.parent().map_or(Ok(()), create_private_dir).map_err(Fault::file(file))?;
    let key_file = file.with_file_name(KEY_FILE);
    let store_keys = || {
        let mut stored = private_file().append(true).create(true).open(&key_file)?;
        #[cfg(unix)]
        stored.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        let gap = if stored.metadata()?.len() > 0 { "\n" } else { "" };
        write!(stored, "{gap}{keys}")
    };
    store_keys().map_err(Fault::file(&key_file))?;
    std::fs::File::create_new(file)
        .and_then(|mut file| file.write_all(config.as_bytes()))
        .map_err(Fault::file(file))
}

async fn offer_registration(console: &Console, program: &Program) -> Result<Vec<&'static str>, Fault> {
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
