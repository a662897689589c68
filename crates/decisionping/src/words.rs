//! What people read is made of phrases, which are worded in each reader's language. The messages are in `locales/`.

use std::fmt;

pub use languages::{Joint, Language, phrase};
use storage::{Cell, FromCell, Json};

languages::messages!(pub Messages);

pub type Phrase = languages::Phrase<Messages>;
pub type Words = languages::Words<Messages>;

/// Text, a number or a phrase.
pub trait Argument: languages::Argument<Messages> {}

impl<T: languages::Argument<Messages>> Argument for T {}

pub fn listed(items: impl IntoIterator<Item = impl Argument>) -> Phrase {
    Phrase::list(Joint::Comma, items)
}

pub fn lines(items: impl IntoIterator<Item = impl Argument>) -> Phrase {
    Phrase::list(Joint::Line, items)
}

pub fn sentences(items: impl IntoIterator<Item = impl Argument>) -> Phrase {
    Phrase::list(Joint::Sentence, items)
}

/// A stored phrase has two columns: its English, which programs and earlier releases read, and this.
pub fn as_data(phrase: &Phrase) -> Option<Json<&Phrase>> {
    (!phrase.is_text()).then_some(Json(phrase))
}

/// The English serves for a row that has no data, or whose messages this release lacks.
pub fn restored(english: &str, data: Option<&str>) -> Phrase {
    let phrase = data.and_then(|data| serde_json::from_str(data).ok());
    phrase.filter(Phrase::is_known).unwrap_or_else(|| english.into())
}

/// Why a message was not delivered. Make one from text, which must hold no secret: agents and admins read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub(crate) english: String,
    pub(crate) phrase: Phrase,
}

impl Cause {
    pub(crate) fn data(&self) -> Option<Json<&Phrase>> {
        as_data(&self.phrase)
    }
}

impl From<Phrase> for Cause {
    fn from(phrase: Phrase) -> Self {
        Self { english: phrase.to_string(), phrase }
    }
}

impl From<String> for Cause {
    fn from(text: String) -> Self {
        Phrase::from(text).into()
    }
}

impl From<&str> for Cause {
    fn from(text: &str) -> Self {
        Phrase::from(text).into()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.english)
    }
}

impl languages::Argument<Messages> for Cause {
    fn to_phrase(&self) -> Phrase {
        self.phrase.clone()
    }
}

/// From `COALESCE(data, '') || '\n' || english`.
impl FromCell for Cause {
    fn from_cell(cell: Cell) -> Option<Self> {
        let both = String::from_cell(cell)?;
        let (data, english) = both.split_once('\n')?;
        Some(Self { english: english.into(), phrase: restored(english, Some(data)) })
    }
}

/// A language as it is stored. One that this release does not speak counts as none.
pub fn stored_language(tag: Option<String>) -> Option<Language> {
    tag?.parse().ok()
}
