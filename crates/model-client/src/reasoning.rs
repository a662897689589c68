//! Separates reasoning that a model writes in `<think>` tags before its answer.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Removes a leading block from text that arrives in pieces.
pub enum LeadingThought {
    /// What has come could still be the start of a tag.
    Undecided(String),
    Inside(String),
    SkippingSpace,
    Passing {
        had_thought: bool,
    },
}

impl LeadingThought {
    pub fn new(enabled: bool) -> Self {
        if enabled { Self::Undecided(String::new()) } else { Self::Passing { had_thought: true } }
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
            Self::Undecided(held) => {
                *held += piece;
                if OPEN.starts_with(held.trim_start()) && held.trim_start() != OPEN {
                    return String::new();
                }
                let held = std::mem::take(held);
                let Some(thought) = held.trim_start().strip_prefix(OPEN) else {
                    *self = Self::Passing { had_thought: false };
                    return held;
                };
                *self = Self::Inside(String::new());
                self.push(thought)
            }
            Self::Inside(tail) => {
                *tail += piece;
                let Some(answer) = tail.split_once(CLOSE).map(|(_, answer)| answer.to_owned()) else {
                    tail.drain(..tail.floor_char_boundary(tail.len().saturating_sub(CLOSE.len())));
                    return String::new();
                };
                *self = Self::SkippingSpace;
                self.push(&answer)
            }
        }
    }

    /// What was held back and turned out to be answer.
    pub fn flush(&mut self) -> String {
        if let Self::Undecided(held) = self { std::mem::take(held) } else { String::new() }
    }

    /// Some chat templates open the block in the prompt, so only its closing tag is seen. A tag that the
    /// answer merely quotes is left alone.
    pub fn after_unopened<'t>(&self, text: &'t str) -> Option<&'t str> {
        let (before, after) =
            text.split_once(CLOSE).filter(|_| matches!(self, Self::Passing { had_thought: false }))?;
        let in_sentence = before.ends_with([' ', '"', '\'', '“']) && !after.starts_with('\n');
        let is_quoted = before.contains(OPEN) || before.matches('`').count() % 2 == 1 || in_sentence;
        (!is_quoted).then(|| after.trim_start())
    }
}
