//! What a form shows: what is stored, what was typed into it, and what came of sending it.

use std::sync::atomic::{AtomicBool, Ordering};

use askama::Template;
use askama::filters::Safe;
use serde::{Deserialize, Serialize};

use super::escape::exact;
use super::visitor::Visitor;
use crate::directory::tokens::random_text;

/// The field that holds a form's values as they were when its page was made.
const SEEN: &str = "seen";

/// A form's names and values. A name can repeat.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// Adds `name` once for each of `values`.
    pub fn with(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.0.extend(values.into_iter().map(|value| (name.to_owned(), value.to_string())));
        self
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(known, _)| known == name).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    /// Empty if there is none.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// What the form showed before anything was typed.
    pub fn seen(&self) -> Option<Self> {
        self.get(SEEN).map(|seen| Self::parse(seen.as_bytes()))
    }

    fn encode(&self) -> String {
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    /// Whatever the order, and with a blank value the same as none.
    fn agrees_on(&self, other: &Self, name: &str) -> bool {
        let [ours, theirs] = [self, other].map(|fields| {
            fields
                .all(name)
                .into_iter()
                .filter(|value| !value.is_empty())
                .collect::<std::collections::BTreeSet<_>>()
        });
        ours == theirs
    }
}

/// What came of a form. It is shown at that form, or else at the top of the page.
#[derive(Default, Serialize, Deserialize, Template)]
#[template(path = "notice.html")]
pub struct Notice {
    /// The path of the page that shows it.
    pub page: String,
    /// The path that the form is sent to.
    pub form: String,
    pub text: String,
    pub warnings: Vec<String>,
    /// What was typed, if it was refused.
    pub refused: Option<Fields>,
    #[serde(skip)]
    pub is_shown: AtomicBool,
}

impl Notice {
    /// Its HTML, the first time that this is called.
    pub fn show_once(&self) -> String {
        if self.is_shown.swap(true, Ordering::Relaxed) {
            String::new()
        } else {
            self.render().unwrap_or_default()
        }
    }
}

/// One form of a page.
pub struct FormView<'a> {
    v: &'a Visitor,
    pub action: String,
    stored: Option<Fields>,
    notice: Option<&'a Notice>,
}

impl Visitor {
    /// The form that is sent to `path`.
    pub fn form(&self, path: impl AsRef<str>) -> FormView<'_> {
        let notice = self.notice.as_deref().filter(|notice| notice.form == path.as_ref());
        FormView { v: self, action: self.site.path(path.as_ref()), stored: None, notice }
    }

    /// The fields that every form carries: whose it is, and what tells a second sending from a new one.
    pub fn form_fields(&self) -> Safe<String> {
        Safe(hidden_field("csrf", &self.csrf) + &hidden_field("once", &random_text(16)))
    }
}

impl FormView<'_> {
    /// Fills the form in. It is then refused if these values change before it is sent.
    pub fn showing(self, stored: Fields) -> Self {
        Self { stored: Some(stored), ..self }
    }

    pub fn hidden(&self) -> Safe<String> {
        let seen =
            self.stored.as_ref().map(|stored| hidden_field(SEEN, &stored.encode())).unwrap_or_default();
        Safe(self.v.form_fields().0 + &seen)
    }

    pub fn notice(&self) -> Safe<String> {
        Safe(self.notice.map(Notice::show_once).unwrap_or_default())
    }

    pub fn value(&self, name: &str) -> Safe<String> {
        exact(self.source(name).map_or("", |fields| fields.text(name)))
    }

    pub fn has(&self, name: &str, value: impl ToString) -> bool {
        self.source(name).is_some_and(|fields| fields.all(name).contains(&value.to_string().as_str()))
    }

    /// A refused form keeps what its sender changed, and has the rest as it is stored now. So sending it
    /// again undoes nobody else's change.
    fn source(&self, name: &str) -> Option<&Fields> {
        let typed = self.notice.and_then(|notice| notice.refused.as_ref());
        typed
            .filter(|typed| typed.seen().is_none_or(|seen| !seen.agrees_on(typed, name)))
            .or(self.stored.as_ref())
    }
}

fn hidden_field(name: &str, value: &str) -> String {
    format!(r#"<input type="hidden" name="{name}" value="{}">"#, exact(value).0)
}
