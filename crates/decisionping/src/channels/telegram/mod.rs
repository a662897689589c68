//! Telegram, and WWChat as a dialect of it. Messages are plain text, so nothing needs escaping.

mod api;
mod polling;
pub(super) mod updates;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mcp_core::CancellationToken;
use reqwest::multipart::{Form, Part};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use self::api::Api;
use self::updates::Me;
use super::body::{Body, Layout};
use super::button::Action;
use super::command::Syntax;
use super::{Bot, Card, Channel, Conversation, LinkHelp, Listener};
use crate::delivery::{DeliveryError, Message, Sender, Sent};
use crate::directory::chats::Chat;
use crate::files::{File, Viewer};
use crate::model::Problem;
use crate::settings::{BotSettings, Settings};
use crate::words::phrase;

/// Leaves room, in 4,096 units, for the status and the footer.
const PART_SIZE: usize = 2900;
const MAX_MESSAGE: usize = 4096;
const MAX_ENTITIES: usize = 100;
const MAX_PHOTO_BYTES: u64 = 10_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Telegram,
    WwChat,
}

impl Dialect {
    pub fn token_variable(self) -> &'static str {
        match self {
            Self::Telegram => "DECISIONPING_TELEGRAM_TOKEN",
            Self::WwChat => "DECISIONPING_WWCHAT_TOKEN",
        }
    }

    fn settings(self, settings: &Settings) -> &BotSettings {
        match self {
            Self::Telegram => &settings.telegram,
            Self::WwChat => &settings.wwchat,
        }
    }

    fn layout(self) -> Layout {
        Layout { part_size: PART_SIZE, shows_code: self == Self::Telegram }
    }

    fn id(self, id: &str) -> Value {
        id.parse::<i64>().ok().filter(|_| self == Self::Telegram).map_or_else(|| id.into(), Value::from)
    }

    /// In a group, privacy mode may withhold a command that does not name the bot.
    fn syntax(self, bot: &str, is_private: bool) -> Syntax {
        let is_needed = self == Self::Telegram && !is_private && !bot.is_empty();
        Syntax { prefix: "/", addressee: is_needed.then(|| bot.to_owned()) }
    }

    /// The parameters of `sendMessage`.
    fn message(self, address: &str, thread: &str, text: &str, reply_to: Option<&str>) -> Value {
        let mut message = json!({"chat_id": self.id(address), "text": text});
        if self == Self::Telegram {
            // Telegram would fetch an agent's links to preview them.
            message["link_preview_options"] = json!({"is_disabled": true});
        }
        if !thread.is_empty() {
            message["message_thread_id"] = self.id(thread);
        }
        match (self, reply_to) {
            (_, None) => {}
            (Self::WwChat, Some(id)) => message["reply_to_message_id"] = id.into(),
            (Self::Telegram, Some(id)) => {
                message["reply_parameters"] =
                    json!({"message_id": self.id(id), "allow_sending_without_reply": true});
            }
        }
        message
    }
}

/// The bot, if it has a token.
pub fn configured(dialect: Dialect, settings: &Settings) -> Result<Option<Channel>, Problem> {
    let token =
        dialect.settings(settings).token.clone().or_else(|| settings.secrets.get(dialect.token_variable()));
    token.map(|token| Telegram::new(dialect, token, settings).map(Channel::bot)).transpose()
}

pub struct Telegram {
    api: Arc<Api>,
    interval: Duration,
    username: OnceCell<String>,
}

impl Telegram {
    pub fn new(dialect: Dialect, token: SecretString, settings: &Settings) -> Result<Self, Problem> {
        // The token becomes part of a URL's path.
        if !token.expose_secret().chars().all(|c| c.is_ascii_alphanumeric() || ":_-.=+~".contains(c)) {
            return Err(Problem::invalid(format!(
                "{} holds characters that no bot token has.",
                dialect.token_variable()
            )));
        }
        let bot = dialect.settings(settings);
        let default_origin = match dialect {
            Dialect::Telegram => "https://api.telegram.org",
            Dialect::WwChat => "https://api.wwchat.org",
        };
        let api = Api::new(dialect, bot.api_url.as_deref().unwrap_or(default_origin), token);
        Ok(Self {
            api: api.into(),
            interval: Duration::from_millis(bot.chat_interval_ms),
            username: OnceCell::new(),
        })
    }

    async fn me(&self) -> Result<Me, DeliveryError> {
        let me = self.api.call("getMe", json!({})).await?;
        let username = me["username"].as_str().unwrap_or_default().to_owned();
        Ok(Me { channel: self.channel(), id: updates::id(&me["id"]).unwrap_or_default(), username })
    }

