//! Chats that stop taking messages, take them again, or move to another address.

use storage::{Tx, sql};

use super::{Deliveries, backlog, linking};
use crate::audit::{self, Action, Actor};
use crate::db::transact;
use crate::directory::chats::Chat;
use crate::model::{DeliveryStatus, Result};
use crate::outbox::jobs;
use crate::outbox::queues::Lane;
use crate::words::{Cause, phrase};

impl Deliveries {
    /// The bot was blocked or removed (`Some(reason)`), or let back in.
    pub async fn set_reachable(
        &self,
        channel: &'static str,
        address: String,
        lost: Option<Cause>,
    ) -> Result<()> {
        transact!(self.db, |tx| {
            for chat in Chat::at(tx, channel, &address).await? {
                match &lost {
                    Some(reason) => disable(tx, &chat, reason).await?,
                    None => enable(tx, &chat).await?,
                }
            }
            Ok(())
        })
    }

    pub async fn move_chat(&self, channel: &'static str, from: String, to: String) -> Result<()> {
        transact!(self.db, |tx| move_chat(tx, channel, &from, &to).await)
    }
}

/// A disabled chat takes messages again, and gets what it has missed.
pub(super) async fn enable(tx: &mut Tx, chat: &Chat) -> Result<()> {
    let was_disabled = sql!(
        "UPDATE dp_chats SET disabled_reason = NULL WHERE id = $1 AND disabled_reason IS NOT NULL AND unlinked_at IS NULL RETURNING id",
        chat.id
    );
    if was_disabled.has_rows(tx).await? {
        audit::record_admin(tx, chat.workspace_id, Action::ChatEnabled, &Actor::system(), &chat.describe())
            .await?;
        backlog::send_pending(tx, &Chat { disabled_reason: None, ..chat.clone() }).await?;
    }
    Ok(())
}

pub(super) async fn disable(tx: &mut Tx, chat: &Chat, reason: &Cause) -> Result<()> {
    sql!(
        "UPDATE dp_chats SET disabled_reason = $2, disabled_phrase = $3 WHERE id = $1",
        chat.id,
        reason.english,
        reason.data()
    )
    .run(tx)
    .await?;
    jobs::abandon(tx, &chat.id.to_string(), DeliveryStatus::Failed, reason).await?;
    let subject = phrase!("event-with", event = chat.describe(), more = reason);
    audit::record_admin(tx, chat.workspace_id, Action::ChatDisabled, &Actor::system(), &subject).await
}

/// A group became a supergroup. Its old messages stay behind, so what is pending is sent again.
pub(super) async fn move_chat(tx: &mut Tx, channel: &str, from: &str, to: &str) -> Result<()> {
    let is_taken =
        sql!("SELECT 1 FROM dp_chats WHERE channel = $1 AND address = $2", channel, to).has_rows(tx).await?;
    for chat in Chat::at(tx, channel, from).await? {
        if is_taken {
            linking::unlink(tx, &chat, &Actor::system()).await?;
            continue;
        }
        sql!("UPDATE dp_chats SET address = $2, disabled_reason = NULL WHERE id = $1", chat.id, to)
            .run(tx)
            .await?;
        sql!("DELETE FROM dp_messages WHERE chat_id = $1", chat.id).run(tx).await?;
        sql!("DELETE FROM dp_outbox WHERE destination = $1 AND purpose = 'refresh'", chat.id).run(tx).await?;
        sql!(
            "UPDATE dp_outbox SET status = 'queued', parts_sent = 0, finished_at = NULL, lane = $2
             WHERE destination = $1 AND purpose = 'deliver'
             AND EXISTS (SELECT 1 FROM dp_requests r WHERE r.id = request_id AND r.status = 'pending')",
            chat.id,
            Lane::Repeat
        )
        .run(tx)
        .await?;
        audit::record_admin(tx, chat.workspace_id, Action::ChatMoved, &Actor::system(), &chat.describe())
            .await?;
    }
    Ok(())
}
