//! Measuring text.

/// Length in UTF-16 code units, which is what "chars" means in Bayze's configuration.
pub fn chars(text: &str) -> u64 {
    if text.is_ascii() { text.len() as u64 } else { text.encode_utf16().count() as u64 }
}
