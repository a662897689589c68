//! Removes the citation markers that OpenAI's models leak into their text: `cite` and a search result's name,
//! between private-use characters.

use std::ops::Range;

const OPEN: char = '\u{e200}';
const CLOSE: char = '\u{e201}';
const LONGEST: usize = 1000;

/// For text that arrives in pieces.
#[derive(Default)]
pub struct Markers {
    /// What has come of something that may be a marker.
    held: String,
}

impl Markers {
    pub fn push(&mut self, piece: String) -> String {
        if self.held.is_empty() && !piece.contains(OPEN) {
            return piece;
        }
        let mut text = std::mem::take(&mut self.held) + &piece;
        if let Some(open) =
            text.rfind(OPEN).filter(|open| !text[*open..].contains(CLOSE) && text.len() - open < LONGEST)
        {
            self.held = text.split_off(open);
        }
        without(&text)
    }

    pub fn flush(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

pub fn without(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut copied = 0;
    for marker in find(text) {
        kept += &text[copied..marker.start];
        copied = marker.end;
    }
    kept + &text[copied..]
}

/// For each character of `text`, and for its end, the byte offset that it has once the markers are gone.
pub fn offsets(text: &str) -> Vec<usize> {
    let mut markers = find(text).peekable();
    let mut offsets = vec![0];
    let mut offset = 0;
    for (at, character) in text.char_indices() {
        markers.next_if(|marker| marker.end <= at);
        if markers.peek().is_none_or(|marker| !marker.contains(&at)) {
            offset += character.len_utf8();
        }
        offsets.push(offset);
    }
    offsets
}

/// Icon fonts use the same characters, so only what has a marker's content counts.
fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(OPEN).filter_map(|(start, _)| {
        let inside = &text[start + OPEN.len_utf8()..];
        let length =
            inside.find([OPEN, CLOSE]).filter(|end| inside[*end..].starts_with(CLOSE) && *end < LONGEST)?;
        let (kind, rest) = inside[..length].split_once('\u{e202}')?;
        let is_marker = kind.trim().ends_with("cite") || rest.trim_start().starts_with("turn");
        is_marker.then(|| start..start + OPEN.len_utf8() + length + CLOSE.len_utf8())
    })
}
