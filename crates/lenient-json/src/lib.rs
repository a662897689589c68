//! JSON as real programs send it.

use serde_json::Value;

const ESCAPE_LENGTH: usize = br"\u0000".len();

/// Parses `bytes`, passing over a BOM. Half of a surrogate pair, which JavaScript leaves when it cuts a
/// string inside an emoji, becomes U+FFFD.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| serde_json::from_slice(&repair(bytes)))
}

fn repair(bytes: &[u8]) -> Vec<u8> {
    let mut json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).to_vec();
    for at in lone_surrogates(&json) {
        json[at..at + ESCAPE_LENGTH].copy_from_slice(br"\ufffd");
    }
    json
}

/// Where each `\uXXXX` starts that is half of a surrogate pair, without its other half.
pub fn lone_surrogates(json: &[u8]) -> Vec<usize> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < json.len() {
        at += match (escaped_unit(json, at), escaped_unit(json, at + ESCAPE_LENGTH)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE_LENGTH,
            (Some(0xd800..0xe000), _) => {
                found.push(at);
                ESCAPE_LENGTH
            }
            // Any other escape, which may be of a backslash.
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
    found
}

/// The UTF-16 unit of a `\uXXXX` that starts at `at`.
fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..)?.strip_prefix(br"\u")?.get(..4)?;
    u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

/// The most values that a message from outside may hold. Parsed, each takes about 70 bytes.
pub const MAX_VALUES: usize = 50_000;

/// Whether `json` has more than [`MAX_VALUES`], found without building any.
pub fn has_too_many_values(json: &[u8]) -> bool {
    let (mut in_string, mut is_escaped) = (false, false);
    let ends_value = |byte: &&u8| {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b',' | b']' | b'}' => return !in_string,
            _ => {}
        }
        false
    };
    json.len() > MAX_VALUES && json.iter().filter(ends_value).nth(MAX_VALUES).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_halves_of_pairs_are_replaced() {
        let sent = "\u{feff}\"\\udf89 \\ud83c\\udf89 \\\\ud83c \\uD83C\\ud83c\\udf89 \\ud83c\"";
        assert_eq!(super::parse(sent.as_bytes()).unwrap(), "\u{fffd} 🎉 \\ud83c \u{fffd}🎉 \u{fffd}");
    }
}
