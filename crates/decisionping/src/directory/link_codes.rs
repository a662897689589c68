//! One-time codes that link a chat account to a person.

use storage::Tx;

use super::Directory;
use super::people::Member;
use super::tokens::{self, Grant, Purpose};
use crate::audit::{self, Action, Actor};
use crate::model::{PersonId, Result};
use crate::words::phrase;

/// A code for `member`. Without `issued_by` it is the operator's.
pub async fn issue(
    tx: &mut Tx,
    member: &Member,
    issued_by: Option<PersonId>,
    actor: &Actor,
) -> Result<String> {
    audit::record_admin(
        tx,
        member.workspace_id,
        Action::LinkCodeIssued,
        actor,
        phrase!("event-for", name = member.name),
    )
    .await?;
    let grant = Grant { workspace: member.workspace_id, person: Some(member.id), role: None, issued_by };
    tokens::issue(tx, Purpose::ChatLink, grant).await
}

impl Directory {
    /// Whether a link code has yet to be used.
    pub async fn link_code_is_open(&self, code: &str) -> Result<bool> {
        Ok(tokens::peek(&mut self.db.read().await?, Purpose::ChatLink, code).await?.is_some())
    }
}
