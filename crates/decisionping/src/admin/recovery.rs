//! What follows the reset of a password, which may be a recovery from an intruder.

use storage::sql;

use crate::audit::Actor;
use crate::channels::ntfy;
use crate::db::transact;
use crate::delivery::linking;
use crate::directory::chats::Chat;
use crate::model::{ChatId, Result, text};
use crate::services::Services;

/// Any session can read its person's ntfy topic, and leaves no trace. Returns whether they had one.
pub async fn unlink_topics(services: &Services, email: &str, actor: Actor) -> Result<bool> {
    let topics = sql!(
        "SELECT c.id FROM dp_chats c JOIN dp_people p ON p.id = c.person_id
         WHERE p.email = $1 AND c.channel = $2 AND c.unlinked_at IS NULL",
        text::email(email)?,
        ntfy::NAME
    );
    transact!(services.db, |tx| {
        let topics: Vec<ChatId> = topics.all(tx).await?;
        for id in &topics {
            let chat = Chat::load(tx, *id).await?;
            linking::unlink(tx, &chat, &actor).await?;
        }
        Ok(!topics.is_empty())
    })
}
