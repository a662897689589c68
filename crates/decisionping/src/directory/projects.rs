//! Projects.

use jiff::Timestamp;
use storage::{Conn, Json, Query, Tx, row, sql};

use super::approvers::Approvers;
use super::policy::Policy;
use super::rules::Rules;
use super::workspaces::Workspace;
use super::{Directory, stale};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{DEFAULT, Problem, ProjectId, Result, WorkspaceId};
use crate::words::phrase;

row! {
    pub struct ProjectRow {
        id: ProjectId = "p.id",
        workspace_id: WorkspaceId = "p.workspace_id",
        workspace: String = "(SELECT name FROM dp_workspaces WHERE id = p.workspace_id)",
        name: String = "p.name",
        policy: Json<Policy> = "p.policy",
        approvers: Approvers = "p.approvers",
        archived_at: Option<Timestamp> = "p.archived_at",
        /// Whether a webhook wants to hear of its new requests.
        announces: bool = "(SELECT COUNT(*) FROM dp_webhooks WHERE project_id = p.id AND events LIKE '%request.created%')",
    }
}

impl ProjectRow {
    fn select() -> Query {
        let columns = Self::COLUMNS;
        sql!("SELECT {columns} FROM dp_projects p")
    }

    pub async fn load(conn: &mut Conn, id: ProjectId) -> Result<Self> {
        Ok(Self::select().and("WHERE id = ?", &id).one(conn, "project").await?)
    }

    pub async fn all(conn: &mut Conn, workspace: WorkspaceId) -> Result<Vec<Self>> {
        Ok(Self::select().and("WHERE workspace_id = ? ORDER BY id", &workspace).all(conn).await?)
    }

    pub fn must_be_in_use(&self) -> Result<()> {
        self.archived_at
            .map_or(Ok(()), |_| Err(Problem::forbidden(phrase!("project-is-archived", name = self.name))))
    }

    pub fn rules(&self) -> Rules {
        Rules { policy: self.policy.0.clone(), approvers: self.approvers.clone() }
    }

    async fn find(conn: &mut Conn, workspace: WorkspaceId, name: &str) -> Result<Option<Self>> {
        Ok(Self::select()
            .and("WHERE workspace_id = ?", &workspace)
            .and("AND name = ?", &name)
            .first(conn)
            .await?)
    }
}

impl Directory {
    /// The project `default` is made again if it has been renamed.
    pub async fn project_named(&self, workspace: &str, name: &str) -> Result<ProjectRow> {
        let mut conn = self.db.read().await?;
        let Workspace { id, .. } = Workspace::named(&mut conn, workspace).await?;
        let found = ProjectRow::find(&mut conn, id, name).await?;
        drop(conn);
        match found {
            Some(project) => Ok(project),
            None if (workspace, name) == (DEFAULT, DEFAULT) => transact!(self.db, |tx| {
                match ProjectRow::find(tx, id, DEFAULT).await? {
                    Some(project) => Ok(project),
                    None => insert(tx, id, DEFAULT, &Actor::system()).await,
                }
            }),
            None => {
                Err(Problem::not_found(format!("The workspace {workspace} has no project named {name}.")))
            }
        }
    }

    pub async fn projects(&self, workspace: WorkspaceId) -> Result<Vec<ProjectRow>> {
        ProjectRow::all(&mut self.db.read().await?, workspace).await
    }
}

pub async fn insert(tx: &mut Tx, workspace: WorkspaceId, name: &str, actor: &Actor) -> Result<ProjectRow> {
    refuse_taken_name(tx, workspace, name).await?;
    let (id, policy) = (ProjectId::generate(), Json(Policy::default()));
    sql!(
        "INSERT INTO dp_projects (id, workspace_id, name, policy, created_at) VALUES ($1, $2, $3, $4, $5)",
        id,
        workspace,
        name,
        policy,
        tx.now
    )
    .run(tx)
    .await?;
    audit::record_admin(tx, workspace, Action::ProjectCreated, actor, name).await?;
    ProjectRow::load(tx, id).await
}

/// `seen` is the name that a form showed.
pub async fn rename(
    tx: &mut Tx,
    project: &ProjectRow,
    name: String,
    seen: Option<String>,
    actor: &Actor,
) -> Result<()> {
    stale::refuse(seen.as_ref(), &project.name, &name, |_| phrase!("now-named", name = project.name))?;
    if name == project.name {
        return Ok(());
    }
    refuse_taken_name(tx, project.workspace_id, &name).await?;
    sql!("UPDATE dp_projects SET name = $2 WHERE id = $1", project.id, name).run(tx).await?;
    let subject = phrase!("event-renamed", old = project.name, new = name);
    audit::record_admin(tx, project.workspace_id, Action::ProjectRenamed, actor, &subject).await
}

pub async fn set_archived(tx: &mut Tx, project: &ProjectRow, archived: bool, actor: &Actor) -> Result<()> {
    sql!("UPDATE dp_projects SET archived_at = $2 WHERE id = $1", project.id, archived.then_some(tx.now))
        .run(tx)
        .await?;
    let action = if archived { Action::ProjectArchived } else { Action::ProjectRestored };
    audit::record_admin(tx, project.workspace_id, action, actor, &project.name).await
}

async fn refuse_taken_name(tx: &mut Tx, workspace: WorkspaceId, name: &str) -> Result<()> {
    match ProjectRow::find(tx, workspace, name).await? {
        Some(_) => Err(Problem::conflict(phrase!("project-name-taken", name))),
        None => Ok(()),
    }
}
