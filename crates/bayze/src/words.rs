//! The dashboard's text is made of phrases, which are worded in each reader's language. The messages are in `locales/`.

pub use languages::{Joint, Language, phrase};

languages::messages!(pub Messages);

pub type Phrase = languages::Phrase<Messages>;
pub type Words = languages::Words<Messages>;
