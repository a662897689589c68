//! People and their roles in workspaces.

use storage::{Conn, Query, Tx, row, sql};

use super::audit::{self, Action, Actor};
use super::workspaces::Workspace;
use super::{PersonId, Store, WorkspaceId, chats, names, rules, stale, text, votes};
use crate::Error;
use crate::db::transact;
use crate::error::Result;
use crate::ids::named;

const MAX_LISTED: u32 = 10_000;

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
        Ok(Self::select(workspace).and("AND p.id = ?", &person).first(conn).await?)
    }

    pub async fn load(conn: &mut Conn, workspace: WorkspaceId, person: PersonId) -> Result<Self> {
        Self::find(conn, workspace, person).await?.ok_or_else(|| Error::no_such("person"))
    }

    pub async fn owner(conn: &mut Conn, workspace: WorkspaceId) -> Result<Self> {
        Ok(Self::select(workspace).and("AND m.role = ?", &Role::Owner).one(conn, "owner").await?)
    }

    pub async fn all(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select(workspace).and("ORDER BY p.id LIMIT ?", &MAX_LISTED).all(conn).await?)
    }

    /// By id, e-mail address or name, which must fit one person alone.
    pub async fn named(conn: &mut Conn, workspace: WorkspaceId, name: &str) -> Result<Option<Self>> {
        let (id, email, folded) = (name.parse().ok(), name.trim().to_lowercase(), names::folded(name));
        let members = Self::all(conn, workspace).await?;
        let ways: [&dyn Fn(&Self) -> bool; 3] = [
            &|member| Some(member.id) == id || member.email.as_ref() == Some(&email),
            &|member| member.name == name,
            &|member| names::folded(&member.name) == folded,
        ];
        for fits in ways {
            match members.iter().filter(|member| fits(member)).collect::<Vec<_>>()[..] {
                [] => {}
                [member] => return Ok(Some(member.clone())),
                _ => {
                    return Err(Error::conflict(format!(
                        "Several people are named {name}. Give an e-mail address, or an id from `person list`."
                    )));
                }
            }
        }
        Ok(None)
    }

    /// People manage only those below them.
    pub fn outranks(&self, role: Role) -> bool {
        self.role > role
    }

    pub(super) fn must_outrank(&self, role: Role) -> Result<()> {
        let refusal = || Error::Forbidden(format!("An {} cannot do this to an {role}.", self.role));
        self.outranks(role).then_some(()).ok_or_else(refusal)
    }
}

impl Store {
    pub async fn members(&self, workspace: WorkspaceId) -> Result<Vec<Member>> {
        Member::all(&mut self.db.read().await?, workspace).await
    }

    pub async fn member_named(&self, workspace: WorkspaceId, name: &str) -> Result<Member> {
        Member::named(&mut self.db.read().await?, workspace, name)
            .await?
            .ok_or_else(|| Error::NotFound(format!("There is no such person as {name}; see `person list`.")))
    }

    pub async fn owner(&self, workspace: WorkspaceId) -> Result<Member> {
        Member::owner(&mut self.db.read().await?, workspace).await
    }

    /// Making someone the owner makes the present owner an admin. `seen` is the role that a form showed.
    pub async fn set_role(
        &self,
        by: Member,
        person: PersonId,
        role: Role,
        seen: Option<Role>,
        actor: Actor,
    ) -> Result<Member> {
        transact!(self.db, |tx| {
            let workspace = by.workspace_id;
            let (by, member) =
                (Member::load(tx, workspace, by.id).await?, Member::load(tx, workspace, person).await?);
            if member.role == Role::Owner && by.id == person {
                return Err(Error::Forbidden(
                    "The owner stays the owner until someone else is made it.".into(),
                ));
            }
            by.must_outrank(Role::Admin.max(member.role))?;
            stale::refuse(seen.as_ref(), &member.role, &role, |_| {
                format!("{} is now an {}.", member.name, member.role)
            })?;
            if role > Role::Approver && member.email.is_none() {
                return Err(Error::conflict(format!("{} needs a sign-in first.", member.name)));
            }
            if role != member.role {
                let demoted = (role == Role::Owner).then_some((by.id, Role::Admin));
                for (person, role) in demoted.into_iter().chain([(person, role)]) {
                    store_role(tx, workspace, person, role).await?;
                    sql!(
                        "DELETE FROM dp_tokens WHERE workspace_id = $1 AND issued_by = $2",
                        workspace,
                        person
                    )
                    .run(tx)
                    .await?;
                }
                let subject = format!("{} as {role}", member.name);
                audit::record_admin(tx, workspace, Action::RoleSet, &actor, &subject).await?;
            }
            Ok(Member { role, ..member })
        })
    }

