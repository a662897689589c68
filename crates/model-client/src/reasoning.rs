//! Separates reasoning that a model writes between tags before its answer.

use crate::Request;

/// So many of the first tags are ones that a chat template may have opened already.
const OPENED_BY_TEMPLATES: usize = 3;
/// What opens and what closes it, in each model family's spelling.
const TAGS: [(&str, &str); 12] = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// Removes a leading block from text that arrives in pieces.
pub enum LeadingThought {
    /// After this much white space, what has come could still be the start of a tag.
    Undecided {
        held: String,
        spaces: usize,
    },
    Inside {
        block: String,
        close: &'static str,
    },
    SkippingSpace,
    Passing {
        had_thought: bool,
    },
}

impl LeadingThought {
    pub fn new(enabled: bool) -> Self {
        if enabled {
            Self::Undecided { held: String::new(), spaces: 0 }
        } else {
            Self::Passing { had_thought: true }
        }
    }

    /// The part of `piece` that is answer.
    pub fn push(&mut self, piece: &str) -> String {
        match self {
            Self::Passing { .. } => piece.to_owned(),
            Self::SkippingSpace if piece.trim_start().is_empty() => String::new(),
            Self::SkippingSpace => {
                *self = Self::Passing { had_thought: true };
                piece.trim_start().to_owned()
            }
            Self::Undecided { held, spaces } => {
                *held += piece;
                let start = held[*spaces..].trim_start();
                *spaces = held.len() - start.len();
                if let Some((thought, close)) =
                    TAGS.iter().find_map(|(open, close)| Some((start.strip_prefix(open)?.to_owned(), close)))
                {
                    *self = Self::Inside { block: String::new(), close };
                    return self.push(&thought);
                }
                if TAGS.iter().any(|(open, _)| open.starts_with(start)) {
                    return String::new();
                }
                let answer = std::mem::take(held);
                *self = Self::Passing { had_thought: false };
                answer
            }
            Self::Inside { block, close } => {
                let searched = block.floor_char_boundary(block.len().saturating_sub(close.len()));
                *block += piece;
                let Some(answer) = block[searched..].split_once(*close).map(|(_, answer)| answer.to_owned())
                else {
                    return String::new();
                };
                *self = Self::SkippingSpace;
                self.push(&answer)
            }
        }
    }

    /// What was held back and turned out to be answer.
    pub fn flush(&mut self) -> String {
        if let Self::Undecided { held, .. } = self { std::mem::take(held) } else { String::new() }
    }

    /// A block that was opened and never closed.
    pub fn unclosed(&mut self) -> Option<String> {
        if let Self::Inside { block, .. } = self { Some(std::mem::take(block)) } else { None }
    }

    /// Some chat templates open the block in the prompt, so only its closing tag is seen. A tag that the
    /// answer merely quotes is left alone.
    pub fn after_unopened<'t>(&self, text: &'t str, request: &Request) -> Option<&'t str> {
        if !matches!(self, Self::Passing { had_thought: false }) {
            return None;
        }
        TAGS[..OPENED_BY_TEMPLATES].iter().find_map(|(open, close)| {
            let (before, after) = text.split_once(close)?;
            let in_sentence = before.ends_with([' ', '"', '\'', '“']) && !after.starts_with('\n');
            let is_in_json = request.json.is_some() && before.trim_start().starts_with(['{', '`']);
            let is_given = request
                .conversation()
                .iter()
                .flat_map(crate::Message::texts)
                .any(|text| text.contains(close));
            let is_quoted = before.contains(open)
                || before.matches('`').count() % 2 == 1
                || in_sentence
                || is_in_json
                || is_given;
            (!is_quoted).then(|| after.trim_start())
        })
    }
}
