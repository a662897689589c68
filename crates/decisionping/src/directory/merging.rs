//! Making one person of two, with both sets of chats.

use storage::{Tx, sql};

use super::people::{self, Member};
use super::rules;
use super::workspaces::Workspace;
use crate::model::{PersonId, Result};

/// Returns the person who went and the one who remains, which may be the other way round than was asked.
pub async fn merge(tx: &mut Tx, mut from: Member, mut into: Member) -> Result<(Member, Member)> {
    let workspace = from.workspace_id;
    if from.email.is_some() && into.email.is_none() {
        if Workspace::of(tx, from.id).await?.len() > 1 {
            // The sign-in opens other workspaces too, so it stays where it is and the rest comes to it.
            std::mem::swap(&mut from, &mut into);
        } else {
            move_sign_in(tx, from.id, into.id).await?;
        }
    }
    for table in ["dp_identities", "dp_chats"] {
        sql!(
            "UPDATE {table} SET person_id = $3 WHERE workspace_id = $1 AND person_id = $2",
            workspace,
            from.id,
            into.id
        )
        .run(tx)
        .await?;
    }
    // An open invitation would now give a sign-in to more than its issuer meant.
    sql!("DELETE FROM dp_tokens WHERE purpose = 'invitation' AND person_id = $1", into.id).run(tx).await?;
    rules::replace_approver(tx, workspace, from.id, Some(into.id)).await?;
    people::end_membership(tx, &from).await?;
    people::store_role(tx, workspace, into.id, from.role.max(into.role)).await?;
    Ok((from, Member::load(tx, workspace, into.id).await?))
}

async fn move_sign_in(tx: &mut Tx, from: PersonId, into: PersonId) -> Result<()> {
    let (email, password_hash): (String, String) =
        sql!("SELECT email, password_hash FROM dp_people WHERE id = $1", from).one(tx, "person").await?;
    sql!("UPDATE dp_people SET email = NULL, password_hash = NULL WHERE id = $1", from).run(tx).await?;
    sql!("UPDATE dp_people SET email = $2, password_hash = $3 WHERE id = $1", into, email, password_hash)
        .run(tx)
        .await?;
    Ok(sql!("UPDATE dp_tokens SET person_id = $2 WHERE person_id = $1 AND purpose = 'session'", from, into)
        .run(tx)
        .await?)
}
