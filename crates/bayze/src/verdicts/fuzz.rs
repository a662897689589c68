//! The body of the fuzz target `verdicts`.

use super::{Verdict, review, selection};

/// The input is a reply, and after a NUL what the model was given.
pub fn fuzz(input: &[u8]) {
    let Ok(input) = str::from_utf8(input) else { return };
    let (reply, material) = input.split_once('\0').unwrap_or((input, ""));
    if review(reply, material, false).is_ok_and(|review| review.verdict == Verdict::Accept) {
        assert!(reply.to_lowercase().contains("accept") || reply.contains('\\'));
    }
    assert!(selection(reply, material, 3).map_or(true, |selection| selection.place < 3));
}
