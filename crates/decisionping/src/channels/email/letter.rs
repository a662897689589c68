//! What an e-mail says, once for its plain part and its HTML part.

use askama::Template;
use mcp_core::text::visible;

use crate::channels::card;
use crate::delivery::Message;
use crate::model::markup;
use crate::model::text::{cut, excerpt};
use crate::requests::values::Entry;
use crate::words::{Argument, Phrase, Words, lines, phrase};

const MAX_SUBJECT: usize = 200;
/// Of each notification in a digest. Its page has the rest.
const MAX_DIGESTED_TEXT: usize = 2000;

#[derive(Template)]
#[template(path = "email.html")]
pub struct Letter {
    words: Words,
    pub(super) subject: String,
    paragraphs: Vec<Paragraph>,
    /// The part of its Message-ID before the `@`. None for a random one.
    pub(super) id: Option<String>,
    /// The same of the first message of its thread.
    pub(super) thread: Option<String>,
}

enum Paragraph {
    Heading(String),
    Text(String),
    Code(String),
    /// Our own words, set apart from an agent's.
    Note(String),
    Link {
        label: String,
        url: String,
    },
}

impl Letter {
    fn new(subject: impl Argument, words: Words) -> Self {
        let subject = excerpt(&words.say(subject), MAX_SUBJECT);
        Self { words, subject, paragraphs: Vec::new(), id: None, thread: None }
    }

    /// One sentence, a link, and what to know about that link.
    pub fn with_link(
        subject: Phrase,
        text: Phrase,
        (label, url): (Phrase, String),
        note: Phrase,
        words: Words,
    ) -> Self {
        let mut letter = Self::new(subject, words);
        letter.add(Paragraph::Text, text);
        letter.paragraphs.push(Paragraph::Link { label: words.say(label), url });
        letter.add(Paragraph::Note, note);
        letter
    }

    /// A question, a reminder or a notification.
    pub(super) fn about(message: &Message) -> Self {
        let (request, mut letter) = (&message.record.row, Self::new(message.title(), message.words));
        letter.add_start(message);
        for block in markup::blocks(&visible(request.content.message.as_deref().unwrap_or_default())) {
            letter.add(if block.is_code { Paragraph::Code } else { Paragraph::Text }, block.text);
        }
        letter.add(Paragraph::Text, request.content.numbered_choices());
        letter.add(Paragraph::Text, lines(request.entries().iter().map(Entry::line)));
        letter.add(Paragraph::Note, message.file_list(usize::MAX));
        letter.add(Paragraph::Note, card::status(request, message.words).unwrap_or_default());
        if request.is_pending() {
            letter.add_link(message, phrase!("open-to-answer"));
            letter.add(Paragraph::Note, phrase!("replies-answer-nothing"));
        } else {
            letter.add_link(message, phrase!("open-its-page"));
        }
        letter
    }

    pub(super) fn outcome_of(message: &Message) -> Self {
        let (request, mut letter) = (&message.record.row, Self::new(message.title(), message.words));
        letter.add(Paragraph::Heading, request.summary().unwrap_or_default());
        letter.add(Paragraph::Text, message.title());
        letter.add(Paragraph::Text, lines(request.entries().iter().map(Entry::line)));
        letter.add(Paragraph::Text, card::comments(request));
        letter.add(Paragraph::Note, card::source(message));
        letter.add_link(message, phrase!("open-its-page"));
        letter
    }

    pub(super) fn digest(messages: &[Message], words: Words) -> Self {
        let mut letter = Self::new(phrase!("digest-subject", count = messages.len()), words);
        for message in messages {
            letter.add_start(message);
            let text = message.record.row.content.message.as_deref().unwrap_or_default();
            letter.add(Paragraph::Text, cut(text, MAX_DIGESTED_TEXT));
            letter.add(Paragraph::Note, message.file_list(100));
            letter.add_link(message, phrase!("open-its-page"));
        }
        letter
    }

    pub(super) fn with_id(self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Mail programs want the subject to stay, or they start a new thread.
    pub(super) fn in_reply_to(self, first: &str) -> Self {
        Self { subject: format!("Re: {}", self.subject), thread: Some(first.into()), ..self }
    }

    pub(super) fn plain_text(&self) -> String {
        let plain = |paragraph: &Paragraph| match paragraph {
            Paragraph::Heading(text)
            | Paragraph::Text(text)
            | Paragraph::Code(text)
            | Paragraph::Note(text) => text.clone(),
            Paragraph::Link { label, url } => format!("{label}\n{url}"),
        };
        self.paragraphs.iter().map(plain).collect::<Vec<_>>().join("\n\n")
    }

    fn add(&mut self, kind: fn(String) -> Paragraph, text: impl Argument) {
        let text = self.words.say(text);
        if !text.trim().is_empty() {
            self.paragraphs.push(kind(visible(text.trim_matches('\n')).into_owned()));
        }
    }

    fn add_start(&mut self, message: &Message) {
        self.add(Paragraph::Heading, message.title());
        self.add(Paragraph::Note, card::source(message));
    }

    fn add_link(&mut self, message: &Message, label: Phrase) {
        let label = self.words.say(label);
        self.paragraphs.extend(message.link.clone().map(|url| Paragraph::Link { label, url }));
    }
}
