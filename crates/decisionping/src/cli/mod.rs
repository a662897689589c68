//! The commands under `mcpd decisionping`.

mod accounts;
mod ask;
mod attachment;
mod audit;
mod chats;
mod doctor;
mod evidence;
mod inbox;
mod module;
mod people;
mod policy;
mod projects;
mod setup;
mod transfer;
mod webhooks;

use std::fmt::Display;
use std::sync::Arc;

use clap::{Args, Subcommand};
use futures::future::BoxFuture;
use mcp_core::CancellationToken;
use mcp_core::config::Config;
use mcp_core::console::{Console, Exit};
use serde::Serialize;

pub use self::doctor::doctor;
pub use self::module::DecisionPing;
use crate::admin::Principal;
use crate::decisions::Decisions;
use crate::model::{DEFAULT, ProjectId, Result};
use crate::services::Services;
use crate::settings::Settings;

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
    /// Ask a question and wait. Exits 0 for yes or an answer, 3 for no, 4 expired, 5 cancelled
    Ask(Box<ask::Ask>),
    /// Send a notification
    Notify(Box<ask::Notify>),
    #[command(flatten)]
    Operator(OperatorCommand),
    /// Write a SQLite database to a new file, also while it is being served
    Backup(transfer::Backup),
    /// Copy everything into an empty database, SQLite or PostgreSQL, and check it
    Copy(transfer::Copy),
}

/// These open the database, and so belong to whoever runs the server.
#[derive(Subcommand)]
enum OperatorCommand {
    /// List the pending requests
    Inbox(inbox::Inbox),
    /// Answer a request, as the owner
    Answer(inbox::Answer),
    /// Show or save one of a request's files
    Attachment(attachment::Attachment),
    /// Link a bot or ntfy, test it, and print a client snippet
    Setup(setup::Setup),
    /// Give the owner a sign-in, and create a first key
    Init(accounts::Init),
    /// Set a new password for someone who lost theirs
    ResetPassword(accounts::ResetPassword),
    /// List, invite, change, merge or remove people
    #[command(subcommand)]
    Person(people::PersonCommand),
    /// Create, list or configure workspaces
    #[command(subcommand)]
    Workspace(projects::WorkspaceCommand),
    /// Create or list projects, and set their policy
    #[command(subcommand)]
    Project(projects::ProjectCommand),
    /// Create, list or revoke API keys
    #[command(subcommand)]
    Key(projects::KeyCommand),
    /// Link, add, list, test or unlink chats
    #[command(subcommand)]
    Chat(chats::ChatCommand),
    /// Manage a project's webhooks
    #[command(subcommand)]
    Webhook(webhooks::WebhookCommand),
    /// Show or export the audit trail, newest first
    Audit(audit::Audit),
}

#[derive(Args)]
struct InWorkspace {
    /// The workspace's name
    #[arg(long, default_value = DEFAULT)]
    workspace: String,
}

#[derive(Args)]
struct InProject {
    /// The project's name
    #[arg(long)]
    project: String,
    #[command(flatten)]
    within: InWorkspace,
}

impl InWorkspace {
    async fn operator(&self, services: &Arc<Services>) -> Result<Principal> {
        Principal::operator_in(services, &self.workspace).await
    }
}

impl InProject {
    /// The project, and the operator in its workspace.
    async fn load(&self, services: &Arc<Services>) -> Result<(Principal, ProjectId)> {
        let project = services.directory.project_named(&self.within.workspace, &self.project).await?;
        Ok((Principal::operator(services, project.workspace_id).await?, project.id))
    }
}

struct Context<'a> {
    config: &'a Config,
    settings: Settings,
    console: &'a Console,
    cancel: &'a CancellationToken,
    json: bool,
    scopes: &'a [&'a str],
}

impl Context<'_> {
    /// Prints the result, as JSON or for a person.
    fn report(&self, json: impl Serialize, text: impl Display) {
        if self.json { self.console.print_json(&json) } else { self.console.print(text) }
    }

    async fn unless_interrupted(&self, work: impl Future<Output = Result<()>>) -> Result<Exit> {
        Ok(Exit::success_if(self.cancel.run_until_cancelled(work).await.transpose()?.is_some()))
    }

    fn warn(&self, warnings: impl IntoIterator<Item = impl Display>) {
        warnings.into_iter().for_each(|warning| self.console.note(format!("warning: {warning}")));
    }

    /// Prints a list, as a JSON array or a line each.
    fn report_all<J: Serialize>(&self, items: impl IntoIterator<Item = (J, String)>, when_empty: &str) {
        let (json, lines): (Vec<J>, Vec<String>) = items.into_iter().unzip();
        if lines.is_empty() && !self.json {
            self.console.note(when_empty)
        } else {
            self.report(json, lines.join("\n"))
        }
    }
}

impl Cli {
    /// `scopes` are the other domains that a key may be given.
    pub fn run<'a>(
        self,
        config: &'a Config,
        scopes: &'a [&'a str],
        console: &'a Console,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Exit> {
        Box::pin(async move {
            let outcome = match Settings::load(config) {
                Err(error) => Err(error.to_string()),
                Ok(settings) => {
                    let context = Context { config, settings, console, cancel, json: self.json, scopes };
                    self.command.run(&context).await.map_err(|error| format!("error: {error}"))
                }
            };
            outcome.unwrap_or_else(|message| {
                console.note(message);
                Exit::FAILURE
            })
        })
    }
}

impl Command {
    async fn run(self, context: &Context<'_>) -> Result<Exit> {
        match self {
            Self::Ask(ask) => Ok(ask.run(context).await?),
            Self::Notify(notify) => Ok(notify.run(context).await?),
            Self::Operator(command) => context.unless_interrupted(command.run(context)).await,
            Self::Backup(backup) => context.unless_interrupted(backup.run(context)).await,
            Self::Copy(copy) => context.unless_interrupted(copy.run(context)).await,
        }
    }
}

impl OperatorCommand {
    async fn run(self, context: &Context<'_>) -> Result<()> {
        let decisions = Decisions::open(&context.settings).await?;
        context.console.note(format!("Using {}", decisions.database()));
        let services = &decisions.services;
        let outcome = match self {
            Self::Inbox(command) => command.run(services, context).await,
            Self::Answer(command) => command.run(&decisions, context).await,
            Self::Attachment(command) => command.run(&decisions, context).await,
            Self::Setup(command) => command.run(decisions.clone(), context).await,
            Self::Init(command) => command.run(services, context).await,
            Self::ResetPassword(command) => command.run(&decisions, context).await,
            Self::Person(command) => command.run(&decisions, context).await,
            Self::Workspace(command) => command.run(services, context).await,
            Self::Project(command) => command.run(services, context).await,
            Self::Key(command) => command.run(services, context).await,
            Self::Chat(command) => command.run(&decisions, context).await,
            Self::Webhook(command) => command.run(services, context).await,
            Self::Audit(command) => command.run(services, context).await,
        };
        services.db.leave_whole().await;
        outcome
    }
}

/// Runs `work` with the local service's background work beside it, then lets the outbox empty.
async fn with_background<T>(decisions: Option<Decisions>, work: impl Future<Output = T>) -> T {
    let Some(decisions) = decisions else { return work.await };
    let stop = CancellationToken::new();
    let work = async {
        let _stop = stop.drop_guard_ref();
        work.await
    };
    tokio::join!(work, decisions.run(stop.clone())).0
}
