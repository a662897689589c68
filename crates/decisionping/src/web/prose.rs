//! An agent's message on a page: with fenced blocks and links, and folded if it is long.

use askama::Template;
use mcp_core::text::visible;

use crate::model::markup;
use crate::model::text::{self, cut};
use crate::words::{Words, phrase};

/// About what fits on a phone's screen together with the title and the buttons.
const MAX_LINES: usize = 20;
const MAX_CHARACTERS: usize = 800;

#[derive(Template)]
#[template(path = "prose.html")]
pub struct Prose {
    text: String,
    words: Words,
}

impl Prose {
    pub fn new(message: &str, words: &Words) -> Self {
        Self { text: visible(message).into_owned(), words: *words }
    }

    /// The start, if it is too long to be shown whole. It has no links, since it may end inside one.
    fn preview(&self) -> Option<String> {
        let is_long =
            self.text.lines().count() > MAX_LINES || text::overflow(&self.text, MAX_CHARACTERS).is_some();
        let lines = || {
            markup::blocks(&self.text)
                .into_iter()
                .flat_map(|block| block.text.lines())
                .take(4)
                .collect::<Vec<_>>()
        };
        is_long.then(|| format!("{}…", cut(lines().join("\n").trim_end(), 200).trim_end_matches('…')))
    }

    fn size(&self) -> String {
        self.words.say(phrase!(
            "size-and-lines",
            size = text::size(self.text.len() as u64),
            count = self.text.lines().count()
        ))
    }
}
