//! The languages, and choosing among them.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    #[default]
    English,
    Russian,
    /// In simplified characters.
    Chinese,
}

#[derive(Debug, thiserror::Error)]
#[error("the language must be en, ru or zh-CN")]
pub struct UnknownLanguage;

impl Language {
    pub const ALL: [Self; 3] = [Self::English, Self::Russian, Self::Chinese];

    /// As in BCP 47. It is stored.
    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Russian => "ru",
            Self::Chinese => "zh-CN",
        }
    }

    /// What its speakers call it.
    pub fn own_name(self) -> &'static str {
        match self {
            Self::English => "English",
            Self::Russian => "Русский",
            Self::Chinese => "简体中文",
        }
    }

    /// The one that an `Accept-Language` header wants most, if it wants any.
    pub fn accepted_by(header: &str) -> Option<Self> {
        let weigh = |item: &str| {
            let (tag, parameter) = item.split_once(';').unwrap_or((item, "q=1"));
            let weight: f32 = parameter.split_once('=')?.1.trim().parse().ok()?;
            Some((tag.parse().ok()?, weight)).filter(|_| weight > 0.0)
        };
        let wanted = header.split(',').filter_map(weigh);
        wanted.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(language, _)| language)
    }

    /// In UTC. `clock` is the time of day as `strftime` takes it.
    pub fn moment(self, at: Timestamp, clock: &str) -> String {
        let date = match self {
            Self::English => "%Y-%m-%d",
            Self::Russian => "%d.%m.%Y",
            Self::Chinese => "%Y年%-m月%-d日",
        };
        format!("{} {} UTC", at.strftime(date), at.strftime(clock))
    }
}

/// A tag's region and script are ignored, so `ru-BY` is Russian.
impl FromStr for Language {
    type Err = UnknownLanguage;

    fn from_str(tag: &str) -> Result<Self, UnknownLanguage> {
        let primary = |tag: &str| tag.trim().split(['-', '_']).next().map(str::to_ascii_lowercase);
        Self::ALL.into_iter().find(|known| primary(known.tag()) == primary(tag)).ok_or(UnknownLanguage)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.tag())
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{self, Chinese, English, Russian};

    #[test]
    fn a_browser_gets_the_language_that_it_wants_most() {
        for (header, wanted) in [
            ("ru-RU,ru;q=0.9,en;q=0.8", Some(Russian)),
            ("de, en;q=0.3, ZH-Hans ; q=0.7", Some(Chinese)),
            ("en-GB,ru", Some(English)),
            ("ru;q=0, de, *", None),
            ("ru;q=NaN,rus,;,", None),
        ] {
            assert_eq!(Language::accepted_by(header), wanted, "{header}");
        }
    }
}
