//! The seam between the outbox and a service that reaches people.

use std::time::Duration;

use async_trait::async_trait;
use mcp_core::text::visible;

use crate::directory::chats::Chat;
use crate::files::{Exhibit, File};
use crate::model::Request;
use crate::model::text::{cut, excerpt, size};
use crate::outbox::jobs::SentFiles;
use crate::requests::record::Record;
use crate::requests::values::Entry;
use crate::words::{Cause, Phrase, Words, lines, listed, phrase};

/// A way to reach people. It sends and classifies errors; the outbox does the ordering, retries and reminders.
///
/// A message may be sent more than once, and an attempt that takes over ten seconds is dropped and repeated.
#[async_trait]
pub trait Sender: Send + Sync + 'static {
    /// The channel's name, such as `sms`. It is stored with each of its chats, so it must never change.
    fn channel(&self) -> &'static str;

    async fn send(&self, message: &Message) -> Result<Sent, DeliveryError>;

    /// Has a message that was [sent with an id](Sent::with_id) show where its request now stands.
    async fn edit(&self, _message: &Message, _message_id: &str) -> Result<(), DeliveryError> {
        Ok(())
    }

    /// How long an attempt may take before it is dropped and repeated. A file gets more, by its size.
    fn timeout(&self) -> Duration {
        Duration::from_secs(10)
    }

    /// Whether [`edit`](Self::edit) changes a message. If it has to send another, it is called only once, with the
    /// outcome.
    fn edits_in_place(&self) -> bool {
        true
    }

    /// The longest that notifications may gather for a [digest](Self::send_digest). By default there is none.
    fn digest_interval(&self) -> Option<Duration> {
        None
    }

    /// Sends two or more notifications to one chat as one message.
    async fn send_digest(&self, _messages: &[Message]) -> Result<(), DeliveryError> {
        Err(DeliveryError::Permanent("this channel takes no digests".into()))
    }

    /// Puts a notification in the place of the message that had its topic before. By default it is sent anew.
    async fn replace(&self, message: &Message, _message_id: &str) -> Result<Sent, DeliveryError> {
        self.send(message).await
    }

    /// Whether [`send_file`](Self::send_file) works. If not, [`Message::text`] says where to find the files.
    fn takes_files(&self) -> bool {
        false
    }

    /// Sends one of the request's files, before its message. It has ten seconds, and four more for each MB.
    async fn send_file(&self, _message: &Message, _file: &File) -> Result<Sent, DeliveryError> {
        Err(DeliveryError::Permanent("this channel takes no files".into()))
    }

    /// How long to wait after `message` before the next one to the same chat.
    fn pause_after(&self, _message: &Message) -> Duration {
        Duration::ZERO
    }
}

/// A request on its way to one chat.
pub struct Message {
    pub(crate) chat: Chat,
    pub(crate) record: Record,
    /// Names the request within this chat, in buttons and commands.
    pub(crate) code: String,
    /// How many parts of a long request have been sent so far.
    pub(crate) parts_sent: usize,
    pub(crate) is_reminder: bool,
    pub(crate) files: SentFiles,
    pub(crate) page_url: Option<String>,
    /// The page at the public URL, or else at the address that the server listens on.
    pub(crate) link: Option<String>,
    pub(crate) words: Words,
}

impl Message {
    /// Where it goes, in the channel's own terms.
    pub fn address(&self) -> &str {
        &self.chat.address
    }

    /// Plain text, in which characters that hide or reorder text are spelt out.
    pub fn title(&self) -> String {
        visible(&self.record.row.content.title).into_owned()
    }

    /// The title, the message, the numbered choices, the values and the names of the files, in plain text as
    /// [`title`](Self::title) is.
    pub fn text(&self) -> String {
        let request = &self.record.row;
        let values = self.words.say(lines(request.entries().iter().map(Entry::line)));
        let (message, files) =
            (request.content.message.clone().unwrap_or_default(), self.file_list(usize::MAX));
        let link = self.page_url.clone().filter(|_| !files.is_empty()).unwrap_or_default();
        let sections =
            [request.content.title.clone(), message, request.content.numbered_choices(), values, files, link];
        let sections: Vec<_> = sections.into_iter().filter(|section| !section.is_empty()).collect();
        visible(&sections.join("\n\n")).into_owned()
    }

