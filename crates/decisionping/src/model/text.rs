//! Limits on text, counted in Unicode scalar values.

use super::{Error, Result};

const MAX_NAME: usize = 100;

pub fn at_most(field: &str, text: &str, limit: usize) -> Result<()> {
    let length = text.chars().count();
    if length > limit {
        return Err(Error::invalid(format!("{field}: must have at most {limit} characters, not {length}")));
    }
    if text.contains('\0') {
        return Err(Error::invalid(format!("{field}: must not contain NUL characters")));
    }
    Ok(())
}

pub fn required(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{field}: must not be empty")));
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
        return Err(Error::invalid("name: must be one line"));
    }
    if text.chars().all(|c| c.is_whitespace() || mcp_core::text::is_hidden(c)) {
        return Err(Error::invalid("name: must have a character that can be seen"));
    }
    Ok(text.trim().to_owned())
}

pub fn email(text: &str) -> Result<String> {
    let email = text.trim().to_lowercase();
    at_most("email", &email, 254)?;
    let has_both_parts =
        email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    if !has_both_parts || email.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Error::invalid("email: must be an e-mail address"));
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
pub fn size(bytes: u64) -> String {
    match bytes {
        1 => "1 byte".into(),
        0 | 2..1000 => format!("{bytes} bytes"),
        1000..999_950 => format!("{:.1} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
