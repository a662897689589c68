//! Projects and their rules.

use storage::Conn;

use self::projects::ProjectRow;
use self::rules::{Roster, Rules};
use super::Principal;
use crate::db::transact;
use crate::delivery::backlog;
use crate::directory::roles::Permission;
use crate::directory::{projects, rules};
use crate::model::{ProjectId, Result, text};
use crate::requests::{settling, votes};
use crate::words::Phrase;

impl Principal {
    pub async fn projects(&self) -> Result<Vec<ProjectRow>> {
        self.require(Permission::ManageProjects)?;
        self.services.directory.projects(self.workspace()).await
    }

    pub async fn project(&self, id: ProjectId) -> Result<ProjectRow> {
        self.require(Permission::ManageProjects)?;
        self.load_project(&mut self.services.db.read().await?, id).await
    }

    pub(super) async fn load_project(&self, conn: &mut Conn, id: ProjectId) -> Result<ProjectRow> {
        let project = ProjectRow::load(conn, id).await?;
        self.must_own(project.workspace_id, "project")?;
        Ok(project)
    }

    /// The people and chats that rules can name.
    pub async fn roster(&self) -> Result<Roster> {
        self.require(Permission::ManageProjects)?;
        self.services.directory.roster(self.workspace()).await
    }

    /// What keeps any project's rules from working.
    pub async fn rule_warnings(&self) -> Result<Vec<Phrase>> {
        self.require(Permission::ManageProjects)?;
        self.services.directory.rule_warnings(self.workspace()).await
    }

    pub async fn create_project(&self, name: &str) -> Result<ProjectRow> {
        let name = text::name(name)?;
        change!(self, Permission::ManageProjects, |tx, me| projects::insert(
            tx,
            me.workspace(),
            &name,
            &me.actor()
        )
        .await)
    }

    /// `seen` is the name that a form showed.
    pub async fn rename_project(&self, id: ProjectId, name: &str, seen: Option<String>) -> Result<()> {
        let name = name.to_owned();
        change!(self, Permission::ManageProjects, |tx, me| {
            let project = me.load_project(tx, id).await?;
            projects::rename(tx, &project, text::name(&name)?, seen, &me.actor()).await
        })
    }

    /// An archived project's keys stop working and its pending requests are cancelled. Its history stays.
    pub async fn set_archived(&self, id: ProjectId, archived: bool) -> Result<ProjectRow> {
        let project = change!(self, Permission::ManageProjects, |tx, me| {
            let project = me.load_project(tx, id).await?;
            projects::set_archived(tx, &project, archived, &me.actor()).await?;
            Ok(project)
        })?;
        self.services.directory.forget_checked_keys();
        let mut more = archived;
        while more {
            let actor = self.actor();
            more = transact!(self.services.db, id.into(), |tx| settling::cancel_batch(
                tx,
                id,
                "The project was archived.",
                &actor
            )
            .await)?;
        }
        Ok(project)
    }

    /// Applies `edit` to the stored rules. Pending requests keep their policy, but follow the new approvers.
    /// `seen` are the rules that a form showed.
    pub async fn change_rules(
        &self,
        id: ProjectId,
        edit: impl FnOnce(&mut Rules) + Send + 'static,
        seen: Option<Rules>,
    ) -> Result<Rules> {
        change!(self, Permission::ManageProjects, |tx, me| {
            let project = me.load_project(tx, id).await?;
            let rules = rules::change(tx, &project, edit, seen, &me.actor()).await?;
            if rules.approvers != project.approvers {
                votes::drop_lapsed(tx, me.workspace(), &me.actor()).await?;
                backlog::send_missed(tx, me.workspace()).await?;
            }
            Ok(rules)
        })
    }
}
