//! Rewrites what schemars emits into the subset that the strictest hosts accept.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Input,
    Output,
}

pub fn for_input<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft2020_12().for_deserialize(), Direction::Input)
}

pub fn for_output<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize(), Direction::Output)
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings, direction: Direction) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    normalize(&mut schema, direction, false);
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
        root.insert("type".into(), "object".into());
        if direction == Direction::Input && !root.contains_key("additionalProperties") {
            root.entry("properties").or_insert(json!({}));
            root.insert("additionalProperties".into(), false.into());
        }
    }
    schema
}

fn normalize(schema: &mut Value, direction: Direction, optional: bool) {
    if schema.is_boolean() {
        *schema = json!({});
    }
    let Some(node) = schema.as_object_mut() else { return };
    if optional {
        drop_null(node);
    }
    join_constants(node);
    node.shift_remove("title");
    node.shift_remove("format");
    if node.get("default").is_some_and(|default| default.is_null() || default.is_object()) {
        node.shift_remove("default");
    }
    if let Some(Value::String(description)) = node.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    let required = node.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    if let Some(Value::Object(properties)) = node.get_mut("properties") {
        for (name, property) in properties {
            normalize(property, direction, !required.iter().any(|key| key == name));
        }
        match direction {
            Direction::Input => drop(node.entry("additionalProperties").or_insert(false.into())),
            // Later releases may add fields.
            Direction::Output => drop(node.shift_remove("additionalProperties")),
        }
    }
    for key in ["items", "additionalProperties", "anyOf", "oneOf", "allOf"] {
        match node.get_mut(key) {
            Some(Value::Array(branches)) => branches.iter_mut().for_each(|b| normalize(b, direction, false)),
            Some(Value::Bool(_)) if key == "additionalProperties" => {}
            Some(child) => normalize(child, direction, false),
            None => {}
        }
    }
}

/// An optional field is left out rather than null, so its schema needs no null branch.
fn drop_null(node: &mut Map<String, Value>) {
    if let Some(Value::Array(branches)) = node.get_mut("anyOf") {
        branches.retain(|branch| branch["type"] != "null");
        if let [Value::Object(only)] = branches.as_mut_slice() {
            let only = std::mem::take(only);
            node.shift_remove("anyOf");
            for (key, value) in only {
                node.entry(key).or_insert(value);
            }
        }
    }
    if let Some(Value::Array(types)) = node.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_mut_slice() {
            let only = only.take();
            node.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
}

/// An enum with documented variants comes as a `oneOf` of constants.
fn join_constants(node: &mut Map<String, Value>) {
    let Some(Value::Array(branches)) = node.get("oneOf") else { return };
    let constants = |branch: &Value| match branch.get("const") {
        Some(constant) => Some(vec![constant.clone()]),
        None => branch.get("enum")?.as_array().cloned(),
    };
    if let Some(values) = branches.iter().map(constants).collect::<Option<Vec<_>>>() {
        node.shift_remove("oneOf");
        node.insert("type".into(), "string".into());
        node.insert("enum".into(), values.concat().into());
    }
}
