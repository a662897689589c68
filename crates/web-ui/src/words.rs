//! The language of a page, and the few words that all pages share.

use askama::filters::{Escaper, Html, Safe};
use axum::http::{HeaderMap, header};
use languages::{Language, Phrase, phrase};

languages::messages!(pub Messages);

pub type Words = languages::Words<Messages>;

pub fn for_scripts() -> [Phrase<Messages>; 7] {
    let count = "{count}";
    [
        phrase!("copy"),
        phrase!("copied"),
        phrase!("days-left", count),
        phrase!("hours-left", count),
        phrase!("minutes-left", count),
        phrase!("seconds-left", count),
        phrase!("time-is-up"),
    ]
}

/// The one that the browser wants most, if it wants any that we speak.
pub fn browser_language(headers: &HeaderMap) -> Option<Language> {
    Language::accepted_by(headers.get(header::ACCEPT_LANGUAGE)?.to_str().ok()?)
}

/// One of our own messages as HTML, with what stands between backticks set as code.
pub fn with_code(message: impl ToString) -> Safe<String> {
    let mut escaped = String::new();
    let _ = Html.write_escaped_str(&mut escaped, &message.to_string());
    let pieces = escaped.split('`').zip([false, true].into_iter().cycle());
    Safe(
        pieces
            .map(|(piece, is_code)| if is_code { format!("<code>{piece}</code>") } else { piece.into() })
            .collect(),
    )
}