    async fn syntax_in(&self, chat: &Chat) -> Result<Syntax, DeliveryError> {
        if chat.person_id.is_some() || self.api.dialect == Dialect::WwChat {
            return Ok(self.api.dialect.syntax("", true));
        }
        Ok(self.api.dialect.syntax(self.username.get_or_try_init(|| self.bot_name()).await?, false))
    }

    /// The parameters of `sendMessage`.
    async fn render(&self, chat: &Chat, thread: &str, card: &Card) -> Result<Value, DeliveryError> {
        let (code, syntax) = (&card.code, self.syntax_in(chat).await?);
        // Telegram drops a press that no bot fetches within 150 s, but keeps a message for a day.
        let first = card.buttons.first().filter(|(_, button)| button.action != Action::Reject);
        let by_command = first.map(|(_, button)| match button.action {
            Action::Approve => {
                phrase!(
                    "or-send-approve-or-reject",
                    approve = syntax.typed("approve"),
                    code,
                    reject = syntax.typed("reject")
                )
            }
            _ => phrase!("or-send-number", command = syntax.typed("choose"), code),
        });
        let in_words = phrase!("reply-to-answer", command = syntax.typed("answer"), code);
        let by_reply = card.first_field.as_ref().map(|id| phrase!("reply-to-change", id));
        let (mut hints, mut room) = (card.omissions(&syntax), MAX_MESSAGE - 2);
        hints.extend(
            [by_reply, by_command, card.takes_text.then_some(in_words)]
                .into_iter()
                .flatten()
                .map(|hint| card.words.say(hint)),
        );
        let mut fits = |line: &String| {
            let left = room.checked_sub(line.encode_utf16().count() + 1);
            room = left.unwrap_or(room);
            left.is_some()
        };
        // The hints get the room that the rest has left.
        let above: Vec<_> = card.status.iter().chain(&card.link).collect();
        above.iter().copied().chain([&card.body.text, &card.footer]).for_each(|line| _ = fits(line));
        hints.retain(fits);
        let below: Vec<&str> =
            above.into_iter().chain(&hints).chain([&card.footer]).map(String::as_str).collect();
        let mut message = self.api.dialect.message(
            &chat.address,
            thread,
            &format!("{}\n\n{}", card.body.text, below.join("\n")),
            None,
        );
        if !card.body.code.is_empty() {
            message["entities"] = entities(&card.body);
        }
        Ok(message)
    }

    async fn post(&self, chat: &Chat, card: &Card) -> Result<Sent, DeliveryError> {
        let mut message = self.render(chat, &chat.thread, card).await?;
        if !card.buttons.is_empty() {
            message["reply_markup"] = keyboard(card);
        }
        let sent = self.api.call("sendMessage", message).await?;
        // It was sent, and its buttons and code work even if the reply names no id.
        Ok(card.sent(updates::message_id(&sent).unwrap_or_else(|| format!("unknown-{}", card.code))))
    }

    async fn edit_card(&self, chat: &Chat, card: &Card, message_id: &str) -> Result<(), DeliveryError> {
        let mut edit = self.render(chat, "", card).await?;
        edit["message_id"] = self.api.dialect.id(message_id);
        edit["reply_markup"] = keyboard(card);
        match self.api.call("editMessageText", edit).await {
            Err(DeliveryError::Permanent(cause)) if cause.english.contains("not modified") => Ok(()),
            edited => edited.map(drop),
        }
    }
}

fn entities(body: &Body) -> Value {
    let units = |text: &str| text.encode_utf16().count();
    let entity = |code: &Range<usize>| json!({"type": "pre", "offset": units(&body.text[..code.start]), "length": units(&body.text[code.clone()])});
    body.code.iter().take(MAX_ENTITIES).map(entity).collect()
}

fn keyboard(card: &Card) -> Value {
    let mut rows = Vec::<Vec<Value>>::new();
    for (label, button) in &card.buttons {
        let key = json!({"text": label, "callback_data": button.to_string()});
        match rows.last_mut() {
            Some(row) if button.action == Action::Reject => row.push(key),
            _ => rows.push(vec![key]),
        }
    }
    json!({"inline_keyboard": rows})
}

