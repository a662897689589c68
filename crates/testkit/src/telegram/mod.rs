//! A fake Telegram or WWChat, and the people who use it. It enforces the documented limits and errors.

mod api;
mod files;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Served, Watched, World, text};

pub use self::files::SentFile;

pub const TOKEN: &str = "4242:fake-bot-secret";
const BOT_ID: i64 = 4242;

pub struct FakeBot {
    served: Served,
    pub state: Watched<State>,
}

#[derive(Debug, Default)]
pub struct State {
    /// WWChat has string ids, another URL and fewer fields, and here no edits.
    wwchat: bool,
    pub messages: Vec<Message>,
    pub files: Vec<SentFile>,
    /// Texts of `answerCallbackQuery`, by query id.
    pub alerts: HashMap<String, String>,
    pub faults: Vec<Fault>,
    /// Requests that Telegram would have refused. Dropping the fake asserts that there were none.
    pub violations: Vec<String>,
    /// How often a poll was ended by another.
    pub conflicts: usize,
    /// Messages to one chat that come closer than this get 429.
    pub chat_interval: Duration,
    pub throttled: usize,
    pub migrated: HashMap<i64, i64>,
    pub blocked: HashSet<i64>,
    /// Chats or topics that no longer exist, with what a message to them is told.
    pub gone: HashMap<i64, &'static str>,
    /// Withholds a group's commands unless they name the bot or reply to it.
    pub privacy_mode: bool,
    /// While one is set, updates cannot be polled.
    pub webhook: String,
    pub updates: Vec<Value>,
    pub next_update: i64,
    polls: u64,
    next_message: i64,
    presses: HashSet<String>,
}

/// A message from the bot.
#[derive(Clone, Debug)]
pub struct Message {
    pub chat: i64,
    pub thread: Option<i64>,
    pub id: i64,
    pub text: String,
    /// Labels and callback data.
    pub buttons: Vec<(String, String)>,
    /// The parts of `text` that are monospaced.
    pub code: Vec<String>,
    pub at: Instant,
    editable: bool,
}

/// Makes the next `times` calls of `method` fail, in `chat` or anywhere.
#[derive(Clone, Debug)]
pub struct Fault {
    pub method: &'static str,
    pub chat: Option<i64>,
    pub times: usize,
    pub failure: Failure,
}

#[derive(Clone, Debug)]
pub enum Failure {
    /// 429 asks for a pause of one second.
    Status(u16),
    Hang,
    /// The call has its effect, but its reply is lost.
    LostReply,
}

impl Message {
    pub fn data(&self, label: &str) -> &str {
        &self
            .buttons
            .iter()
            .find(|(known, _)| known == label)
            .unwrap_or_else(|| panic!("no {label} in {self:?}"))
            .1
    }

    /// The code for typed commands.
    pub fn reference(&self) -> &str {
        self.text.rsplit(' ').next().unwrap()
    }
}

impl State {
    fn id(&self, id: i64) -> Value {
        if self.wwchat { format!("id-{id}").into() } else { id.into() }
    }

    fn chat(&self, id: i64) -> Value {
        match id {
            0.. => json!({"id": self.id(id), "type": "private", "first_name": format!("User {id}")}),
            _ => json!({"id": self.id(id), "type": "supergroup", "title": format!("Group {}", -id)}),
        }
    }

    fn message_json(&self, message: &Message) -> Value {
        let from = json!({"id": self.id(BOT_ID), "is_bot": true});
        json!({"message_id": self.id(message.id), "chat": self.chat(message.chat), "from": from, "text": message.text})
    }

    pub fn push(&mut self, kind: &str, content: Value) {
        self.next_update += 1;
        self.updates.push(json!({"update_id": self.next_update, kind: content}));
    }
}

impl FakeBot {
    /// Also points `world` at it, with pacing off.
    pub async fn telegram(world: &mut World) -> Self {
        Self::start(world, "TELEGRAM").await
    }

    pub async fn wwchat(world: &mut World) -> Self {
        Self::start(world, "WWCHAT").await
    }

    async fn start(world: &mut World, name: &str) -> Self {
        let state = Watched::<State>::default();
        state.update(|state| (state.wwchat, state.next_update) = (name == "WWCHAT", 1000));
        let bot = Self { served: Served::start(api::routes(state.clone())).await, state };
        world.set(&format!("DECISIONPING_{name}_TOKEN"), TOKEN);
        world.set(&format!("MCPD_DECISIONPING__{name}__API_URL"), &bot.served.url);
        world.set(&format!("MCPD_DECISIONPING__{name}__CHAT_INTERVAL_MS"), "0");
        bot
    }

