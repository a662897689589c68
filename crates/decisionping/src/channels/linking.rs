//! The two ways in which a person gets a chat on a channel.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use super::Channel;
use crate::delivery::DeliveryError;
use crate::directory::people::Member;
use crate::model::{Problem, Result};
use crate::words::Phrase;

const TIME_TO_NAME_A_BOT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub enum Linking {
    /// They send it a code, which shows that the account is theirs.
    Code(Arc<dyn Bot>),
    /// They are given an address on it.
    Address(Arc<dyn Addresses>),
}

#[async_trait]
pub trait Bot: Send + Sync {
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
}

pub struct LinkHelp {
    /// What to send to the bot.
    pub command: String,
    /// What to send in a group, where that differs.
    pub in_group: Option<String>,
    /// Deep links that send it, for a private chat and for a group.
    pub links: Option<(String, String)>,
}

#[async_trait]
pub trait Addresses: Send + Sync {
    /// The address that `member` gets. `given` is what was typed, and `current` one that they have already.
    fn address_for(&self, member: &Member, given: Option<&str>, current: Option<&str>) -> Result<String>;

    /// What the service is, if it answers and takes our credentials. It sends nothing to anyone.
    async fn check(&self) -> Result<String, DeliveryError>;

    /// The form on the Chats page, if people may add themselves.
    fn offer(&self) -> Option<Offer> {
        None
    }

    /// How to subscribe to an address. Such an address is a secret, which only its person is shown.
    fn subscription(&self, _address: &str) -> Option<Subscription> {
        None
    }
}

pub struct Offer {
    pub heading: Phrase,
    pub explanation: Phrase,
    pub button: Phrase,
    /// Whether it goes to an e-mail address: the one that its person signs in with, unless an admin types another.
    pub asks_for_address: bool,
}

pub struct Subscription {
    pub server: String,
    pub topic: String,
    /// For a browser or a camera.
    pub web_link: String,
    pub app_link: String,
    /// What whoever learns the topic can do.
    pub warning: Phrase,
}

/// Takes an address as it is given.
pub struct AnyAddress;

#[async_trait]
impl Addresses for AnyAddress {
    fn address_for(&self, _: &Member, given: Option<&str>, _: Option<&str>) -> Result<String> {
        given.map(Into::into).ok_or_else(|| Problem::invalid("address: must not be empty"))
    }

    async fn check(&self) -> Result<String, DeliveryError> {
        Ok("the program's own sender".into())
    }
}

pub struct WayToLink {
    pub channel: &'static str,
    /// Empty if the service did not tell it in time.
    pub bot: String,
    pub help: LinkHelp,
}

pub async fn ways_to_link(channels: &[Channel], code: &str) -> Vec<WayToLink> {
    let bots = channels.iter().filter_map(|channel| Some((channel.name(), channel.as_bot()?.clone())));
    let ways = bots.map(|(channel, service)| async move {
        let bot = tokio::time::timeout(TIME_TO_NAME_A_BOT, service.bot_name()).await;
        let bot = bot.ok().and_then(|name| name.ok()).unwrap_or_default();
        WayToLink { channel, help: service.link_help(&bot, code), bot }
    });
    futures::future::join_all(ways.collect::<Vec<_>>()).await
}