    /// The BCP 47 tag of the language that its reader gets: `en`, `ru` or `zh-CN`.
    pub fn language(&self) -> &'static str {
        self.words.language.tag()
    }

    /// The message that the files came with.
    pub(crate) fn carrier(&self) -> Phrase {
        if self.is_reminder { phrase!("with-first-message") } else { phrase!("with-this-message") }
    }

    /// Which files have been sent here and which have not, in names of at most `name_size` UTF-16 units.
    pub(crate) fn file_list(&self, name_size: usize) -> String {
        let list = |heading: Phrase, were_sent: bool| {
            let files = self.record.row.content.details.attachments.iter().enumerate();
            let files =
                files.filter(|(index, _)| (self.files.attachments.get(index) == Some(&true)) == were_sent);
            let names: Vec<_> = files
                .map(|(_, Exhibit { file, .. })| {
                    phrase!("file-and-size", name = cut(&file.name, name_size), size = size(file.size))
                })
                .collect();
            (!names.is_empty()).then(|| heading.with("files", listed(names)))
        };
        let lists = [
            list(phrase!("files-sent", carrier = self.carrier()), true),
            list(phrase!("files-not-sent"), false),
        ];
        self.words.say(lines(lists.into_iter().flatten()))
    }

    /// The path of the request's page in the web app, where a person can sign in and answer.
    pub fn page_path(&self) -> String {
        format!("/requests/{}", self.record.row.id)
    }

    /// The same as a whole URL, if there is a [public one](crate::Settings::public_url).
    pub fn page_url(&self) -> Option<&str> {
        self.page_url.as_deref()
    }

    pub fn is_reminder(&self) -> bool {
        self.is_reminder
    }

    /// The request as its agent sees it.
    pub fn request(&self) -> Request {
        self.record.clone().into_request()
    }
}

/// The service has taken a message. The default is one that cannot be edited.
#[derive(Debug, Default)]
pub struct Sent {
    pub(crate) message_id: Option<String>,
    /// The request is too long for one message, so `send` is called again for the next part.
    pub(crate) more_follows: bool,
}

impl Sent {
    /// The id must be unique within the chat. It comes back in [`Sender::edit`].
    pub fn with_id(message_id: impl Into<String>) -> Self {
        Self { message_id: Some(message_id.into()), more_follows: false }
    }
}

/// Why an attempt failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeliveryError {
    /// It may work later, and is tried again on a schedule.
    #[error("{cause}")]
    Transient { cause: Cause, retry_after: Option<Duration> },
    /// The service has asked us to slow down, as with a 429. The chat rests, and no attempt is used up.
    #[error("{cause}")]
    Throttled { cause: Cause, retry_after: Option<Duration> },
    /// Sending the same again cannot help.
    #[error("{0}")]
    Permanent(Cause),
    /// The destination takes nothing any more, and is disabled.
    #[error("{0}")]
    Gone(Cause),
    /// The chat is now at this address.
    #[error("the chat has a new address")]
    Moved(String),
}

impl DeliveryError {
    /// Foreign text in it is cut to one short line.
    pub(crate) fn cause(&self) -> Cause {
        let cause = match self {
            Self::Transient { cause, .. }
            | Self::Throttled { cause, .. }
            | Self::Permanent(cause)
            | Self::Gone(cause) => cause.clone(),
            Self::Moved(_) => phrase!("delivery-chat-moved").into(),
        };
        let english = excerpt(&cause.english, 300);
        if cause.phrase.is_text() || english != cause.english { english.into() } else { cause }
    }

    /// The pause that the service has asked for.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Transient { retry_after, .. } => *retry_after,
            Self::Throttled { retry_after, .. } => {
                Some(retry_after.unwrap_or_default().max(Duration::from_secs(1)))
            }
            _ => None,
        }
    }

    pub fn transient(cause: impl Into<Cause>) -> Self {
        Self::Transient { cause: cause.into(), retry_after: None }
    }
}
