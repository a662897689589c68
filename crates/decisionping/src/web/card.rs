//! One request, as the inbox and its own page show it.

use askama::Template;
use serde_json::Value;

use super::answering::VALUE;
use super::attachments::{self, Part};
use super::forms::{Fields, FormView};
use super::prose::Prose;
use super::visitor::Visitor;
use crate::files::{Exhibit, Viewer};

use crate::model::{FieldKind, Kind, text};
use crate::requests::record::RequestRow;
use crate::requests::values::Entry;

/// A longer text is folded.
const SHORT_FILE_BYTES: u64 = 1000;
const OPEN_FILES: usize = 2;
/// What one line of a box shows on a narrow phone.
const BOX_CHARACTERS: usize = 25;

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    pub v: &'a Visitor,
    pub request: &'a RequestRow,
    /// The query of the inbox page that an answer leads back to.
    pub position: String,
    /// The start of each file, where it has been read. Otherwise the script fetches it.
    pub parts: Vec<Option<Part>>,
}

struct Shown<'c> {
    exhibit: &'c Exhibit,
    path: String,
    part: Option<&'c Part>,
    is_open: bool,
}

impl Card<'_> {
    fn form(&self) -> FormView<'_> {
        let form = self.v.form(format!("/requests/{}/answer", self.request.id));
        let values = self.request.entries().into_iter().map(|entry| (input_name(&entry), entry.typed()));
        if self.request.content.details.fields.is_empty() {
            form
        } else {
            form.showing(Fields(values.collect()))
        }
    }

    fn files(&self) -> Vec<Shown<'_>> {
        let mut opened = 0;
        let files = self.request.content.details.attachments.iter().enumerate().map(|(index, exhibit)| {
            let part = self.parts.get(index).and_then(Option::as_ref);
            let is_short =
                exhibit.viewer == Viewer::Image || (part.is_some() && exhibit.file.size <= SHORT_FILE_BYTES);
            opened += usize::from(is_short);
            Shown {
                exhibit,
                path: attachments::path(self.v, self.request.id, index),
                part,
                is_open: is_short && opened <= OPEN_FILES,
            }
        });
        files.collect()
    }

    /// For the script, which keeps a form in step with them.
    fn values_json(&self) -> String {
        self.request
            .entries()
            .iter()
            .map(|entry| (input_name(entry), entry.typed()))
            .collect::<Value>()
            .to_string()
    }
}

fn input_name(entry: &Entry<'_>) -> String {
    format!("{VALUE}{}", entry.field.id)
}

/// Enough to show all of the value on a phone, in a browser that does not fit the box to it.
fn rows(entry: &Entry<'_>) -> usize {
    entry.typed().split('\n').map(|line| 1 + line.chars().count() / BOX_CHARACTERS).sum()
}

fn has_long_options(entry: &Entry<'_>) -> bool {
    entry.field.options.iter().any(|option| option.chars().count() > BOX_CHARACTERS)
}
