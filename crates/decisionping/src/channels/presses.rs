//! Buttons on a channel that cannot tell who presses them: a press is that of the chat's person, and counts once.

use super::Conversation;
use super::button::{Action, Button};
use crate::directory::languages;
use crate::directory::tokens::hash;
use crate::model::{Reply, Result};
use crate::requests::answers::Effect;

impl Conversation {
    /// Of the channel's linked chats, in a fixed order.
    pub async fn addresses(&self) -> Result<Vec<String>> {
        self.services.directory.addresses_on(self.channel).await
    }

    /// Gives what the person must be told, if the press did not count. It fails only if it should be tried again.
    pub async fn press_once(&self, address: &str, token: &str, button: Button) -> Result<Option<String>> {
        let reply = match button.action {
            Action::Approve => Reply::Approve(None),
            Action::Reject => Reply::Reject(None),
            _ => return Ok(None),
        };
        let pressing =
            self.services.requests.answer_once(self.channel, address, &button.code, hash(token), reply);
        let Some((chat, outcome)) = pressing.await? else { return Ok(None) };
        let refusal = match outcome {
            Ok(answered) if answered.effect == Effect::TooLate => answered.describe(),
            Ok(_) => return Ok(None),
            Err(problem) => problem.phrase,
        };
        Ok(Some(refusal.say(languages::of_chat(&mut self.services.db.read().await?, chat).await?)))
    }
}
