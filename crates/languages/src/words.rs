//! Phrases in one reader's language, as templates want them.

use std::fmt;
use std::marker::PhantomData;

use crate::{Argument, Language, Messages, Phrase};

/// The messages of `M` in one language.
pub struct Words<M> {
    pub language: Language,
    messages: PhantomData<fn() -> M>,
}

/// A message that displays in its reader's language.
pub struct Worded<M> {
    phrase: Phrase<M>,
    language: Language,
}

impl<M: Messages> Words<M> {
    pub fn new(language: Language) -> Self {
        Self { language, messages: PhantomData }
    }

    /// The translation of the message `id`.
    pub fn t(&self, id: &'static str) -> Worded<M> {
        Worded { phrase: Phrase::new(id), language: self.language }
    }

    pub fn say(&self, phrase: impl Argument<M>) -> String {
        phrase.to_phrase().say(self.language)
    }
}

impl<M> Worded<M> {
    /// Gives the message one of its arguments.
    pub fn with(self, name: &'static str, value: impl Argument<M>) -> Self {
        Self { phrase: self.phrase.with(name, value), ..self }
    }
}

impl<M: Messages> fmt::Display for Worded<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.phrase.say(self.language))
    }
}

impl<M> Clone for Words<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Words<M> {}

impl<M> fmt::Debug for Words<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.language, f)
    }
}
