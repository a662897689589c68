//! Checks a value against a normalized schema, mending the harmless mismatches on the way.
//!
//! Issues name keys and never quote values, which may be secrets.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const MOST_ISSUES: usize = 200;
const LONGEST_KEY_SHOWN: usize = 60;

/// One thing that is wrong with an argument or a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Issue {
    /// Dotted, as in `workflows.review.steps.0.model`; empty for the whole value.
    pub path: String,
    pub message: String,
    /// The key is not in the schema. It has been left out, and the rest can still be read.
    pub unknown_key: bool,
}

impl Issue {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), unknown_key: false }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", if self.path.is_empty() { "<root>" } else { &self.path }, self.message)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Arguments,
    /// Also takes `yes` and `off` for booleans, and `a,b` for a list, as files and variables spell them.
    Settings,
}

pub fn check(schema: &Value, value: &mut Value, dialect: Dialect) -> Vec<Issue> {
    let mut checker = Checker { dialect, path: Vec::new(), issues: Vec::new() };
    checker.value(schema, value);
    checker.issues
}

pub fn deserialize<T: DeserializeOwned>(value: Value) -> Result<T, Issue> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let segments = error.path().iter().map(|segment| segment.to_string().replace(['[', ']'], ""));
        Issue::new(segments.collect::<Vec<_>>().join("."), error.inner().to_string())
    })
}

/// `; did you mean ...?` for the nearest of `known`, or nothing if none is near.
pub fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let plain = |text: &str| -> String {
        text.chars()
            .take(LONGEST_KEY_SHOWN)
            .filter(|c| !"_-".contains(*c))
            .flat_map(char::to_lowercase)
            .collect()
    };
    let word = plain(word);
    let scored = known.map(|key| (strsim::jaro_winkler(&word, &plain(key)), key));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, key)) if score > 0.8 => format!("; did you mean `{key}`?"),
        _ => String::new(),
    }
}

struct Checker {
    dialect: Dialect,
    path: Vec<String>,
    issues: Vec<Issue>,
}

