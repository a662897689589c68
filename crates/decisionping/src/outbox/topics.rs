//! A notification with a topic takes the place of the one before it, in the queue and in each chat.

use storage::{Conn, Json, Tx, sql};

use super::queues::Lane;
use crate::audit::RequestIds;
use crate::model::{ChatId, Result};
use crate::words::{Cause, phrase};

/// Skips the topic's earlier notifications that still wait for these chats.
pub async fn supersede(tx: &mut Tx, latest: RequestIds, topic: &str, chats: &[ChatId]) -> Result<()> {
    let cause = Cause::from(phrase!("delivery-superseded"));
    Ok(sql!(
        "UPDATE dp_outbox SET status = 'skipped', error = $7, error_phrase = $8, finished_at = $6
         WHERE status = 'queued' AND destination IN each($1) AND project_id = $2 AND lane = $3 AND topic = $4 AND request_id <> $5",
        Json(chats), latest.project, Lane::Notification, topic, latest.request, tx.now, cause.english, cause.data()
    ).run(tx).await?)
}

/// The id of the message that stands for the topic in `chat`.
pub async fn message(
    conn: &mut Conn,
    chat: ChatId,
    request: RequestIds,
    topic: &str,
) -> Result<Option<String>> {
    let id = sql!(
        "SELECT message_id FROM dp_topics WHERE chat_id = $1 AND project_id = $2 AND topic = $3",
        chat,
        request.project,
        topic
    );
    Ok(id.first(conn).await?)
}

pub async fn remember(
    tx: &mut Tx,
    chat: ChatId,
    request: RequestIds,
    topic: &str,
    message_id: &str,
) -> Result<()> {
    Ok(sql!(
        "INSERT INTO dp_topics VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (chat_id, project_id, topic) DO UPDATE SET message_id = $4, request_id = $5",
        chat,
        request.project,
        topic,
        message_id,
        request.request
    )
    .run(tx)
    .await?)
}
