//! Signed-in browsers.

use storage::sql;

use super::Directory;
use super::people::Member;
use super::tokens::{self, Grant, Purpose, hash};
use super::workspaces::Workspace;
use crate::db::transact;
use crate::model::{PersonId, Problem, Result, WorkspaceId};
use crate::words::phrase;

const IS_THE_SESSION: &str = "hash = $1 AND purpose = 'session' AND expires_at > db_now()";

pub struct Session {
    pub person: PersonId,
    /// Where a page opens that names no workspace.
    pub home: WorkspaceId,
    /// All of the person's workspaces.
    pub workspaces: Vec<Workspace>,
    /// What [`Store::leave_notice`] left.
    pub notice: Option<String>,
}

impl Directory {
    /// A session's token. The refusal is the same whether or not the address is known.
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<String> {
        let refused = || Problem::unauthorized(phrase!("wrong-sign-in"));
        let person = self.verify(email, password).await?.ok_or_else(refused)?;
        let first = Workspace::of(&mut self.db.read().await?, person).await?.into_iter().next();
        self.start_session(first.ok_or_else(refused)?.id, person).await
    }

    pub async fn start_session(&self, workspace: WorkspaceId, person: PersonId) -> Result<String> {
        let grant = Grant { workspace, person: Some(person), role: None, issued_by: None };
        transact!(self.db, |tx| tokens::issue(tx, Purpose::Session, grant).await)
    }

    pub async fn session(&self, token: &str) -> Result<Option<Session>> {
        let conn = &mut self.db.read().await?;
        let found =
            sql!("SELECT person_id, workspace_id, notice FROM dp_tokens WHERE {IS_THE_SESSION}", hash(token));
        let Some((person, home, notice)) = found.first(conn).await? else { return Ok(None) };
        Ok(Some(Session { person, home, workspaces: Workspace::of(conn, person).await?, notice }))
    }

    /// The workspaces of a session's person, and none once it has ended. Open inboxes ask often, so it is one query.
    pub async fn workspaces_of_session(&self, token: &str) -> Result<Vec<WorkspaceId>> {
        let found = sql!(
            "SELECT workspace_id FROM dp_memberships
             WHERE person_id = (SELECT person_id FROM dp_tokens WHERE {IS_THE_SESSION})",
            hash(token)
        );
        Ok(found.all(&mut self.db.read().await?).await?)
    }

    pub async fn switch_workspace(
        &self,
        token: String,
        person: PersonId,
        workspace: WorkspaceId,
    ) -> Result<()> {
        transact!(self.db, |tx| {
            Member::find(tx, workspace, person).await?.ok_or_else(|| Problem::no_such("workspace"))?;
            sql!("UPDATE dp_tokens SET workspace_id = $2 WHERE hash = $1", hash(&token), workspace)
                .run(tx)
                .await?;
            Ok(())
        })
    }

    /// Keeps something for the session's next page, which any replica may serve; `None` clears it.
    pub async fn leave_notice(&self, token: &str, notice: Option<String>) -> Result<()> {
        let hash = hash(token);
        transact!(self.db, |tx| Ok(sql!("UPDATE dp_tokens SET notice = $2 WHERE hash = $1", hash, notice)
            .run(tx)
            .await?))
    }

    pub async fn sign_out(&self, token: String) -> Result<()> {
        transact!(self.db, |tx| tokens::redeem(tx, Purpose::Session, &token).await.map(drop))
    }
}
