//! People and their roles in workspaces.

use super::audit::{self, Action, Actor};
use super::tokens::{self, Grant, Purpose};
use super::{PersonId, Store, WorkspaceId, chats};
use crate::Error;
use crate::db::{Conn, NOW, Query, Tx, row, sql, transact};
use crate::error::Result;
use crate::ids::named;

named! {
    /// In rising order of power. A workspace has exactly one owner.
    #[derive(PartialOrd, Ord)]
    pub enum Role {
        Approver = "approver",
        Admin = "admin",
        Owner = "owner",
    }
}

row! {
    pub struct Member {
        id: PersonId = "p.id",
        workspace_id: WorkspaceId = "m.workspace_id",
        name: String = "p.name",
        /// None for someone who cannot sign in.
        email: Option<String> = "p.email",
        role: Role = "m.role",
    }
}

impl Member {
    fn select(workspace: WorkspaceId) -> Query {
        let columns = Self::COLUMNS;
        sql!(
            "SELECT {columns} FROM dp_memberships m JOIN dp_people p ON p.id = m.person_id WHERE m.workspace_id = $1",
            workspace
        )
    }

    pub async fn find(conn: &mut Conn, workspace: WorkspaceId, person: PersonId) -> Result<Option<Self>> {
        Self::select(workspace).and("AND p.id = ?", &person).first(conn).await
    }

    pub async fn load(conn: &mut Conn, workspace: WorkspaceId, person: PersonId) -> Result<Self> {
        Self::find(conn, workspace, person).await?.ok_or_else(|| Error::no_such("person"))
    }

    pub async fn owner(conn: &mut Conn, workspace: WorkspaceId) -> Result<Self> {
        Self::select(workspace).and("AND m.role = ?", &Role::Owner).one(conn, "owner").await
    }

    /// By name or e-mail address, which must fit one person alone.
    pub async fn named(conn: &mut Conn, workspace: WorkspaceId, name: &str) -> Result<Option<Self>> {
        let query = Self::select(workspace)
            .and("AND (p.name = ?", &name)
            .and("OR p.email = ?)", &name.to_lowercase());
        let mut found = query.all(conn).await?;
        if found.len() > 1 {
            return Err(Error::conflict(format!(
                "Several people are named {name}. Give an e-mail address instead."
            )));
        }
        Ok(found.pop())
    }

    /// People manage only those below them.
    pub fn outranks(&self, role: Role) -> bool {
        self.role > role
    }

    fn must_outrank(&self, role: Role) -> Result<()> {
        let refusal = || Error::Forbidden(format!("An {} cannot do this to an {role}.", self.role));
        self.outranks(role).then_some(()).ok_or_else(refusal)
    }
}

impl Store {
    pub async fn members(&self, workspace: WorkspaceId) -> Result<Vec<Member>> {
        Member::select(workspace)
            .and("ORDER BY p.id LIMIT ?", &10_000u32)
            .all(&mut self.db.read().await?)
            .await
    }

    pub async fn member_named(&self, workspace: WorkspaceId, name: &str) -> Result<Member> {
        Member::named(&mut self.db.read().await?, workspace, name)
            .await?
            .ok_or_else(|| Error::no_such("person"))
    }

    pub async fn owner(&self, workspace: WorkspaceId) -> Result<Member> {
        Member::owner(&mut self.db.read().await?, workspace).await
    }

    /// A one-time token that lets someone join as `role`, or gives the chat-only `person` a sign-in.
    pub async fn invite(&self, by: Member, role: Role, person: Option<PersonId>) -> Result<String> {
        transact!(self.db, |tx| {
            let mut role = role;
            if let Some(person) = person {
                let member = Member::load(tx, by.workspace_id, person).await?;
                if member.email.is_some() {
                    return Err(Error::conflict(format!("{} can sign in already.", member.name)));
                }
                role = member.role;
            }
            by.must_outrank(role)?;
            audit::record_admin(
                tx,
                by.workspace_id,
                Action::PersonInvited,
                &Actor::person(&by),
                &format!("as {role}"),
            )
            .await?;
            let grant =
                Grant { workspace: by.workspace_id, person, role: Some(role), issued_by: Some(by.id) };
            tokens::issue(tx, Purpose::Invitation, grant).await
        })
    }