impl Checker {
    fn value(&mut self, schema: &Value, value: &mut Value) {
        if let Some(branches) = at(schema, "anyOf").as_array().or_else(|| at(schema, "oneOf").as_array()) {
            return self.any_of(branches, value);
        }
        if let Some(wanted) = at(schema, "type").as_str() {
            self.coerce(wanted, value);
            if !has_type(value, wanted) {
                return self.report(format!("must be {}, not {}", with_article(wanted), type_of(value)));
            }
        }
        let allowed = keyword(schema, "const")
            .map(std::slice::from_ref)
            .or(at(schema, "enum").as_array().map(Vec::as_slice));
        if let Some(allowed) = allowed.filter(|allowed| !allowed.contains(value)) {
            let names: Vec<_> =
                allowed.iter().map(|v| v.as_str().map_or(v.to_string(), Into::into)).collect();
            return self.report(format!("must be one of: {}", names.join(", ")));
        }
        match value {
            Value::String(text) => self.size(schema, "Length", text.chars().count(), "character"),
            Value::Number(number) => self.range(schema, number.as_f64().unwrap_or_default()),
            Value::Array(items) => {
                self.size(schema, "Items", items.len(), "item");
                for (index, item) in items.iter_mut().enumerate() {
                    self.within(&index.to_string(), |checker| checker.value(at(schema, "items"), item));
                }
            }
            Value::Object(fields) => self.object(schema, fields),
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn any_of(&mut self, branches: &[Value], value: &mut Value) {
        let mut closest: Option<Vec<Issue>> = None;
        let fits = |branch: &&Value| branch["type"].as_str().is_none_or(|wanted| has_type(value, wanted));
        for branch in branches.iter().filter(fits).collect::<Vec<_>>() {
            let mut attempt = Self { dialect: self.dialect, path: self.path.clone(), issues: Vec::new() };
            let mut mended = value.clone();
            attempt.value(branch, &mut mended);
            if attempt.issues.is_empty() {
                *value = mended;
                return;
            }
            if closest.as_ref().is_none_or(|closest| attempt.issues.len() < closest.len()) {
                closest = Some(attempt.issues);
            }
        }
        match closest {
            Some(issues) => {
                self.issues.extend(issues.into_iter().take(MOST_ISSUES.saturating_sub(self.issues.len())))
            }
            None => self.report(format!("must not be {}", type_of(value))),
        }
    }

    fn object(&mut self, schema: &Value, fields: &mut Map<String, Value>) {
        let properties = at(schema, "properties").as_object();
        let others = at(schema, "additionalProperties");
        self.size(schema, "Properties", fields.len(), "entry");
        let required = at(schema, "required").as_array().map_or(&[][..], Vec::as_slice);
        fields.retain(|key, value| match properties.and_then(|properties| properties.get(key)) {
            Some(_) if value.is_null() => false,
            // Models fill in every argument, with an empty string for those that they do not want.
            Some(_)
                if self.dialect == Dialect::Arguments
                    && value == ""
                    && !required.iter().any(|name| name == key) =>
            {
                false
            }
            None if *others == false => {
                self.unknown_key(key, properties);
                false
            }
            property => {
                self.within(key, |checker| checker.value(property.unwrap_or(others), value));
                true
            }
        });
        for key in required.iter().filter_map(Value::as_str) {
            if !fields.contains_key(key) {
                self.within(key, |checker| checker.report("is required".into()));
            }
        }
    }

    fn unknown_key(&mut self, key: &str, known: Option<&Map<String, Value>>) {
        let noun = if self.dialect == Dialect::Arguments { "argument" } else { "key" };
        let hint = suggestion(key, known.into_iter().flat_map(Map::keys).map(String::as_str));
        self.within(key, |checker| checker.push(format!("unknown {noun}{hint}"), true));
    }

    fn coerce(&self, wanted: &str, value: &mut Value) {
        if let Value::String(text) = &*value
            && wanted != "string"
            && let Some(parsed) = self.parse_text(wanted, text.trim())
        {
            *value = parsed;
        }
        const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;
        if let Some(number) = value.as_f64()
            && wanted == "integer"
            && value.is_f64()
            && number.fract() == 0.0
            && number.abs() <= LARGEST_EXACT
        {
            *value = (number as i64).into();
        }
    }

    fn parse_text(&self, wanted: &str, text: &str) -> Option<Value> {
        let wanted = if wanted == "integer" { "number" } else { wanted };
        let parsed = serde_json::from_str(text).ok().filter(|parsed| has_type(parsed, wanted));
        if parsed.is_some() || self.dialect == Dialect::Arguments {
            return parsed;
        }
        match (wanted, text.to_ascii_lowercase().as_str()) {
            ("boolean", "true" | "yes" | "on" | "1") => Some(true.into()),
            ("boolean", "false" | "no" | "off" | "0") => Some(false.into()),
            ("array", _) => Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()),
            _ => None,
        }
    }

    fn size(&mut self, schema: &Value, keyword: &str, size: usize, unit: &str) {
        let (least, most) = match keyword {
            "Length" => ("minLength", "maxLength"),
            "Items" => ("minItems", "maxItems"),
            _ => ("minProperties", "maxProperties"),
        };
        match (at(schema, least).as_u64(), at(schema, most).as_u64()) {
            (Some(1), _) if size == 0 => self.report("must not be empty".into()),
            (Some(least), _) if (size as u64) < least => {
                self.report(format!("must have at least {least} {unit}s, not {size}"));
            }
            (_, Some(most)) if size as u64 > most => {
                self.report(format!("must have at most {most} {unit}s, not {size}"));
            }
            _ => {}
        }
    }

    fn range(&mut self, schema: &Value, number: f64) {
        let broken = |keyword: &str, breaks: fn(&f64, &f64) -> bool| {
            at(schema, keyword).as_f64().filter(|limit| breaks(&number, limit))
        };
        if let Some(limit) = broken("minimum", f64::lt) {
            self.report(format!("must be at least {limit}"));
        } else if let Some(limit) = broken("exclusiveMinimum", f64::le) {
            self.report(format!("must be more than {limit}"));
        } else if let Some(limit) = broken("maximum", f64::gt) {
            self.report(format!("must be at most {limit}"));
        }
    }

    fn within(&mut self, key: &str, check: impl FnOnce(&mut Self)) {
        self.path.push(key.chars().take(LONGEST_KEY_SHOWN).collect());
        check(self);
        self.path.pop();
    }

    fn report(&mut self, message: String) {
        self.push(message, false);
    }

    fn push(&mut self, message: String, unknown_key: bool) {
        // Unknown keys may be mere warnings, so they must not crowd out an error.
        if self.issues.len() < if unknown_key { MOST_ISSUES / 2 } else { MOST_ISSUES } {
            self.issues.push(Issue { path: self.path.join("."), message, unknown_key });
        }
    }
}

/// A schema has so few keywords that going through them is quicker than hashing one.
fn keyword<'s>(schema: &'s Value, name: &str) -> Option<&'s Value> {
    schema.as_object()?.iter().find_map(|(key, value)| (key == name).then_some(value))
}

fn at<'s>(schema: &'s Value, name: &str) -> &'s Value {
    keyword(schema, name).unwrap_or(&Value::Null)
}

fn has_type(value: &Value, wanted: &str) -> bool {
    match wanted {
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a fraction or a huge number",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

fn with_article(type_name: &str) -> String {
    format!("{} {type_name}", if type_name.starts_with(['a', 'i', 'o']) { "an" } else { "a" })
}
