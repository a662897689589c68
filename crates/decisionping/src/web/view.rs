//! Small things that many pages need.

use askama::Template;
use askama::filters::Safe;
use jiff::Timestamp;
use mcp_core::http::Site;
use mcp_core::text::visible;
use web_ui::Page;

use crate::model::{Error, Result};

/// Shows a secret, the one time that it can be.
#[derive(Template)]
#[template(path = "secret.html")]
pub struct SecretPage<'a> {
    pub heading: &'a str,
    pub explanation: &'a str,
    pub secret: &'a str,
    pub snippets: Vec<super::snippets::Snippet>,
    pub onward: String,
    pub onward_label: &'a str,
}

pub fn bare_page(site: &Site, title: &str) -> Page {
    Page::new("DecisionPing", visible(title), site.path("/assets"))
}

/// In UTC, until the browser's script shows it in local time.
pub fn time(at: &Timestamp) -> Safe<String> {
    Safe(format!(r#"<time datetime="{at}">{}</time>"#, at.strftime("%Y-%m-%d %H:%M UTC")))
}

pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
}

/// A form field that may be left blank.
pub fn optional<T: std::str::FromStr<Err = Error>>(text: &str) -> Result<Option<T>> {
    (!text.trim().is_empty()).then(|| text.parse()).transpose()
}

/// A whole number from a form; blank is none.
pub fn number(label: &str, text: &str) -> Result<Option<u32>> {
    let parsed = (!text.trim().is_empty()).then(|| text.trim().parse()).transpose();
    parsed.map_err(|_| Error::invalid(format!("{label} must be a whole number.")))
}
