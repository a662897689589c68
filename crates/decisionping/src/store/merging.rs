//! Making one person of two, with both sets of chats and one vote.

use storage::{Tx, sql};

use super::audit::{self, Action, Actor};
use super::people::{self, Member, Role};
use super::workspaces::Workspace;
use super::{PersonId, Store, chats, rules, votes};
use crate::Error;
use crate::db::transact;
use crate::error::Result;

impl Store {
    /// Returns the person who remains.
    pub async fn merge(&self, by: Member, from: PersonId, into: PersonId, actor: Actor) -> Result<Member> {
        transact!(self.db, |tx| {
            let workspace = by.workspace_id;
            let by = Member::load(tx, workspace, by.id).await?;
            let from = Member::load(tx, workspace, from).await?;
            let into = Member::load(tx, workspace, into).await?;
            if from.id == into.id {
                return Err(Error::invalid("Name two different people."));
            }
            if by.role != Role::Owner {
                by.must_outrank(from.role)?;
                if into.id != by.id {
                    by.must_outrank(into.role)?;
                }
            }
            if from.email.is_some() && into.id != by.id {
                people::must_belong_here_alone_to_get_a_sign_in(tx, &into).await?;
            }
            merge(tx, from, into, &actor).await
        })
    }
}

pub(super) async fn merge(tx: &mut Tx, mut from: Member, mut into: Member, actor: &Actor) -> Result<Member> {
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
    votes::hand_over(tx, workspace, from.id, into.id, &into.name).await?;
    chats::send_missed(tx, workspace).await?;
    let subject = format!("{} into {}", from.name, into.name);
    audit::record_admin(tx, workspace, Action::PeopleMerged, actor, &subject).await?;
    Member::load(tx, workspace, into.id).await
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
