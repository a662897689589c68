//! A file of tasks, in JSON, JSON Lines or CSV, and how each is graded.

use std::path::Path;

use indexmap::IndexSet;
use mcp_core::config::read_text;
use regex::Regex;
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::table;
use crate::answers::{Extract, answer_in, comparable, parse_regex};

pub(super) const FIELDS: [&str; 7] =
    ["id", "category", "input", "context", "expected", "contains", "pattern"];
const DEFAULT_CATEGORY: &str = "default";

pub struct Case {
    pub id: Value,
    pub category: String,
    pub input: String,
    pub context: Option<String>,
    pub expected: Option<String>,
    contains: Vec<String>,
    pattern: Option<Regex>,
}

/// A task as it was written, after its place in the file.
pub(super) type Row = (String, Map<String, Value>);

/// The tasks, and the names in the file that mean nothing.
pub fn read(file: &Path) -> Result<(Vec<Case>, Vec<String>), String> {
    let text = read_text(file).map_err(|error| error.to_string())?;
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_json =
        extension.contains("json") || (extension != "csv" && text.trim_start().starts_with(['[', '{']));
    let rows = if is_json || text.trim().is_empty() { json_rows(&text)? } else { table::rows(&text)? };
    let names = rows.iter().flat_map(|(_, fields)| fields.keys());
    let unknown: IndexSet<_> =
        names.filter(|name| !FIELDS.contains(&name.as_str()) && !name.is_empty()).cloned().collect();
    let case = |((place, fields), number): (&Row, u64)| {
        Case::new(fields, number).map_err(|fault| format!("{place}: {fault}"))
    };
    let cases = rows.iter().zip(1..).map(case).collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() {
        Err("there are no tasks in it".into())
    } else {
        Ok((cases, unknown.into_iter().collect()))
    }
}

pub(super) fn field_name(written: &str) -> String {
    written.trim().to_lowercase()
}

/// One array, which may be under the key `tasks`, or objects one after another.
fn json_rows(text: &str) -> Result<Vec<Row>, String> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let values = values
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| format!("it is not JSON or JSON Lines: {error}"))?;
    let tasks = values
        .into_iter()
        .map(|mut value| {
            if value["tasks"].is_array() && value["input"].is_null() { value["tasks"].take() } else { value }
        })
        .flat_map(|value| if let Value::Array(tasks) = value { tasks } else { vec![value] });
    let row = |(task, number): (Value, u64)| match task {
        Value::Object(fields) => Ok((
            format!("task {number}"),
            fields.into_iter().map(|(name, value)| (field_name(&name), value)).collect(),
        )),
        _ => Err(format!("task {number}: must be an object with an input")),
    };
    tasks.zip(1..).map(row).collect()
}

impl Case {
    fn new(fields: &Map<String, Value>, number: u64) -> Result<Self, String> {
        let as_text = |name: &str, value: &Value| match value {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.trim().is_empty())),
            // JSON's reader keeps the value of such a number, and not how it was spelt.
            Value::Number(number) if number.is_f64() && name != "category" => {
                Err(format!("{name} must be put in quotes, unless it is a whole number of up to 19 digits"))
            }
            Value::Number(_) | Value::Bool(_) => Ok(Some(value.to_string())),
            _ => Err(format!("{name} must be text")),
        };
        let field = |name| fields.get(name).unwrap_or_default();
        let text = |name| as_text(name, field(name));
        let wanted =
            field("contains").as_array().map_or(std::slice::from_ref(field("contains")), Vec::as_slice);
        Ok(Self {
            id: Some(field("id").clone()).filter(|id| !id.is_null()).unwrap_or(number.into()),
            category: text("category")?.map_or(DEFAULT_CATEGORY.into(), |category| category.trim().into()),
            // One that is given but blank is refused by its own run, and stops no other.
            input: text("input")?.or(field("input").as_str().map(Into::into)).ok_or("has no input")?,
            context: text("context")?,
            expected: text("expected")?,
            contains: wanted
                .iter()
                .filter_map(|value| as_text("contains", value).transpose())
                .collect::<Result<_, _>>()?,
            pattern: text("pattern")?
                .map(|pattern| parse_regex(&pattern))
                .transpose()
                .map_err(|fault| format!("pattern {fault}"))?,
        })
    }

    /// None if it has nothing to be graded by. A run without an answer is wrong.
    pub fn grade(&self, output: Option<&str>, extract: Option<&Extract>) -> Option<bool> {
        let is_right = |output: &str| {
            let answer = answer_in(output, extract).unwrap_or(output);
            self.expected.as_ref().is_none_or(|expected| comparable(expected) == comparable(answer))
                && self
                    .contains
                    .iter()
                    .all(|text| String::from_iter(output.nfc()).contains(&String::from_iter(text.nfc())))
                && self
                    .pattern
                    .as_ref()
                    .is_none_or(|pattern| pattern.is_match(output) || pattern.is_match(output.trim()))
        };
        let is_graded = self.expected.is_some() || !self.contains.is_empty() || self.pattern.is_some();
        is_graded.then(|| output.is_some_and(is_right))
    }
}
