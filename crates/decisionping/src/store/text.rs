//! Limits on text, counted in Unicode scalar values.

use crate::Error;
use crate::error::Result;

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

/// Foreign text as one short line; an ellipsis shows that it was cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let shown: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}
