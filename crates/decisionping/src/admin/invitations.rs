//! One-time links that let someone join a workspace, or give a chat-only person a sign-in.

use storage::{Tx, sql};

use super::{Permission, Principal};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::directory::accounts::{self, SignUp, dead_link};
use crate::directory::names;
use crate::directory::people::{self, Member};
use crate::directory::roles::Role;
use crate::directory::tokens::{self, Grant, Purpose};
use crate::directory::workspaces::Workspace;
use crate::model::{PersonId, Problem, Result, WorkspaceId, text};
use crate::services::Services;
use crate::words::{Language, Phrase, phrase, stored_language};

/// What its holder is offered.
pub struct Invitation {
    pub workspace: String,
    pub role: Role,
    /// None for the operator.
    pub inviter: Option<String>,
    /// The chat-only person that it is for.
    pub person: Option<String>,
    /// That person's, or else the workspace's.
    pub language: Option<Language>,
}

impl Invitation {
    pub fn text(&self) -> Phrase {
        let inviter = self.inviter.clone().map_or(phrase!("the-operator"), Phrase::from);
        phrase!("invitation-text", inviter, workspace = self.workspace, role = self.role)
    }
}

impl Principal {
    /// A token that lets someone join as `role`. With `person`, it gives that chat-only person a sign-in.
    pub async fn invite(&self, role: Role, person: Option<PersonId>) -> Result<String> {
        change!(self, Permission::ManagePeople, |tx, me| {
            let workspace = me.workspace();
            let (mut role, mut whom) = (role, phrase!("event-anyone-as-role", role));
            if let Some(person) = person {
                let member = Member::load(tx, workspace, person).await?;
                if member.email.is_some() {
                    return Err(Problem::conflict(phrase!("can-sign-in-already", name = member.name)));
                }
                if member.role == Role::Owner {
                    return Err(Problem::forbidden(phrase!("owner-needs-setup")));
                }
                super::people::must_belong_here_alone_to_get_a_sign_in(tx, &member).await?;
                role = role.max(member.role);
                whom = phrase!("event-as-role", name = member.name, role);
            }
            me.must_outrank(role)?;
            audit::record_admin(tx, workspace, Action::PersonInvited, &me.actor(), whom).await?;
            let grant = Grant { workspace, person, role: Some(role), issued_by: me.issuer() };
            tokens::issue(tx, Purpose::Invitation, grant).await
        })
    }

    pub async fn open_invitations(&self) -> Result<u32> {
        self.require(Permission::ManagePeople)?;
        tokens::count(&mut self.services.db.read().await?, self.workspace(), Purpose::Invitation).await
    }

    pub async fn revoke_invitations(&self) -> Result<()> {
        change!(self, Permission::ManagePeople, |tx, me| {
            tokens::revoke_all(tx, me.workspace(), Purpose::Invitation).await?;
            audit::record_admin(
                tx,
                me.workspace(),
                Action::InvitationsRevoked,
                &me.actor(),
                phrase!("event-all"),
            )
            .await
        })
    }
}

/// What the holder of `token` is offered.
pub async fn describe(services: &Services, token: &str) -> Result<Invitation> {
    let conn = &mut services.db.read().await?;
    let grant = tokens::peek(conn, Purpose::Invitation, token).await?.ok_or_else(dead_link)?;
    let name = |person: Option<PersonId>| sql!("SELECT name FROM dp_people WHERE id = $1", person);
    let workspace = Workspace::load(conn, grant.workspace).await?;
    let own = sql!("SELECT language FROM dp_people WHERE id = $1", grant.person).first(conn).await?.flatten();
    Ok(Invitation {
        workspace: workspace.name,
        language: stored_language(own).or(stored_language(workspace.language)),
        role: grant.role.unwrap_or(Role::Approver),
        inviter: name(grant.issued_by).first(conn).await?,
        person: name(grant.person).first(conn).await?,
    })
}

/// Joins as a new person, or as the one who has this address and password. A refusal leaves the
/// invitation unused.
pub async fn accept(services: &Services, token: String, sign_up: SignUp<'_>) -> Result<Member> {
    let Some(person) = services.directory.verify(sign_up.email, sign_up.password).await? else {
        let credentials = services.directory.credentials(sign_up).await?;
        return transact!(services.db, |tx| {
            let (grant, role) = redeem(tx, &token).await?;
            let member = match grant.person {
                Some(person) => Member::load(tx, grant.workspace, person).await?,
                None => {
                    let name = credentials.name.clone().unwrap_or_else(|| text::cut(&credentials.email, 99));
                    let person = people::insert(tx, &name).await?;
                    join(tx, grant.workspace, person, role).await?
                }
            };
            if member.email.is_some() {
                return Err(dead_link());
            }
            let member = accounts::give_sign_in(tx, member, credentials, "").await?;
            promote(tx, member, role).await
        });
    };
    transact!(services.db, |tx| {
        let (grant, role) = redeem(tx, &token).await?;
        match (Member::find(tx, grant.workspace, person).await?, grant.person) {
            (None, None) => join(tx, grant.workspace, person, role).await,
            (None, Some(chat_only)) => take_over(tx, grant.workspace, person, chat_only, role).await,
            (Some(member), None) if role > member.role => promote(tx, member, role).await,
            (Some(member), None) => Err(Problem::conflict(phrase!("member-already", role = member.role))),
            (Some(_), Some(_)) => Err(Problem::conflict(phrase!("has-sign-in-already"))),
        }
    })
}

async fn redeem(tx: &mut Tx, token: &str) -> Result<(Grant, Role)> {
    let grant = tokens::redeem(tx, Purpose::Invitation, token).await?.ok_or_else(dead_link)?;
    let role = grant.role.unwrap_or(Role::Approver);
    Ok((grant, role))
}

async fn join(tx: &mut Tx, workspace: WorkspaceId, person: PersonId, role: Role) -> Result<Member> {
    let member = people::add_member(tx, workspace, person, role, &Actor::system()).await?;
    names::refuse_taken(tx, workspace, person, &member.name).await?;
    Ok(member)
}

/// Someone with an account in another workspace turns out to be this one's chat-only person.
async fn take_over(
    tx: &mut Tx,
    workspace: WorkspaceId,
    account: PersonId,
    chat_only: PersonId,
    role: Role,
) -> Result<Member> {
    let from = Member::load(tx, workspace, chat_only).await?;
    if from.email.is_some() {
        return Err(dead_link());
    }
    let into = people::add_member(tx, workspace, account, role, &Actor::system()).await?;
    let member = super::people::merge(tx, from, into, &Actor::system()).await?;
    names::refuse_taken(tx, workspace, member.id, &member.name).await?;
    Ok(member)
}

async fn promote(tx: &mut Tx, member: Member, role: Role) -> Result<Member> {
    if role <= member.role {
        return Ok(member);
    }
    people::store_role(tx, member.workspace_id, member.id, role).await?;
    let subject = phrase!("event-as-role-by-invitation", name = member.name, role);
    audit::record_admin(tx, member.workspace_id, Action::RoleSet, &Actor::system(), &subject).await?;
    Ok(Member { role, ..member })
}