    pub fn url(&self) -> &str {
        &self.served.url
    }

    pub fn fail(&self, method: &'static str, chat: Option<i64>, times: usize, failure: Failure) {
        self.state.update(|state| state.faults.push(Fault { method, chat, times, failure }));
    }

    /// A person writes; `more` adds fields to the message. A positive `chat` is a private one.
    pub fn say_with(&self, chat: i64, user: i64, text: &str, more: Value) {
        self.state.update(|state| {
            if state.privacy_mode && chat < 0 && is_bare_command(text) && more.get("reply_to_message").is_none() {
                return;
            }
            state.next_message += 1;
            let from = json!({"id": state.id(user), "is_bot": false});
            let mut message = json!({"message_id": state.id(state.next_message), "chat": state.chat(chat), "from": from, "text": text});
            message.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            message.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            state.push(if more.get("edit_date").is_some() { "edited_message" } else { "message" }, message);
        });
    }

    pub fn say(&self, chat: i64, user: i64, text: &str) {
        self.say_with(chat, user, text, json!({}));
    }

    pub fn reply(&self, to: &Message, user: i64, text: &str) {
        self.reply_with(to, user, text, json!({}));
    }

    /// `more` adds fields to the message, and takes away those that it has as null.
    pub fn reply_with(&self, to: &Message, user: i64, text: &str, mut more: Value) {
        self.state.read(|state| match state.wwchat {
            true => more["reply_to_message_id"] = state.id(to.id),
            false => more["reply_to_message"] = state.message_json(to),
        });
        self.say_with(to.chat, user, text, more);
    }

    /// Says something, and returns the bot's next message in that chat.
    pub async fn converse(&self, chat: i64, user: i64, text: &str) -> String {
        let before = self.state.read(|state| state.next_message);
        self.say(chat, user, text);
        let is_response = |message: &&Message| {
            message.chat == chat && message.id > before && !message.text.contains(" · ref ")
        };
        self.state
            .until("a response", |state| Some(state.messages.iter().find(is_response)?.text.clone()))
            .await
    }

    /// Links `chat` and binds `user`, with a code from `chat link` and these `options`.
    pub async fn link(&self, world: &World, chat: i64, user: i64, options: &str) {
        let code = world.operate(&format!("chat link {options}")).await;
        let bot = if chat < 0 { "@fake_bot" } else { "" };
        crate::assert_says(
            self.converse(chat, user, &format!("/start{bot} {}", text(&code["code"]))).await,
            "Linked",
        );
    }

    /// Presses a button with any data, as a modified client could. Returns the query's id.
    pub fn send_press(&self, message: &Message, user: i64, data: &str) -> String {
        self.state.update(|state| {
            let id = format!("query-{}", state.presses.len());
            state.presses.insert(id.clone());
            let press = json!({"id": id, "from": {"id": state.id(user)}, "message": state.message_json(message), "data": data});
            state.push("callback_query", press);
            id
        })
    }

    /// Presses with this data, and returns what the person is shown.
    pub async fn press_data(&self, message: &Message, user: i64, data: &str) -> String {
        let id = self.send_press(message, user, data);
        self.state.until("the press to be answered", |state| state.alerts.get(&id).cloned()).await
    }

    pub async fn press(&self, message: &Message, user: i64, label: &str) -> String {
        self.press_data(message, user, message.data(label)).await
    }

    /// Waits for the first message in `chat` that contains `phrase`, as sent or as edited.
    pub async fn message(&self, chat: i64, phrase: &str) -> Message {
        self.state
            .until(phrase, |state| {
                state.messages.iter().find(|m| m.chat == chat && m.text.contains(phrase)).cloned()
            })
            .await
    }

    /// Waits until this very message contains `phrase`.
    pub async fn edited(&self, message: &Message, phrase: &str) -> Message {
        self.state
            .until(phrase, |state| {
                state.messages.iter().find(|m| m.id == message.id && m.text.contains(phrase)).cloned()
            })
            .await
    }

    pub fn messages_with(&self, phrase: &str) -> Vec<Message> {
        self.state.read(|state| {
            state.messages.iter().filter(|message| message.text.contains(phrase)).cloned().collect()
        })
    }
}

fn is_bare_command(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|word| word.starts_with('/') && !word.contains('@'))
}

impl Drop for FakeBot {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.state.read(|state| state.violations.clone()), Vec::<String>::new());
        }
    }
}
