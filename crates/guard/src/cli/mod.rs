//! The commands under `mcpd guard`.

mod doctor;
mod init;
mod module;
mod run;
mod trust;

use std::sync::Arc;
use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand};
use futures::future::BoxFuture;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use mcp_core::{ApproverSource, CancellationToken};
use serde_json::{Map, Value};

pub use self::module::Guard;
use crate::approval::LazyApprover;
use crate::hook::event::prefixed_name;
use crate::rules::ToolCall;
use crate::{Settings, hook};

/// How long a host must let the hook run, which is longer than it ever waits.
pub const HOOK_TIMEOUT_SECONDS: u32 = crate::settings::MAX_HOOK_WAIT_SECONDS + 60;

/// For the last messages to chats. Any that are left go out the next time the database is opened.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write starter rules for commands that destroy data or touch production
    Init(init::Init),
    /// Print what the rules say of a command or a tool call. Nobody is asked
    Check(Check),
    /// Ask, wait, and run a command once. Exits with its code, or 3 for no, 4 expired, 5 cancelled
    Run(run::Run),
    /// Accept the changes to a server's tool definitions
    Trust {
        /// Its name in guard.servers
        server: String,
    },
    /// Decide a host's before-tool event, which is on standard input
    Hook { host: hook::Host },
}

#[derive(Args)]
#[command(group(ArgGroup::new("call").required(true).args(["command", "tool"])))]
struct Check {
    /// A shell command
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,
    /// SERVER__TOOL, or a host's own tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", conflicts_with = "command")]
    arguments: Option<String>,
}

/// What is left for the program to do.
pub enum Next {
    Exit(Exit),
    /// Become this command, which a person has approved.
    Run(Box<std::process::Command>),
}

struct Context<'a> {
    config: &'a Config,
    approvers: Option<Arc<dyn ApproverSource>>,
    console: &'a Console,
    stop: &'a CancellationToken,
    json: bool,
}

impl Context<'_> {
    fn settings(&self) -> Result<Settings, String> {
        Settings::load(self.config).map_err(|error| error.to_string())
    }

    fn approver(&self, settings: &Settings) -> LazyApprover {
        LazyApprover::new(self.approvers.clone(), self.config, settings.approval_route())
    }

    async fn close(&self) {
        if let Some(approvers) = &self.approvers {
            let _ = tokio::time::timeout(CLOSING_TIMEOUT, approvers.close()).await;
        }
    }
}

impl Cli {
    /// If so, any failure of the program around it must end with code 2: hosts let the call go on after 1.
    pub fn is_hook(&self) -> bool {
        matches!(self.command, Command::Hook { .. })
    }

    pub fn run<'a>(
        self,
        config: &'a Config,
        approvers: Option<Arc<dyn ApproverSource>>,
        console: &'a Console,
        stop: &'a CancellationToken,
    ) -> BoxFuture<'a, Next> {
        Box::pin(async move {
            let context = Context { config, approvers, console, stop, json: self.json };
            let outcome = match self.command {
                Command::Hook { host } => Ok(Next::Exit(
                    hook::run(host, config, |settings| context.approver(settings), console, stop).await,
                )),
                Command::Run(run) => run.run(&context).await,
                Command::Check(check) => check.run(&context).map(Next::Exit),
                Command::Init(init) => init.run(&context).map(Next::Exit),
                Command::Trust { server } => trust::run(&server, &context).await.map(Next::Exit),
            };
            context.close().await;
            outcome.unwrap_or_else(|message| {
                console.note(format!("error: {message}"));
                Next::Exit(Exit::FAILURE)
            })
        })
    }
}

impl Check {
    fn run(self, context: &Context<'_>) -> Result<Exit, String> {
        let arguments = match (self.command, self.arguments) {
            (Some(command), _) => Map::from_iter([("command".into(), Value::from(command))]),
            (None, Some(json)) => {
                serde_json::from_str(&json).map_err(|_| "--arguments must be a JSON object")?
            }
            (None, None) => Map::new(),
        };
        let (tool, folder) =
            (prefixed_name(self.tool.as_deref().unwrap_or("Bash")), std::env::current_dir().ok());
        let call = ToolCall { tool: &tool, arguments: &arguments, folder: folder.as_deref() };
        context.console.print_json(&hook::judge(&call, context.config, &context.settings()?)?.0);
        Ok(Exit::SUCCESS)
    }
}
