//! Installing each agent, and starting it headless with no grant of its own.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};
use testkit::World;
use tokio::process::Command;

use crate::shell::{self, command, target};

const PROMPT: &str = "Follow the script.";
const MODEL_KEY: &str = "a-key-for-the-scripted-model";

#[derive(Clone, Copy, ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
}

pub fn install() -> Result<()> {
    let mut npm = command("npm", "install --save-exact --ignore-scripts --no-audit --no-fund --prefix");
    shell::run(npm.arg(folder()).args(Agent::value_variants().iter().map(|agent| agent.package())))
}

fn folder() -> PathBuf {
    target().join("agents")
}

impl Agent {
    /// docs/clients.md names these versions.
    pub fn package(self) -> &'static str {
        match self {
            Self::ClaudeCode => "@anthropic-ai/claude-code@2.1.358",
            Self::Codex => "@openai/codex@0.177.3",
            Self::Gemini => "@google/gemini-cli@0.72.0",
        }
    }

    /// Its name for `mcpd connect`.
    pub fn host(self) -> String {
        self.to_possible_value().unwrap().get_name().to_owned()
    }

    /// The settings that a user would have before connecting: a model, and no calls to the vendor.
    pub fn write_settings(self, world: &World, model_url: &str) {
        match self {
            Self::ClaudeCode => {}
            Self::Codex => world.write(
                ".codex/config.toml",
                format!(
                    "model_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
                     analytics.enabled = false\notel.metrics_exporter = 'none'\n\n\
                     [model_providers.scripted]\nname = 'Scripted'\nbase_url = '{model_url}/v1'\n\
                     env_key = 'MODEL_KEY'\nwire_api = 'responses'\n"
                ),
            ),
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "telemetry": {"enabled": false},
                    "general": {"enableAutoUpdate": false},
                });
                world.write(".gemini/settings.json", format!("{settings:#}"));
            }
        }
    }

    /// Lets the agent run any command without asking, so that only a hook can stop one.
    pub fn turn_prompts_off(self, command: &mut Command) {
        match self {
            // It refuses that mode to root, which it is in the namespace, outside a sandbox.
            Self::ClaudeCode => {
                command.args(["--permission-mode", "bypassPermissions"]).env("IS_SANDBOX", "1")
            }
            // A user trusts the hook under `/hooks` instead.
            Self::Codex => command
                .args(["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]),
            Self::Gemini => command.args(["--approval-mode", "yolo"]),
        };
    }

    /// The tool and the arguments with which its model runs a command.
    pub fn shell_call(self, command: &str) -> (&'static str, Value) {
        match self {
            Self::ClaudeCode => ("Bash", json!({"command": command})),
            Self::Codex => ("exec_command", json!({"cmd": command})),
            Self::Gemini => ("run_shell_command", json!({"command": command})),
        }
    }

    /// The agent in an empty project. Of the world it gets the home folder, and none of the variables.
    pub fn command(self, world: &World, model_url: &str) -> Command {
        let project = world.path("project");
        std::fs::create_dir_all(&project).unwrap();
        let mut node = Command::new("node");
        node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", world.path(""));
        node.current_dir(project);
        let script = |path: &str| folder().join("node_modules").join(path);
        match self {
            Self::ClaudeCode => node
                .arg(script("@anthropic-ai/claude-code/cli-wrapper.cjs"))
                .args(["-p", PROMPT])
                .env("ANTHROPIC_BASE_URL", model_url)
                .env("ANTHROPIC_API_KEY", MODEL_KEY)
                .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
                .env("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1")
                .env("DISABLE_AUTOUPDATER", "1")
                .env("DISABLE_TELEMETRY", "1"),
            Self::Codex => node
                .arg(script("@openai/codex/bin/codex.js"))
                .args(["exec", "--skip-git-repo-check", PROMPT])
                .env("MODEL_KEY", MODEL_KEY),
            Self::Gemini => node
                .arg(script("@google/gemini-cli/bundle/gemini.js"))
                .args(["-m", "gemini-2.5-flash", "-p", PROMPT])
                .env("GOOGLE_GEMINI_BASE_URL", model_url)
                .env("GEMINI_API_KEY", MODEL_KEY)
                .env("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        };
        node
    }
}
