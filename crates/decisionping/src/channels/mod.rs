//! The services that reach people.
//!
//! Each has a [`Sender`], and a way to link a person's chat: it is a [`Bot`], or it takes [`Addresses`]. One that
//! hears answers has a [`Listener`] too. They only speak the service's protocol: what an update means is decided by
//! [`Conversation`], and what follows a failure by `delivery`.

mod body;
mod button;
mod card;
mod command;
mod conversation;
mod editing;
pub mod email;
mod encoded_word;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod linking;
pub mod listening;
pub mod ntfy;
mod presses;
mod setting;
mod slack;
mod telegram;

use std::sync::Arc;

use async_trait::async_trait;
use mcp_core::CancellationToken;

pub use self::card::Card;
pub use self::conversation::Conversation;
pub use self::linking::{Addresses, Bot, LinkHelp, Linking};
#[cfg(feature = "cli")]
pub use self::telegram::{Dialect, Telegram};
use crate::delivery::{DeliveryError, Sender};
use crate::directory::chats::Chat;
use crate::model::Result;
use crate::settings::Settings;

/// The channels that the settings turn on.
pub fn configured(settings: &Settings) -> Result<Vec<Channel>> {
    let channels = [
        telegram::configured(telegram::Dialect::Telegram, settings)?,
        telegram::configured(telegram::Dialect::WwChat, settings)?,
        slack::configured(settings)?,
        email::configured(settings)?,
        ntfy::configured(settings)?,
    ];
    Ok(channels.into_iter().flatten().collect())
}

#[derive(Clone)]
pub struct Channel {
    pub sender: Arc<dyn Sender>,
    pub linking: Linking,
    /// None for a channel that only sends.
    pub listener: Option<Arc<dyn Listener>>,
    /// For invitations and password resets.
    pub mailer: Option<Arc<email::Mailer>>,
}

impl Channel {
    /// An embedder's, whose addresses only the operator gives out.
    pub fn send_only(sender: impl Sender) -> Self {
        let linking = Linking::Address(Arc::new(linking::AnyAddress));
        Self { sender: Arc::new(sender), linking, listener: None, mailer: None }
    }

    pub fn bot(bot: impl Sender + Bot + Listener + 'static) -> Self {
        let bot = Arc::new(bot);
        Self { sender: bot.clone(), linking: Linking::Code(bot.clone()), listener: Some(bot), mailer: None }
    }

    pub fn addressed(service: Arc<impl Sender + Addresses>) -> Self {
        Self { sender: service.clone(), linking: Linking::Address(service), listener: None, mailer: None }
    }

    pub fn name(&self) -> &'static str {
        self.sender.channel()
    }

    pub fn as_bot(&self) -> Option<&Arc<dyn Bot>> {
        if let Linking::Code(bot) = &self.linking { Some(bot) } else { None }
    }

    /// How the person of `chat` subscribes to it, if they have to.
    pub fn subscription(&self, chat: &Chat) -> Option<linking::Subscription> {
        self.addresses().filter(|_| chat.channel == self.name())?.subscription(&chat.address)
    }

    pub fn addresses(&self) -> Option<&Arc<dyn Addresses>> {
        if let Linking::Address(addresses) = &self.linking { Some(addresses) } else { None }
    }
}

/// The side of a channel that hears people.
#[async_trait]
pub trait Listener: Send + Sync {
    /// Hands updates to `conversation` until `stop`, or until the connection fails.
    async fn listen(
        &self,
        conversation: &Conversation,
        stop: &CancellationToken,
    ) -> Result<(), DeliveryError>;
}
