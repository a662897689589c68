//! What kind of file it is. Its first bytes decide how it is shown, whatever its sender claims.

use mcp_core::text::visible;
use serde::{Deserialize, Serialize};

use crate::model::ids::named;
use crate::model::{AttachedFile, Problem, Result, text};
use crate::words::{Phrase, phrase};

const MAX_NAME: usize = 200;
/// As much as git looks at to tell text from the rest.
const HEAD_BYTES: usize = 8000;
const DIFF: &str = "text/x-diff";
const UNKNOWN: &str = "application/octet-stream";

named! {
    pub enum Viewer {
        Diff = "diff",
        Text = "text",
        /// Of a raster format that browsers show.
        Image = "image",
        Download = "download",
    }
}

/// A file as a request keeps it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Exhibit {
    #[serde(flatten)]
    pub file: AttachedFile,
    pub viewer: Viewer,
}

impl Exhibit {
    /// Its name and size.
    pub fn describe(&self) -> Phrase {
        phrase!("file-and-size", name = self.file.name, size = text::size(self.file.size))
    }

    pub fn is_text(&self) -> bool {
        matches!(self.viewer, Viewer::Diff | Viewer::Text)
    }
}

pub fn check_name(name: &str) -> Result<()> {
    text::required("name", name, MAX_NAME)?;
    if name.contains(['/', '\\']) || name.trim().trim_matches('.').is_empty() {
        return Err(Problem::invalid("name: must be a file's name, with no path"));
    }
    if name.contains(char::is_control) || visible(name) != name {
        return Err(Problem::invalid("name: must be one line, with no hidden characters"));
    }
    Ok(())
}

/// A claimed media type without its parameters; none if it says nothing.
pub fn claimed_type(claim: Option<&str>) -> Result<Option<String>> {
    let Some(claim) = claim.filter(|claim| !claim.trim().is_empty()) else { return Ok(None) };
    let parsed =
        claim.trim().parse::<mime_guess::Mime>().ok().filter(|parsed| parsed.essence_str().len() <= 127);
    let parsed = parsed.ok_or_else(|| Problem::invalid("mediaType: must be like image/png"))?;
    Ok(Some(parsed.essence_str().to_owned()).filter(|essence| essence != UNKNOWN))
}

/// The media type of a file that begins with `start`, and how to show it.
pub fn inspect(name: &str, claim: Option<String>, start: &[u8]) -> (String, Viewer) {
    if let Some(raster) = raster_type(start) {
        return (raster.into(), Viewer::Image);
    }
    let named = mime_guess::from_path(name).first_raw();
    let (head, ..) = encoding_rs::UTF_8.decode(&start[..start.len().min(HEAD_BYTES)]);
    // The head may end in half a character, and a text in an old encoding has a few that are not UTF-8.
    let is_clean = !head.trim_end_matches('\u{fffd}').contains('\u{fffd}') && !head.starts_with("%PDF");
    let is_diff = is_diff(name, claim.as_deref(), &head);
    if head.contains('\0') || !(is_clean || is_diff || claim.as_deref().or(named).is_some_and(is_textual)) {
        return (claim.unwrap_or_else(|| named.unwrap_or(UNKNOWN).into()), Viewer::Download);
    }
    let guess = if is_diff { DIFF } else { named.filter(|named| is_textual(named)).unwrap_or("text/plain") };
    (claim.unwrap_or_else(|| guess.into()), if is_diff { Viewer::Diff } else { Viewer::Text })
}

fn raster_type(start: &[u8]) -> Option<&'static str> {
    match start {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

fn is_diff(name: &str, claim: Option<&str>, head: &str) -> bool {
    let name = name.to_lowercase();
    let head = visible(head);
    let has_hunk = head.contains("\n+++ ") && head.contains("\n@@ -");
    has_hunk
        || name.ends_with(".diff")
        || name.ends_with(".patch")
        || matches!(claim, Some(DIFF | "text/x-patch"))
}

fn is_textual(media_type: &str) -> bool {
    media_type.starts_with("text/") || ["json", "xml"].iter().any(|format| media_type.ends_with(format))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_decide_how_a_file_is_shown() {
        for (name, claim, start, media_type, viewer) in [
            ("a.txt", Some("text/html"), &b"\x89PNG\r\n\x1a\n"[..], "image/png", Viewer::Image),
            ("a.png", Some("image/png"), b"<script>", "image/png", Viewer::Text),
            ("a.svg", None, b"<svg/>", "image/svg+xml", Viewer::Text),
            ("stdin", None, b"--- a\n+++ b\n@@ -1 +1 @@\n-caf\xe9\n", DIFF, Viewer::Diff),
            ("main.ts", None, b"let a", "text/plain", Viewer::Text),
            ("plan.txt", None, b"\xff\xfea\0b\0", "text/plain", Viewer::Text),
            ("plan.json", Some("application/zip"), b"{}", "application/zip", Viewer::Text),
            ("a.pdf", None, b"%PDF-1.7\n", "application/pdf", Viewer::Download),
            ("plan", None, b"PK\x03\x04\0", UNKNOWN, Viewer::Download),
        ] {
            assert_eq!(inspect(name, claim.map(Into::into), start), (media_type.into(), viewer), "{name}");
        }
    }
}
