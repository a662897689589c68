//! `workspace`, `project` and `key`.

use std::sync::Arc;

use clap::Subcommand;
use jiff::SignedDuration;
use mcp_core::console::without_nulls;
use serde_json::json;

use super::policy::{self, SetPolicy};
use super::{Context, InProject, InWorkspace};
use crate::admin::Principal;
use crate::directory::keys::Key;
use crate::directory::workspaces::describe_retention;
use crate::model::{DEFAULT, NAME, Problem, Result};
use crate::services::Services;
use crate::words::Language;

#[derive(Subcommand)]
pub enum WorkspaceCommand {
    /// Create a workspace, owned by the owner of `default`
    Create { name: String },
    /// List the workspaces
    List,
    /// Set how long settled requests are kept, or the language
    #[command(group(clap::ArgGroup::new("change").required(true).multiple(true)))]
    Set {
        name: String,
        /// 0 keeps them for ever
        #[arg(long, value_name = "DAYS", group = "change")]
        retention_days: Option<u32>,
        /// en, ru or zh-CN: for groups, and for people whose own is not known
        #[arg(long, group = "change")]
        language: Option<Language>,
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
    /// Change who may answer, and the policy for new requests; what is not given stays
    Set(SetPolicy),
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Create a key, and show it once
    Create {
        #[command(flatten)]
        of: InProject,
        /// Also let it use this domain. Bayze and Responses spend money, and Guard reaches other servers
        #[arg(long, value_name = "DOMAIN")]
        scope: Vec<String>,
        /// What it is for
        #[arg(long)]
        label: Option<String>,
        /// How long it works, such as 90d or 12h. Default: for ever
        #[arg(long, value_name = "DURATION", value_parser = lifetime)]
        expires_in: Option<SignedDuration>,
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
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { name } => {
                Principal::operator_in(services, DEFAULT).await?.create_workspace(&name).await?;
                context.report(json!({"workspace": name.trim()}), name.trim());
            }
            Self::List => {
                let entries = services.directory.workspaces().await?.into_iter();
                let entries = entries.map(|w| {
                    (without_nulls(json!({"workspace": w.name, "retentionDays": w.retention_days, "language": w.language})), w.name)
                });
                context.report_all(entries, "There are no workspaces.");
            }
            Self::Set { name, retention_days, language } => {
                let (operator, mut changes) = (Principal::operator_in(services, &name).await?, Vec::new());
                if let Some(days) = retention_days.map(|days| (days > 0).then_some(days)) {
                    operator.set_retention(days, None).await?;
                    changes.push(describe_retention(days).to_string());
                }
                if let Some(language) = language {
                    operator.set_workspace_language(language).await?;
                    changes.push(format!("Its language is {language}."));
                }
                let now = services.directory.workspace(&name).await?;
                let json =
                    json!({"workspace": name, "retentionDays": now.retention_days, "language": now.language});
                context.report(without_nulls(json), changes.join(" "));
            }
        }
        Ok(())
    }
}

impl ProjectCommand {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { name, within } => {
                let project = within.operator(services).await?.create_project(&name).await?;
                context.report(json!({"project": project.name}), &project.name);
            }
            Self::List(within) => {
                let operator = within.operator(services).await?;
                let (projects, roster) = (operator.projects().await?, operator.roster().await?);
                context.warn(operator.rule_warnings().await?);
                let entries = projects.iter().map(|project| {
                    let archived = project.archived_at.is_some();
                    let line = format!("{}{}", project.name, if archived { " (archived)" } else { "" });
                    let mut json = policy::to_json(&project.name, &project.rules(), &roster);
                    json["workspace"] = within.workspace.as_str().into();
                    json["archived"] = archived.into();
                    (json, line)
                });
                context.report_all(entries, "There are no projects. Create one with `project create NAME`.");
            }
            Self::Set(set) => set.run(services, context).await?,
        }
        Ok(())
    }
}

impl KeyCommand {
    pub(super) async fn run(self, services: &Arc<Services>, context: &Context<'_>) -> Result<()> {
        match self {
            Self::Create { of, mut scope, label, expires_in } => {
                scope.retain(|scope| scope != NAME);
                if let Some(unknown) = scope.iter().find(|scope| !context.scopes.contains(&scope.as_str())) {
                    return Err(Problem::invalid(format!(
                        "{unknown} is not a scope; there are {}.",
                        context.scopes.join(", ")
                    )));
                }
                let (operator, project) = of.load(services).await?;
                let key = operator.create_key(project, label.as_deref(), scope, expires_in).await?;
                context.console.note(format!("Key {}, shown once:", key.id));
                context.report(
                    without_nulls(json!({"id": key.id, "apiKey": key.secret, "expiresAt": key.expires_at})),
                    &key.secret,
                );
            }
            Self::List { workspace } => {
                let workspace = match workspace {
                    Some(name) => Some(services.directory.workspace(&name).await?.id),
                    None => None,
                };
                let keys = services.directory.keys(workspace).await?;
                let entries = keys.iter().map(|key| {
                    let state = match (key.revoked_at, key.last_used_at) {
                        (Some(_), _) => "revoked".into(),
_ if key.has_expired() => "expired".into(),
                        (None, Some(used)) => format!("last used {used:.0}"),
                        (None, None) => "never used".into(),
                    };
                    let until = key.expires_at.map(|expiry| format!(" (until {expiry:.0})")).unwrap_or_default();
let label = key.label.as_deref().unwrap_or_default();
                    let line = format!("{}  {}…  {}/{}  {state}{until}  {}  {label}", key.id, key.prefix, key.workspace, key.project, key.scopes.join(" "));
                    let json = json!({
                        "id": key.id, "prefix": key.prefix, "workspace": key.workspace, "project": key.project, "label": key.label,
                        "scopes": *key.scopes, "createdAt": key.created_at, "lastUsedAt": key.last_used_at, "revokedAt": key.revoked_at, "expiresAt": key.expires_at,
                    });
                    (without_nulls(json), line)
                });
                context.report_all(
                    entries,
                    "There are no keys. Create one with `key create --project default`.",
                );
            }
            Self::Revoke { id } => {
                let key = Key::load(&mut services.db.read().await?, id.parse()?).await?;
                let key = Principal::operator(services, key.workspace_id).await?.revoke_key(key.id).await?;
                context.report(
                    json!({"id": key.id, "revokedAt": key.revoked_at}),
                    format!("Revoked {}…", key.prefix),
                );
            }
        }
        Ok(())
    }
}

fn lifetime(text: &str) -> Result<SignedDuration, &'static str> {
    let duration =
        text.parse().and_then(|span: jiff::Span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    duration.map_err(|_| "must be a number and a unit, such as 90d, 12h or 30m")
}
