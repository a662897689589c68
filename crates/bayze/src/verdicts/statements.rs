//! The places where a text gives a key a value: in JSON objects, or loosely, as in `**Verdict:** accept`.

use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

/// Each try may read to the end of the text.
const MAX_OBJECTS_TRIED: usize = 500;
const LONGEST_VALUE: usize = 40;
const DECORATION: [char; 14] = [' ', '\t', '*', '_', '`', '"', '\'', '“', '”', '‘', '’', '\\', '[', ']'];
const CONDITIONS: [&str; 9] =
    ["if", "unless", "provided", "once", "after", "when", "only", "but", "assuming"];

pub struct Object {
    pub place: Range<usize>,
    /// With keys in lower case. A key may repeat.
    pub fields: Vec<(String, Value)>,
}

pub struct Mention {
    /// In lower case, up to the first punctuation.
    pub value: String,
    /// It starts its line or its braces, and is no block quotation or condition.
    pub is_declaration: bool,
}

/// The outermost JSON objects. None if there are too many braces to try them all.
pub fn objects(text: &str) -> Option<Vec<Object>> {
    let mut found: Vec<Object> = Vec::new();
    let mut tries = 0;
    for (start, _) in text.match_indices('{') {
        if found.last().is_some_and(|last| last.place.contains(&start))
            || !text[start + 1..].trim_start().starts_with('"')
        {
            continue;
        }
        tries += 1;
        if tries > MAX_OBJECTS_TRIED {
            return None;
        }
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<serde::de::IgnoredAny>();
        if let Some(Ok(_)) = values.next() {
            let place = start..start + values.byte_offset();
            let fields = serde_json::Deserializer::from_str(&text[place.clone()]).deserialize_map(Fields);
            found.extend(fields.map(|fields| Object { place, fields }));
        }
    }
    Some(found)
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, Value>()? {
            fields.push((key.trim().to_lowercase(), value));
        }
        Ok(fields)
    }
}

/// Wherever `key`, in any letter case, is followed by a colon or the like, and a word.
pub fn mentions(text: &str, key: &str) -> Vec<Mention> {
    let text = text.to_ascii_lowercase();
    let mention = |(at, _): (usize, &str)| {
        let after_key = text[at + key.len()..].trim_start_matches(DECORATION);
        let rest =
            [":", "：", "=", "—", "\n", "is:", "is "].iter().find_map(|link| after_key.strip_prefix(link))?;
        let rest = rest.trim_start_matches(|c| DECORATION.contains(&c) || c == '\n');
        let rest = &rest[..rest.floor_char_boundary(2 * LONGEST_VALUE)];
        let (value, after) = rest
            .split_at(rest.find(|c: char| !c.is_alphanumeric() && !" _".contains(c)).unwrap_or(rest.len()));
        let after = after.trim_start_matches(DECORATION);
        // The instructions' own example lists every value.
        if value.is_empty() || value == "json" || after.starts_with(['|', '/']) || after.starts_with("or ") {
            return None;
        }
        let before = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_VALUE))..at];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_field = line.trim_end_matches(['"', '\'']).trim_end().ends_with(['{', ','])
            && line.ends_with(['"', '\'']);
        let lead = line.trim_matches(|c| DECORATION.contains(&c) || "#-{".contains(c));
        let starts_line = ["", "final", "my", "my final", "overall", "the"].contains(&lead);
        let next_word =
            after.split(|c: char| !c.is_alphanumeric() && c != '\n').find(|word| !word.is_empty());
        let is_conditional =
            after.starts_with('?') || next_word.is_some_and(|word| CONDITIONS.contains(&word));
        let is_declaration =
            (is_field || starts_line) && !line.trim_start().starts_with('>') && !is_conditional;
        Some(Mention { value: value.trim_matches([' ', '_']).to_owned(), is_declaration })
    };
    text.match_indices(key).filter_map(mention).collect()
}
