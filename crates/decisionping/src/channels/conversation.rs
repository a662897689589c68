//! What an update from a chat means, whichever channel it came through.

use std::sync::{Arc, Mutex};

use mcp_core::lock;
use mcp_core::text::visible;

use super::button::{Action, Button};
use super::card;
use super::command::{Command, Syntax};
use super::editing::Editing;
use crate::directory::chats::Origin;
use crate::model::Values;
use crate::model::text::excerpt;
use crate::model::{Error, Kind, Problem, Reply, Result};
use crate::outbox::messages::MessageRole;
use crate::requests::answers::Effect;
use crate::requests::chat_answers::{Addressed, ChatReply, MAX_PENDING_LISTED};
use crate::requests::chat_answers::{reference, split_reference};
use crate::services::Services;
use crate::words::{Cause, Language, Phrase, Words, lines, phrase};

#[derive(Clone, Debug, PartialEq)]
pub enum Incoming {
    Text {
        origin: Origin,
        text: String,
        replied_to: Option<RepliedTo>,
    },
    /// Something that cannot be an answer, such as a voice note.
    Unusable {
        origin: Origin,
        why: Phrase,
        /// It replies to the bot, mentions it, or is a command.
        is_for_us: bool,
    },
    Press {
        origin: Origin,
        data: String,
        message_id: Option<String>,
    },
    /// What a [`Response::Prompt`] asked for, from a form.
    Form {
        origin: Origin,
        data: String,
        text: String,
        values: Values,
    },
    /// `lost` says why the bot can no longer write there; none, that it can again.
    Membership {
        address: String,
        lost: Option<Cause>,
    },
    Moved {
        from: String,
        to: String,
    },
}

