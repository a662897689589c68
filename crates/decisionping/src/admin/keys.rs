//! Project keys.

use jiff::SignedDuration;

use super::Principal;
use crate::directory::keys::{self, Key, NewKey};
use crate::directory::roles::Permission;
use crate::model::{KeyId, ProjectId, Result, text};
use crate::outbox::jobs;

impl Principal {
    pub async fn keys(&self) -> Result<Vec<Key>> {
        self.require(Permission::ManageProjects)?;
        self.services.directory.keys(Some(self.workspace())).await
    }

    /// `scopes` are other domains, which spend model money, so only the operator can grant them.
    pub async fn create_key(
        &self,
        project: ProjectId,
        label: Option<&str>,
        scopes: Vec<String>,
        lifetime: Option<SignedDuration>,
    ) -> Result<NewKey> {
        if !scopes.is_empty() {
            self.must_be_operator()?;
        }
        let label = label.filter(|label| !label.trim().is_empty()).map(text::name).transpose()?;
        change!(self, Permission::ManageProjects, |tx, me| {
            let project = me.load_project(tx, project).await?;
            keys::insert(tx, project.id, label, scopes, lifetime, &me.actor()).await
        })
    }

    /// Also ends the waits that use the key, and has the chats show that it is revoked.
    pub async fn revoke_key(&self, id: KeyId) -> Result<Key> {
        let revoked = change!(self, Permission::ManageProjects, |tx, me| {
            let key = Key::load(tx, id).await?;
            me.must_own(key.workspace_id, "key")?;
            if key.revoked_at.is_some() {
                return Ok(key);
            }
            jobs::refresh_questions_of(tx, &key).await?;
            keys::revoke(tx, key, &me.actor()).await
        });
        self.services.directory.forget_checked_keys();
        self.services.db.subscriptions().wake_all();
        revoked
    }
}
