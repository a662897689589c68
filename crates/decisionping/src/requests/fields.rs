//! Which fields a question may have, and which values fit a field.

use std::collections::HashSet;

use mcp_core::text::visible;
use serde_json::{Number, Value};

use crate::model::field::{MAX_FIELDS, MAX_OPTIONS, MAX_VALUE};
use crate::model::question::MAX_CHOICE_TEXT;
use crate::model::text::{self, excerpt, one_line};
use crate::model::{Field, FieldKind, Problem, Result};
use crate::words::{Phrase, phrase};

pub fn check(fields: &[Field]) -> Result<()> {
    if fields.len() > MAX_FIELDS {
        return Err(Problem::invalid(format!("fields: must be at most {MAX_FIELDS}, not {}", fields.len())));
    }
    let mut ids = HashSet::new();
    for (index, field) in fields.iter().enumerate() {
        let invalid = |part: &str, cause: &str| Problem::invalid(format!("fields.{index}.{part}: {cause}"));
        text::required(&format!("fields.{index}.id"), &field.id, MAX_CHOICE_TEXT)?;
        text::readable(&format!("fields.{index}.label"), &field.label, MAX_CHOICE_TEXT)?;
        // People type it, as in `replicas=5`.
        if field.id.contains(|c: char| c.is_whitespace() || c == '=' || c == ':')
            || visible(&field.id) != field.id
        {
            return Err(invalid("id", "must be one word, without = or :"));
        }
        if !ids.insert(field.id.to_lowercase()) {
            return Err(invalid("id", "must differ from the other ids"));
        }
        field.check_options().map_err(|cause| invalid("options", &cause))?;
        field
            .parse(field.default.as_deref().unwrap_or_default())
            .map_err(|cause| invalid("default", &cause.to_string()))?;
    }
    Ok(())
}

impl Field {
    fn check_options(&self) -> Result<(), String> {
        let is_readable = |option: &String| {
            (1..=MAX_CHOICE_TEXT).contains(&option.chars().count()) && one_line(option.trim()) == *option
        };
        match (self.kind == FieldKind::Select, self.options.len()) {
            (false, 0) => Ok(()),
            (false, _) => Err("only type select takes them".into()),
            (true, count) if !(1..=MAX_OPTIONS).contains(&count) => {
                Err(format!("type select needs 1 to {MAX_OPTIONS} of them"))
            }
            (true, count) if self.options.iter().collect::<HashSet<_>>().len() < count => {
                Err("must all differ".into())
            }
            _ if self.options.iter().all(is_readable) => Ok(()),
            _ => Err(format!(
                "each must be one line of 1 to {MAX_CHOICE_TEXT} characters, none hidden, with no space around it"
            )),
        }
    }

    /// Its label, and its id where that differs.
    pub(crate) fn name(&self) -> String {
        let label = one_line(&self.label);
        if label == self.id { label } else { format!("{label} ({})", self.id) }
    }

    /// What a person picks from; none for a field that is typed into.
    pub(crate) fn choices(&self) -> Vec<&str> {
        if self.kind == FieldKind::Boolean {
            vec!["yes", "no"]
        } else {
            self.options.iter().map(String::as_str).collect()
        }
    }

    pub(crate) fn default_value(&self) -> Option<Value> {
        self.parse(self.default.as_deref()?).ok()?
    }

    /// A value of the field's own type, or text as a person types it. None is no value.
    pub(crate) fn fit(&self, given: &Value) -> Result<Option<Value>> {
        let fitted = match (given, self.kind) {
            (Value::Null, _) => Ok(None),
            (Value::String(typed), _) => self.parse(typed),
            (Value::Number(_), FieldKind::Number) | (Value::Bool(_), FieldKind::Boolean) => {
                self.parse(&given.to_string())
            }
            _ => Err(self.mismatch(&given.to_string())),
        };
        fitted.map_err(|cause| Problem::invalid(phrase!("value-refused", field = self.name(), cause)))
    }

    fn parse(&self, typed: &str) -> Result<Option<Value>, Phrase> {
        let word = typed.trim();
        let value = match self.kind {
            _ if word.is_empty() => return Ok(None),
            _ if typed.chars().count() > MAX_VALUE => {
                return Err(phrase!("value-too-long", max_value = MAX_VALUE));
            }
            // A form's box cannot spell them out.
            FieldKind::Text if visible(typed) != typed => return Err(phrase!("value-has-hidden-characters")),
            FieldKind::Text => Some(typed.into()),
            FieldKind::Number => number(word).map(Value::Number),
            FieldKind::Boolean => match word.to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            FieldKind::Select => self.option(word).map(Into::into),
        };
        value.map(Some).ok_or_else(|| self.mismatch(word))
    }

    /// In any letter case, if only one fits: a phone's keyboard changes it.
    fn option(&self, word: &str) -> Option<&str> {
        let mut alike = self.options.iter().filter(|option| option.to_lowercase() == word.to_lowercase());
        let exact = self.options.iter().find(|option| *option == word);
        exact.or(alike.next().filter(|_| alike.next().is_none())).map(String::as_str)
    }

    fn mismatch(&self, given: &str) -> Phrase {
        let wanted = match self.kind {
            FieldKind::Text => phrase!("wanted-text"),
            FieldKind::Number => phrase!("wanted-number"),
            FieldKind::Boolean => phrase!("wanted-boolean"),
            FieldKind::Select => phrase!("wanted-option", options = excerpt(&self.options.join(", "), 1000)),
        };
        phrase!("value-mismatch", wanted, given = excerpt(given, 40))
    }
}

/// Only what every JSON reader gets back exactly, and in one spelling: `5.0` is `5`.
fn number(word: &str) -> Option<Number> {
    const MAX_DIGITS: usize = 15;
    let mantissa = word.split(['e', 'E']).next()?;
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let digits = digits.trim_matches('0');
    let value: f64 = word.parse().ok().filter(|_| digits.len() <= MAX_DIGITS)?;
    match value {
        _ if value.abs() >= 1e15 || !(value.is_normal() || (value == 0.0 && digits.is_empty())) => None,
        _ if value.fract() == 0.0 => Some((value as i64).into()),
        _ => Number::from_f64(value),
    }
}

/// A value as it would be typed.
pub fn typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_taken_exactly_or_not_at_all() {
        let field = Field::new("n", "n", FieldKind::Number);
        for (typed, value) in [
            (" 5 ", json!(5)),
            ("5.0", json!(5)),
            ("-0.25", json!(-0.25)),
            ("1e3", json!(1000)),
            ("-0", json!(0)),
        ] {
            assert_eq!(field.fit(&typed.into()).unwrap(), Some(value), "{typed}");
        }
        for typed in [
            "1,5",
            "1 000",
            "five",
            "NaN",
            "inf",
            "1e999",
            "1e-999",
            "0x10",
            "9007199254740993",
            "0.12345678901234567",
        ] {
            assert!(field.fit(&typed.into()).is_err(), "{typed}");
        }
        assert!(field.fit(&json!(true)).is_err());
    }
}