impl Incoming {
    fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Text { origin, .. }
            | Self::Unusable { origin, .. }
            | Self::Press { origin, .. }
            | Self::Form { origin, .. } => Some(origin),
            Self::Membership { .. } | Self::Moved { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RepliedTo {
    pub message_id: String,
    pub is_ours: bool,
    /// What the message says it is about, if the channel vouches that the bot wrote it.
    pub reference: Option<(String, MessageRole)>,
}

pub enum Response<Text = String> {
    Nothing,
    /// It was done; the edited message will show it too.
    Done(Text),
    /// The sender must see this.
    Tell(Text),
    /// Ask the sender for text.
    Prompt(Box<Addressed>, Button),
}

#[derive(Clone)]
pub struct Conversation {
    pub(super) services: Arc<Services>,
    pub(super) channel: &'static str,
    /// What was last reported; the outer `None` until something was.
    trouble: Arc<Mutex<Option<Option<Cause>>>>,
}

impl Conversation {
    pub fn new(services: Arc<Services>, channel: &'static str) -> Self {
        Self { services, channel, trouble: Arc::default() }
    }

    /// The language for a response to the update.
    pub async fn words_for(&self, incoming: &Incoming) -> Words {
        let Some(origin) = incoming.origin() else { return Words::new(Language::default()) };
        let language = self.services.directory.language_of_sender(origin).await;
        Words::new(language.ok().or(origin.language).unwrap_or_default())
    }

    /// Commits whatever the update does. It fails only if it should be tried again; handling an update
    /// twice does no harm.
    pub async fn handle(&self, incoming: Incoming, syntax: &Syntax, words: Words) -> Result<Response> {
        let shown = |text: Phrase| visible(&words.say(text)).into_owned();
        Ok(match self.act(incoming, syntax).await {
            Err(problem) if problem.error.is_transient() => return Err(problem),
            Err(problem) => Response::Tell(shown(problem.phrase)),
            Ok(Response::Tell(text)) => Response::Tell(shown(text)),
            Ok(Response::Done(text)) => Response::Done(shown(text)),
            Ok(Response::Prompt(about, button)) => Response::Prompt(about, button),
            Ok(Response::Nothing) => Response::Nothing,
        })
    }

    /// Whether this is the command that links a chat, with a code that still works.
    pub async fn would_link(&self, text: &str) -> bool {
        let Some(Command::Link(code)) = Command::parse(text) else { return false };
        self.services.directory.link_code_is_open(&code.to_lowercase()).await.unwrap_or(false)
    }

    pub async fn remember_prompt(&self, about: &Addressed, button: Button, message_id: String) {
        if let Err(error) = self
            .services
            .requests
            .remember_reason_prompt(
                about.chat.id,
                message_id,
                about.request.id,
                split_reference(&button.code).0.to_owned(),
            )
            .await
        {
            tracing::warn!(%error, "cannot record a prompt");
        }
    }

    /// Publishes the bot's health if it has changed. Returns whether it was healthy before.
    pub async fn report(&self, trouble: Option<Cause>) -> bool {
        let before = lock(&self.trouble).replace(trouble.clone());
        if before.as_ref() != Some(&trouble) {
            if let Some(trouble) = &trouble {
                tracing::warn!(channel = self.channel, %trouble, "cannot listen to the bot; will keep trying");
            }
            if self.services.outbox.report_trouble(self.channel, trouble).await.is_err() {
                *lock(&self.trouble) = None;
            }
        }
        before == Some(None)
    }

    async fn act(&self, incoming: Incoming, syntax: &Syntax) -> Result<Response<Phrase>> {
        let button =
            |data: &str| Button::parse(data).ok_or_else(|| Problem::invalid(phrase!("unknown-button")));
        match incoming {
            Incoming::Text { origin, text, replied_to } => self.read(origin, text, replied_to, syntax).await,
            Incoming::Unusable { origin, why, is_for_us } if is_for_us || origin.is_private => {
                Ok(Response::Tell(phrase!("answered-nothing-because", why, command = syntax.typed("help"))))
            }
            Incoming::Unusable { .. } => Ok(Response::Nothing),
            Incoming::Press { origin, data, message_id } => {
                self.press(origin, button(&data)?, message_id).await
            }
            Incoming::Form { origin, data, text, values } => {
                let Button { action, code } = button(&data)?;
                let reply = match action {
                    Action::RejectWithReason => Reply::Reject(Some(text)),
                    Action::Edit => Reply::ApproveWith(values, Some(text)),
                    _ => Reply::Write(text),
                };
                self.answer(origin, code, ChatReply::Plain(reply), None).await
            }
            Incoming::Membership { address, lost } => self
                .services
                .deliveries
                .set_reachable(self.channel, address, lost)
                .await
                .map(|()| Response::Nothing),
            Incoming::Moved { from, to } => {
                self.services.deliveries.move_chat(self.channel, from, to).await.map(|()| Response::Nothing)
            }
        }
    }

    async fn press(
        &self,
        origin: Origin,
        button: Button,
        message_id: Option<String>,
    ) -> Result<Response<Phrase>> {
        let reply = match button.action {
            Action::Approve => ChatReply::Plain(Reply::Approve(None)),
            Action::Reject => ChatReply::Plain(Reply::Reject(None)),
            Action::Choose(index) => ChatReply::Choose(index, None),
            Action::RejectWithReason | Action::Write | Action::Edit => {
                let about = self.services.requests.addressed(&origin, &button.code).await?;
                let current = self.services.requests.record(about.request.id).await?.row;
                current.must_be_answerable_by(about.person)?;
                return Ok(match current.summary().filter(|_| !current.is_pending()) {
                    Some(outcome) => Response::Tell(outcome),
                    None => {
                        // The form shows the values as they are now, whatever the message did.
                        let code = reference(split_reference(&button.code).0, &about.request);
                        Response::Prompt(about.into(), Button { code, ..button })
                    }
                });
            }
        };
        self.answer(origin, button.code, reply, message_id).await
    }

    /// Text binds to a request by what it replies to or by the code that it names, never by order.
    async fn read(
        &self,
        origin: Origin,
        text: String,
        replied_to: Option<RepliedTo>,
        syntax: &Syntax,
    ) -> Result<Response<Phrase>> {
        let is_for_us = origin.is_private || replied_to.as_ref().is_some_and(|message| message.is_ours);
        let about = match replied_to {
            Some(RepliedTo { reference: None, message_id, .. }) => {
                self.services.requests.bot_message(&origin, &message_id).await?
            }
            replied_to => replied_to.and_then(|message| message.reference),
        };
        let (code, reply) = match (Command::parse(&text), about) {
            (Some(Command::Link(code)), _) => {
                return self.services.deliveries.link_chat(origin, &code).await.map(Response::Tell);
            }
            (Some(Command::Pending), _) => {
                return self.list_pending(&origin, syntax).await.map(Response::Tell);
            }
            (Some(Command::Comments(Some(code))), _) | (Some(Command::Comments(None)), Some((code, _))) => {
                let comments =
                    card::comments(&self.services.requests.addressed(&origin, &code).await?.request);
                let is_empty = comments.to_string().is_empty();
                return Ok(Response::Tell(if is_empty { phrase!("no-comments") } else { comments }));
            }
            (Some(Command::Values { code: Some(code), changes }), _)
            | (Some(Command::Values { code: None, changes }), Some((code, _))) => {
                let request = self.services.requests.addressed(&origin, &code).await?.request;
                return Editing { conversation: self, origin, request, syntax, reference: code }
                    .set(&changes)
                    .await;
            }
            (Some(Command::Answer { code: Some(code), reply }), _) => (code, reply),
            // The message may have been edited since it was read, so its revision does not count.
            (Some(Command::Answer { code: None, reply }), Some((code, _))) => {
                (split_reference(&code).0.to_owned(), reply)
            }
            (Some(_), _) => return Ok(Response::Tell(Command::help(syntax))),
            (None, Some((code, MessageRole::ReasonPrompt))) => {
                (code, ChatReply::Plain(Reply::Reject(Some(text))))
            }
            (None, Some((code, _))) => return self.write(origin, code, text, syntax).await,
            (None, None) if is_for_us => {
                let hint = phrase!("answered-nothing", command = syntax.typed("pending"));
                return Ok(Response::Tell(hint));
            }
            (None, None) => return Ok(Response::Nothing),
        };
        if let ChatReply::Plain(Reply::Approve(comment)) = &reply {
            let request = self.services.requests.addressed(&origin, &code).await?.request;
            if request.is_pending() && !request.content.details.fields.is_empty() {
                return Editing { conversation: self, origin, request, syntax, reference: code }
                    .approve(comment.clone())
                    .await;
            }
        }
        self.answer(origin, code, reply, None).await
    }

    /// Words in reply to a question. Where they cannot be its answer, they may be meant as a comment.
    async fn write(
        &self,
        origin: Origin,
        code: String,
        text: String,
        syntax: &Syntax,
    ) -> Result<Response<Phrase>> {
        let request = self.services.requests.addressed(&origin, &code).await?.request;
        if request.is_pending() && !request.content.details.fields.is_empty() {
            return Editing { conversation: self, origin, request, syntax, reference: code }.set(&text).await;
        }
        let command = match request.content.kind {
            Kind::Confirmation => format!("{} {code}", syntax.typed("approve")).into(),
            _ => phrase!("choose-number", command = syntax.typed("choose"), code),
        };
        match self.answer(origin, code, ChatReply::Plain(Reply::Write(text)), None).await {
            Err(Problem { error: Error::Invalid(_), phrase: cause })
                if request.is_pending() && !request.takes_text() =>
            {
                Ok(Response::Tell(phrase!("words-not-passed-on", cause, command)))
            }
            outcome => outcome,
        }
    }

    pub(super) async fn answer(
        &self,
        origin: Origin,
        code: String,
        reply: ChatReply,
        pressed: Option<String>,
    ) -> Result<Response<Phrase>> {
        let answered = self.services.requests.answer_in_chat(origin, code, reply, pressed).await?;
        Ok(match answered.effect {
            Effect::Settled | Effect::Counted => Response::Done(answered.describe()),
            Effect::Edited | Effect::AlreadyCounted | Effect::AlreadySettled | Effect::TooLate => {
                Response::Tell(answered.describe())
            }
        })
    }

    async fn list_pending(&self, origin: &Origin, syntax: &Syntax) -> Result<Phrase> {
        let pending = self.services.requests.pending_in_chat(origin).await?;
        if pending.is_empty() {
            return Ok(phrase!("nothing-pending"));
        }
        let listed = pending.iter().take(MAX_PENDING_LISTED).map(|(code, title, workspace, project)| {
            format!("{code}: {} ({}/{})", excerpt(title, 80), excerpt(workspace, 30), excerpt(project, 40))
                .into()
        });
        let more = (pending.len() > MAX_PENDING_LISTED).then(|| phrase!("more-in-the-inbox"));
        Ok(phrase!("pending-list", requests = lines(listed.chain(more)), command = syntax.typed("help")))
    }
}
