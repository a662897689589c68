//! A step's own prompt, with places for the texts of a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const INPUT: &str = "input";
pub const CONTEXT: &str = "context";
pub const PREVIOUS: &str = "previous";

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Template(pub String);

enum Piece<'t> {
    Text(&'t str),
    Name(&'t str),
}

impl Template {
    pub fn has(&self, name: &str) -> bool {
        names(&self.0).any(|own| own == name)
    }

    /// In one pass, so that what is filled in is never expanded again.
    pub fn fill<'v>(&'v self, value: impl Fn(&str) -> &'v str) -> String {
        let text = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Name(name) => value(name),
        };
        pieces(&self.0).into_iter().map(text).collect()
    }
}

/// The name in each `{{name}}`.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| if let Piece::Name(name) = piece { Some(name) } else { None })
}

/// Braces around anything but a name, as in JSON, are text.
fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let mut pieces = Vec::new();
    while let Some((head, after)) = rest.split_once("}}") {
        match head.rsplit_once("{{").filter(|(_, name)| is_name(&name.trim())) {
            Some((before, name)) => pieces.extend([Piece::Text(before), Piece::Name(name.trim())]),
            None => pieces.push(Piece::Text(&rest[..head.len() + 2])),
        }
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces
}
