//! A conversation as every format needs it: each call beside its result, with ids that this server takes.

use crate::tools::{Original, original, portable_id};
use crate::{Endpoint, Image, Message, Part, ToolCall};

pub enum Entry<'m> {
    User(&'m [Part]),
    Assistant(Answer<'m>),
}

pub struct Answer<'m> {
    pub text: &'m str,
    pub calls: Vec<Exchange<'m>>,
    /// The turn as this very model wrote it.
    pub original: Option<&'m Original>,
}

pub struct Exchange<'m> {
    /// The id that this vendor gave it, if that is known.
    pub own_id: Option<&'m str>,
    pub id: String,
    pub call: &'m ToolCall,
    pub result: &'m [Part],
}

impl Exchange<'_> {
    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.result.iter().filter_map(Part::image)
    }
}

/// A result that answers no call of the turn before it is passed on as the user's words.
pub fn history<'m>(messages: &'m [Message], endpoint: &Endpoint, model: &str) -> Vec<Entry<'m>> {
    let mut entries = Vec::new();
    for message in messages {
        match message {
            Message::User(parts) => entries.push(Entry::User(parts)),
            Message::Assistant { text, calls } => {
                let original = original(calls, endpoint, model);
                let exchange = |(index, call): (usize, &'m ToolCall)| {
                    let own_id = original
                        .map(|original| original.calls[index].id.as_str())
                        .filter(|id| !id.is_empty());
                    Exchange {
                        own_id,
                        id: own_id.map_or_else(|| portable_id(&call.id), Into::into),
                        call,
                        result: &[],
                    }
                };
                let calls = calls.iter().enumerate().map(exchange).collect();
                entries.push(Entry::Assistant(Answer { text, calls, original }));
            }
            Message::Tool { call_id, parts } => {
                let asked = entries.iter_mut().rev().find_map(|entry| match entry {
                    Entry::Assistant(answer) => Some(&mut answer.calls),
                    Entry::User(_) => None,
                });
                let is_open =
                    |exchange: &&mut Exchange<'_>| exchange.call.id == *call_id && exchange.result.is_empty();
                match asked.into_iter().flatten().find(is_open) {
                    Some(exchange) => exchange.result = parts,
                    None => entries.push(Entry::User(parts)),
                }
            }
        }
    }
    entries
}
