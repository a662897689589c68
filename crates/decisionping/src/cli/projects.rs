//! `workspace`, `project` and `key`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::accounts::without_nulls;
use super::{Context, InProject, InWorkspace};
use crate::error::Result;
use crate::store::audit::Actor;
use crate::store::{ChatId, DEFAULT, Store, WorkspaceId};
use crate::{Error, NAME};

#[derive(Subcommand)]
pub enum WorkspaceCommand {
    /// Create a workspace, owned by the owner of `default`
    Create { name: String },
    /// List the workspaces
    List,
    /// Set how long settled requests are kept
    Set {
        name: String,
        /// 0 keeps them for ever
        #[arg(long, value_name = "DAYS")]
        retention_days: u32,
    },
}

#[derive(Subcommand)]
pub enum ProjectCommand {
    /// Create a project
    Create {
        name: String,
        #[command(flatten)]
        within: InWorkspace,
    },
    /// List a workspace's projects
    List(InWorkspace),
    /// Change the policy for new requests; what is not given stays
    Set(SetPolicy),
}

#[derive(Args)]
pub struct SetPolicy {
    name: String,
    #[command(flatten)]
    within: InWorkspace,
    /// How many different people must approve a confirmation
    #[arg(long, value_name = "N")]
    quorum: Option<u32>,
    /// Send requests to these chats alone (id or title); `all` undoes it
    #[arg(long, value_name = "CHAT")]
    chat: Vec<String>,
    /// Remind at this interval; 0 turns it off
    #[arg(long, value_name = "SECONDS")]
    remind_after: Option<u32>,
    /// Escalate after this long; 0 turns it off
    #[arg(long, value_name = "SECONDS")]
    escalate_after: Option<u32>,
    /// The chats to escalate to (id or title)
    #[arg(long, value_name = "CHAT")]
    escalate_to: Vec<String>,
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Create a key, and show it once
    Create {
        #[command(flatten)]
        of: InProject,
        /// Also let it use this domain, which spends model money
        #[arg(long, value_name = "DOMAIN")]
        scope: Vec<String>,
        /// What it is for
        #[arg(long)]
        label: Option<String>,
    },
    /// List the keys of all workspaces
    List {
        /// Only this workspace
        #[arg(long)]
        workspace: Option<String>,
    },
    /// Revoke a key
    Revoke { id: String },
}

impl WorkspaceCommand {
    pub(super) async fn run(self, store: &Store, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { name } => {
                let owner = store.owner(store.workspace(DEFAULT).await?.id).await?;
                store.create_workspace(&name, owner.id, Actor::operator()).await?;
                context.report(json!({"workspace": name.trim()}), name.trim());
            }
            Self::List => {
                let entries = store.workspaces().await?.into_iter();
                let entries = entries.map(|w| {
                    (without_nulls(json!({"workspace": w.name, "retentionDays": w.retention_days})), w.name)
                });
                context.report_all(entries, "There are no workspaces.");
            }
            Self::Set { name, retention_days } => {
                let days = (retention_days > 0).then_some(retention_days);
                store.set_retention(store.workspace(&name).await?.id, days, Actor::operator()).await?;
                let kept = days.map_or("for ever".into(), |days| format!("for {days} days"));
                context.report(
                    without_nulls(json!({"workspace": name, "retentionDays": days})),
                    format!("Settled requests are kept {kept}."),
                );
            }
        }
        Ok(())
    }
}

impl ProjectCommand {
    pub(super) async fn run(self, store: &Store, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { name, within } => {
                let project = store
                    .create_project(store.workspace(&within.workspace).await?.id, &name, Actor::operator())
                    .await?;
                context.report(json!({"project": project.name}), &project.name);
            }
            Self::List(within) => {
                let projects = store.projects(store.workspace(&within.workspace).await?.id).await?;
                let entries = projects.iter().map(|project| {
                    let archived = project.archived_at.is_some();
                    let line = format!("{}{}", project.name, if archived { " (archived)" } else { "" });
                    (json!({"project": project.name, "workspace": within.workspace, "archived": archived, "policy": *project.policy}), line)
                });
                context.report_all(entries, "There are no projects. Create one with `project create NAME`.");
            }
            Self::Set(set) => set.run(store, context).await?,
        }
        Ok(())
    }
}

