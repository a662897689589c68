//! The messages that a channel has posted, kept to edit them and to know what a reply is about.

use storage::{Conn, Tx, sql};

use crate::model::ids::named;
use crate::model::{ChatId, RequestId, Result};

named! {
    pub enum MessageRole {
        /// An earlier part of a long message, or a notification.
        Part = "part",
        /// The part that has the buttons and shows the outcome.
        Buttons = "buttons",
        /// Asks for the reason of a rejection; a reply to it rejects.
        ReasonPrompt = "reason_prompt",
    }
}

/// The code and role of a message.
pub async fn find(conn: &mut Conn, chat: ChatId, message_id: &str) -> Result<Option<(String, MessageRole)>> {
    Ok(sql!("SELECT code, role FROM dp_messages WHERE chat_id = $1 AND message_id = $2", chat, message_id)
        .first(conn)
        .await?)
}

pub async fn remember(
    tx: &mut Tx,
    chat: ChatId,
    message_id: &str,
    request: RequestId,
    code: &str,
    role: MessageRole,
) -> Result<()> {
    Ok(sql!(
        "INSERT INTO dp_messages VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (chat_id, message_id) DO UPDATE SET request_id = $3, code = $4, role = $5",
        chat,
        message_id,
        request,
        code,
        role
    )
    .run(tx)
    .await?)
}

/// Keeps a message from being refreshed again.
pub async fn close(tx: &mut Tx, chat: ChatId, request: RequestId) -> Result<()> {
    let close = sql!(
        "UPDATE dp_messages SET role = $3 WHERE request_id = $1 AND chat_id = $2",
        request,
        chat,
        MessageRole::Part
    );
    Ok(close.run(tx).await?)
}
