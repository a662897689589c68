//! A request's own text in a chat, and its parts if it is too long for one message.

use std::ops::Range;

use mcp_core::text::visible;

use crate::delivery::{MESSAGE_FILE, Message};
use crate::model::markup::{self, Block};
use crate::model::text::{cut, excerpt, overflow, size};
use crate::words::phrase;

/// How much of a message that has gone as a file is shown too, in UTF-16 units.
const PREVIEW: usize = 1000;

/// What a channel's messages can hold.
#[derive(Clone, Copy)]
pub struct Layout {
    /// For the body, the files and the values, in UTF-16 units.
    pub part_size: usize,
    /// Whether it has monospaced blocks. If not, fences stay in the text.
    pub shows_code: bool,
}

#[derive(Debug, Default)]
pub struct Body {
    pub text: String,
    /// The monospaced parts of `text`, in order.
    pub code: Vec<Range<usize>>,
}

impl Body {
    /// The title, the message and the choices, in parts of at most `part_size`. The last has the title too.
    pub fn parts(message: &Message, Layout { part_size, shows_code }: Layout) -> Vec<Self> {
        let (content, mut whole) = (&message.record.row.content, Self::default());
        let text = visible(content.message.as_deref().unwrap_or_default());
        let is_folded = message.files.message == Some(true);
        let shown = if is_folded { cut(&text, PREVIEW) } else { text.to_string() };
        whole.paragraph(&message.title());
        if !shown.is_empty() {
            whole.text.push_str("\n\n");
            let blocks = if shows_code {
                markup::blocks(&shown)
            } else {
                vec![Block { text: &shown, is_code: false }]
            };
            blocks.iter().for_each(|block| whole.push(block));
        }
        if is_folded {
            whole.paragraph(&message.words.say(phrase!(
                "only-the-start",
                size = size(text.len() as u64),
                message_file = MESSAGE_FILE,
                carrier = message.carrier()
            )));
        }
        whole.paragraph(&content.numbered_choices());
        if overflow(&whole.text, part_size).is_none() {
            return vec![whole];
        }
        let title = excerpt(&content.title, 400);
        let (texts, mut start) = (split(&whole.text, part_size - title.encode_utf16().count() - 2), 0);
        let parts = texts.iter().enumerate().map(|(index, text)| {
            let mut part = Self::default();
            if index + 1 == texts.len() {
                part.text = format!("{title}\n\n");
            }
            whole.blocks_in(start..start + text.len()).iter().for_each(|block| part.push(block));
            start += text.len();
            part
        });
        parts.collect()
    }

    pub fn paragraph(&mut self, text: &str) {
        if !self.text.is_empty() && !text.is_empty() {
            self.text.push_str(if self.text.ends_with('\n') { "\n" } else { "\n\n" });
        }
        self.text.push_str(text);
    }

    /// They add up to the text.
    pub fn blocks(&self) -> Vec<Block<'_>> {
        self.blocks_in(0..self.text.len())
    }

    fn blocks_in(&self, range: Range<usize>) -> Vec<Block<'_>> {
        let edges = self
            .code
            .iter()
            .flat_map(|code| [code.start, code.end])
            .map(|edge| edge.clamp(range.start, range.end));
        let edges: Vec<_> = [range.start].into_iter().chain(edges).chain([range.end]).collect();
        let blocks = edges
            .windows(2)
            .enumerate()
            .map(|(index, edge)| Block { text: &self.text[edge[0]..edge[1]], is_code: index % 2 == 1 });
        blocks.filter(|block| !block.text.is_empty()).collect()
    }

    fn push(&mut self, block: &Block<'_>) {
        let start = self.text.len();
        self.text.push_str(block.text);
        self.code.extend(block.is_code.then_some(start..self.text.len()));
    }
}

/// Parts of at most `size` UTF-16 units that add up to `text`, cut after a line where one ends late enough.
pub fn split(mut text: &str, size: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        let Some(limit) = overflow(text, size) else {
            parts.push(text);
            return parts;
        };
        let line_end = text[..limit].rfind('\n').map(|newline| newline + 1).filter(|end| *end > limit / 2);
        let (part, rest) = text.split_at(line_end.unwrap_or(limit));
        parts.push(part);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(testkit::seeded(128))]

        #[test]
        fn parts_fit_and_add_up(text in "[a\n я中😀]{0,200}", size in 2..40usize) {
            let parts = super::split(&text, size);
            prop_assert!(parts.iter().all(|part| part.encode_utf16().count() <= size));
            prop_assert_eq!(parts.concat(), text);
        }
    }
}