impl SetPolicy {
    async fn run(self, store: &Store, context: &Context<'_>) -> Result<()> {
        let project = store.project_named(&self.within.workspace, &self.name).await?;
        let chats = if self.chat == ["all"] {
            Some(Vec::new())
        } else {
            resolve(store, project.workspace_id, &self.chat).await?
        };
        let escalate_to = resolve(store, project.workspace_id, &self.escalate_to).await?;
        let Self { quorum, remind_after, escalate_after, .. } = self;
        let delay =
            |given: Option<u32>, present| given.map_or(present, |seconds| (seconds > 0).then_some(seconds));
        let change = move |policy: &mut crate::store::policy::Policy| {
            policy.quorum = quorum.unwrap_or(policy.quorum);
            policy.remind_after = delay(remind_after, policy.remind_after);
            policy.escalate_after = delay(escalate_after, policy.escalate_after);
            policy.chats = chats.unwrap_or(std::mem::take(&mut policy.chats));
            if let Some(escalate_to) = escalate_to.or((escalate_after == Some(0)).then(Vec::new)) {
                policy.escalate_to = escalate_to;
            }
        };
        let policy = store.change_policy(project.id, change, Actor::operator()).await?;
        let people = store.members(project.workspace_id).await?.len();
        if policy.quorum as usize > people {
            context
                .console
                .note(format!("warning: the workspace has {people} people, too few for this quorum"));
        }
        context.report(
            json!({"project": project.name, "policy": policy}),
            format!("{}: {}", project.name, json!(policy)),
        );
        Ok(())
    }
}

/// `None` if no chat was named.
async fn resolve(store: &Store, workspace: WorkspaceId, names: &[String]) -> Result<Option<Vec<ChatId>>> {
    let linked = store.chats(workspace).await?;
    let resolve = |name: &String| {
        let fitting = linked
            .iter()
            .map(|status| &status.chat)
            .filter(|chat| chat.id.to_string() == *name || chat.title == *name);
        match fitting.collect::<Vec<_>>()[..] {
            [chat] => Ok(chat.id),
            _ => Err(Error::NotFound(format!(
                "{name} is not the id or title of exactly one chat; see `chat list`."
            ))),
        }
    };
    (!names.is_empty()).then(|| names.iter().map(resolve).collect()).transpose()
}

impl KeyCommand {
    pub(super) async fn run(self, store: &Store, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { of, mut scope, label } => {
                scope.retain(|scope| scope != NAME);
                if let Some(unknown) = scope.iter().find(|scope| !context.scopes.contains(&scope.as_str())) {
                    return Err(Error::invalid(format!(
                        "{unknown} is not a scope; there are {}.",
                        context.scopes.join(", ")
                    )));
                }
                let key = store
                    .create_key(of.load(store).await?.id, label.as_deref(), scope, Actor::operator())
                    .await?;
                context.console.note(format!("Key {}, shown once:", key.id));
                context.report(json!({"id": key.id, "apiKey": key.secret}), &key.secret);
            }
            Self::List { workspace } => {
                let workspace = match workspace {
                    Some(name) => Some(store.workspace(&name).await?.id),
                    None => None,
                };
                let keys = store.keys(workspace).await?;
                let entries = keys.iter().map(|key| {
                    let state = match (key.revoked_at, key.last_used_at) {
                        (Some(_), _) => "revoked".into(),
                        (None, Some(used)) => format!("last used {used:.0}"),
                        (None, None) => "never used".into(),
                    };
                    let line = format!("{}  {}…  {}/{}  {state}  {}", key.id, key.prefix, key.workspace, key.project, key.scopes.join(" "));
                    let json = json!({
                        "id": key.id, "prefix": key.prefix, "workspace": key.workspace, "project": key.project, "label": key.label,
                        "scopes": *key.scopes, "createdAt": key.created_at, "lastUsedAt": key.last_used_at, "revokedAt": key.revoked_at,
                    });
                    (without_nulls(json), line)
                });
                context.report_all(
                    entries,
                    "There are no keys. Create one with `key create --project default`.",
                );
            }
            Self::Revoke { id } => {
                let key = store.revoke_key(id.parse()?, None, Actor::operator()).await?;
                context.report(
                    json!({"id": key.id, "revokedAt": key.revoked_at}),
                    format!("Revoked {}…", key.prefix),
                );
            }
        }
        Ok(())
    }
}
