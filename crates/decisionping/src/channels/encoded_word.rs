//! RFC 2047, by which mail programs and ntfy decode what looks like `=?utf-8?b?...?=` in a subject.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// Keeps a word within 75 characters, and a header's first line within 78.
const MAX_BYTES: usize = 39;

/// Words that decode to `text`, if it would otherwise be decoded into something else.
pub fn protecting(mut text: &str) -> Option<Vec<String>> {
    text.contains("=?").then(|| {
        let mut words = Vec::new();
        while !text.is_empty() {
            let (start, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
            words.push(format!("=?utf-8?b?{}?=", BASE64_STANDARD.encode(start)));
            text = rest;
        }
        words
    })
}
