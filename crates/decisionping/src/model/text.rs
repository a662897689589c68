//! Limits on text, counted in Unicode scalar values.

use super::{Problem, Result};
use crate::words::{Phrase, phrase};

const MAX_NAME: usize = 100;

fn box_name(field: &str) -> Phrase {
    phrase!("field-name", field)
}

pub fn at_most(field: &str, text: &str, limit: usize) -> Result<()> {
    let length = text.chars().count();
    if length > limit {
        return Err(Problem::invalid(phrase!("too-long", field = box_name(field), limit, length)));
    }
    if text.contains('\0') {
        return Err(Problem::invalid(phrase!("has-nul", field = box_name(field))));
    }
    Ok(())
}

pub fn required(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Problem::invalid(phrase!("must-not-be-empty", field = box_name(field))));
    }
    at_most(field, text, limit)
}

/// For what a person must be able to read.
pub fn readable(field: &str, text: &str, limit: usize) -> Result<()> {
    required(field, text, limit)?;
    required(field, &mcp_core::text::visible(text), usize::MAX)
}

/// Foreign text as a person should see it in a list, where it must not pass for two items.
pub fn one_line(text: &str) -> String {
    mcp_core::text::visible(text).replace('\n', "<U+000A>")
}

/// Blank text counts as none.
pub fn optional(field: &str, text: Option<String>, limit: usize) -> Result<Option<String>> {
    let text = text.filter(|text| !text.trim().is_empty());
    text.as_deref().map_or(Ok(()), |text| at_most(field, text, limit))?;
    Ok(text)
}

/// The name of a person, workspace, project or key: one trimmed line.
pub fn name(text: &str) -> Result<String> {
    required("name", text.trim(), MAX_NAME)?;
    if text.trim().contains(char::is_control) {
        return Err(Problem::invalid(phrase!("name-has-lines")));
    }
    if text.chars().all(|c| c.is_whitespace() || mcp_core::text::is_hidden(c)) {
        return Err(Problem::invalid(phrase!("name-is-invisible")));
    }
    Ok(text.trim().to_owned())
}

pub fn email(text: &str) -> Result<String> {
    let email = text.trim().to_lowercase();
    at_most("email", &email, 254)?;
    let has_both_parts =
        email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    if !has_both_parts || email.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Problem::invalid(phrase!("not-an-email")));
    }
    Ok(email)
}

/// Foreign text as a person should see it, in one line of at most `limit` UTF-16 units, which is what chats
/// count in.
pub fn excerpt(text: &str, limit: usize) -> String {
    cut(&mcp_core::text::visible(text.trim()).replace(['\n', '\t'], " "), limit)
}

/// At most `limit` UTF-16 units of `text`, and an ellipsis if there was more.
pub fn cut(text: &str, limit: usize) -> String {
    match overflow(text, limit) {
        Some(end) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Where the first character starts that does not fit into `limit` UTF-16 units.
pub fn overflow(text: &str, limit: usize) -> Option<usize> {
    let mut units = 0;
    text.char_indices().find_map(|(place, character)| {
        units += character.len_utf16();
        (units > limit).then_some(place)
    })
}

/// A size for people, such as `19.5 KB`.
pub fn size(bytes: u64) -> Phrase {
    let (kilo, mega) = ((bytes + 50) / 100, (bytes + 50_000) / 100_000);
    match bytes {
        0..1000 => phrase!("size-bytes", count = bytes),
        1000..999_950 => phrase!("size-kilobytes", whole = kilo / 10, tenths = kilo % 10),
        _ => phrase!("size-megabytes", whole = mega / 10, tenths = mega % 10),
    }
}
