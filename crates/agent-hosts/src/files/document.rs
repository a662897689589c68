//! One settings file, as a JSON value that a host's code edits.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use mcp_core::config::read_text;
use serde_json::{Map, Value};

use super::{json, toml};
use crate::Error;

pub type Object = Map<String, Value>;

/// What a host accepts in a file. A file that its host would refuse is refused here too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    JsonWithComments,
    /// Comments and trailing commas.
    Jsonc,
    Toml,
}

pub struct Document {
    path: PathBuf,
    format: Format,
    text: String,
    original: Object,
    edited: Object,
}

impl Document {
    /// A file that does not exist is empty.
    pub(super) fn read(path: PathBuf, format: Format) -> Result<Self, Error> {
        match read_text(&path) {
            Ok(text) => Self::parse(path, format, text),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::parse(path, format, String::new()),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    pub(super) fn parse(path: PathBuf, format: Format, text: String) -> Result<Self, Error> {
        let parsed = if format == Format::Toml { toml::parse(&text) } else { json::parse(&text, format) };
        match parsed {
            Ok(original) => Ok(Self { path, format, text, edited: original.clone(), original }),
            Err(reason) => Err(Error::Parse { path, reason }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        rest.iter().try_fold(self.edited.get(*first)?, |value, key| value.get(key))
    }

    /// The object at `keys`, which is created if it is missing or null.
    pub fn object(&mut self, keys: &[&str]) -> Result<&mut Object, Error> {
        let expected = if self.format == Format::Toml { "a table" } else { "an object" };
        let mut object = &mut self.edited;
        for (depth, key) in keys.iter().enumerate() {
            let wrong = || Error::Shape { path: self.path.clone(), key: keys[..=depth].join("."), expected };
            object = value_or(object, key, Object::new().into()).as_object_mut().ok_or_else(wrong)?;
        }
        Ok(object)
    }

    /// Makes `wanted` the only items of a list for which `is_ours` holds. Other items keep their places.
    pub fn set_items(
        &mut self,
        keys: &[&str],
        wanted: &[Value],
        is_ours: impl Fn(&Value) -> bool,
    ) -> Result<(), Error> {
        let Some((key, parents)) = keys.split_last() else { return Ok(()) };
        if wanted.is_empty() && !self.get(keys).is_some_and(Value::is_array) {
            return Ok(());
        }
        let wrong = Error::Shape { path: self.path.clone(), key: keys.join("."), expected: "a list" };
        let items =
            value_or(self.object(parents)?, key, Value::Array(Vec::new())).as_array_mut().ok_or(wrong)?;
        items.retain(|item| wanted.contains(item) || !is_ours(item));
        for item in wanted {
            if !items.contains(item) {
                items.push(item.clone());
            }
        }
        Ok(())
    }

    pub(super) fn is_changed(&self) -> bool {
        self.edited != self.original
    }

    /// The file's text with the edits applied, parsed once more so that a broken file is never written.
    pub(super) fn render(&self) -> Result<String, Error> {
        let rendered = match self.format {
            Format::Toml => toml::render(&self.text, &self.original, &self.edited),
            format => json::render(&self.text, format, &self.original, &self.edited),
        };
        let text = rendered.map_err(|reason| Error::Parse { path: self.path.clone(), reason })?;
        Ok(Self::parse(self.path.clone(), self.format, text)?.text)
    }
}

fn value_or<'a>(object: &'a mut Object, key: &str, empty: Value) -> &'a mut Value {
    let value = object.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = empty;
    }
    value
}

/// Whether removing items from `old` and appending others gives `new`, and if so the items to append.
/// Writers edit such a list item by item, which keeps the comments on its other items.
pub(super) fn appended<'a>(old: &[Value], new: &'a [Value]) -> Option<&'a [Value]> {
    let kept: Vec<Value> = old.iter().filter(|item| new.contains(item)).cloned().collect();
    new.strip_prefix(kept.as_slice())
}
