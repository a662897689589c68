//! Values as people type them in a chat: `replicas=5`, one on each line.

use crate::directory::names::folded;
use crate::model::text::excerpt;
use crate::model::{Field, FieldKind, Values};
use crate::requests::record::RequestRow;
use crate::requests::values::Entry;
use crate::words::{Phrase, lines, phrase};

/// None unless every line names a field, by its id or its label.
pub fn parse(text: &str, fields: &[Field]) -> Option<Values> {
    let assignment = |line: &str| {
        let names_field = |(place, separator): (usize, &str)| {
            let name = folded(&line[..place]);
            let mut labelled = fields.iter().filter(|field| folded(&field.label) == name);
            let by_id = fields.iter().find(|field| folded(&field.id) == name);
            let field = by_id.or(labelled.next().filter(|_| labelled.next().is_none()))?;
            Some((field.id.clone(), line[place + separator.len()..].trim().into()))
        };
        // A label may have either in it.
        line.match_indices(['=', ':']).take(10).find_map(names_field)
    };
    text.lines().filter(|line| !line.trim().is_empty()).map(assignment).collect()
}

/// Every value in full, with what its field takes.
pub fn list(request: &RequestRow) -> Phrase {
    let entries = request.entries();
    let line = |entry: &Entry<'_>| match entry.field.kind {
        FieldKind::Select => phrase!(
            "value-with-options",
            value = entry.line(),
            options = excerpt(&entry.field.options.join(", "), 200)
        ),
        _ => entry.line(),
    };
    if entries.is_empty() { phrase!("no-values") } else { lines(entries.iter().map(line)) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn every_line_must_name_a_field() {
        let fields =
            [Field::new("n", "Count: all", FieldKind::Number), Field::new("url", "Address", FieldKind::Text)];
        let parsed = |text| parse(text, &fields).map(Value::Object);
        assert_eq!(
            parsed("N = 5\n\naddress: https://a/?b=c"),
            Some(json!({"n": "5", "url": "https://a/?b=c"}))
        );
        assert_eq!(parsed("count: all=7\nurl="), Some(json!({"n": "7", "url": ""})));
        assert_eq!(parsed("n=5\nulr=x"), None);
        assert_eq!(parsed("5, not 50"), None);
    }
}
