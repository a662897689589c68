//! The body of the fuzz target `chat_updates`.

use super::button::Button;
use super::command::Command;
use super::conversation::Incoming;
use super::{slack, telegram};

/// Reads the input as each service's update, down to its command or button.
pub fn fuzz(input: &[u8]) {
    let Ok(update) = serde_json::from_slice(input) else { return };
    let me = telegram::updates::Me { channel: "telegram", id: "4242".into(), username: "fake_bot".into() };
    let of_telegram = telegram::updates::parse(&update, &me).map(|(incoming, _)| incoming);
    for incoming in
        of_telegram.into_iter().chain(slack::updates::parse(&update).map(|(incoming, _)| incoming))
    {
        match incoming {
            Incoming::Text { text, .. } => drop(Command::parse(&text)),
            Incoming::Press { data, .. } | Incoming::Form { data, .. } => {
                let button = Button::parse(&data);
                assert_eq!(button.as_ref().and_then(|button| Button::parse(&button.to_string())), button);
            }
            _ => {}
        }
    }
}
