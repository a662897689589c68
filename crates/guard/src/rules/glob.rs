//! A glob that costs nothing until it is first tried.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet};

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub ignores_case: bool,
    /// `*` does not cross a `/`, and `**` does.
    pub has_folders: bool,
}

/// The hook is a new process for each call, and most rules are never tried in it.
pub struct Glob {
    parsed: globset::Glob,
    style: Style,
    compiled: OnceLock<Option<GlobSet>>,
}

impl Glob {
    pub fn new(text: &str, style: Style) -> Result<Self, String> {
        let mut builder = GlobBuilder::new(text);
        builder
            .case_insensitive(style.ignores_case)
            .literal_separator(style.has_folders)
            .backslash_escape(true)
            .empty_alternates(true);
        let parsed = builder.build().map_err(|error| error.kind().to_string())?;
        Ok(Self { parsed, style, compiled: OnceLock::new() })
    }

    pub fn text(&self) -> &str {
        self.parsed.glob()
    }

    /// What all its matches start with.
    pub fn prefix(&self) -> &str {
        self.text().split(SPECIAL).next().unwrap_or_default()
    }

    pub fn is_literal(&self) -> bool {
        self.prefix() == self.text()
    }

    pub fn matches(&self, text: &str) -> bool {
        let prefix = self.prefix().as_bytes();
        let is_same = |start: &[u8]| {
            if self.style.ignores_case { start.eq_ignore_ascii_case(prefix) } else { start == prefix }
        };
        if !text.as_bytes().get(..prefix.len()).is_some_and(is_same) {
            return false;
        }
        if self.is_literal() {
            return text.len() == prefix.len();
        }
        let compiled = self.compiled.get_or_init(|| GlobSet::new([&self.parsed]).ok());
        compiled.as_ref().is_some_and(|glob| glob.is_match(text))
    }
}
