//! Workspaces.

use storage::{Conn, Tx, row, sql};

use super::roles::Role;
use super::{Directory, people, projects, stale};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{DEFAULT, PersonId, Problem, Result, WorkspaceId};
use crate::words::{Phrase, phrase};

const MAX_RETENTION_DAYS: u32 = 36_500;

row! {
    pub struct Workspace {
        id: WorkspaceId = "w.id",
        name: String = "w.name",
        retention_days: Option<u32> = "w.retention_days",
        /// The tag of the one for people who have none of their own.
        language: Option<String> = "w.language",
    }
}

impl Workspace {
    pub async fn find(conn: &mut Conn, name: &str) -> Result<Option<Self>> {
        let columns = Self::COLUMNS;
        Ok(sql!("SELECT {columns} FROM dp_workspaces w WHERE name = $1", name).first(conn).await?)
    }

    pub async fn load(conn: &mut Conn, id: WorkspaceId) -> Result<Self> {
        let columns = Self::COLUMNS;
        Ok(sql!("SELECT {columns} FROM dp_workspaces w WHERE id = $1", id).one(conn, "workspace").await?)
    }

    /// Those that `person` is a member of.
    pub async fn of(conn: &mut Conn, person: PersonId) -> Result<Vec<Self>> {
        let columns = Self::COLUMNS;
        Ok(sql!(
            "SELECT {columns} FROM dp_workspaces w JOIN dp_memberships m ON m.workspace_id = w.id WHERE m.person_id = $1 ORDER BY w.id",
            person
        )
        .all(conn)
        .await?)
    }

    pub async fn named(conn: &mut Conn, name: &str) -> Result<Self> {
        Self::find(conn, name)
            .await?
            .ok_or_else(|| Problem::not_found(format!("There is no workspace named {name}.")))
    }
}

impl Directory {
    pub(super) async fn ensure_default_workspace(&self) -> Result<()> {
        if Workspace::find(&mut self.db.read().await?, DEFAULT).await?.is_some() {
            return Ok(());
        }
        transact!(self.db, |tx| {
            if Workspace::find(tx, DEFAULT).await?.is_none() {
                let owner = people::insert(tx, "Owner").await?;
                let workspace = insert(tx, DEFAULT, owner, &Actor::system()).await?;
                projects::insert(tx, workspace, DEFAULT, &Actor::system()).await?;
            }
            Ok(())
        })
    }

    pub async fn workspace(&self, name: &str) -> Result<Workspace> {
        Workspace::named(&mut self.db.read().await?, name).await
    }

    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        let columns = Workspace::COLUMNS;
        Ok(sql!("SELECT {columns} FROM dp_workspaces w ORDER BY id").all(&mut self.db.read().await?).await?)
    }
}

/// `None` keeps settled requests for ever. `seen` is the setting that a form showed.
pub async fn set_retention(
    tx: &mut Tx,
    workspace: WorkspaceId,
    days: Option<u32>,
    seen: Option<Option<u32>>,
    actor: &Actor,
) -> Result<()> {
    if days.is_some_and(|days| !(1..=MAX_RETENTION_DAYS).contains(&days)) {
        return Err(Problem::invalid(phrase!("retention-range", max_retention_days = MAX_RETENTION_DAYS)));
    }
    let current = Workspace::load(tx, workspace).await?.retention_days;
    stale::refuse(seen.as_ref(), &current, &days, |_| describe_retention(current))?;
    sql!("UPDATE dp_workspaces SET retention_days = $2 WHERE id = $1", workspace, days).run(tx).await?;
    let subject = days.map_or(phrase!("event-off"), |days| phrase!("event-days", days));
    audit::record_admin(tx, workspace, Action::RetentionSet, actor, &subject).await
}

pub fn describe_retention(days: Option<u32>) -> Phrase {
    days.map_or(phrase!("kept-for-ever"), |days| phrase!("kept-for-days", days))
}

pub async fn insert(tx: &mut Tx, name: &str, owner: PersonId, actor: &Actor) -> Result<WorkspaceId> {
    if Workspace::find(tx, name).await?.is_some() {
        return Err(Problem::conflict(phrase!("workspace-name-taken", name)));
    }
    let id = WorkspaceId::generate();
    sql!("INSERT INTO dp_workspaces (id, name, created_at) VALUES ($1, $2, $3)", id, name, tx.now)
        .run(tx)
        .await?;
    audit::record_admin(tx, id, Action::WorkspaceCreated, actor, name).await?;
    people::add_member(tx, id, owner, Role::Owner, actor).await?;
    Ok(id)
}
