//! TOML files, edited through their syntax tree so that comments and layout stay.

use std::collections::BTreeMap;

use serde_json::Value;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{DocumentMut, Item, RawString, Table, TableLike};

use super::Object;
use super::document::appended;

/// A server's table is this deep. What is inside it gets dotted keys, so that an entry is one block.
const DEEPEST_HEADER: usize = 2;

pub fn parse(text: &str) -> Result<Object, String> {
    Ok(table_to_json(syntax_tree(text)?.as_table()))
}

/// `text`, whose value is `old`, changed to have the value `new`.
pub fn render(text: &str, old: &Object, new: &Object) -> Result<String, String> {
    let mut document = syntax_tree(text)?;
    let comments = comments_above_headers(&mut document);
    update_table(document.as_table_mut(), old, new, 1);
    restore_comments(&mut document, comments);
    Ok(document.to_string())
}

fn syntax_tree(text: &str) -> Result<DocumentMut, String> {
    // The error's own text quotes the line, which may hold a secret.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|byte| *byte == b'\n').count() + 1, error.message())
    })
}

fn table_to_json(table: &dyn TableLike) -> Object {
    let to_json = |item: &Item| match item {
        Item::None => Value::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(table) => table_to_json(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| table_to_json(table)).collect(),
    };
    table.iter().map(|(key, item)| (key.to_owned(), to_json(item))).collect()
}

fn value_to_json(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::{Array, Boolean, Datetime, Float, InlineTable, Integer, String};
    match value {
        String(text) => text.value().as_str().into(),
        Integer(number) => (*number.value()).into(),
        Float(number) => (*number.value()).into(),
        Boolean(flag) => (*flag.value()).into(),
        Datetime(time) => time.value().to_string().into(),
        Array(items) => items.iter().map(value_to_json).collect(),
        InlineTable(table) => table_to_json(table).into(),
    }
}

/// `depth` is that of the table's keys: 1 at the top of the file.
fn update_table(table: &mut dyn TableLike, old: &Object, new: &Object, depth: usize) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        match table.get_mut(key).zip(old.get(key)) {
            Some((item, old)) => update_item(item, old, value, depth),
            None => drop(table.insert(key, new_item(value, depth))),
        }
    }
}

fn update_item(item: &mut Item, old: &Value, new: &Value, depth: usize) {
    if let (Some(table), Value::Object(old), Value::Object(new)) = (item.as_table_like_mut(), old, new) {
        update_table(table, old, new, depth + 1);
    } else if let (Item::ArrayOfTables(tables), Value::Array(old), Value::Array(new)) = (&mut *item, old, new)
        && let Some(added) = appended(old, new)
    {
        tables.retain(|table| new.contains(&table_to_json(table).into()));
        tables.extend(added.iter().filter_map(Value::as_object).map(|fields| new_table(fields, depth)));
    } else if let Item::Value(value) = item {
        let decor = value.decor().clone();
        *value = new_value(new);
        *value.decor_mut() = decor;
    } else {
        *item = new_item(new, depth);
    }
}

fn new_item(value: &Value, depth: usize) -> Item {
    match value {
        Value::Object(fields) => Item::Table(new_table(fields, depth)),
        Value::Array(items) if depth == 1 && items.iter().all(Value::is_object) => {
            let tables = items.iter().filter_map(Value::as_object).map(|fields| new_table(fields, depth));
            Item::ArrayOfTables(tables.collect())
        }
        _ => Item::Value(new_value(value)),
    }
}

fn new_table(fields: &Object, depth: usize) -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    table.set_dotted(depth > DEEPEST_HEADER);
    update_table(&mut table, &Object::new(), fields, depth + 1);
    table
}

fn new_value(value: &Value) -> toml_edit::Value {
    match value {
        // TOML has no null, and no host's code writes one.
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(new_value).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str(), new_value(value))).collect(),
    }
}

/// The comments above each `[header]`, by the header's position in the file.
fn comments_above_headers(document: &mut DocumentMut) -> BTreeMap<isize, String> {
    let mut comments = BTreeMap::new();
    visit_headers(document, |position, table| drop(comments.insert(position, above(table).to_owned())));
    comments.retain(|_, text| text.contains('#'));
    comments
}

/// The syntax tree drops the comments above a table that is removed, though they are often about the
/// table before it. They move to the next header, or to the end of the file.
fn restore_comments(document: &mut DocumentMut, mut comments: BTreeMap<isize, String>) {
    let mut remaining = Vec::new();
    visit_headers(document, |position, _| remaining.push(position));
    comments.retain(|position, _| !remaining.contains(position));
    let mut moved: BTreeMap<Option<isize>, String> = BTreeMap::new();
    for (position, text) in comments {
        let next = remaining.iter().copied().filter(|next| *next > position).min();
        moved.entry(next).or_default().push_str(&text);
    }
    visit_headers(document, |position, table| {
        if let Some(text) = moved.get(&Some(position)) {
            let joined = format!("{text}{}", above(table));
            table.decor_mut().set_prefix(joined);
        }
    });
    if let Some(text) = moved.get(&None) {
        document.set_trailing(format!("{text}{}", document.trailing().as_str().unwrap_or_default()));
    }
}

fn above(table: &Table) -> &str {
    table.decor().prefix().and_then(RawString::as_str).unwrap_or_default()
}

/// Visits each table that had a `[header]` when the file was read.
fn visit_headers(document: &mut DocumentMut, visit: impl FnMut(isize, &mut Table)) {
    struct Headers<F>(F);
    impl<F: FnMut(isize, &mut Table)> VisitMut for Headers<F> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if let Some(position) = table.position() {
                self.0(position, table);
            }
            visit_table_mut(self, table);
        }
    }
    Headers(visit).visit_document_mut(document);
}