    pub async fn open_invitations(&self, workspace: WorkspaceId) -> Result<u32> {
        sql!("SELECT COUNT(*) FROM dp_tokens WHERE workspace_id = $1 AND purpose = 'invitation' AND expires_at > {NOW}", workspace)
            .one(&mut self.db.read().await?, "count")
            .await
    }

    pub async fn revoke_invitations(&self, by: Member) -> Result<()> {
        transact!(self.db, |tx| {
            sql!("DELETE FROM dp_tokens WHERE workspace_id = $1 AND purpose = 'invitation'", by.workspace_id)
                .run(tx)
                .await?;
            audit::record_admin(tx, by.workspace_id, Action::InvitationsRevoked, &Actor::person(&by), "all")
                .await
        })
    }

    /// Making someone the owner makes the present owner an admin.
    pub async fn set_role(&self, by: Member, person: PersonId, role: Role) -> Result<()> {
        transact!(self.db, |tx| {
            let workspace = by.workspace_id;
            let (by, member) =
                (Member::load(tx, workspace, by.id).await?, Member::load(tx, workspace, person).await?);
            by.must_outrank(Role::Admin.max(member.role))?;
            if role > Role::Approver && member.email.is_none() {
                return Err(Error::conflict(format!("{} needs a sign-in first.", member.name)));
            }
            let demoted = (role == Role::Owner).then_some((by.id, Role::Admin));
            for (person, role) in demoted.into_iter().chain([(person, role)]) {
                sql!(
                    "UPDATE dp_memberships SET role = $3 WHERE workspace_id = $1 AND person_id = $2",
                    workspace,
                    person,
                    role
                )
                .run(tx)
                .await?;
                sql!("DELETE FROM dp_tokens WHERE workspace_id = $1 AND issued_by = $2", workspace, person)
                    .run(tx)
                    .await?;
            }
            audit::record_admin(
                tx,
                workspace,
                Action::RoleSet,
                &Actor::person(&by),
                &format!("{} as {role}", member.name),
            )
            .await
        })
    }

    /// Ends the person's sessions, codes, invitations, chat accounts and private chats at once.
    pub async fn remove_member(&self, by: Member, person: PersonId, actor: Actor) -> Result<()> {
        transact!(self.db, |tx| {
            let workspace = by.workspace_id;
            let member = Member::load(tx, workspace, person).await?;
            by.must_outrank(member.role)?;
            chats::unlink_private_chats(tx, workspace, person, &actor).await?;
            sql!(
                "DELETE FROM dp_tokens WHERE (person_id = $2 AND purpose = 'session')
                 OR (workspace_id = $1 AND (person_id = $2 OR issued_by = $2))",
                workspace,
                person
            )
            .run(tx)
            .await?;
            sql!("DELETE FROM dp_memberships WHERE workspace_id = $1 AND person_id = $2", workspace, person)
                .run(tx)
                .await?;
            audit::record_admin(tx, workspace, Action::PersonRemoved, &actor, &member.name).await
        })
    }
}

pub(super) async fn insert(tx: &mut Tx, name: &str) -> Result<PersonId> {
    let id = PersonId::generate();
    sql!("INSERT INTO dp_people (id, name, created_at) VALUES ($1, $2, $3)", id, name, tx.now)
        .run(tx)
        .await?;
    Ok(id)
}

pub(super) async fn add_member(
    tx: &mut Tx,
    workspace: WorkspaceId,
    person: PersonId,
    role: Role,
    actor: &Actor,
) -> Result<Member> {
    let added = sql!(
        "INSERT INTO dp_memberships VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING role",
        workspace,
        person,
        role,
        tx.now
    );
    let added = added.has_rows(tx).await?;
    let member = Member::load(tx, workspace, person).await?;
    if added {
        audit::record_admin(tx, workspace, Action::PersonAdded, actor, &format!("{} as {role}", member.name))
            .await?;
    }
    Ok(member)
}
