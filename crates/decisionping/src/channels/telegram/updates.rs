//! Reading updates. Lenient, since WWChat's shapes are unconfirmed: what is not understood is passed over.

use serde_json::Value;

use crate::channels::Card;
use crate::channels::command::Command;
use crate::channels::conversation::{Incoming, RepliedTo};
use crate::directory::chats::Origin;
use crate::words::phrase;

/// What a person can send in place of text. Other messages without text are the service's own news.
const MEDIA: [&str; 17] = [
    "animation",
    "audio",
    "checklist",
    "contact",
    "dice",
    "document",
    "game",
    "location",
    "paid_media",
    "photo",
    "poll",
    "sticker",
    "story",
    "venue",
    "video",
    "video_note",
    "voice",
];

/// The bot, as `getMe` describes it.
pub struct Me {
    pub channel: &'static str,
    pub id: String,
    pub username: String,
}

/// Where the response to an update goes.
#[derive(Default)]
pub struct ReturnAddress {
    pub address: String,
    pub thread: String,
    pub is_private: bool,
    pub message_id: Option<String>,
    pub callback_id: Option<String>,
}

/// Telegram's ids are numbers and WWChat's are strings.
pub fn id(value: &Value) -> Option<String> {
    match value {
        Value::String(id) if !id.is_empty() && id.len() <= 200 => Some(id.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

pub fn message_id(message: &Value) -> Option<String> {
    id(&message["message_id"]).or_else(|| id(&message["id"]))
}

pub fn parse(update: &Value, me: &Me) -> Option<(Incoming, ReturnAddress)> {
    let back = |origin: &Origin, message| ReturnAddress {
        address: origin.address.clone(),
        thread: origin.thread.clone(),
        is_private: origin.is_private,
        message_id: message_id(message),
        callback_id: id(&update["callback_query"]["id"]),
    };
    if let Some(press) = update.get("callback_query").filter(|press| press.is_object()) {
        let message = if press["message"].is_object() { &press["message"] } else { press };
        let origin = origin(message, &press["from"], me)?;
        let (data, message_id) =
            (press["data"].as_str()?.to_owned(), message_id(&press["message"]).or(id(&press["message_id"])));
        let back = ReturnAddress { message_id: message_id.clone(), ..back(&origin, message) };
        return Some((Incoming::Press { origin, data, message_id }, back));
    }
    if let Some(change) = update.get("my_chat_member").filter(|change| change.is_object()) {
        let lost = match change["new_chat_member"]["status"].as_str()? {
            "kicked" | "left" => Some(phrase!("delivery-bot-removed").into()),
            _ => None,
        };
        return Some((
            Incoming::Membership { address: id(&change["chat"]["id"])?, lost },
            ReturnAddress::default(),
        ));
    }
    let is_edit = update["edited_message"].is_object();
    let message = &update[if is_edit { "edited_message" } else { "message" }];
    // An anonymous admin or a channel comes with a placeholder for a sender.
    let is_person = message["sender_chat"].is_null() && message["from"]["is_bot"] != true;
    let origin = origin(message, if is_person { &message["from"] } else { &Value::Null }, me)?;
    if let Some(to) = id(&message["migrate_to_chat_id"]) {
        return Some((Incoming::Moved { from: origin.address, to }, ReturnAddress::default()));
    }
    let (back, replied_to) = (back(&origin, message), replied_to(message, me));
    let text = match message["text"].as_str() {
        Some(text) => Some(addressed_to(text, &me.username)?),
        None => None,
    };
    let is_for_us = replied_to.as_ref().is_some_and(|message| message.is_ours)
        || text.as_deref().and_then(Command::parse).is_some();
    let why = match text {
        Some(_) if is_edit => phrase!("because-edited"),
        Some(_) if !message["forward_origin"].is_null() => {
            phrase!("because-forwarded")
        }
        Some(text) => return Some((Incoming::Text { origin, text, replied_to }, back)),
        None if !is_edit && MEDIA.iter().any(|kind| !message[kind].is_null()) => {
            phrase!("because-not-text")
        }
        None => return None,
    };
    Some((Incoming::Unusable { origin, why, is_for_us }, back))
}

fn origin(message: &Value, from: &Value, me: &Me) -> Option<Origin> {
    let (chat, sender) = (&message["chat"], id(&from["id"]));
    let language = from["language_code"].as_str().and_then(|tag| tag.parse().ok());
    let address = id(&chat["id"]).or_else(|| id(&message["chat_id"]))?;
    // A plain reply thread has a thread id too, but cannot be posted to.
    let thread =
        id(&message["message_thread_id"]).filter(|_| message["is_topic_message"] == true).unwrap_or_default();
    let name = ["title", "first_name", "username"]
        .into_iter()
        .find_map(|key| chat[key].as_str())
        .unwrap_or_default();
    let title = if thread.is_empty() { name.to_owned() } else { format!("{name}, topic {thread}") };
    let is_private =
        chat["type"].as_str().map_or(sender.as_ref() == Some(&address), |kind| kind == "private");
    Some(Origin { channel: me.channel, address, thread, title, is_private, sender, language })
}

/// Drops `@our_bot` from a command; a command for another bot is not for us.
fn addressed_to(text: &str, username: &str) -> Option<String> {
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    match word.split_once('@') {
        Some((command, bot))
            if command.strip_prefix('/').is_some_and(|name| name.chars().all(char::is_alphanumeric)) =>
        {
            bot.eq_ignore_ascii_case(username).then(|| format!("{command}{rest}"))
        }
        _ => Some(text.to_owned()),
    }
}

fn replied_to(message: &Value, me: &Me) -> Option<RepliedTo> {
    let original = &message["reply_to_message"];
    let message_id = message_id(original).or_else(|| id(&message["reply_to_message_id"]))?;
    let is_ours = id(&original["from"]["id"]).is_some_and(|author| author == me.id);
    Some(RepliedTo {
        message_id,
        is_ours,
        reference: original["text"].as_str().filter(|_| is_ours).and_then(Card::reference_in),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::channels::button::Button;

    fn read(message: Value) -> Option<Incoming> {
        let me = Me { channel: "telegram", id: "1".into(), username: "ourbot".into() };
        parse(&json!({"message": message}), &me).map(|(incoming, _)| incoming)
    }

    #[test]
    fn a_footer_counts_only_in_the_bots_own_message() {
        for (author, trusted) in [(1, true), (2, false)] {
            let original =
                json!({"message_id": 5, "from": {"id": author}, "text": "Pay?\nQuestion from x · ref abc"});
            let incoming = read(
                json!({"chat": {"id": 3}, "from": {"id": 3}, "text": "yes", "reply_to_message": original}),
            );
            let Some(Incoming::Text { replied_to: Some(replied_to), .. }) = incoming else {
                panic!("{incoming:?}")
            };
            assert_eq!(replied_to.reference.is_some(), trusted);
        }
    }

    #[test]
    fn commands_for_other_bots_are_passed_over_and_paths_stay_text() {
        assert_eq!(addressed_to("/start@OurBot x", "ourbot").unwrap(), "/start x");
        assert_eq!(addressed_to("/start@other x", "ourbot"), None);
        assert_eq!(addressed_to("/srv/app@2 it is", "ourbot").unwrap(), "/srv/app@2 it is");
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let key = "(chat|id|from|text|type|data|message|reply_to_message|message_id|sender_chat|migrate_to_chat_id)";
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            "[/@:]?(start|choose|c9|.){0,4}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 60, 8, move |inner| {
            prop::collection::vec((key, inner), 0..8).prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn nothing_is_read_without_a_chat(message in any_json(), text in "/?(choose |approve |c|.){0,5}:?.{0,3}") {
            let _ = (Command::parse(&text), Button::parse(&text), Card::reference_in(&text));
            if read(message.clone()).is_some() {
                prop_assert!(id(&message["chat"]["id"]).is_some());
            }
        }
    }
}
