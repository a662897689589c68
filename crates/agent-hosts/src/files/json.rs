//! JSON files, edited through their syntax tree so that comments and layout stay.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use super::document::appended;
use super::{Format, Object};

/// Stands in for the backslash of a lone surrogate, which JavaScript writes and the parser refuses.
const MASK: &str = "\u{10fffd}";

pub fn parse(text: &str, format: Format) -> Result<Object, String> {
    match syntax_tree(text, format)?.to_serde_value() {
        Some(Value::Object(object)) => Ok(object),
        None => Ok(Object::new()),
        Some(_) => Err("it must hold a JSON object".into()),
    }
}

/// `text`, whose value is `old`, changed to have the value `new`.
pub fn render(text: &str, format: Format, old: &Object, new: &Object) -> Result<String, String> {
    let root = syntax_tree(text, format)?;
    update_object(&root.object_value_or_set(), old, new);
    let rendered = root.to_string();
    Ok(if text.contains(MASK) { rendered } else { rendered.replace(MASK, "\\") })
}

fn masked(text: &str) -> String {
    if text.contains(MASK) {
        return text.to_owned();
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for backslash in lenient_json::lone_surrogates(text.as_bytes()) {
        masked.extend([&text[copied..backslash], MASK]);
        copied = backslash + 1;
    }
    masked + &text[copied..]
}

fn syntax_tree(text: &str, format: Format) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: format != Format::Json,
        allow_trailing_commas: format == Format::Jsonc,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let text = &masked(text);
    // The parser of the syntax tree lets comments pass whatever the options say.
    parse_to_ast(text, &CollectOptions::default(), &options)
        .and_then(|_| CstRootNode::parse(text, &options))
        .map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))
}

fn update_object(object: &CstObject, old: &Object, new: &Object) {
    let named = |key: &str| {
        let mut properties = object.properties();
        properties.retain(|property| property.decoded_name().as_deref() == Some(key));
        properties
    };
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        named(key).into_iter().for_each(CstObjectProp::remove);
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        // Of keys that repeat, hosts read the last.
        match named(key).last().zip(old.get(key)) {
            Some((property, old)) => update_property(property, old, value),
            None => drop(object.append(key, input(value))),
        }
    }
}

fn update_property(property: &CstObjectProp, old: &Value, new: &Value) {
    if let (Some(object), Value::Object(old), Value::Object(new)) = (property.object_value(), old, new) {
        update_object(&object, old, new);
    } else if let (Some(array), Value::Array(old), Value::Array(new)) = (property.array_value(), old, new)
        && let Some(added) = appended(old, new)
    {
        for element in array.elements() {
            if element.to_serde_value().is_some_and(|item| !new.contains(&item)) {
                element.remove();
            }
        }
        added.iter().for_each(|item| drop(array.append(input(item))));
    } else {
        property.set_value(input(new));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
