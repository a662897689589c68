//! Something to say, as data: it can be stored, and worded later in any language.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use fluent_bundle::FluentValue;
use serde::{Deserialize, Serialize};

use crate::{Catalog, Language, Messages};

/// A message of `M` with its arguments, a list of phrases, or text that is the same in every language. It displays
/// in English.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Phrase<M> {
    part: Part,
    #[serde(skip)]
    messages: PhantomData<fn() -> M>,
}

/// Its JSON is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Number(i64),
    Message {
        id: Cow<'static, str>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        args: BTreeMap<Cow<'static, str>, Part>,
    },
    List {
        joint: Joint,
        items: Vec<Part>,
    },
}

/// What stands between the items of a list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Joint {
    Comma,
    Semicolon,
    Sentence,
    Space,
    Line,
}

/// `phrase!("id", name, count = list.len())` is the message with those arguments.
#[macro_export]
macro_rules! phrase {
    ($id:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::Phrase::new($id)$(.with(stringify!($name), &$crate::phrase!(@value $name $($value)?)))*
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

impl<M> Phrase<M> {
    pub fn new(id: &'static str) -> Self {
        Self::of(Part::Message { id: id.into(), args: BTreeMap::new() })
    }

    fn of(part: Part) -> Self {
        Self { part, messages: PhantomData }
    }

    /// Gives a message one of its arguments.
    pub fn with(mut self, name: &'static str, value: impl Argument<M>) -> Self {
        if let Part::Message { args, .. } = &mut self.part {
            args.insert(name.into(), value.to_phrase().part);
        }
        self
    }

    pub fn list(joint: Joint, items: impl IntoIterator<Item = impl Argument<M>>) -> Self {
        Self::of(Part::List { joint, items: items.into_iter().map(|item| item.to_phrase().part).collect() })
    }

    /// None unless it is a message.
    pub fn id(&self) -> Option<&str> {
        if let Part::Message { id, .. } = &self.part { Some(id) } else { None }
    }

    /// Whether it is the same in every language.
    pub fn is_text(&self) -> bool {
        matches!(self.part, Part::Text(_))
    }
}

impl<M: Messages> Phrase<M> {
    pub fn say(&self, language: Language) -> String {
        self.part.say(M::catalog(), language)
    }

    /// Whether the catalog has all of its messages. A newer release may have stored it.
    pub fn is_known(&self) -> bool {
        self.part.is_known(M::catalog())
    }
}

impl Part {
    fn say(&self, catalog: &Catalog, language: Language) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::List { joint, items } => {
                let items: Vec<_> = items.iter().map(|item| item.say(catalog, language)).collect();
                items.join(joint.spelling(language))
            }
            Self::Message { id, args } => {
                let value = |part: &Self| match part {
                    // As a number, it can choose a plural form.
                    Self::Number(number) => FluentValue::from(*number),
                    other => other.say(catalog, language).into(),
                };
                let args = args.iter().map(|(name, part)| (name.as_ref(), value(part))).collect();
                let said = catalog.format(language, id, &args);
                said.or_else(|| catalog.format(Language::English, id, &args))
                    .unwrap_or_else(|| id.to_string())
            }
        }
    }

    fn is_known(&self, catalog: &Catalog) -> bool {
        match self {
            Self::Text(_) | Self::Number(_) => true,
            Self::List { items, .. } => items.iter().all(|item| item.is_known(catalog)),
            Self::Message { id, args } => catalog.has(id) && args.values().all(|part| part.is_known(catalog)),
        }
    }
}

impl Joint {
    fn spelling(self, language: Language) -> &'static str {
        match (self, language) {
            (Self::Line, _) => "\n",
            (Self::Comma, Language::Chinese) => "、",
            (Self::Semicolon, Language::Chinese) => "；",
            (Self::Sentence, Language::Chinese) => "",
            (Self::Comma, _) => ", ",
            (Self::Semicolon, _) => "; ",
            (Self::Sentence | Self::Space, _) => " ",
        }
    }
}

/// What can stand in a phrase: text, which is never read as markup, a whole number, or another phrase.
pub trait Argument<M> {
    fn to_phrase(&self) -> Phrase<M>;
}

impl<M> Argument<M> for Phrase<M> {
    fn to_phrase(&self) -> Self {
        self.clone()
    }
}

impl<M> Argument<M> for str {
    fn to_phrase(&self) -> Phrase<M> {
        self.into()
    }
}

impl<M> Argument<M> for String {
    fn to_phrase(&self) -> Phrase<M> {
        self.as_str().into()
    }
}

impl<M, T: Argument<M> + ?Sized> Argument<M> for &T {
    fn to_phrase(&self) -> Phrase<M> {
        T::to_phrase(self)
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl<M> Argument<M> for $number {
            fn to_phrase(&self) -> Phrase<M> {
                Phrase::of(Part::Number(i64::try_from(*self).unwrap_or(i64::MAX)))
            }
        }
    )*};
}
numbers!(u16, u32, u64, usize);

impl<M> From<String> for Phrase<M> {
    fn from(text: String) -> Self {
        Self::of(Part::Text(text))
    }
}

impl<M> From<&str> for Phrase<M> {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<M> Default for Phrase<M> {
    fn default() -> Self {
        String::new().into()
    }
}

impl<M> Clone for Phrase<M> {
    fn clone(&self) -> Self {
        Self::of(self.part.clone())
    }
}

impl<M> PartialEq for Phrase<M> {
    fn eq(&self, other: &Self) -> bool {
        self.part == other.part
    }
}

impl<M> fmt::Debug for Phrase<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.part.fmt(f)
    }
}

impl<M: Messages> fmt::Display for Phrase<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.say(Language::English))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Sample;

    impl Messages for Sample {
        fn catalog() -> &'static Catalog {
            static CATALOG: Catalog = Catalog::new([
                "keys = { $who }: { $count } keys",
                "keys = { $who }: { $count } { $count ->\n [one] ключ\n [few] ключа\n *[many] ключей\n }",
                "keys = { $who }：{ $count } 个密钥",
            ]);
            &CATALOG
        }
    }

    #[test]
    fn a_stored_phrase_is_worded_with_its_plurals_and_its_text_stays_text() {
        let stored =
            r#"{"id":"keys","args":{"count":22,"who":{"joint":"comma","items":["{ $count }","1"]}}}"#;
        let who = Phrase::list(Joint::Comma, ["{ $count }", "1"]);
        let phrase: Phrase<Sample> = phrase!("keys", who, count = 22_u32);
        assert_eq!(serde_json::to_string(&phrase).unwrap(), stored);
        let read: Phrase<Sample> = serde_json::from_str(stored).unwrap();
        assert_eq!(
            Language::ALL.map(|language| read.say(language)),
            ["{ $count }, 1: 22 keys", "{ $count }, 1: 22 ключа", "{ $count }、1：22 个密钥"]
        );
        assert!(read.is_known() && !read.with("who", phrase!("newer")).is_known());
    }
}
