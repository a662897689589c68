//! The seam between the rules and the chat services.
//!
//! A channel renders, sends, classifies errors and parses updates. What an update means is decided by
//! [`Conversation`], and what happens after a failure by the outbox.

mod button;
mod card;
mod command;
mod conversation;
mod slack;
mod telegram;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::CancellationToken;

pub use self::card::Card;
pub use self::conversation::Conversation;
#[cfg(feature = "cli")]
pub use self::telegram::{Dialect, Telegram};
use crate::Settings;
use crate::error::Result;
use crate::store::chats::Chat;
use crate::store::outbox::Failure;

#[async_trait]
pub trait Channel: Send + Sync {
    fn name(&self) -> &'static str;

    /// The variables that turn the bot on.
    fn token_variables(&self) -> Vec<&'static str>;

    /// How much of a request's text fits into one message, in UTF-16 units.
    fn part_size(&self) -> usize;

    /// The least time between two messages to `chat`.
    fn pace(&self, chat: &Chat) -> Duration;

    /// The bot's name, which also shows that its token works.
    async fn bot_name(&self) -> Result<String, Failure>;

    /// The bot's name, if nothing at the service keeps it from hearing answers.
    async fn check(&self) -> Result<String, Failure> {
        self.bot_name().await
    }

    /// How to use a link code with the bot of that name.
    fn link_help(&self, bot_name: &str, code: &str) -> LinkHelp;

    /// Returns the message's id.
    async fn post(&self, chat: &Chat, card: &Card) -> Result<String, Failure>;

    async fn edit(&self, chat: &Chat, message_id: &str, card: &Card) -> Result<(), Failure>;

    /// Hands updates to `conversation` until `stop`, or until the connection fails.
    async fn listen(&self, conversation: &Conversation, stop: &CancellationToken) -> Result<(), Failure>;
}

pub struct LinkHelp {
    /// What to send to the bot.
    pub command: String,
    /// What to send in a group, where that differs.
    pub in_group: Option<String>,
    /// Deep links that send it, for a private chat and for a group.
    pub links: Option<(String, String)>,
}

pub struct WayToLink {
    pub channel: &'static str,
    /// Empty if the service did not tell it in time.
    pub bot: String,
    pub help: LinkHelp,
}

pub async fn ways_to_link(channels: &[Arc<dyn Channel>], code: &str) -> Vec<WayToLink> {
    let ways = channels.iter().map(|channel| async {
        let bot = tokio::time::timeout(Duration::from_secs(3), channel.bot_name()).await;
        let bot = bot.ok().and_then(|name| name.ok()).unwrap_or_default();
        WayToLink { channel: channel.name(), help: channel.link_help(&bot, code), bot }
    });
    futures::future::join_all(ways.collect::<Vec<_>>()).await
}

/// The channels whose tokens are set.
pub fn configured(settings: &Settings) -> Result<Vec<Arc<dyn Channel>>> {
    let mut channels = Vec::<Arc<dyn Channel>>::new();
    for dialect in [telegram::Dialect::Telegram, telegram::Dialect::WwChat] {
        channels.extend(telegram::Telegram::from_env(dialect, settings)?.map(|bot| Arc::new(bot) as _));
    }
    channels.extend(slack::Slack::from_env(settings)?.map(|bot| Arc::new(bot) as _));
    Ok(channels)
}