#[async_trait]
impl Sender for Telegram {
    fn channel(&self) -> &'static str {
        match self.api.dialect {
            Dialect::Telegram => "telegram",
            Dialect::WwChat => "wwchat",
        }
    }

    async fn send(&self, outgoing: &Message) -> Result<Sent, DeliveryError> {
        self.post(&outgoing.chat, &Card::next(outgoing, self.api.dialect.layout())).await
    }

    async fn edit(&self, outgoing: &Message, message_id: &str) -> Result<(), DeliveryError> {
        let dialect = self.api.dialect;
        let (chat, card) = (&outgoing.chat, &Card::last(outgoing, dialect.layout()));
        match self.edit_card(chat, card, message_id).await {
            Err(DeliveryError::Permanent(_) | DeliveryError::Gone(_)) if dialect == Dialect::WwChat => {
                // The old buttons cannot approve changed values, so those need a new card.
                if card.first_field.is_some() {
                    return self.post(chat, card).await.map(drop);
                }
                let news = format!("{}\n\n{}", card.title, card.status.as_deref().unwrap_or_default());
                self.api.call("sendMessage", dialect.message(&chat.address, "", &news, None)).await.map(drop)
            }
            edited => edited,
        }
    }

    async fn replace(&self, outgoing: &Message, message_id: &str) -> Result<Sent, DeliveryError> {
        let card = Card::next(outgoing, self.api.dialect.layout());
        card.replace(message_id, self.edit_card(&outgoing.chat, &card, message_id), self.send(outgoing)).await
    }

    /// WWChat's methods for files are unconfirmed.
    fn takes_files(&self) -> bool {
        self.api.dialect == Dialect::Telegram
    }

    async fn send_file(&self, outgoing: &Message, file: &File) -> Result<Sent, DeliveryError> {
        let (chat, about) = (&outgoing.chat, file.description());
        let upload = async |method, name: &'static str| {
            let content = Part::stream_with_length(reqwest::Body::wrap_stream(file.content()), about.size)
                .file_name(about.name.clone());
            // Only the question itself makes the phone ring.
            let form = Form::new()
                .text("chat_id", chat.address.clone())
                .text("caption", Card::caption(outgoing))
                .text("disable_notification", "true");
            let form = if chat.thread.is_empty() {
                form
            } else {
                form.text("message_thread_id", chat.thread.clone())
            };
            let sent = self.api.upload(method, form.part(name, content)).await?;
            Ok(updates::message_id(&sent).map(Sent::with_id).unwrap_or_default())
        };
        if file.exhibit.viewer == Viewer::Image && about.size <= MAX_PHOTO_BYTES {
            match upload("sendPhoto", "photo").await {
                // As for a screenshot of a whole page, which is too tall.
                Err(DeliveryError::Permanent(_)) => {}
                sent => return sent,
            }
        }
        upload("sendDocument", "document").await
    }

    fn pause_after(&self, message: &Message) -> Duration {
        if message.chat.person_id.is_some() { self.interval } else { self.interval * 3 }
    }
}

#[async_trait]
impl Bot for Telegram {
    fn token_variables(&self) -> Vec<&'static str> {
        vec![self.api.dialect.token_variable()]
    }

    async fn bot_name(&self) -> Result<String, DeliveryError> {
        Ok(self.me().await?.username)
    }

    async fn check(&self) -> Result<String, DeliveryError> {
        let bot = self.bot_name().await?;
        if self.api.dialect == Dialect::Telegram {
            let webhook = self.api.call("getWebhookInfo", json!({})).await?;
            // Its URL may be a secret, so it is not quoted.
            if webhook["url"].as_str().is_some_and(|url| !url.is_empty()) {
                return Err(DeliveryError::Permanent(format!(
                    "@{bot} has a webhook set, so its answers go to another program. Remove it with the Bot API's deleteWebhook, or use another bot"
                ).into()));
            }
        }
        Ok(bot)
    }

    fn link_help(&self, bot: &str, code: &str) -> LinkHelp {
        let links = (self.api.dialect == Dialect::Telegram && !bot.is_empty()).then(|| {
            (format!("https://t.me/{bot}?start={code}"), format!("https://t.me/{bot}?startgroup={code}"))
        });
        let in_group =
            links.is_some().then(|| format!("{} {code}", self.api.dialect.syntax(bot, false).typed("start")));
        LinkHelp { command: format!("/start {code}"), in_group, links }
    }
}

#[async_trait]
impl Listener for Telegram {
    async fn listen(
        &self,
        conversation: &Conversation,
        stop: &CancellationToken,
    ) -> Result<(), DeliveryError> {
        let Some(me) = stop.run_until_cancelled(self.me()).await else { return Ok(()) };
        polling::run(&self.api, &me?, conversation, stop).await
    }
}
