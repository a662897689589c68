//! Links that let someone who has lost their password set a new one.

use storage::{Conn, NOW, sql};

use super::Directory;
use super::accounts::{dead_link, store_password};
use super::people::Member;
use super::tokens::{self, Grant, Purpose};
use super::workspaces::Workspace;
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::model::{PersonId, Result};

/// Anyone can ask for one, so this bounds the e-mails and the writes that a stranger causes in an hour.
const MAX_OPEN: u32 = 3;

pub struct Reset {
    pub token: String,
    pub member: Member,
    pub workspace: Workspace,
}

impl Directory {
    /// None if nobody signs in with this address, or they have enough links already.
    pub async fn issue_reset(&self, email: &str, actor: Actor) -> Result<Option<Reset>> {
        let email = email.trim().to_lowercase();
        if may_get_a_link(&mut self.db.read().await?, &email).await?.is_none() {
            return Ok(None);
        }
        transact!(self.db, |tx| {
            let Some((person, workspace)) = may_get_a_link(tx, &email).await? else { return Ok(None) };
            audit::record_admin(tx, workspace.id, Action::PasswordResetRequested, &actor, &email).await?;
            let grant = Grant { workspace: workspace.id, person: Some(person), role: None, issued_by: None };
            let token = tokens::issue(tx, Purpose::PasswordReset, grant).await?;
            Ok(Some(Reset { token, member: Member::load(tx, workspace.id, person).await?, workspace }))
        })
    }

    pub async fn withdraw_reset(&self, token: String) -> Result<()> {
        transact!(self.db, |tx| tokens::redeem(tx, Purpose::PasswordReset, &token).await.map(drop))
    }

    /// Whose link it is, if it still works.
    pub async fn holder_of_reset(&self, token: &str) -> Result<Member> {
        holder(&mut self.db.read().await?, token).await
    }

    /// Uses the link up, with all others of that person.
    pub async fn reset_password(&self, token: String, password: &str) -> Result<Member> {
        let password_hash = self.passwords.hash(password).await?;
        transact!(self.db, |tx| {
            let member = holder(tx, &token).await?;
            store_password(
                tx,
                member.email.as_deref().ok_or_else(dead_link)?,
                &password_hash,
                &member.actor(),
            )
            .await?;
            Ok(member)
        })
    }
}

async fn may_get_a_link(conn: &mut Conn, email: &str) -> Result<Option<(PersonId, Workspace)>> {
    let person = sql!(
        "SELECT id FROM dp_people p WHERE email = $1 AND {MAX_OPEN} >
         (SELECT COUNT(*) FROM dp_tokens WHERE person_id = p.id AND purpose = 'password_reset' AND expires_at > {NOW})",
        email
    );
    let Some(person) = person.first(conn).await? else { return Ok(None) };
    Ok(Workspace::of(conn, person).await?.into_iter().next().map(|workspace| (person, workspace)))
}

async fn holder(conn: &mut Conn, token: &str) -> Result<Member> {
    let grant = tokens::peek(conn, Purpose::PasswordReset, token).await?.ok_or_else(dead_link)?;
    Member::load(conn, grant.workspace, grant.person.ok_or_else(dead_link)?).await
}
