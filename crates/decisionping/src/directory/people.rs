//! People and their roles in workspaces.

use std::collections::HashMap;

use storage::{Conn, Json, Query, Tx, row, sql};

use super::roles::Role;
use super::workspaces::Workspace;
use super::{Directory, names};
use crate::audit::{self, Action, Actor};
use crate::model::{PersonId, Problem, Result, WorkspaceId, text};
use crate::words::phrase;

const MAX_LISTED: u32 = 10_000;

row! {
    pub struct Member {
        id: PersonId = "p.id",
        workspace_id: WorkspaceId = "m.workspace_id",
        name: String = "p.name",
        /// None for someone who cannot sign in.
        email: Option<String> = "p.email",
        role: Role = "m.role",
        /// The tag of the one that they have set.
        language: Option<String> = "p.language",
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
        Self::find(conn, workspace, person).await?.ok_or_else(|| Problem::no_such("person"))
    }

    pub async fn owner(conn: &mut Conn, workspace: WorkspaceId) -> Result<Self> {
        Ok(Self::select(workspace).and("AND m.role = ?", &Role::Owner).one(conn, "owner").await?)
    }

    pub async fn all(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select(workspace).and("ORDER BY p.id LIMIT ?", &MAX_LISTED).readable(conn).await?)
    }

    /// By id, e-mail address or name, which must fit one person alone.
    pub async fn named(conn: &mut Conn, workspace: WorkspaceId, name: &str) -> Result<Option<Self>> {
        Self::named_among(&Self::all(conn, workspace).await?, name)
    }

    pub fn named_among(members: &[Self], name: &str) -> Result<Option<Self>> {
        let (id, email, folded) = (name.parse().ok(), name.trim().to_lowercase(), names::folded(name));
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
                    return Err(Problem::conflict(format!(
                        "Several people are named {name}. Give an e-mail address, or an id from `person list`."
                    )));
                }
            }
        }
        Ok(None)
    }

    pub fn actor(&self) -> Actor {
        Actor::person(&self.name, self.email.as_deref())
    }
}

/// Some people, in each workspace that they belong to.
pub struct Members(HashMap<(WorkspaceId, PersonId), Member>);

impl Members {
    pub async fn among(conn: &mut Conn, people: &[PersonId]) -> Result<Self> {
        let columns = Member::COLUMNS;
        let members = sql!(
            "SELECT {columns} FROM dp_memberships m JOIN dp_people p ON p.id = m.person_id WHERE m.person_id IN each($1)",
            Json(people)
        );
        let members: Vec<Member> = members.readable(conn).await?;
        Ok(Self(members.into_iter().map(|member| ((member.workspace_id, member.id), member)).collect()))
    }

    pub fn get(&self, workspace: WorkspaceId, person: PersonId) -> Option<&Member> {
        self.0.get(&(workspace, person))
    }
}

impl Directory {
    pub async fn members(&self, workspace: WorkspaceId) -> Result<Vec<Member>> {
        Member::all(&mut self.db.read().await?, workspace).await
    }

    pub async fn member_named(&self, workspace: WorkspaceId, name: &str) -> Result<Member> {
        Member::named(&mut self.db.read().await?, workspace, name).await?.ok_or_else(|| {
            Problem::not_found(format!("There is no such person as {name}; see `person list`."))
        })
    }

    pub async fn member(&self, workspace: WorkspaceId, person: PersonId) -> Result<Member> {
        Member::load(&mut self.db.read().await?, workspace, person).await
    }
}

pub async fn store_role(tx: &mut Tx, workspace: WorkspaceId, person: PersonId, role: Role) -> Result<()> {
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
pub async fn end_membership(tx: &mut Tx, member: &Member) -> Result<()> {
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

pub async fn insert(tx: &mut Tx, name: &str) -> Result<PersonId> {
    let id = PersonId::generate();
    sql!("INSERT INTO dp_people (id, name, created_at) VALUES ($1, $2, $3)", id, name, tx.now)
        .run(tx)
        .await?;
    Ok(id)
}

pub async fn add_member(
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
    audit::record_admin(
        tx,
        workspace,
        Action::PersonAdded,
        actor,
        phrase!("event-as-role", name = member.name, role),
    )
    .await?;
    Ok(member)
}

/// Finds the person of that name, or adds them as an approver who answers in chats only.
pub async fn find_or_add(tx: &mut Tx, workspace: WorkspaceId, name: &str, actor: &Actor) -> Result<Member> {
    let name = text::name(name)?;
    if let Some(member) = Member::named(tx, workspace, &name).await? {
        return Ok(member);
    }
    let person = insert(tx, &name).await?;
    add_member(tx, workspace, person, Role::Approver, actor).await
}

/// Also ends the invitations and link codes that they issued under their old role.
pub async fn change_role(tx: &mut Tx, member: &Member, role: Role) -> Result<()> {
    store_role(tx, member.workspace_id, member.id, role).await?;
    sql!("DELETE FROM dp_tokens WHERE workspace_id = $1 AND issued_by = $2", member.workspace_id, member.id)
        .run(tx)
        .await?;
    Ok(())
}

/// Answers that they have given keep the old name.
pub async fn rename(tx: &mut Tx, member: Member, name: String, actor: &Actor) -> Result<Member> {
    names::refuse_taken_anywhere(tx, member.id, &name).await?;
    sql!("UPDATE dp_people SET name = $2 WHERE id = $1", member.id, name).run(tx).await?;
    let subject = phrase!("event-renamed", old = member.name, new = name);
    for workspace in Workspace::of(tx, member.id).await? {
        audit::record_admin(tx, workspace.id, Action::PersonRenamed, actor, &subject).await?;
    }
    Ok(Member { name, ..member })
}
