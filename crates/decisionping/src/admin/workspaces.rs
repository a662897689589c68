//! A workspace's settings, and creating further workspaces.

use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::Principal;
use crate::audit;
use crate::audit::Event;
use crate::directory::roles::Permission;
use crate::directory::{languages, workspaces};
use crate::model::{Result, WorkspaceId, text};
use crate::words::Language;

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

    /// For groups, and for people whose own is not known.
    pub async fn set_workspace_language(&self, language: Language) -> Result<()> {
        change!(self, Permission::ManageWorkspace, |tx, me| languages::set_for_workspace(
            tx,
            me.workspace(),
            language,
            &me.actor()
        )
        .await)
    }

    /// A page of the workspace's events, newest first.
    pub async fn audit_trail(&self, filter: &audit::Filter, limit: usize) -> Result<audit::Page> {
        self.require(Permission::ReadSettings)?;
        self.services.audit.page(self.workspace(), filter, limit).await
    }

    /// All of them, read page by page.
    pub fn export_audit_trail(
        &self,
        filter: audit::Filter,
    ) -> Result<impl Stream<Item = Result<Event>> + use<>> {
        self.require(Permission::ExportHistory)?;
        let pages = stream::try_unfold((self.clone(), Some(filter)), async |(me, filter)| {
            let Some(filter) = filter else { return Result::<_>::Ok(None) };
            let page = me.audit_trail(&filter, 500).await?;
            let next = page.next.map(|before| audit::Filter { before: Some(before), ..filter });
            Ok(Some((stream::iter(page.events).map(Ok), (me, next))))
        });
        Ok(pages.try_flatten())
    }
}
