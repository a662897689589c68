//! How text gets into a page.

use std::fmt::{self, Write};

use askama::filters::{Escaper, Html, Safe};
use mcp_core::text::visible;

/// The escaper of every template (see `askama.toml`), so that none can forget to show hidden characters.
#[derive(Clone, Copy)]
pub struct Visible;

impl Escaper for Visible {
    fn write_escaped_str<W: Write>(&self, page: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(page, &visible(text))
    }
}

/// For a form's value, which has to come back as it went.
pub fn exact(text: &str) -> Safe<String> {
    let mut escaped = String::new();
    let _ = Html.write_escaped_str(&mut escaped, text);
    Safe(escaped)
}
