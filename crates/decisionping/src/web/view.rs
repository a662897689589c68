//! Small things that many pages need.

use askama::Template;
use mcp_core::http::Site;
use mcp_core::text::visible;
use web_ui::Page;

use crate::model::{Problem, RequestId, Result};
use crate::words::{Argument, Phrase, Words, phrase};

/// Shows a secret, the one time that it can be.
#[derive(Template)]
#[template(path = "secret.html")]
pub struct SecretPage<'a> {
    pub words: Words,
    pub heading: Phrase,
    pub explanation: Phrase,
    pub secret: &'a str,
    pub snippets: Vec<super::snippets::Snippet>,
    pub onward: String,
    pub onward_label: Phrase,
}

impl<'a> SecretPage<'a> {
    pub fn new(heading: Phrase, explanation: Phrase, secret: &'a str, onward: String, words: Words) -> Self {
        Self {
            words,
            heading,
            explanation,
            secret,
            snippets: Vec::new(),
            onward,
            onward_label: phrase!("done"),
        }
    }
}

pub fn bare_page(site: &Site, title: impl Argument, words: Words) -> Page {
    let page = Page::new("DecisionPing", visible(&words.say(title)), site.path("/assets"));
    page.language(words.language).manifest(site.path("/assets/manifest.webmanifest"))
}

/// The id in a page's path.
pub fn request_id(text: &str) -> Result<RequestId> {
    text.parse().map_err(|_| Problem::no_such("request"))
}

pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
}

/// A form field that may be left blank.
pub fn optional<T: std::str::FromStr<Err: Into<Problem>>>(text: &str) -> Result<Option<T>> {
    (!text.trim().is_empty()).then(|| text.parse().map_err(Into::into)).transpose()
}

/// A whole number from a form; blank is none.
pub fn number(label: Phrase, text: &str) -> Result<Option<u32>> {
    let parsed = (!text.trim().is_empty()).then(|| text.trim().parse()).transpose();
    parsed.map_err(|_| Problem::invalid(phrase!("not-a-whole-number", label)))
}
