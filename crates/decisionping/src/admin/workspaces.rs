//! A workspace's settings, and creating further workspaces.

use super::Principal;
use crate::audit::Event;
use crate::directory::roles::Permission;
use crate::directory::workspaces;
use crate::model::{Result, WorkspaceId, text};

impl Principal {
    /// The new workspace has this principal as its owner.
    pub async fn create_workspace(&self, name: &str) -> Result<WorkspaceId> {
        let name = text::name(name)?;
        change!(self, Permission::ManageWorkspace, |tx, me| workspaces::insert(
            tx,
            &name,
            me.member.id,
            &me.actor()
        )
        .await)
    }

    /// `None` keeps settled requests for ever. `seen` is the setting that a form showed.
    pub async fn set_retention(&self, days: Option<u32>, seen: Option<Option<u32>>) -> Result<()> {
        change!(self, Permission::ManageWorkspace, |tx, me| {
            workspaces::set_retention(tx, me.workspace(), days, seen, &me.actor()).await
        })
    }

    /// The latest changes to the workspace itself, newest first.
    pub async fn audit_trail(&self) -> Result<Vec<Event>> {
        self.require(Permission::ReadSettings)?;
        self.services.audit.admin_events(self.workspace()).await
    }
}
