//! `person`. The operator may do what the workspace's owner may.

use clap::Subcommand;
use mcp_core::console::without_nulls;
use mcp_core::http::HttpSettings;
use serde_json::{Value, json};

use super::{Context, InWorkspace};
use crate::admin::invitations;
use crate::admin::letters::Letters;
use crate::channels::email;
use crate::decisions::Decisions;
use crate::directory::languages;
use crate::directory::people::Member;
use crate::directory::roles::Role;
use crate::model::{Problem, Result};

#[derive(Subcommand)]
pub enum PersonCommand {
    /// List a workspace's people
    List(InWorkspace),
    /// Make an invitation link; it works once, for seven days
    Invite {
        /// approver or admin
        #[arg(long, default_value = "approver")]
        role: Role,
        /// Give a sign-in to this person, who so far answers in chats only
        #[arg(long, value_name = "NAME")]
        person: Option<String>,
        /// Also send the link to this address
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
        #[command(flatten)]
        within: InWorkspace,
    },
    /// Change someone's role, name or language
    #[command(group(clap::ArgGroup::new("change").required(true).multiple(true)))]
    Set {
        /// Their id, name or e-mail address
        person: String,
        /// approver, admin or owner; the present owner then becomes an admin
        #[arg(long, group = "change")]
        role: Option<Role>,
        /// The name that their answers are signed with
        #[arg(long, group = "change")]
        name: Option<String>,
        /// en, ru or zh-CN; auto follows their browser or chat account
        #[arg(long, group = "change")]
        language: Option<String>,
        #[command(flatten)]
        within: InWorkspace,
    },
    /// Make one person of two, with both sets of chats and one vote
    Merge {
        /// The id, name or e-mail address of the one who goes
        from: String,
        /// That of the one who stays
        into: String,
        #[command(flatten)]
        within: InWorkspace,
    },
    /// Remove someone, ending their access, their right to answer and their part in any quorum
    Remove {
        /// Their id, name or e-mail address
        person: String,
        #[command(flatten)]
        within: InWorkspace,
    },
}

impl PersonCommand {
    pub(super) async fn run(self, decisions: &Decisions, context: &Context<'_>) -> Result<()> {
        let services = &decisions.services;
        let (Self::List(within)
        | Self::Invite { within, .. }
        | Self::Set { within, .. }
        | Self::Merge { within, .. }
        | Self::Remove { within, .. }) = &self;
        let operator = within.operator(services).await?;
        let find = async |name: &str| operator.member_named(name).await;
        match self {
            Self::List(_) => context.report_all(operator.members().await?.iter().map(entry), "Nobody."),
            Self::Invite { role, person, email, .. } => {
                let server = server_url(context)?;
                let by_email =
                    |to: &str| Result::<_>::Ok((email::address(to)?, Letters::among(&decisions.channels)?));
                let by_email = email.as_deref().map(by_email).transpose()?;
                let person = match person {
                    Some(name) => Some(find(&name).await?.id),
                    None => None,
                };
                let token = operator.invite(role, person).await?;
                let link = format!("{server}/invite?token={token}");
                if let Some((to, letters)) = by_email {
                    let invitation = invitations::describe(services, &token).await?;
                    letters
                        .send_invitation(
                            &to,
                            &invitation,
                            link.clone(),
                            invitation.language.unwrap_or_default(),
                        )
                        .await?;
                    context
                        .console
                        .note(format!("Sent to {to}. It works once, for seven days, while `serve` runs:"));
                } else {
                    context
                        .console
                        .note("Send this to one person. It works once, for seven days, while `serve` runs:");
                }
                context.report(json!({"link": link, "token": token}), &link);
            }
            Self::Set { person, role, name, language, .. } => {
                let mut member = find(&person).await?;
                if let Some(language) = language {
                    member =
                        operator.set_language_of(member.id, languages::parse_setting(&language)?).await?;
                }
                if let Some(name) = name {
                    member = operator.rename_person(member.id, &name).await?;
                }
                if let Some(role) = role.filter(|role| *role != member.role) {
                    member = operator.set_role(member.id, role, None).await?;
                }
                let (json, line) = entry(&member);
                context.report(json, line);
            }
            Self::Merge { from, into, .. } => {
                let (from, into) = (find(&from).await?, find(&into).await?);
                let merged = operator.merge(from.id, into.id).await?;
                context.warn(operator.rule_warnings().await?);
                let lost = from.email.filter(|email| merged.email.as_ref() != Some(email));
                context.warn(Vec::from_iter(
                    lost.map(|email| format!("{email} no longer signs in to this workspace.")),
                ));
                let (json, line) = entry(&merged);
                context.report(json, line);
            }
            Self::Remove { person, .. } => {
                let removed = operator.remove_member(find(&person).await?.id).await?;
                context.warn(operator.rule_warnings().await?);
                context.report(json!({"id": removed.id}), format!("Removed {}.", removed.name));
            }
        }
        Ok(())
    }
}

fn entry(Member { id, name, email, role, language, .. }: &Member) -> (Value, String) {
    let line = format!("{id}  {role:8}  {name}  {}", email.as_deref().unwrap_or("(no sign-in)"));
    (without_nulls(json!({"id": id, "name": name, "email": email, "role": role, "language": language})), line)
}

fn server_url(context: &Context<'_>) -> Result<String> {
    let http = context.config.section("http", None).and_then(|section| section.extract::<HttpSettings>());
    let http = http.map_err(|error| Problem::invalid(error.to_string()))?;
    Ok(http.base_url(http.listen))
}
