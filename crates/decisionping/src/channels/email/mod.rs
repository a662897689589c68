//! E-mail, over SMTP. It only sends: a message links to the request's page, where its person signs in and answers.

mod letter;
mod mailer;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

pub use self::letter::Letter;
pub use self::mailer::Mailer;
use super::linking::Offer;
use super::{Addresses, Channel};
use crate::delivery::{DeliveryError, Message, Sender, Sent};
use crate::directory::people::Member;
use crate::directory::tokens::hash;
use crate::model::{Problem, Result, text};
use crate::settings::Settings;
use crate::words::phrase;

const NAME: &str = "email";

struct Email {
    mailer: Arc<Mailer>,
    digest_interval: Duration,
}

/// The channel, if it has a mail server.
pub fn configured(settings: &Settings) -> Result<Option<Channel>> {
    let Some(mailer) = Mailer::configured(settings)?.map(Arc::new) else { return Ok(None) };
    let digest_interval = Duration::from_secs(settings.email.digest_seconds.into());
    let channel = Channel::addressed(Arc::new(Email { mailer: mailer.clone(), digest_interval }));
    Ok(Some(Channel { mailer: Some(mailer), ..channel }))
}

/// In the form in which it is stored and written to.
pub fn address(typed: &str) -> Result<String> {
    // Mail programs copy an address with its name.
    let mailbox = typed.trim().parse::<lettre::message::Mailbox>();
    let address = text::email(mailbox.as_ref().map_or(typed, |mailbox| mailbox.email.as_ref()))?;
    address.parse::<lettre::Address>().map_err(|_| Problem::invalid(phrase!("not-an-email")))?;
    Ok(address)
}

/// The id of a request's first e-mail to a chat. It is the same at each attempt, so a mail program shows one copy.
fn first_id(message: &Message) -> String {
    format!("{}.{}", message.record.row.id, message.code)
}

#[async_trait]
impl Sender for Email {
    fn channel(&self) -> &'static str {
        NAME
    }

    async fn send(&self, message: &Message) -> Result<Sent, DeliveryError> {
        let (letter, id) = (Letter::about(message), first_id(message));
        if message.is_reminder {
            return self
                .mailer
                .send(message.address(), letter.in_reply_to(&id))
                .await
                .map(|()| Sent::default());
        }
        self.mailer.send(message.address(), letter.with_id(&id)).await.map(|()| Sent::with_id(id))
    }

    async fn edit(&self, message: &Message, message_id: &str) -> Result<(), DeliveryError> {
        let letter = Letter::outcome_of(message).with_id(&format!("{message_id}.outcome"));
        self.mailer.send(message.address(), letter.in_reply_to(message_id)).await
    }

    /// Mail servers pause on purpose, and scan a message before they accept it.
    fn timeout(&self) -> Duration {
        Duration::from_secs(60)
    }

    fn edits_in_place(&self) -> bool {
        false
    }

    fn digest_interval(&self) -> Option<Duration> {
        Some(self.digest_interval)
    }

    async fn send_digest(&self, messages: &[Message]) -> Result<(), DeliveryError> {
        let Some(first) = messages.first() else { return Ok(()) };
        let id = hash(&messages.iter().map(first_id).collect::<String>());
        self.mailer.send(first.address(), Letter::digest(messages, first.words).with_id(&id)).await
    }
}

#[async_trait]
impl Addresses for Email {
    fn address_for(&self, member: &Member, given: Option<&str>, _: Option<&str>) -> Result<String> {
        let missing = || Problem::invalid(phrase!("has-no-address", name = member.name));
        address(given.or(member.email.as_deref()).ok_or_else(missing)?)
    }

    async fn check(&self) -> Result<String, DeliveryError> {
        self.mailer.check().await
    }

    fn offer(&self) -> Option<Offer> {
        Some(Offer {
            heading: phrase!("email-heading"),
            explanation: phrase!("email-explanation"),
            button: phrase!("email-add"),
            asks_for_address: true,
        })
    }
}
