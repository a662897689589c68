//! What people and the operator do, with the checks of role and tenancy. The web app, the commands and
//! embedders all act through a [`Principal`].
//!
//! Whatever belongs to another workspace is "not found", so that its ids tell nothing.

/// Shorthand for [`Principal::change`]: `change!(self, permission, |tx, me| { ... })`.
macro_rules! change {
    ($principal:expr, $permission:expr, |$tx:ident, $me:ident| $work:expr) => {
        $principal.change($permission, move |$tx, $me| Box::pin(async move { $work })).await
    };
}

mod chats;
#[cfg(test)]
mod consent_test;
pub mod invitations;
mod keys;
pub mod letters;
mod people;
mod projects;
pub mod recovery;
mod requests;
mod webhooks;
mod workspaces;

use std::sync::Arc;

use futures::future::BoxFuture;
use storage::Tx;

use crate::audit::Actor;
use crate::db::transact;
use crate::directory::people::Member;
use crate::directory::roles::{Permission, Role};
use crate::model::{PersonId, Problem, Result, WorkspaceId};
use crate::services::Services;
use crate::words::phrase;

/// Someone who acts in one workspace. Cheap to clone.
#[derive(Clone)]
pub struct Principal {
    services: Arc<Services>,
    /// For the operator, this is the workspace's owner.
    member: Member,
    is_operator: bool,
}

impl Principal {
    pub async fn person(services: &Arc<Services>, workspace: WorkspaceId, person: PersonId) -> Result<Self> {
        let member = services.directory.member(workspace, person).await?;
        Ok(Self { services: services.clone(), member, is_operator: false })
    }

    /// `person` is a name, an e-mail address or an id.
    pub async fn named(services: &Arc<Services>, workspace: WorkspaceId, person: &str) -> Result<Self> {
        let member = services.directory.member_named(workspace, person).await?;
        Ok(Self { services: services.clone(), member, is_operator: false })
    }

    /// Whoever runs the server, and so can open its database. They may do all that the owner may.
    pub async fn operator(services: &Arc<Services>, workspace: WorkspaceId) -> Result<Self> {
        let member = Member::owner(&mut services.db.read().await?, workspace).await?;
        Ok(Self { services: services.clone(), member, is_operator: true })
    }

    /// The operator, in the workspace of that name.
    pub async fn operator_in(services: &Arc<Services>, workspace: &str) -> Result<Self> {
        Self::operator(services, services.directory.workspace(workspace).await?.id).await
    }

    pub fn member(&self) -> &Member {
        &self.member
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.member.workspace_id
    }

    pub fn actor(&self) -> Actor {
        if self.is_operator { Actor::operator() } else { self.member.actor() }
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.member.role.permits(permission)
    }

    pub fn require(&self, permission: Permission) -> Result<()> {
        let (needed, own) = (permission.least_role(), self.member.role);
        let refusal = || Problem::forbidden(phrase!("needs-role", needed, own));
        self.may(permission).then_some(()).ok_or_else(refusal)
    }

    /// People manage only those below them.
    pub fn outranks(&self, role: Role) -> bool {
        self.member.role > role
    }

    fn must_outrank(&self, role: Role) -> Result<()> {
        let refusal = || Problem::forbidden(phrase!("outranked", own = self.member.role, role));
        self.outranks(role).then_some(()).ok_or_else(refusal)
    }

    fn must_be_operator(&self) -> Result<()> {
        self.is_operator
            .then_some(())
            .ok_or_else(|| Problem::forbidden("Only the server's operator can do this."))
    }

    /// Refuses a `thing` that belongs to `workspace`, unless that is this principal's.
    fn must_own(&self, workspace: WorkspaceId, thing: &str) -> Result<()> {
        (workspace == self.workspace()).then_some(()).ok_or_else(|| Problem::no_such(thing))
    }

    /// The person whose removal or change of role ends a token that this principal issues.
    fn issuer(&self) -> Option<PersonId> {
        (!self.is_operator).then_some(self.member.id)
    }

    /// Makes a change that needs `permission`. The role is read again inside the transaction, so that a change
    /// of role holds at once.
    async fn change<T: Send + 'static>(
        &self,
        permission: Permission,
        work: impl for<'t> FnOnce(&'t mut Tx, Self) -> BoxFuture<'t, Result<T>> + Send + 'static,
    ) -> Result<T> {
        let mut me = self.clone();
        transact!(self.services.db, |tx| {
            me.member = Member::load(tx, me.workspace(), me.member.id).await?;
            me.require(permission)?;
            work(tx, me).await
        })
    }
}