    /// Answers that they have given keep the old name.
    pub async fn rename_person(&self, member: Member, name: &str, actor: Actor) -> Result<Member> {
        let name = text::name(name)?;
        transact!(self.db, |tx| {
            names::refuse_taken_anywhere(tx, member.id, &name).await?;
            sql!("UPDATE dp_people SET name = $2 WHERE id = $1", member.id, name).run(tx).await?;
            let subject = format!("{} to {name}", member.name);
            for workspace in Workspace::of(tx, member.id).await? {
                audit::record_admin(tx, workspace.id, Action::PersonRenamed, &actor, &subject).await?;
            }
            Ok(Member { name, ..member })
        })
    }

    /// Ends the person's access, codes, invitations, chat accounts, private chats and approvals at once.
    pub async fn remove_member(&self, by: Member, person: PersonId, actor: Actor) -> Result<Member> {
        transact!(self.db, |tx| {
            let workspace = by.workspace_id;
            let member = Member::load(tx, workspace, person).await?;
            by.must_outrank(member.role)?;
            chats::unlink_private_chats(tx, workspace, person, &actor).await?;
            rules::replace_approver(tx, workspace, person, None).await?;
            end_membership(tx, &member).await?;
            votes::drop_lapsed(tx, workspace, &actor).await?;
            audit::record_admin(tx, workspace, Action::PersonRemoved, &actor, &member.name).await?;
            Ok(member)
        })
    }
}

pub(super) async fn store_role(
    tx: &mut Tx,
    workspace: WorkspaceId,
    person: PersonId,
    role: Role,
) -> Result<()> {
    Ok(sql!(
        "UPDATE dp_memberships SET role = $3 WHERE workspace_id = $1 AND person_id = $2",
        workspace,
        person,
        role
    )
    .run(tx)
    .await?)
}

/// Their sessions go on if they have another workspace.
pub(super) async fn end_membership(tx: &mut Tx, member: &Member) -> Result<()> {
    let (workspace, person) = (member.workspace_id, member.id);
    sql!("DELETE FROM dp_memberships WHERE workspace_id = $1 AND person_id = $2", workspace, person)
        .run(tx)
        .await?;
    if let Some(other) = Workspace::of(tx, person).await?.first() {
        sql!(
            "UPDATE dp_tokens SET workspace_id = $3 WHERE workspace_id = $1 AND person_id = $2 AND purpose = 'session'",
            workspace,
            person,
            other.id
        )
        .run(tx)
        .await?;
    }
    Ok(sql!(
        "DELETE FROM dp_tokens WHERE workspace_id = $1 AND (person_id = $2 OR issued_by = $2)",
        workspace,
        person
    )
    .run(tx)
    .await?)
}

/// A sign-in opens all of a person's workspaces, which one workspace's admins have no say over.
pub(super) async fn must_belong_here_alone_to_get_a_sign_in(conn: &mut Conn, member: &Member) -> Result<()> {
    if member.email.is_none() && Workspace::of(conn, member.id).await?.len() > 1 {
        return Err(Error::Forbidden(format!(
            "{} belongs to other workspaces too, so cannot be given a sign-in from this one.",
            member.name
        )));
    }
    Ok(())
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
    sql!("INSERT INTO dp_memberships VALUES ($1, $2, $3, $4)", workspace, person, role, tx.now)
        .run(tx)
        .await?;
    let member = Member::load(tx, workspace, person).await?;
    audit::record_admin(tx, workspace, Action::PersonAdded, actor, &format!("{} as {role}", member.name))
        .await?;
    Ok(member)
}
