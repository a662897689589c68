//! The services that reach people.
//!
//! Each has a [`Sender`]. A bot, which also takes answers, has a [`Listener`] too. Both only speak the service's
//! protocol: what an update means is decided by [`Conversation`], and what follows a failure by `delivery`.

mod body;
mod button;
mod card;
mod command;
mod conversation;
mod editing;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod listening;
mod setting;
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
use crate::delivery::{DeliveryError, Sender};
use crate::model::Result;
use crate::settings::Settings;

/// The channels that the settings turn on.
pub fn configured(settings: &Settings) -> Result<Vec<Channel>> {
    let channels = [
        telegram::configured(telegram::Dialect::Telegram, settings)?,
        telegram::configured(telegram::Dialect::WwChat, settings)?,
        slack::configured(settings)?,
    ];
    Ok(channels.into_iter().flatten().collect())
}

#[derive(Clone)]
pub struct Channel {
    pub sender: Arc<dyn Sender>,
    /// None for a channel that only sends.
    pub listener: Option<Arc<dyn Listener>>,
}

impl Channel {
    pub fn send_only(sender: impl Sender) -> Self {
        Self { sender: Arc::new(sender), listener: None }
    }

    pub fn bot(bot: impl Sender + Listener) -> Self {
        let bot = Arc::new(bot);
        Self { sender: bot.clone(), listener: Some(bot) }
    }

    pub fn name(&self) -> &'static str {
        self.sender.channel()
    }
}

/// The side of a bot that hears people.
#[async_trait]
pub trait Listener: Send + Sync {
    /// The variables that turn the bot on.
    fn token_variables(&self) -> Vec<&'static str>;

    /// The bot's name, which also shows that its token works.
    async fn bot_name(&self) -> Result<String, DeliveryError>;

    /// The bot's name, if nothing at the service keeps it from hearing answers.
    async fn check(&self) -> Result<String, DeliveryError> {
        self.bot_name().await
    }

    /// How to use a link code with the bot of that name.
    fn link_help(&self, bot_name: &str, code: &str) -> LinkHelp;

    /// Hands updates to `conversation` until `stop`, or until the connection fails.
    async fn listen(
        &self,
        conversation: &Conversation,
        stop: &CancellationToken,
    ) -> Result<(), DeliveryError>;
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

pub async fn ways_to_link(channels: &[Channel], code: &str) -> Vec<WayToLink> {
    let bots = channels.iter().filter_map(|channel| Some((channel.name(), channel.listener.clone()?)));
    let ways = bots.map(|(channel, listener)| async move {
        let bot = tokio::time::timeout(Duration::from_secs(3), listener.bot_name()).await;
        let bot = bot.ok().and_then(|name| name.ok()).unwrap_or_default();
        WayToLink { channel, help: listener.link_help(&bot, code), bot }
    });
    futures::future::join_all(ways.collect::<Vec<_>>()).await
}
